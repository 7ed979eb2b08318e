# The preset gregory in int8, with DistilRoBERTa in the place of XLNet: docs/results.md lists the departures.
seed: 0

corpus:
  name: figlang-twitter # a corpus of docs/corpora.md, or files, or parts
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: paper  # or natural
  hashtag_marks: true
  strip_label_tags: false

augment:
  corpus: null  # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  seed: 0  # draws the test rows and the folds
  folds: 5

states:
  bert-base: {encoder: google-bert/bert-base-uncased, view: separate, turns: all, precision: int8}
  roberta-base: {encoder: FacebookAI/roberta-base, view: separate, turns: all, precision: int8}
  distilroberta: {encoder: distilbert/distilroberta-base, view: separate, turns: all, precision: int8}
  roberta-large: {encoder: FacebookAI/roberta-large, view: separate, turns: all, precision: int8}
  albert-base: {encoder: albert/albert-base-v2, view: separate, turns: all, precision: int8}

heads:
  bert-base: {kind: layer_weights, states: bert-base, epochs: 10, dropout: 0.7}
  roberta-base: {kind: layer_weights, states: roberta-base, epochs: 10, dropout: 0.7}
  distilroberta: {kind: layer_weights, states: distilroberta, epochs: 10, dropout: 0.7}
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
