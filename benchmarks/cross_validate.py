"""Cross-validate heads on a workspace's training rows, without touching its test rows.

Run it in a workspace after `dvc repro split handcraft`. This is how the presets were chosen:

    cross_validate.py roberta-base "{kind: ridge}" "{kind: layer_weights}" --change "{layers: 6}"
"""

import argparse
import tempfile
from pathlib import Path

from ruamel.yaml import YAML
from sklearn.metrics import f1_score, log_loss

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding.state_set import StateSet
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.params import load_params
from deadpan.pipeline.training.data import TrainingData
from deadpan.pipeline.training.order import learn
from deadpan.pipeline.training.thresholds import decide
from deadpan.stages.workspace.loading import load_training_data


def main(args: argparse.Namespace, scratch: Path) -> None:
    params, whole, parse = load_params(), load_training_data(), YAML(typ="safe").load
    values = params.states[args.states].model_dump() | parse(args.change)
    states = {args.states: StateSet.parse(values, "--change")}
    train, folds = whole.corpus.train, whole.folds.own()
    training_data = TrainingData(Corpus(train, []), whole.features[: len(train)], folds)
    for head in args.heads:
        options = parse_head({"states": args.states, **parse(head)}, states, head)
        for seed in args.seeds:
            seeded = params.model_copy(update={"states": states, "seed": seed})
            probabilities = learn(options, training_data, seeded, scratch).probabilities
            f1 = f1_score(folds.labels, decide(folds, probabilities), average="macro")
            loss = log_loss(folds.labels, probabilities)
            what = f"{args.states} {args.change} {head} seed {seed}"
            print(f"{what}: F1 {f1:.4f}, log loss {loss:.4f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("states", help="a state set in params.yaml")
    parser.add_argument("heads", nargs="+", help="each a head's params, in YAML")
    parser.add_argument("--change", default="{}", help="params of the state set to change, in YAML")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
