# docs/params.md describes every param.
seed: 0

corpus:
  name: figlang-twitter # sample, figlang-twitter, figlang-reddit, figlang-both, or files
  holdout: 0.2  # the share held out for testing when there is no test file

clean:
  style: natural  # or paper
  hashtag_marks: false
  strip_label_tags: false

augment:
  corpus:       # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  folds: 5

states:
  roberta-large:
    encoder: FacebookAI/roberta-large
    view: joint
    turns: 1
    prompt: The tone of this reply is {mask}.
    layers: 20
    token_layers: [16, 18]
    precision: fastest

heads:
  layers: {kind: layer_weights, states: roberta-large, sides: [response], epochs: 10}
  mask: {kind: layer_weights, states: roberta-large, sides: [mask], epochs: 10}
  attention: {kind: attention_pool, states: roberta-large, layer: 18}
  nextvlad: {kind: nextvlad, states: roberta-large, layer: 16}
  kernel: {kind: gaussian_process, states: roberta-large, sides: [context, response, mask]}
  ngrams: {kind: ngrams, states: roberta-large, bits: 18}

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler:
