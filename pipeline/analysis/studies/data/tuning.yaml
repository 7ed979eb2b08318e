question: Do tuned layers beat frozen ones, and does NeXtVLAD beat mean pooling on them?
params:
  states:
    roberta-base: {encoder: FacebookAI/roberta-base, layers: 5, token_layers: [5], max_tokens: 160}
    deeper: {encoder: FacebookAI/roberta-base, layers: 10, max_tokens: 160, precision: fastest}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  5 frozen: {heads: {study: {kind: layer_weights, states: roberta-base, features: false}}}
  10 frozen: {heads: {study: {kind: layer_weights, states: deeper, features: false}}}
  5 frozen, 2 tuned: {heads: {study: {kind: tuned, states: roberta-base, depth: 2, features: false}}}
  5 frozen, 2 tuned, NeXtVLAD:
    heads: {study: {kind: tuned, states: roberta-base, depth: 2, features: false, pooling: nextvlad}}
  5 frozen, 5 tuned: {heads: {study: {kind: tuned, states: roberta-base, depth: 5, features: false}}}
