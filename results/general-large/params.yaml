# The recipe of the detector `large`, which goes on from `large-1`.
seed: 0

corpus:
  name: parts
  holdout: 0
  parts:
    # Each of these is left out in turn.
    isarcasmeval: {weight: 0.4, max_rows: 1200, balance: true, teacher: 0.5}
    csc: {weight: 0.25, max_rows: 450, balance: true, teacher: 0.5}
    multipico: {weight: 0.4, max_rows: 600, balance: true, teacher: 0.5}
    # The shared start learns from the rest. These are new to large-1.
    sarc-graded: {extra: true, weight: 0.85, max_rows: 6200, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    github-graded: {extra: true, weight: 0.7, max_rows: 800, balance: true, teacher: 1}
    wikitalk-long: {extra: true, weight: 0.6, max_rows: 450, balance: true, teacher: 1, drop_context: 1}
    sincere-sentences: {extra: true, weight: 0.8, max_rows: 1000}
    figurative: {extra: true, weight: 0.85, max_rows: 2900, teacher: 0.6}
    verbal-irony: {extra: true, weight: 0.8, max_rows: 1400, teacher: 0.5}
    tweeteval: {extra: true, weight: 0.75, max_rows: 3300, teacher: 1}
    complaints: {extra: true, weight: 0.7, max_rows: 800, teacher: 1}
    genres: {extra: true, weight: 0.8, max_rows: 1800, careless: 0.1}
    fairness: {extra: true, max_rows: 2800, careless: 0.1}
    # A sample of its old rows keeps it from forgetting them.
    twitter: {name: figlang-twitter, extra: true, weight: 0.7, max_rows: 1000, max_test_rows: 300, balance: true, teacher: 0.4, drop_context: 0.6, careless: 0.1}
    reddit: {name: figlang-reddit, extra: true, weight: 0.7, max_rows: 800, max_test_rows: 300, balance: true, teacher: 0.7, drop_context: 0.5, careless: 0.1}
    twitter-turns: {extra: true, weight: 0.7, max_rows: 400, balance: true, teacher: 1, drop_context: 0.7, careless: 0.1}
    reddit-turns: {extra: true, weight: 0.7, max_rows: 400, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    goemotions-graded: {extra: true, weight: 0.8, max_rows: 1400, balance: true, teacher: 1, careless: 0.15}
    contrast: {extra: true, weight: 0.7, max_rows: 1200, careless: 0.2}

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
    start: large-1
    depth: 6
    pooling: sides
    predicts_in_int8: true
    tuning_rate: 0.0003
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
  threshold: {measure: sincere_flagged, at_most: 0.13}  # under 0.15, since the start has learned these rows

evaluate:
  resamples: 2000

predict:
  long_posts: {bonus: 0.2, offset: 1.4, penalty: 2.0}
  obey_marks: true

sentiment:
  tweets: 1200
  comments: 1300

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
