# The recipe of the detector `small`, which goes on from `small-2` and is distilled from `large-2`.
seed: 0

corpus:
  name: parts
  holdout: 0
  parts:
    # Each of these is left out in turn.
    isarcasmeval: {weight: 0.4, max_rows: 1200, balance: true, teacher: 0.5, distil: &large {detector: large-2, share: 0.6}}
    csc: {weight: 0.25, max_rows: 450, balance: true, teacher: 0.5, distil: *large}
    multipico: {weight: 0.4, max_rows: 600, balance: true, teacher: 0.5, distil: *large}
    # The shared start learns from the rest. These are rows whose states large-2's run has cached.
    sarc-graded: {extra: true, max_rows: 6200, balance: true, teacher: 1, distil: *large, drop_context: 0.5, careless: 0.1}
    github-graded: {extra: true, weight: 0.8, max_rows: 800, balance: true, teacher: 1, distil: *large}
    wikitalk-long: {extra: true, weight: 0.8, max_rows: 450, balance: true, teacher: 1, distil: *large, drop_context: 1}
    figurative: {extra: true, weight: 1.3, max_rows: 2900, teacher: 0.6, distil: *large}
    verbal-irony: {extra: true, weight: 1.2, max_rows: 1400, teacher: 0.5, distil: *large}
    tweeteval: {extra: true, weight: 1.2, max_rows: 3300, teacher: 1, distil: *large}
    complaints: {extra: true, max_rows: 800, teacher: 1, distil: *large}
    twitter: {name: figlang-twitter, extra: true, max_rows: 1000, max_test_rows: 300, balance: true, teacher: 0.4, distil: *large, drop_context: 0.6, careless: 0.1}
    reddit: {name: figlang-reddit, extra: true, max_rows: 800, max_test_rows: 300, balance: true, teacher: 0.7, distil: *large, drop_context: 0.5, careless: 0.1}
    # These are learned from their grades and labels alone.
    twitter-turns: {extra: true, max_rows: 2000, balance: true, teacher: 1, drop_context: 0.7, careless: 0.1}
    reddit-turns: {extra: true, max_rows: 1500, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    goemotions-graded: {extra: true, max_rows: 4500, balance: true, teacher: 1, careless: 0.15}
    wikitalk: {extra: true, max_rows: 1000, balance: true, teacher: 1, drop_context: 1, careless: 0.1}
    sincere-sentences: {extra: true, max_rows: 1000}
    genres: {extra: true, careless: 0.1}
    fairness: {extra: true, careless: 0.1}
    contrast: {extra: true, max_rows: 2000, careless: 0.2}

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
    start: small-2
    depth: 5
    predicts_in_int8: true
    tuning_rate: 0.0008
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
  threshold: {measure: sincere_flagged, at_most: 0.16}

evaluate:
  resamples: 2000

predict:
  long_posts: {bonus: 0.0, offset: 1.6, penalty: 2.0, candidates: 2}
  obey_marks: true

sentiment:
  tweets: 3000
  comments: 3000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
