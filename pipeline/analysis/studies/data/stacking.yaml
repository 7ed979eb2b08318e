question: How should heads be joined?
params:
  states:
    means: {encoder: FacebookAI/roberta-base}
    words: {encoder: FacebookAI/roberta-base, view: separate, turns: all, layers: 0, token_layers: [0]}
  heads:  # the kinds that Gregory et al. stacked
    lstm: {kind: attention, states: words}
    svm: {kind: svm, states: means}
    lda: {kind: lda, states: words}
    trees: {kind: xgboost, states: means}
    process: {kind: gaussian_process, states: means}
  split: {halves: false}
  stack: {method: logistic}
variants:
  out-of-fold: {}
  weighted mean: {stack: {method: weighted_mean}}
  50/50: {split: {halves: true}}
