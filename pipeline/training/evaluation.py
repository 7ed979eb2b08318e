"""The scores of the stack, the heads and the baselines. No other step reads a test label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.corpora.groups import group_threads
from ...features.tasks import BINARY, Task
from ...features.threads import Label
from ..heads.folds import Folds
from ..metrics.measures import Slices, find_slices, score
from ..metrics.odds import settle
from ..params import Params, ThresholdParams
from .data import TrainingData
from .splits.mixing import choose_soft_labels
from .stacking import Stacked
from .thresholds import MACRO_F1, decide


@dataclass(frozen=True)
class Evaluation:
    """The labels that systems are scored on. Each system gives training rows, then test rows."""

    folds: Folds
    test_labels: np.ndarray
    test_sets: Mapping[str, np.ndarray]
    """Masks of the labelled test rows to score: `test`, and any parts of it."""
    n_resamples: int
    seed: int
    test_groups: np.ndarray | None = None
    cv_sets: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Masks of the training rows of each part, where there are several."""
    rule: ThresholdParams = MACRO_F1
    is_corrected: np.ndarray | None = None
    """The test rows whose labels were corrected."""
    test_soft_labels: np.ndarray | None = None
    task: Task = BINARY

    def score(
        self, probabilities: np.ndarray, decisions: np.ndarray | None = None
    ) -> dict[str, Any]:
        """Return a system's scores under `cv` and under each set's name."""
        if decisions is None:
            decisions = decide(self.folds, probabilities, self.rule, self.task)
        scores = {
            name: self._score_rows(rows, probabilities, decisions)
            for name, rows in self._list_sets().items()
        }
        left_out = [n for n, rows in self.cv_sets.items() if self.folds.parts[rows].max() >= 0]
        if areas := [scores[name]["roc_auc"] for name in left_out if "roc_auc" in scores[name]]:
            scores["cv"]["mean_roc_auc"] = round(float(np.mean(areas)), 4)
        return scores

    def score_majority(self) -> dict[str, Any]:
        """Score always giving the training rows' commoner label."""
        shares, n_rows = (
            self.folds.labels.mean(axis=0),
            len(self.folds.labels) + len(self.test_labels),
        )
        probabilities = np.full((n_rows, *shares.shape), shares)
        return self.score(*settle(probabilities, np.nextafter(0.5, 1), self.task.kind))

    def score_slices(
        self, slices: Slices, probabilities: np.ndarray, decisions: np.ndarray
    ) -> dict[str, Any]:
        """Return scores by column, by value, and then under `cv` and `test`."""
        sets = {name: rows for name, rows in self._list_sets().items() if name in ("cv", "test")}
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
        rows = np.flatnonzero(self.test_sets.get("test", []))
        if len(np.unique(self.test_labels[rows])) == 2:
            return rows + len(self.folds.labels), self.test_labels[rows]
        return np.arange(len(self.folds.labels)), self.folds.labels

    def _list_sets(self) -> dict[str, np.ndarray]:
        n_train = len(self.folds.labels)
        return {
            "cv": np.arange(n_train),
            **{name: np.flatnonzero(rows) for name, rows in self.cv_sets.items()},
            **{name: n_train + np.flatnonzero(rows) for name, rows in self.test_sets.items()},
        }

    def _score_rows(
        self, rows: np.ndarray, probabilities: np.ndarray, decisions: np.ndarray
    ) -> dict[str, Any]:
        """Score rows that are all of training, or all of the test."""
        own, labels, groups = rows, self.folds.labels, self.folds.groups
        soft_labels = self.folds.soft_labels
        if is_test := rows[0] >= len(labels):
            own, labels, groups = rows - len(labels), self.test_labels, self.test_groups
            soft_labels = self.test_soft_labels
        scores = score(
            labels[own],
            decisions[rows],
            probabilities[rows],
            groups=None if groups is None else groups[own],
            soft_labels=None if soft_labels is None else soft_labels[own],
            n_resamples=self.n_resamples,
            seed=self.seed,
            task=self.task,
        )
        if is_test and self.is_corrected is not None and self.is_corrected[own].any():
            scores["corrected_labels"] = int(self.is_corrected[own].sum())
        return scores


def make_evaluation(
    training_data: TrainingData,
    test_labels: Sequence[Label | None],
    params: Params,
    is_corrected: np.ndarray | None = None,
    test_groups: Sequence[int] | None = None,
    test_grades: np.ndarray | None = None,
) -> Evaluation:
    """Gather what systems are scored on: all the rows, and each part's."""
    corpus = training_data.corpus
    if test_groups is None:
        test_groups = group_test_rows(corpus, params)
    is_labelled = np.array([label is not None for label in test_labels], bool)
    test_sets, cv_sets = {"test": is_labelled}, {}
    for part in filter(None, params.corpus.list_parts()):
        cv_sets[f"cv_{part}"] = np.array([row.corpus == part for row in corpus.train])
        is_in_part = np.array([row.corpus == part for row in corpus.test], bool)
        test_sets[f"test_{part}"] = is_labelled & is_in_part
    labels = training_data.task.encode(test_labels)
    grades = labels if test_grades is None else test_grades
    return Evaluation(
        training_data.folds.own(),
        labels,
        {name: rows for name, rows in test_sets.items() if rows.any()},
        params.evaluate.resamples,
        params.seed,
        test_groups=np.array(test_groups, int),
        cv_sets={name: rows for name, rows in cv_sets.items() if rows.any()},
        rule=params.stack.threshold,
        is_corrected=is_corrected,
        test_soft_labels=choose_soft_labels(corpus.test, labels, grades, params.corpus),
        task=training_data.task,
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
            "test_rows": len(evaluation.test_labels),
            **({"sarcasm_share": share} if evaluation.task.is_binary else {}),
        },
        "stack": evaluation.score(*results),
        **({"slices": evaluation.score_slices(slices, *results)} if slices else {}),
    }
