question: At the same cost, does ModernBERT or a small decoder beat RoBERTa?
seeds: [0, 1, 2]
params:
  # Each is cut to the layers that hold 85 million weights, so a token costs the same in all.
  states:
    roberta:
      encoder: FacebookAI/roberta-base
      layers: 12
      view: response
      prompt: "The tone of this reply is {mask}."
    modernbert:
      encoder: answerdotai/ModernBERT-base
      layers: 17
      view: response
      prompt: "The tone of this reply is {mask}."
    smollm2:
      encoder: HuggingFaceTB/SmolLM2-135M
      layers: 24
      view: response
      prompt: "The tone of this reply is {mask}"
  stack: {method: weighted_mean}  # of one head, so the head itself is scored
variants:
  RoBERTa-base: {heads: {study: {kind: layer_weights, states: roberta}}}
  ModernBERT-base: {heads: {study: {kind: layer_weights, states: modernbert}}}
  SmolLM2-135M: {heads: {study: {kind: layer_weights, states: smollm2}}}
  SmolLM2-135M, last token alone: {heads: {study: {kind: layer_weights, states: smollm2, sides: [mask]}}}
