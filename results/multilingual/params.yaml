# docs/params.md describes every param.
seed: 0

corpus:
  name: parts
  holdout: 0.2  # the share of each language that is held out for testing
  parts:
    en: {name: multipico, balance: true}
    ar: {name: multipico-ar, balance: true}
    de: {name: multipico-de, balance: true}
    es: {name: multipico-es, balance: true}
    fr: {name: multipico-fr, balance: true}
    hi: {name: multipico-hi, balance: true}
    it: {name: multipico-it, balance: true}
    nl: {name: multipico-nl, balance: true}
    pt: {name: multipico-pt, balance: true}

clean:
  style: natural  # or paper
  hashtag_marks: true
  strip_label_tags: true

handcraft:
  keywords: keywords.txt

split:
  folds: 5
  by: group  # or corpus, which leaves out each language in turn

states:
  xlm-roberta-base:
    encoder: FacebookAI/xlm-roberta-base
    view: joint
    turns: 1
    layers: 8
    max_tokens: 96
    precision: fastest

heads:
  # The handcrafted features are for English.
  layers: {kind: layer_weights, states: xlm-roberta-base, epochs: 5, features: false, storage: float16}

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
