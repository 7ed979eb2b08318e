# docs/params.md describes every param.
seed: 0

corpus:
  name: sample  # a corpus of docs/corpora.md, or files, or parts
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: natural  # or paper
  hashtag_marks: false
  strip_label_tags: true
  even_case: true

handcraft:
  keywords: keywords.txt

split:
  folds: 3

states:
  roberta-large:
    encoder: FacebookAI/roberta-large
    view: joint
    turns: 1
    layers: 14
    token_layers: [14]
    max_tokens: 128
    prompt: The tone is {mask}.
    precision: fastest

heads:
  tuned:
    kind: tuned
    states: roberta-large
    depth: 6
    pooling: sides
    predicts_in_int8: true
    tuning_rate: 0.0004
    start: large  # remove this to start from the plain encoder
    epochs: 1
    features: false

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [10]
  features: false

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
