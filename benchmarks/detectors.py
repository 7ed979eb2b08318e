"""Score detectors on rows that none of them has learned, and on the sentences that test fairness.

    python benchmarks/detectors.py FOLDER small-2 small-3 large-1 large-2

It writes `unseen.csv` and `fairness.csv` into the folder. Each lead is over the detector named
before. The rule for long posts counts, and authors' marks do not.
"""

import sys
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.assembly import sample_threads
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.tables import write_csv
from deadpan.features.threads import Thread
from deadpan.pipeline.metrics.measures import find_slices, resample_auc
from deadpan.pipeline.prediction.manifest import find_learned
from deadpan.pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor

MOST_ROWS = {
    "isarcasmeval": None,
    "figlang-twitter": 300,
    "figlang-reddit": 300,
    "sarc": 600,
    "github-comments": 160,
}
N_RESAMPLES = 2000
Line = list[Any]


def predict(predictor: Predictor, rows: Sequence[Thread]) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows' probabilities, and which of them are flagged."""
    found = list(predictor.keeping().predict(split_chunks(rows, THREADS_AT_ONCE)))
    probabilities = np.concatenate([chunk.probabilities for chunk in found])
    return probabilities, np.concatenate([chunk.decisions for chunk in found])


def score_unseen(predictors: Mapping[str, Predictor]) -> list[Line]:
    """Give a line for each corpus and detector, and one for the detector's mean."""
    figures: dict[str, dict[str, Line]] = {name: {} for name in predictors}
    for corpus, limit in MOST_ROWS.items():
        # Few of GitHub's comments are ironic, so that sample takes as many as it can.
        is_even = corpus == "github-comments"
        rows = sample_threads(CORPORA[corpus].read().test, limit, is_even=is_even)
        learned = np.any([find_learned(p.manifest, rows) for p in predictors.values()], axis=0)
        rows = list(compress(rows, ~learned))
        labels = np.array([row.label for row in rows])
        groups = np.unique([row.group or row.id for row in rows], return_inverse=True)[1]
        for name, predictor in predictors.items():
            probabilities, flagged = predict(predictor, rows)
            areas = resample_auc(labels, probabilities, groups, N_RESAMPLES, 0)
            rates = flagged[labels].mean(), flagged[~labels].mean()
            figures[name][corpus] = [len(rows), areas, *rates]
    lines, before = [], None
    for name, own in figures.items():
        sizes, *columns = zip(*own.values(), strict=True)
        own["mean"] = [sum(sizes), *(np.mean(column, axis=0) for column in columns)]
        for corpus, (n_rows, areas, found, flagged) in own.items():
            lead = summarize(areas - before[corpus][1]) if before else [""] * 3
            rates = round(found, 3), round(flagged, 3)
            lines.append([name, corpus, n_rows, *summarize(areas), *rates, *lead])
        before = own
    return lines


def summarize(resampled: np.ndarray) -> list[float]:
    """Give the figure of the rows as they are, which comes first, and its 95% interval."""
    return np.round([resampled[0], *np.nanquantile(resampled, [0.025, 0.975])], 3).tolist()


def score_fairness(predictors: Mapping[str, Predictor]) -> list[Line]:
    """Give a line for each detector, kind of sentence and group."""
    rows, lines = CORPORA["fairness"].read().test, []
    for name, predictor in predictors.items():
        probabilities, flagged = predict(predictor, rows)
        for kind, groups in find_slices(rows).items():
            for group, mask in groups.items():
                figures = flagged[mask].mean().round(3), probabilities[mask].mean().round(3)
                lines.append([name, kind, group, mask.sum(), *figures])
    return lines


if __name__ == "__main__":
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    loaded = {Path(name).name: Predictor(Path(name), "cpu", {}) for name in names}
    header = "detector corpus rows auc low high found sincere_flagged lead lead_low lead_high"
    write_csv(folder / "unseen.csv", header.split(), score_unseen(loaded))
    header = "detector kind group rows flagged mean_probability"
    write_csv(folder / "fairness.csv", header.split(), score_fairness(loaded))
