"""What the recipe of a shipped detector makes of the corpora that it leaves out.

Run it in a workspace of the preset `general` or `general-large`. It reads training rows only.

    python benchmarks/left_out.py OUT.csv     what each extra part adds to a linear probe
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from deadpan.features import open_states
from deadpan.features.states.hdf5 import find_places
from deadpan.features.tables import write_csv
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.params import load_params
from deadpan.stages.workspace import layout
from deadpan.stages.workspace.loading import load_training_data

PENALTY, N_LAYERS, N_RESAMPLES = 10_000, 4, 300
DROPPED = {
    "nothing": (),
    "the picked and graded posts": ("twitter-turns", "goemotions-graded", "wikitalk"),
    "the contrast set": ("contrast",),
    "FigLang": ("twitter", "reddit", "reddit-turns"),
}


class Rows:
    """The workspace's training and extra rows, with their states."""

    def __init__(self) -> None:
        self.params, training_data = load_params(), load_training_data()
        self.options = parse_head(self.params.heads["tuned"], self.params.states, "heads.tuned")
        states = open_states(layout.STATES / f"{self.options.states}.h5")
        corpus, self.folds = training_data.corpus, training_data.folds
        test = len(corpus.train) + np.arange(len(corpus.test))
        places = np.delete(find_places(states, corpus), test)
        self.inputs = Inputs(states, np.zeros((len(places), 0), "f4"), [""] * len(places), places)
        self.threads = corpus.without_test().threads
        self.parts = np.array([row.corpus for row in self.threads])
        self.left_out = {
            name: np.flatnonzero((self.parts == name) & ~self.folds.is_extra)
            for name, part in self.params.corpus.parts.items()
            if part.can_be_left_out
        }

    def probe(self, dropped: tuple[str, ...]) -> np.ndarray:
        """Score every row by a ridge on the top frozen layers, learned from the extra parts."""
        means = self.inputs.means(self.options.sides, slice(-N_LAYERS, None))
        vectors = scale(means.mean(axis=1, dtype=float))
        used = ~np.isin(self.parts, [*self.left_out, *dropped])
        ridge = Ridge(PENALTY).fit(
            vectors[used], self.folds.targets[used], self.folds.weights[used]
        )
        return ridge.predict(vectors)


def compare_parts(output: Path) -> None:
    """Write the probe's AUC without each kind of rows, and its mean's paired interval."""
    data, table = Rows(), []
    scores = {name: data.probe(parts) for name, parts in DROPPED.items()}
    generator = np.random.default_rng(0)
    draws = [
        [generator.choice(rows, len(rows)) for rows in data.left_out.values()]
        for _ in range(N_RESAMPLES)
    ]

    def measure(name: str, corpora: list[np.ndarray]) -> list[float]:
        return [float(roc_auc_score(data.folds.labels[r], scores[name][r])) for r in corpora]

    means = {name: np.array([np.mean(measure(name, draw)) for draw in draws]) for name in scores}
    for name in scores:
        each = measure(name, list(data.left_out.values()))
        interval = np.quantile(means[name] - means["nothing"], [0.025, 0.975])
        table.append([name, *np.round([*each, np.mean(each), *interval], 4).tolist()])
        print(table[-1])
    write_csv(output, ["without", *data.left_out, "mean", "change_low", "change_high"], table)


if __name__ == "__main__":
    compare_parts(Path(sys.argv[1]))
