# The preset saravani with tuned layers, cut down for a CPU: docs/results.md lists the departures.
seed: 0

corpus:
  name: figlang-twitter # a corpus of docs/corpora.md, or files, or parts
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: natural  # or paper
  hashtag_marks: true
  strip_label_tags: false

augment:
  corpus: null  # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  folds: 3

states:
  bert-large:
    encoder: google-bert/bert-large-cased
    view: joint
    turns: 1
    max_tokens: 128
    precision: int8
    layers: 20
    token_layers: [20]

heads:
  nextvlad:
    kind: tuned
    depth: 4
    pooling: nextvlad
    merge: none
    predicts_in_int8: true
    states: bert-large
    sides: [context, response]
    features: false
    projection: 256
    bilstm: 128
    clusters: 128
    groups: 8
    expansion: 4
    epochs: 1
    batch_size: 16
    learning_rate: 0.0005

stack:
  method: weighted_mean  # or logistic, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
