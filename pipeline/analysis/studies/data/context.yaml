question: Does the encoder need the context, and should it read it together with the response?
params:
  states:
    study: {encoder: FacebookAI/roberta-base, turns: 1, layers: 6}
  heads:
    study: {kind: layer_weights, states: study}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  response only: {states: {study: {view: response}}}
  concatenated: {states: {study: {view: joint}}}
  separate: {states: {study: {view: separate}}}
