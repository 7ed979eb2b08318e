"""Out-of-fold predictions on a workspace's training rows, and paired comparisons of them."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.features import open_states
from deadpan.features.corpora.assembly import add_second_corpus, read_corpus
from deadpan.features.encoding.state_set import StateSet
from deadpan.features.states.arrays import HeldStates
from deadpan.features.states.extraction import extract
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.folded import FoldedHead
from deadpan.pipeline.heads.folds import Folds
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.metrics.significance import Paired
from deadpan.pipeline.params import Params
from deadpan.pipeline.training.head import count_flop
from deadpan.pipeline.training.order import prepare
from deadpan.pipeline.training.stacking import stack_heads
from deadpan.pipeline.training.thresholds import decide

RESULTS = Path(__file__).parents[1] / "results"


@dataclass(frozen=True)
class Encoded:
    """The training rows' states. No test row is encoded or read."""

    state_set: StateSet
    inputs: Inputs
    folds: Folds
    gflop: float

    def fit(self, kind: str = "layer_weights", seed: int = 0, **values: Any) -> np.ndarray:
        """Return a head's out-of-fold probabilities."""
        options = parse_head({"kind": kind, "states": "s", **values}, {"s": self.state_set}, kind)
        return FoldedHead.fit(options, self.inputs, self.folds, seed)[1]

    def probe(self, vectors: np.ndarray) -> np.ndarray:
        """Return a ridge probe's out-of-fold probabilities on any (rows, width)."""
        states = HeldStates({"response/mean": vectors[:, None]})
        inputs = Inputs(states, self.inputs.features, self.inputs.responses, self.inputs.places)
        return replace(self, inputs=inputs).fit("ridge", sides=["response"])


class Trials:
    """A workspace's training rows and folds."""

    def __init__(self, params: Params, scratch: Path) -> None:
        self.params, self.scratch = params, scratch
        raw = read_corpus(params.corpus)
        self.rows = replace(prepare(raw, params).choice.apply(raw), test=[])
        self.prepared = prepare(self.rows, params, holds_out=False)
        self.cleaned, self.folds = self.prepared.cleaned, self.prepared.assigned

    def encode(self, second_corpus: str | None = None, **values: Any) -> Encoded:
        """Encode with a state set's params, perhaps with a second corpus's rows."""
        params, training_data = self.params, self.prepared.training_data
        if second_corpus:
            augment = params.augment.model_copy(update={"corpus": second_corpus})
            rows = add_second_corpus(self.rows, params.corpus, augment)
            training_data = prepare(rows, params, like=self.prepared).training_data
        corpus, features, folds = training_data.corpus, training_data.features, training_data.folds
        state_set = StateSet(**{"encoder": "FacebookAI/roberta-base", **values})
        path = self.scratch / f"{len(list(self.scratch.iterdir()))}.h5"
        extract(corpus, state_set, params.compute, path)
        states, responses = open_states(path), [row.response for row in corpus.threads]
        inputs = Inputs(states, features, responses, np.arange(len(features)))
        return Encoded(state_set, inputs, folds, count_flop(states) / 1e9)

    def read_heads(self, preset: str) -> list[np.ndarray]:
        """Return the heads' out-of-fold probabilities from a preset's kept run on this corpus."""
        site = self.params.corpus.name.removeprefix("figlang-")
        path = RESULTS / f"{site}-{preset}" / "out_of_fold.csv"
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        train = self.cleaned.styled.train
        own = [(row.id, fold) for row, fold in zip(train, self.folds.folds, strict=True)]
        if [(row["id"], int(row["fold"])) for row in rows] != own:
            raise SystemExit(f"{path} has other rows or folds. Use its seed, cleaning and split.")
        names = [name for name in rows[0] if name.startswith("head:")]
        return [np.array([float(row[name]) for row in rows]) for name in names]

    def stack(self, *heads: np.ndarray) -> np.ndarray:
        """Return the pipeline's stack of some heads, out of fold."""
        named = {str(n): head for n, head in enumerate(heads)}
        return stack_heads(named, self.prepared.training_data, self.params).probabilities

    def compare(self, tried: np.ndarray, reference: np.ndarray) -> Mapping[str, float]:
        """Give the gain in macro-F1 and in log loss, with intervals over whole groups."""
        labels, groups = self.folds.labels, self.folds.groups
        decisions = [decide(self.folds, p)[None] for p in (tried, reference)]
        own, gain = Paired(labels, *decisions, groups).estimate(2000, 0)
        losses = [np.logaddexp(0, (1 - 2 * labels) * to_logits(p)) for p in (reference, tried)]
        sums, sizes = np.bincount(groups, losses[0] - losses[1]), np.bincount(groups)
        draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
        low, high = np.quantile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [0.025, 0.975])
        return {
            "cv_f1": own.value,
            **dict(zip(("cv_gain", "cv_gain_low", "cv_gain_high"), gain, strict=True)),
            "loss_gain": sums.sum() / sizes.sum(),
            "loss_gain_low": low,
            "loss_gain_high": high,
        }
