# Gregory et al.'s ensemble. docs/results.md lists the departures, and docs/params.md every param.
seed: 0

corpus:
  name: sample  # a corpus of docs/corpora.md, or files, or parts
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: paper  # or natural
  hashtag_marks: true
  strip_label_tags: true  # removes #sarcasm, /s and the like, which give the label away

augment:
  corpus: null  # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  folds: 5

states:
  bert-base: {encoder: google-bert/bert-base-uncased, view: separate, turns: all}
  roberta-base: {encoder: FacebookAI/roberta-base, view: separate, turns: all}
  xlnet-base: {encoder: xlnet/xlnet-base-cased, view: separate, turns: all}
  roberta-large: {encoder: FacebookAI/roberta-large, view: separate, turns: all}
  albert-base: {encoder: albert/albert-base-v2, view: separate, turns: all}

heads:
  bert-base: {kind: layer_weights, states: bert-base, epochs: 10, dropout: 0.7}
  roberta-base: {kind: layer_weights, states: roberta-base, epochs: 10, dropout: 0.7}
  xlnet-base: {kind: layer_weights, states: xlnet-base, epochs: 10, dropout: 0.7}
  roberta-large: {kind: layer_weights, states: roberta-large, epochs: 10, dropout: 0.7}
  albert-base: {kind: layer_weights, states: albert-base, epochs: 10, dropout: 0.7}

stack:
  method: weighted_mean  # or logistic, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
