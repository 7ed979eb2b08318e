kind: transfer
question: How well does a detector of one corpus do on the others?
parts:  # unless the workspace has corpus.parts of its own
  twitter: {name: figlang-twitter}
  reddit: {name: figlang-reddit}
  isarcasmeval: {}
  csc: {holdout: 0}
  multipico: {holdout: 0}
params:
  states:
    transfer: {encoder: FacebookAI/roberta-base, view: response, layers: 6, precision: fastest}
  heads:
    ridge: {kind: ridge, states: transfer}
  stack: {method: weighted_mean, threshold: sarcasm_f1}
