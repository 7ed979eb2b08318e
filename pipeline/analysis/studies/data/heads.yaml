question: Which of the two papers' heads earns its cost?
params:
  states:
    means: {encoder: FacebookAI/roberta-base}
    tokens: {encoder: FacebookAI/roberta-base, token_layers: [8]}
    mixed: {encoder: FacebookAI/roberta-base, token_layers: [6, 7, 8, 9]}
    words: {encoder: FacebookAI/roberta-base, view: separate, turns: all, layers: 0, token_layers: [0]}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  layer weights: {heads: {study: {kind: layer_weights, states: means}}}
  layer weights with early stopping:
    heads: {study: {kind: layer_weights, states: means, patience: 2, delta: 0}}
  ridge: {heads: {study: {kind: ridge, states: means}}}
  XGBoost: {heads: {study: {kind: xgboost, states: means}}}
  SVM: {heads: {study: {kind: svm, states: means}}}
  Gaussian process: {heads: {study: {kind: gaussian_process, states: means}}}
  LDA topics: {heads: {study: {kind: lda, states: words}}}
  attention LSTM: {heads: {study: {kind: attention, states: words, cell: lstm}}}
  attention GRU: {heads: {study: {kind: attention, states: words, cell: gru}}}
  two BiLSTMs: {heads: {study: {kind: dual_lstm, states: mixed}}}
  dense: {heads: {study: {kind: dense, states: means, layer: 8}}}
  BiLSTM: {heads: {study: {kind: bilstm, states: tokens}}}
  NeXtVLAD: {heads: {study: {kind: nextvlad, states: tokens}}}
  BiLSTM and NeXtVLAD:
    heads: {study: {kind: nextvlad, states: tokens, projection: 128, bilstm: 64}}
  KimCNN: {heads: {study: {kind: kim_cnn, states: tokens}}}
  context-by-response CNN: {heads: {study: {kind: pair_cnn, states: tokens}}}
