question: What do hashtag marks, case and punctuation contribute?
params:
  clean: {style: natural, hashtag_marks: true}
  states:
    study: {encoder: FacebookAI/roberta-base, view: response, layers: 6}
  heads:
    study: {kind: layer_weights, states: study}
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  natural: {}
  no hashtag marks: {clean: {hashtag_marks: false}}
  paper: {clean: {style: paper}}
