# Saravani et al.'s model, which needs a GPU. docs/results.md lists the departures, and
# docs/params.md every param.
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
  folds: 5

states:
  bert-large:
    encoder: google-bert/bert-large-cased
    view: joint
    turns: all
    token_layers: [24]

heads:
  nextvlad:
    kind: nextvlad
    states: bert-large
    sides: [context, response]
    features: false
    projection: null
    bilstm: 512
    clusters: 128
    groups: 8
    expansion: 4
    epochs: 8
    batch_size: 4
    learning_rate: 0.0001
    patience: 2
    delta: 0

stack:
  method: weighted_mean  # or logistic, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
