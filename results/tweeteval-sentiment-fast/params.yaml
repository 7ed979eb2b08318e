# docs/params.md describes every param.
seed: 0

corpus:
  name: parts # a corpus of docs/corpora.md, or files, or parts
  task: multiclass
  parts:
    tweeteval-sentiment: {max_rows: 4500}  # of 14,284, to save time
  holdout: 0.33 # the share held out for testing when there is no test file

clean:
  style: natural  # or paper
  hashtag_marks: true
  strip_label_tags: false # removes #sarcasm, /s and the like, which give the label away

augment:
  corpus: null  # a second corpus to learn from: a name as above, or a file
  corpus_weight: 0.3
  labels: false

handcraft:
  keywords: keywords.txt

split:
  seed: 0  # draws the test rows and the folds
  folds: 5

states:
  roberta-base:
    encoder: FacebookAI/roberta-base
    view: response
    layers: 6
    token_layers: [6]

heads:  # sized to keep a detector under 2 MB
  roberta-base: {kind: layer_weights, states: roberta-base, hidden: 96, epochs: 10, storage: float16}
  attention: {kind: attention_pool, states: roberta-base, projection: 64, hidden: 64, storage: float16}
  ngrams: {kind: ngrams, states: roberta-base, bits: 15}

stack:
  method: logistic  # or weighted_mean, or vote
  penalties: [1, 10, 100, 1000]

evaluate:
  resamples: 2000

compute:  # changing these reruns nothing
  device: auto
  workers: 0
  scheduler: null
