question: How should an encoder's layers be combined?
params:
  states:
    study: {encoder: FacebookAI/roberta-base}
  heads:
    study: {kind: layer_weights, states: study}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  weighted sum of all: {}
  weighted last four: {heads: {study: {combine: weighted_last_four}}}
  last only: {heads: {study: {combine: last}}}
  plain sum: {heads: {study: {combine: sum}}}
  last four concatenated: {heads: {study: {combine: concatenated_last_four}}}
