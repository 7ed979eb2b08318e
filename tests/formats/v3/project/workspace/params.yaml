# docs/params.md describes every param.
seed: 0

corpus:
  name: files   # a corpus of docs/corpora.md, or files, or parts
  train: ../posts.csv
  corrections: corrections.csv
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  version: 3
  style: natural  # or paper
  hashtag_marks: true
  strip_label_tags: false

augment:
  corpus:       # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  seed: 0  # draws the test rows and the folds
  folds: 3

states:
  tiny:
    encoder: ../encoder
    token_layers:
    - 1

heads:  # sized to keep a detector under 2 MB
  probe:
    kind: ridge
    states: tiny
    penalties:
    - 1
    - 10

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 100

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler:
