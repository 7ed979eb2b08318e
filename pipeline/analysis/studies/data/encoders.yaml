question: Do five encoders beat the best one?
seeds: [0, 1, 2]
params:
  states:
    bert-base: {encoder: google-bert/bert-base-uncased}
    roberta-base: {encoder: FacebookAI/roberta-base}
    roberta-large: {encoder: FacebookAI/roberta-large}
    albert-base: {encoder: albert/albert-base-v2}
    modernbert-base: {encoder: answerdotai/ModernBERT-base}
  heads:
    bert-base: {kind: layer_weights, states: bert-base}
    roberta-base: {kind: layer_weights, states: roberta-base}
    roberta-large: {kind: layer_weights, states: roberta-large}
    albert-base: {kind: layer_weights, states: albert-base}
    modernbert-base: {kind: layer_weights, states: modernbert-base}
  stack: {method: logistic}
variants:
  RoBERTa-large: {heads: {roberta-large: {}}}
  five encoders: {}
