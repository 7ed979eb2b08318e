"""What adapting gains, and how often it loses, on posts that a detector never learned from.

    python benchmarks/adapting.py OUT.csv --model small --cache DIR

The detector runs over each corpus once, and DIR keeps its log-odds and vectors. A draw of posts
decides as `deadpan adapt` does, and is scored by the labels of the corpus's other conversations.
"""

import argparse
import hashlib
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.groups import group_threads
from deadpan.features.corpora.sources.graded import add_grades
from deadpan.features.tables import write_csv
from deadpan.features.threads import Thread
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.labelling.explorer.lists import choose_worth_labelling
from deadpan.pipeline.labelling.explorer.posts import standardize
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.prediction.manifest import find_learned
from deadpan.pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor
from deadpan.pipeline.training.correction import try_correcting

N_ROWS, MOST_WORDS, FEWEST_OF_A_LABEL, N_FOLDS = 900, 50, 60, 5
HARM, SEED = 0.01, 1000
HEADER = "corpus from posts draws scored unchanged mean_gain worst_tenth least_gain harmed"


class Study(NamedTuple):
    """Adapting to random posts' `labels` or `grades`, or to the labels of `picked` posts.

    `simulated` labels are drawn from the detector's own log-odds, so there is nothing to learn.
    """

    kind: str
    n_posts: int
    n_draws: int


STUDIES = [
    Study("labels", 100, 40),
    Study("simulated", 100, 30),
    Study("labels", 400, 2),
    Study("grades", 100, 20),
    Study("grades", 400, 2),
    Study("picked", 100, 5),
]


class Rows(NamedTuple):
    """A corpus as the detector judged it. A missing grade is NaN."""

    logits: np.ndarray
    vectors: np.ndarray
    labels: np.ndarray
    grades: np.ndarray
    groups: np.ndarray


def list_graded_sarc() -> list[Thread]:
    """List the replies that have both their author's label and a model's grade."""
    return [row for row in add_grades(CORPORA["sarc"].read().train) if row.grade is not None]


def list_banter() -> list[Thread]:
    """List the model-written pairs of lines of comedy."""
    return [row for row in CORPORA["genres"].read().train if row.id.startswith("banter")]


SOURCES: dict[str, Callable[[], list[Thread]]] = {
    "sarc": lambda: CORPORA["sarc"].read().test,
    "github-comments": lambda: CORPORA["github-comments"].read().threads,
    "verbal-irony": lambda: CORPORA["verbal-irony"].read().train,
    "banter": list_banter,
    "isarcasmeval": lambda: CORPORA["isarcasmeval"].read().test,
    "sarc-graded": list_graded_sarc,
}


def sample_threads(threads: list[Thread]) -> list[Thread]:
    """Take short posts at random, with labels as near to balanced as the corpus allows."""
    short = [row for row in threads if len(row.response.split()) < MOST_WORDS]
    shuffled = [short[n] for n in np.random.default_rng(0).permutation(len(short))]
    sarcastic = [row for row in shuffled if row.label][: N_ROWS // 2]
    return sarcastic + [row for row in shuffled if not row.label][: N_ROWS - len(sarcastic)]


def judge_threads(predictor: Predictor, threads: list[Thread]) -> Rows:
    """Run the detector over the threads, and drop those that get no verdict."""
    chunks = list(predictor.predict(split_chunks(threads, THREADS_AT_ONCE), with_vectors=True))
    rows = Rows(
        np.concatenate([chunk.logits for chunk in chunks]),
        np.concatenate([np.asarray(chunk.vectors) for chunk in chunks]),
        np.array([row.label for row in threads], bool),
        np.array([row.grade for row in threads], float),
        group_threads(threads, set()).numbers,
    )
    is_usable = np.concatenate([chunk.is_usable for chunk in chunks])
    return Rows(*(column[is_usable] for column in rows))


def load_rows(predictor: Predictor, name: str, cache: Path) -> Rows | None:
    """Judge a corpus or read it from the cache. Give nothing if too little of it is unlearned."""
    detector = hashlib.sha256(predictor.manifest.model_dump_json().encode()).hexdigest()[:8]
    path = cache / f"{name}-{detector}.npz"
    if not path.exists():
        threads = SOURCES[name]()
        threads = sample_threads(
            list(compress(threads, ~find_learned(predictor.manifest, threads)))
        )
        n_sarcastic = sum(bool(row.label) for row in threads)
        if min(n_sarcastic, len(threads) - n_sarcastic) < FEWEST_OF_A_LABEL:
            return None
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **judge_threads(predictor, threads)._asdict())
    with np.load(path) as arrays:
        return Rows(**arrays)


def draw_rows(
    rows: Rows, threshold: float, study: Study, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows to learn from, and the rows of other conversations, which are scored."""
    generator = np.random.default_rng(seed)
    by_group = np.argsort(generator.permutation(rows.groups.max() + 1)[rows.groups], kind="stable")
    # Posts come from a part that is set apart first, since what picking leaves is not random.
    n_pooled = len(by_group) // 2 if study.kind == "picked" else max(study.n_posts, 250)
    is_pooled = np.isin(rows.groups, rows.groups[by_group[:n_pooled]])
    pool, scored = np.flatnonzero(is_pooled), np.flatnonzero(~is_pooled)
    if study.kind != "picked":
        return generator.permutation(pool)[: study.n_posts], scored
    margins = rows.logits - to_logits(np.array(threshold))
    return choose_worth_labelling(standardize(rows.vectors), margins, pool, study.n_posts), scored


def simulate_labels(rows: Rows, seed: int) -> Rows:
    """Draw new labels from the detector's probabilities, recalibrated to the corpus."""
    column = rows.logits[:, None]
    chances = LogisticRegression().fit(column, rows.labels).predict_proba(column)[:, 1]
    return rows._replace(labels=np.random.default_rng([seed, 1]).random(len(chances)) < chances)


def measure_gain(rows: Rows, threshold: float, study: Study, seed: int) -> tuple[float, int]:
    """Adapt to one draw. Give the change in ROC AUC, and the number of rows that were scored."""
    if study.kind == "simulated":
        rows = simulate_labels(rows, seed)
    given, scored = draw_rows(rows, threshold, study, seed)
    targets = (rows.grades if study.kind == "grades" else rows.labels)[given].astype(float)
    labels, groups = targets > 0.5, rows.groups[given]
    fewest = min(len(np.unique(groups[labels == label])) for label in (False, True))
    if fewest < 3:
        # `deadpan adapt` refuses such posts.
        return 0, len(scored)
    folds = replace(make_folds(labels, groups, min(fewest, N_FOLDS), 0), targets=targets)
    trial = try_correcting(rows.logits[given], rows.vectors[given], folds, threshold)
    truth, before = rows.labels[scored], rows.logits[scored]
    after = trial.correction.apply(before, rows.vectors[scored]) if trial.helps else before
    return float(roc_auc_score(truth, after) - roc_auc_score(truth, before)), len(scored)


def summarize(rows: Rows, threshold: float, study: Study) -> list[float]:
    """Give a study's figures. `worst_tenth` is the gain that nine draws of ten reach."""
    gains, sizes = np.transpose(
        [measure_gain(rows, threshold, study, SEED + draw) for draw in range(study.n_draws)]
    )
    unchanged, harmed = roc_auc_score(rows.labels, rows.logits), np.mean(gains < -HARM)
    figures = [unchanged, gains.mean(), np.quantile(gains, 0.1), gains.min(), harmed]
    return [round(sizes.mean()), *np.round(figures, 4).tolist()]


def main() -> None:
    """Write each study's figures on each corpus."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", type=Path, help="a detector's name or folder")
    parser.add_argument("--cache", type=Path, required=True)
    arguments = parser.parse_args()
    predictor, table = Predictor(arguments.model, "cpu", {}), []
    print(HEADER)
    for name in SOURCES:
        if (rows := load_rows(predictor, name, arguments.cache)) is None:
            print(f"{name} is left out, since the detector learned nearly all of one label.")
            continue
        for study in STUDIES:
            if study.kind != "grades" or not np.isnan(rows.grades).any():
                figures = summarize(rows, predictor.manifest.stacker.threshold, study)
                table.append([name, *study, *figures])
                print(*table[-1], flush=True)
    write_csv(arguments.output, HEADER.split(), table)


if __name__ == "__main__":
    main()
