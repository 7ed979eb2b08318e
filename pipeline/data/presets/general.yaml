# The recipe of the detector `small`, which goes on from `small-2` and is distilled from `large-2`.
seed: 0

corpus:
  name: parts
  holdout: 0
  distil: {detector: large-2, share: 0.6}
  parts:
    # Each of these is left out in turn.
    isarcasmeval: {weight: 0.35, balance: true, teacher: 0.5}
    csc: {weight: 0.15, balance: true, teacher: 0.5}
    multipico: {weight: 0.35, balance: true, teacher: 0.5}
    # The shared start learns from the rest.
    sarc-graded: {extra: true, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    github-graded: {extra: true, max_rows: 1300, balance: true, teacher: 1}
    wikitalk-long: {extra: true, max_rows: 800, balance: true, teacher: 1, drop_context: 1}
    sincere-sentences: {extra: true, max_rows: 2500}
    figurative: {extra: true, weight: 1.3, teacher: 0.6}
    verbal-irony: {extra: true, teacher: 0.5}
    tweeteval: {extra: true, weight: 1.2, teacher: 1}
    complaints: {extra: true, teacher: 1}
    genres: {extra: true, weight: 1.2, careless: 0.1}
    fairness: {extra: true, distil: {detector: large-2, share: 0.2}, careless: 0.1}
    twitter: {name: figlang-twitter, extra: true, max_rows: 2000, max_test_rows: 600, balance: true, teacher: 0.4, drop_context: 0.6, careless: 0.1}
    reddit: {name: figlang-reddit, extra: true, max_rows: 1500, max_test_rows: 600, balance: true, teacher: 0.7, drop_context: 0.5, careless: 0.1}
    twitter-turns: {extra: true, max_rows: 2500, balance: true, teacher: 1, drop_context: 0.7, careless: 0.1}
    reddit-turns: {extra: true, max_rows: 2000, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    goemotions-graded: {extra: true, max_rows: 8000, balance: true, teacher: 1, careless: 0.15}
    wikitalk: {extra: true, teacher: 1, drop_context: 1, careless: 0.1}
    contrast: {extra: true, max_rows: 7500, weight: 0.7, careless: 0.2}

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
    layers: 3
    token_layers: [3]
    max_tokens: 160
    precision: fastest

heads:
  tuned:
    kind: tuned
    states: roberta-base
    start: small-2
    depth: 7
    predicts_in_int8: true
    tuning_rate: 0.0006
    learning_rate: 0.0001
    shared_epochs: 1
    shared_weight: 0.02
    epochs: 1
    merge: factors
    features: false

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [10]
  features: false
  threshold: {measure: sincere_flagged, at_most: 0.15}

evaluate:
  resamples: 2000

predict:
  long_posts: {bonus: 0.24, offset: 0.35, penalty: 1.1}
  obey_marks: true

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
