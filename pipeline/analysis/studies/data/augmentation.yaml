question: Do more training rows, made or borrowed, help?
params:
  augment: {corpus: null, labels: false}
  states:
    one-turn: {encoder: FacebookAI/roberta-base, turns: 1, layers: 6}
    two-turns: {encoder: FacebookAI/roberta-base, turns: 2, layers: 6}
    three-turns: {encoder: FacebookAI/roberta-base, turns: 3, layers: 6}
  heads:
    one-turn: {kind: layer_weights, states: one-turn}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  none: {}
  expansion:
    heads:
      one-turn: {}
      two-turns: {kind: layer_weights, states: two-turns}
      three-turns: {kind: layer_weights, states: three-turns}
    stack: {method: vote}
  labels: {augment: {labels: true}}
  Reddit at a lower weight: {augment: {corpus: figlang-reddit, corpus_weight: 0.3}}
