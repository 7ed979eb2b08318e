# The recipe of the detector `large`. docs/recipe.md gives the reasons, and docs/params.md every param.
seed: 0

corpus:
  name: parts
  holdout: 0
  parts:
    # Each of these is left out in turn.
    isarcasmeval: {weight: 0.9, balance: true, teacher: 0.5}
    csc: {weight: 0.35, balance: true, teacher: 0.5}
    multipico: {weight: 0.7, balance: true, teacher: 0.5}
    # The shared start learns from these. A part's max_rows saves time.
    twitter: {name: figlang-twitter, extra: true, balance: true, teacher: 0.4, drop_context: 0.6, careless: 0.1}
    reddit: {name: figlang-reddit, extra: true, balance: true, teacher: 0.7, drop_context: 0.5, careless: 0.1}
    twitter-turns: {extra: true, balance: true, teacher: 1, drop_context: 0.7, careless: 0.1}
    reddit-turns: {extra: true, balance: true, teacher: 1, drop_context: 0.5, careless: 0.1}
    goemotions-graded: {extra: true, balance: true, teacher: 1, careless: 0.15}
    wikitalk: {extra: true, teacher: 1, drop_context: 0.8, careless: 0.1}
    goemotions: {extra: true, max_test_rows: 800, teacher: 0.5, careless: 0.15}
    contrast: {extra: true, careless: 0.2}

clean:
  style: natural  # or paper
  hashtag_marks: false
  strip_label_tags: true
  even_case: true

handcraft:
  keywords: keywords.txt

split:
  seed: 0  # draws the test rows and the folds
  by: corpus

states:
  roberta-large:
    encoder: FacebookAI/roberta-large
    view: joint
    turns: 1
    layers: 14
    token_layers: [14]
    max_tokens: 80
    prompt: The tone is {mask}.
    precision: fastest

heads:
  tuned:
    kind: tuned
    states: roberta-large
    depth: 6
    pooling: sides
    predicts_in_int8: true
    tuning_rate: 0.0007
    shared_epochs: 1
    shared_weight: 0.1
    epochs: 1
    features: false

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [10]
  features: false
  threshold: {measure: sincere_flagged, at_most: 0.15}

evaluate:
  resamples: 2000

predict:
  long_posts: {bonus: 0.48, offset: 1.2, penalty: 1.2}
  obey_marks: true

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
