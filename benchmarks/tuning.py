"""What the head `tuned` costs in prediction, and which way of merging its folds scores better.

Run it in a workspace of the preset `tuned`, after `dvc repro`. Neither reads a test label.

    python benchmarks/tuning.py speed          the detector against a frozen encoder as deep
    python benchmarks/tuning.py merge DEPTH    average against refit, on the first fold's rows
"""

import statistics
import sys
import time

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score

from deadpan.features import open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding.engine import Engine
from deadpan.features.states.hdf5 import find_places
from deadpan.features.states.live import encode_rows
from deadpan.pipeline import Detector
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.folded import FoldedHead
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.heads.kinds.tuned import TunedHead
from deadpan.pipeline.metrics.odds import expit
from deadpan.pipeline.params import load_params
from deadpan.stages.workspace import layout
from deadpan.stages.workspace.loading import load_training_data
from measure import describe_machine

N_THREADS, N_ROUNDS = 150, 3


def time_prediction() -> None:
    """Time both in turns. The encoder only tokenises and pools."""
    params = load_params()
    head = params.heads["tuned"]
    state_set = params.states[head["states"]]
    deeper = {"layers": (state_set.layers or 0) + head["depth"], "token_layers": ()}
    frozen = Engine(state_set.model_copy(update=deeper), params.compute)
    # Cleaned rows, so that both read the same tokens.
    rows, detector = Corpus.load(layout.THREADS).train[:N_THREADS], Detector.load(layout.DETECTOR)
    posts = [{"text": row.response, "context": row.context} for row in rows]
    rivals = {
        "detector": lambda size: detector.predict_proba(posts[:size]),
        "frozen": lambda size: encode_rows(frozen, frozen.frame(rows[:size])),
    }
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for size in (5, *[N_THREADS] * N_ROUNDS):
        for name, run in rivals.items():
            began = time.perf_counter()
            run(size)
            seconds[name].append(time.perf_counter() - began)
    tuned, alone = (len(posts) / statistics.median(times[1:]) for times in seconds.values())
    megabytes = sum(path.stat().st_size for path in layout.DETECTOR.iterdir()) / 1e6
    print(describe_machine())
    print(f"{megabytes:.2f} MB; {tuned:.1f} threads/s against {alone:.1f}: {tuned / alone:.0%}")


def compare_merges(depth: int) -> None:
    """Cross-validate within the other folds, and score both merges on the first."""
    params, training_data = load_params(), load_training_data()
    options = parse_head(params.heads["tuned"] | {"depth": depth}, params.states, "heads.tuned")
    folds = training_data.folds.own()
    inner, outer = next(iter(folds))
    assigned = make_folds(folds.labels[inner], folds.groups[inner], params.split.folds, params.seed)
    with open_states(layout.STATES / f"{options.states}.h5") as states:
        places = find_places(states, training_data.corpus)
        inputs = Inputs(states, training_data.features, [""] * len(places), places)
        average = FoldedHead.fit(options, inputs.take(inner), assigned, params.seed)[0]
        refit = TunedHead(options, "cpu")
        refit.fit(inputs.take(inner), assigned, params.seed)
        scored = inputs.take(outer)
        found = {"average": average.predict(scored), "refit": expit(refit.logits(scored))}
    for name, probabilities in found.items():
        given = folds.labels[outer], np.asarray(probabilities, float)
        print(f"{name}: ROC AUC {roc_auc_score(*given):.4f}, log loss {log_loss(*given):.4f}")


if __name__ == "__main__":
    time_prediction() if sys.argv[1] == "speed" else compare_merges(int(sys.argv[2]))
