"""Join finished runs on one corpus by their mean log-odds, without training anything again.

    python benchmarks/blend.py figlang-reddit results/reddit-best results/reddit-tuned

The threshold is the best on the out-of-fold probabilities. The test rows only score it.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import f1_score

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.threads import Thread
from deadpan.pipeline.training.thresholds import choose_threshold


def blend(paths: list[Path], rows: list[Thread]) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels and the blended probabilities of the rows that every file has."""
    runs = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            runs.append({row["id"]: float(row["probability"]) for row in csv.DictReader(file)})
    rows = [row for row in rows if all(row.id in run for run in runs)]
    table = np.array([[run[row.id] for run in runs] for row in rows]).clip(1e-4, 1 - 1e-4)
    return np.array([row.label for row in rows]), expit(logit(table).mean(axis=1))


def main(name: str, folders: list[Path]) -> None:
    corpus = CORPORA[name].read()
    training = blend([folder / "out_of_fold.csv" for folder in folders], corpus.train)
    test = blend([folder / "predictions.csv" for folder in folders], corpus.test)
    threshold = choose_threshold(*training, np.ones(len(training[0])), is_macro=True)
    for title, (labels, probabilities) in {"out of fold": training, "test": test}.items():
        f1 = f1_score(labels, probabilities >= threshold, average="macro")
        print(f"{title}: {len(labels)} rows, macro-F1 {f1:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], [Path(folder) for folder in sys.argv[2:]])
