"""What adapting adds on corpora that a detector never saw.

    python benchmarks/unseen.py adapt FILE.npz OUT     a teacher's grades beside the corpus's labels
    python benchmarks/unseen.py picked FILE.npz OUT    the posts worth labelling beside random ones

`python benchmarks/left_out.py judge FILE.npz` writes the file. A study writes a table and a plot.
It decides as `deadpan adapt` does, and scores against the corpus's labels in other conversations.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from deadpan.features.errors import DeadpanError
from deadpan.features.tables import write_csv
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.labelling.explorer.lists import choose_worth_labelling
from deadpan.pipeline.labelling.explorer.posts import standardize
from deadpan.pipeline.metrics.odds import expit
from deadpan.pipeline.training.correction import try_correcting

ALL = 10**9
# The number of draws for each number of posts. Larger samples vary less, and take longer.
GRADED = {32: 10, 64: 10, 120: 10, 256: 4, 512: 2, ALL: 2}
PICKED = {25: 10, 50: 10, 100: 10}


class Rows(NamedTuple):
    """A corpus as the model that never saw it judged it. A missing grade is NaN."""

    logits: np.ndarray
    vectors: np.ndarray
    labels: np.ndarray
    grades: np.ndarray
    groups: np.ndarray

    @property
    def cut(self) -> float:
        """The threshold's log-odds, by the recipe's rule: 15% of sincere posts are flagged."""
        return float(np.quantile(self.logits[~self.labels], 0.85))


Way = Callable[[Rows, np.ndarray, int], tuple[np.ndarray, np.ndarray]]
"""From a corpus, its shuffled pool and a size, to the rows to learn from and their targets."""


def label_random(rows: Rows, pool: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Take random posts, with the corpus's labels."""
    return pool[:size], rows.labels[pool[:size]]


def grade_random(rows: Rows, pool: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Take the same posts, with the teacher's grades."""
    return pool[:size], rows.grades[pool[:size]]


def label_picked(rows: Rows, pool: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Take the posts that the explorer would list, with the corpus's labels."""
    given = choose_worth_labelling(standardize(rows.vectors), rows.logits - rows.cut, pool, size)
    return given, rows.labels[given]


def load_corpora(path: Path) -> dict[str, Rows]:
    """Read the arrays, which are named CORPUS/FIELD."""
    with np.load(path) as file:
        names = dict.fromkeys(key.partition("/")[0] for key in file)
        found = {name: Rows(*(file[f"{name}/{field}"] for field in Rows._fields)) for name in names}
    return {
        name: rows._replace(vectors=rows.vectors.astype(np.float32), labels=rows.labels > 0)
        for name, rows in found.items()
    }


def split_rows(rows: Rows, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Set whole groups apart for scoring, two fifths of the rows, and shuffle the graded others."""
    generator = np.random.default_rng(seed)
    ranks = generator.permutation(rows.groups.max() + 1)[rows.groups]
    is_scored = ranks <= np.quantile(ranks, 0.4)
    pool = np.flatnonzero(~is_scored & np.isfinite(rows.grades))
    return generator.permutation(pool), np.flatnonzero(is_scored)


def adapt(rows: Rows, given: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Give every row's log-odds after adapting. A refusal leaves them as they were."""
    labels, groups = targets > 0.5, rows.groups[given]
    fewest = min(len(np.unique(groups[labels == label])) for label in (False, True))
    try:
        folds = make_folds(labels, groups, int(np.clip(fewest, 3, 5)), 0)
    except DeadpanError:
        return rows.logits
    folds = replace(folds, targets=targets.astype(float))
    trial = try_correcting(rows.logits[given], rows.vectors[given], folds, float(expit(rows.cut)))
    return trial.correction.apply(rows.logits, rows.vectors) if trial.helps else rows.logits


def measure(rows: Rows, ways: Mapping[str, Way], size: int, n_draws: int) -> list[float]:
    """Give the posts used, the corpus's ROC AUC, and the ways' mean gains and standard errors."""
    gains, sizes = [], []
    for seed in range(n_draws):
        pool, scored = split_rows(rows, seed)
        outputs = [rows.logits, *(adapt(rows, *way(rows, pool, size)) for way in ways.values())]
        before, *after = (roc_auc_score(rows.labels[scored], each[scored]) for each in outputs)
        gains.append(np.subtract(after, before))
        sizes.append(min(size, len(pool)))
    errors = np.std(gains, axis=0, ddof=1) / n_draws**0.5
    return [np.mean(sizes), roc_auc_score(rows.labels, rows.logits), *np.mean(gains, 0), *errors]


def study(path: Path, stem: Path, ways: Mapping[str, Way], draws: Mapping[int, int]) -> None:
    """Write each corpus's curves and their mean, as a table and a plot."""
    curves = {}
    for name, rows in load_corpora(path).items():
        curves[name] = np.array([measure(rows, ways, *each) for each in draws.items()])
        print(name, curves[name].round(3), sep="\n", flush=True)
    every, n_ways = np.array(list(curves.values())), len(ways)
    curves["mean"] = every.mean(axis=0)
    curves["mean"][:, -n_ways:] = np.linalg.norm(every[:, :, -n_ways:], axis=0) / len(every)
    header = [f"{kind}: {way}" for kind in ("gain", "standard error") for way in ways]
    table = [
        [name, n_draws, round(line[0]), *line[1:].round(4)]
        for name, curve in curves.items()
        for line, n_draws in zip(curve, draws.values(), strict=True)
    ]
    write_csv(stem.with_suffix(".csv"), ["corpus", "draws", "posts", "unchanged", *header], table)
    plot(curves, list(ways), stem.with_suffix(".png"))


def plot(curves: Mapping[str, np.ndarray], ways: list[str], path: Path) -> None:
    """Draw a panel for each corpus, with bars of one standard error."""
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, len(curves), figsize=(11, 3.4), layout="constrained")
    for panel, (name, curve) in zip(panels.flat, curves.items(), strict=True):
        sizes, unchanged, *columns = curve.T
        panel.plot(sizes, unchanged, "k:", label="unchanged")
        for n, (way, style) in enumerate(zip(ways, ("C0o-", "C1s--"), strict=True)):
            errors = columns[len(ways) + n]
            panel.errorbar(sizes, unchanged + columns[n], errors, fmt=style, label=way, ms=4)
        panel.set_xscale("log", base=2)
        panel.set(title=name, xticks=sizes, xticklabels=[f"{size:.0f}" for size in sizes])
        panel.tick_params(axis="x", labelsize=8, rotation=90)
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("posts from the corpus that was left out")
    figure.supylabel("ROC AUC")
    figure.savefig(path, dpi=90)


STUDIES = {
    "adapt": ({"a language model's grades": grade_random, "own labels": label_random}, GRADED),
    "picked": ({"worth labelling": label_picked, "random": label_random}, PICKED),
}

if __name__ == "__main__":
    name, path, folder = sys.argv[1:]
    study(Path(path), Path(folder) / name, *STUDIES[name])
