# The stages of deadpan; params.yaml steers them, and docs/stages.md describes them.
# Commands hold no param: a stage reads params.yaml, and learns its own name from DVC.
# A stage's fingerprint stands for its code, its params and the user's files. It knows a file by
# name and content alone, so the params that hold a corpus's or an encoder's path are listed too.
vars:
  - deadpan_workspace_format: 3

stages:
  link:
    desc: Fingerprint the code, files and params that each stage uses, so that DVC sees edits.
    cmd: deadpan stage link
    always_changed: true
    outs:
      - outputs/fingerprints

  fetch:
    desc: Download or read the corpus.
    cmd: deadpan stage fetch
    deps:
      - outputs/fingerprints/fetch.json
    params: [corpus]
    outs:
      - outputs/raw/threads.jsonl
      - outputs/raw/about.json

  clean:
    desc: Clean the text, drop duplicate training rows, and set the labels apart.
    cmd: deadpan stage clean
    deps:
      - outputs/fingerprints/clean.json
      - outputs/raw/threads.jsonl
    outs:
      - outputs/clean/threads.jsonl
      - outputs/clean/natural.jsonl
      - outputs/clean/train_labels.parquet
      - outputs/clean/test_labels.parquet
      - outputs/clean/report.json

  split:
    desc: Make the folds that every head shares, and check the labels before any encoding.
    cmd: deadpan stage split
    deps:
      - outputs/fingerprints/split.json
      - outputs/clean/natural.jsonl
      - outputs/clean/train_labels.parquet
    outs:
      - outputs/split/folds.parquet
      - outputs/split/checked

  handcraft:
    desc: Compute the handcrafted features.
    cmd: deadpan stage handcraft
    deps:
      - outputs/fingerprints/handcraft.json
      - outputs/clean/natural.jsonl
    outs:
      - outputs/features.parquet

  extract:
    foreach: ${states}
    do:
      desc: Encode what the cache lacks, and publish every layer's states.
      cmd: deadpan stage extract
      deps:
        - outputs/fingerprints/extract/${key}.json
        - outputs/clean/threads.jsonl
        - outputs/split/checked
      params:
        - states.${key}
      outs:
        - outputs/states/${key}.h5

  probe:
    desc: Score a linear probe on each layer of each state set, for the report.
    cmd: deadpan stage probe
    deps:
      - outputs/fingerprints/probe.json
      - outputs/states
      - outputs/clean/threads.jsonl
      - outputs/split/folds.parquet
    outs:
      - outputs/probes.json

  baseline:
    desc: Fit the baselines that need no encoder.
    cmd: deadpan stage baseline
    deps:
      - outputs/fingerprints/baseline.json
      - outputs/clean/threads.jsonl
      - outputs/split/folds.parquet
    outs:
      - outputs/baselines.parquet

  head:
    foreach: ${heads}
    do:
      desc: Fit a head on every fold.
      cmd: deadpan stage head
      deps:
        - outputs/fingerprints/head/${key}.json
        - outputs/states/${item.states}.h5
        - outputs/clean/threads.jsonl
        - outputs/features.parquet
        - outputs/split/folds.parquet
      params:
        - heads.${key}
        - states.${item.states}
      outs:
        - outputs/heads/${key}

  stack:
    desc: Fit the stacker to the heads' out-of-fold predictions, and again without each head.
    cmd: deadpan stage stack
    deps:
      - outputs/fingerprints/stack.json
      - outputs/heads
      - outputs/clean/threads.jsonl
      - outputs/features.parquet
      - outputs/split/folds.parquet
    outs:
      - outputs/stack

  evaluate:
    desc: Score everything, and write the predictions, the plots, the report and the detector.
    cmd: deadpan stage evaluate
    deps:
      - outputs/fingerprints/evaluate.json
      - outputs/heads
      - outputs/stack
      - outputs/probes.json
      - outputs/baselines.parquet
      - outputs/raw/threads.jsonl
      - outputs/raw/about.json
      - outputs/features.parquet
      - outputs/clean/threads.jsonl
      - outputs/clean/natural.jsonl
      - outputs/clean/test_labels.parquet
      - outputs/split/folds.parquet
    outs:
      - outputs/metrics.json
      - outputs/predictions.csv
      - outputs/out_of_fold.csv
      - outputs/importances.csv
      - outputs/plots
      - outputs/detector
      - outputs/report.html
    metrics:
      - outputs/summary.json

plots:
  - confusion:
      template: confusion
      title: The stack's decisions
      x: actual
      y:
        outputs/plots/confusion.csv: predicted
  - roc:
      template: simple
      title: The stack's ROC curve
      x: false_positive_rate
      y:
        outputs/plots/roc.csv: true_positive_rate
  - layer_weights:
      template: outputs/plots/layer_weights.vega.json
      title: Learned layer weights
      x: layer
      y:
        outputs/plots/layer_weights.csv: weight
