question: Is it better to learn from soft labels than from the majority's label?
params:
  states:
    base: {encoder: FacebookAI/roberta-base, layers: 6}
  heads:
    ridge: {kind: ridge, states: base}
variants:
  majority: {corpus: {soft_labels: false}}
  soft labels: {corpus: {soft_labels: true}}
