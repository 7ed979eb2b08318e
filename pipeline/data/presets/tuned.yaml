# docs/params.md describes every param.
seed: 0

corpus:
  name: sample  # a corpus of docs/corpora.md, or files, or parts
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: natural  # or paper
  hashtag_marks: true
  strip_label_tags: true  # removes #sarcasm, /s and the like, which give the label away

augment:
  corpus: null  # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  folds: 3

states:
  roberta-base:
    encoder: FacebookAI/roberta-base
    view: joint
    turns: 1
    layers: 5
    token_layers: [5]
    max_tokens: 160

heads:
  tuned: {kind: tuned, states: roberta-base, depth: 5, epochs: 2, features: false}
  roberta-base: {kind: layer_weights, states: roberta-base, hidden: 96, epochs: 10, storage: float16}
  ngrams: {kind: ngrams, states: roberta-base, bits: 15}

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
