question: Does NeXtVLAD beat mean pooling of the same token states?
seeds: [0, 1, 2]
params:
  states:
    means: {encoder: FacebookAI/roberta-base}
    tokens: {encoder: FacebookAI/roberta-base, token_layers: [8]}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  mean pooling: {heads: {study: {kind: dense, states: means, layer: 8}}}
  NeXtVLAD: {heads: {study: {kind: nextvlad, states: tokens}}}
