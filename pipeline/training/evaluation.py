"""The scores of the stack, the heads and the baselines. No other step reads a test label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.corpora.groups import group_threads
from ...features.tasks import Task
from ...features.threads import Label
from ..heads.folds import Folds
from ..metrics.measures import Slices, find_slices, score
from ..metrics.odds import settle
from ..params import Params
from .data import TrainingData
from .splits.mixing import choose_soft_labels
from .stacking import Stacked
from .thresholds import decide


@dataclass(frozen=True)
class Evaluation:
    """What systems are scored on. Every array has the training rows, and then the test rows."""

    folds: Folds
    labels: np.ndarray
    soft_labels: np.ndarray
    groups: np.ndarray
    is_corrected: np.ndarray
    """Marks the test rows whose labels were corrected."""
    sets: Mapping[str, np.ndarray]
    """The places of the rows to score together: `cv`, `test`, and each part's of them."""
    params: Params
    task: Task

    def score(
        self, probabilities: np.ndarray, decisions: np.ndarray | None = None
    ) -> dict[str, Any]:
        """Return a system's scores under each set's name."""
        if decisions is None:
            decisions = decide(self.folds, probabilities, self.params.stack.threshold, self.task)
        scores = {
            name: self._score_rows(rows, probabilities, decisions)
            for name, rows in self.sets.items()
        }
        parts = self.params.corpus.list_parts()
        left_out = [scores.get(f"cv_{n}", {}) for n, part in parts.items() if part.can_be_left_out]
        if areas := [own["roc_auc"] for own in left_out if "roc_auc" in own]:
            scores["cv"]["mean_roc_auc"] = round(float(np.mean(areas)), 4)
        return scores

    def score_majority(self) -> dict[str, Any]:
        """Score always giving the training rows' commoner label."""
        probabilities = np.full(self.labels.shape, self.folds.labels.mean(axis=0))
        return self.score(*settle(probabilities, np.nextafter(0.5, 1), self.task.kind))

    def score_slices(
        self, slices: Slices, probabilities: np.ndarray, decisions: np.ndarray
    ) -> dict[str, Any]:
        """Return scores by column, by value, and then under `cv` and `test`."""
        sets = {name: rows for name, rows in self.sets.items() if name in ("cv", "test")}
        return {
            column: {
                value: {
                    name: self._score_rows(rows[mask[rows]], probabilities, decisions)
                    for name, rows in sets.items()
                    if mask[rows].any()
                }
                for value, mask in masks.items()
            }
            for column, masks in slices.items()
        }

    def choose_plotted(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows to plot and their labels: test rows, unless they lack a class."""
        has_both = "test" in self.sets and len(np.unique(self.labels[self.sets["test"]])) == 2
        rows = self.sets["test" if has_both else "cv"]
        return rows, self.labels[rows]

    def _score_rows(
        self, rows: np.ndarray, probabilities: np.ndarray, decisions: np.ndarray
    ) -> dict[str, Any]:
        scores = score(
            self.labels[rows],
            decisions[rows],
            probabilities[rows],
            groups=self.groups[rows],
            soft_labels=self.soft_labels[rows],
            n_resamples=self.params.evaluate.resamples,
            seed=self.params.seed,
            task=self.task,
        )
        n_corrected = int(self.is_corrected[rows].sum())
        return scores | ({"corrected_labels": n_corrected} if n_corrected else {})


def make_evaluation(
    training_data: TrainingData,
    test_labels: Sequence[Label | None],
    test_grades: np.ndarray,
    test_groups: Sequence[int],
    is_corrected: np.ndarray,
    params: Params,
) -> Evaluation:
    """Put the test rows after the training rows, and sort all that have a label into sets."""
    corpus, folds, task = training_data.corpus.own(), training_data.folds.own(), training_data.task
    n_train, answers = len(corpus.train), task.encode(test_labels)
    tested = n_train + np.flatnonzero([label is not None for label in test_labels])
    parts, sets = np.array([row.corpus for row in corpus.threads], object), {}
    for name, rows in (("cv", np.arange(n_train)), ("test", tested)):
        sets[name] = rows
        for part in filter(None, params.corpus.list_parts()):
            sets[f"{name}_{part}"] = rows[parts[rows] == part]
    soft_labels = choose_soft_labels(corpus.test, answers, test_grades, params.corpus)
    return Evaluation(
        folds,
        np.concatenate([folds.labels, answers]),
        np.concatenate([folds.soft_labels, soft_labels]),
        np.concatenate([folds.groups, np.array(test_groups, int)]),
        np.concatenate([np.zeros(n_train, bool), is_corrected]),
        {name: rows for name, rows in sets.items() if len(rows)},
        params,
        task,
    )


def group_test_rows(corpus: Corpus, params: Params) -> list[int]:
    """Number the groups that the test rows are resampled by."""
    return group_threads(corpus.test, params.corpus.list_fixed_parts()).numbers.tolist()


def score_stack(
    stacked: Stacked, training_data: TrainingData, evaluation: Evaluation, about: Mapping[str, Any]
) -> dict[str, Any]:
    """Give the metrics that a detector keeps: the corpus's counts and the stack's scores."""
    results, slices = stacked[1:], find_slices(training_data.corpus.own().threads)
    share = round(float(evaluation.folds.labels.mean()), 4)
    return {
        "corpus": {
            "name": about["name"],
            "note": about["note"],
            **{key: about[key] for key in ("teacher", "task", "label_names") if about.get(key)},
            "train_rows": len(evaluation.folds.labels),
            "test_rows": len(training_data.corpus.test),
            **({"sarcasm_share": share} if evaluation.task.is_binary else {}),
        },
        "stack": evaluation.score(*results),
        **({"slices": evaluation.score_slices(slices, *results)} if slices else {}),
    }
