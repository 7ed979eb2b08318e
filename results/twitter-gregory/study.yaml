# For a workspace with this folder's params.yaml: deadpan study study.yaml --output study.csv
question: What do the other encoders and the context add to Gregory et al.'s system?
variants:
  five encoders with the context: {}
  RoBERTa-base alone: {heads: {roberta-base: {}}}
  RoBERTa-large alone: {heads: {roberta-large: {}}}
  without the context:
    heads:
      bert-base: {sides: [response]}
      roberta-base: {sides: [response]}
      distilroberta: {sides: [response]}
      roberta-large: {sides: [response]}
      albert-base: {sides: [response]}
