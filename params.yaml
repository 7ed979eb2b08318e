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
  keywords: features/data/political.txt

split:
  folds: 5

states:
  bert-base:
    encoder: google-bert/bert-base-uncased
    view: joint
    turns: 1
  roberta-base:
    encoder: FacebookAI/roberta-base
    view: joint
    turns: 1
    token_layers: [8]
  roberta-large:
    encoder: FacebookAI/roberta-large
    view: joint
    turns: 1
    token_layers: [16]
  albert-base:
    encoder: albert/albert-base-v2
    view: joint
    turns: 1
  modernbert-base:
    encoder: answerdotai/ModernBERT-base
    view: joint
    turns: 1

heads:
  bert-base: {kind: layer_weights, states: bert-base, epochs: 10}
  roberta-base: {kind: layer_weights, states: roberta-base, epochs: 10}
  roberta-large: {kind: layer_weights, states: roberta-large, epochs: 10}
  albert-base: {kind: layer_weights, states: albert-base, epochs: 10}
  modernbert-base: {kind: layer_weights, states: modernbert-base, epochs: 10}
  nextvlad-base: {kind: nextvlad, states: roberta-base, epochs: 3}
  nextvlad-large: {kind: nextvlad, states: roberta-large, epochs: 3}
  xgboost: {kind: xgboost, states: roberta-large, trees: 300}

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
