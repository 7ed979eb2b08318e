# The recipe of the detector `small`. docs/recipe.md gives the reasons, and docs/params.md every param.
seed: 0

corpus:
  name: parts
  holdout: 0
  parts:
    twitter: {name: figlang-twitter, weight: 0.9, balance: true, drop_context: 0.5, teacher: 0.4}
    isarcasmeval: {weight: 1.3, balance: true, teacher: 0.5}
    csc: {weight: 0.45, balance: true, teacher: 0.5}
    multipico: {weight: 0.9, balance: true, teacher: 0.5}
    goemotions: {weight: 0.4, teacher: 0.5, always: true}
    reddit: {name: figlang-reddit, weight: 0.7, balance: true, drop_context: 0.5, teacher: 0.7, extra: true}
    reddit-turns: {weight: 0.3, balance: true, drop_context: 0.5, teacher: 1, extra: true}
    contrast: {extra: true}

clean:
  style: natural  # or paper
  hashtag_marks: false
  strip_label_tags: true
  even_case: true

handcraft:
  keywords: keywords.txt

split:
  by: corpus

states:
  roberta-base:
    encoder: FacebookAI/roberta-base
    view: joint
    turns: 1
    layers: 5
    token_layers: [5]
    max_tokens: 160
    precision: fastest

heads:
  tuned:
    kind: tuned
    states: roberta-base
    depth: 5
    shared_epochs: 2
    shared_weight: 0.3
    epochs: 1
    retain: 0.8
    predicts_in_int8: true
    features: false

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [10]
  features: false
  threshold: {measure: sincere_flagged, at_most: 0.11}

evaluate:
  resamples: 2000

predict:
  long_posts: {bonus: 0.24, offset: 0.35, penalty: 1.1}
  obey_marks: true

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
