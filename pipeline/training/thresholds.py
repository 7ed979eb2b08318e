"""Choosing the probability from which a thread gets a label."""

from typing import Any

import numpy as np

from ...features.tasks import BINARY, Task
from ..heads.folds import Folds
from ..metrics.odds import expit, settle, to_logits
from ..params import ThresholdParams

# In log-odds. Decisions are softened by this much, or the best threshold would follow noise.
_TEMPERATURE = 0.25
# A choice among classes is softened too: their probabilities are raised to this power.
_SHARPNESS = 10
# A label that can't be learned has its best F1 when most rows get it. So one of several labels goes
# to at most this many times the rows that have it.
_MOST_GIVEN = 4
MACRO_F1 = ThresholdParams()


def choose_threshold(
    labels: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    is_macro: bool = True,
) -> float:
    """Return the threshold with the best smoothed F1: macro-F1, or the sarcastic class's."""
    logits, weights = to_logits(probabilities), np.ones(len(labels)) if weights is None else weights
    temperature = _TEMPERATURE * min(float(logits.std()), 1) + 1e-9
    n_rows, n_positive = weights.sum(), weights[labels].sum()

    def score(threshold: float) -> float:
        predicted = weights * expit((logits - threshold) / temperature)
        n_predicted, n_true_positives = predicted.sum(), predicted[labels].sum()
        n_true_negatives = n_rows - n_positive - n_predicted + n_true_positives
        other = n_true_negatives / (2 * n_rows - n_positive - n_predicted) if is_macro else 0
        return n_true_positives / (n_positive + n_predicted) + other

    low, high = np.quantile(logits, [0.001, 0.999])
    thresholds = np.linspace(low, high, 201)
    return float(expit(max(thresholds, key=score)))


def limit_false_positives(folds: Folds, probabilities: np.ndarray, at_most: float) -> float:
    """Return the lowest threshold that flags at most that share of sincere rows.

    The share is the mean of the parts' own, so that a large corpus has no more say than a small.
    """
    is_counted = ~folds.labels & (folds.parts >= 0)
    # With the only such part held out, the `always` parts are all that is left to go by.
    is_counted = is_counted if is_counted.any() else ~folds.labels
    _, parts, sizes = np.unique(folds.parts[is_counted], return_inverse=True, return_counts=True)
    order = np.argsort(-probabilities[is_counted], kind="stable")
    flagged = np.cumsum(1 / sizes[parts[order]]) / len(sizes)
    first_spared = order[min((flagged <= at_most + 1e-12).sum(), len(order) - 1)]
    return min(float(np.nextafter(float(probabilities[is_counted][first_spared]), 2)), 1)


def _favour_rare_classes(folds: Folds, probabilities: np.ndarray) -> tuple[float, ...]:
    """Give the classes' shares as thresholds, to the power with the best smoothed macro-F1.

    At 0 the likeliest class wins, and at 1 the classes count as even. Both do clearly worse.
    """
    truth = folds.labels * folds.full_weights[:, None]
    shares = truth.sum(axis=0) / truth.sum()

    def score(power: float) -> float:
        leads = settle(probabilities, shares**power, "multiclass")[0] ** _SHARPNESS
        called = leads / leads.sum(axis=1, keepdims=True)
        return ((called * truth).sum(axis=0) / (folds.full_weights @ called + truth.sum(0))).sum()

    return tuple((shares ** max(np.linspace(0, 1, 11), key=score)).tolist())


def apply_rule(
    folds: Folds, probabilities: np.ndarray, rule: ThresholdParams, task: Task = BINARY
) -> Any:
    """Choose the threshold by the rule's measure, from out-of-fold probabilities.

    Of several labels, each gets the one with its best F1, since macro-F1 is their mean.
    """
    if task.kind == "multiclass":
        return _favour_rare_classes(folds, probabilities)
    if task.kind == "multilabel":
        return tuple(
            max(
                choose_threshold(labels, own, folds.full_weights, is_macro=False),
                float(np.quantile(own, max(1 - _MOST_GIVEN * labels.mean(), 0))),
            )
            for labels, own in zip(folds.labels.T, probabilities.T, strict=True)
        )
    if rule.at_most is not None:
        return limit_false_positives(folds, probabilities, rule.at_most)
    is_macro = rule.measure == "macro_f1"
    return choose_threshold(folds.labels, probabilities, folds.full_weights, is_macro=is_macro)


def decide(
    folds: Folds, probabilities: np.ndarray, rule: ThresholdParams = MACRO_F1, task: Task = BINARY
) -> np.ndarray:
    """Decide training rows, then test rows, each by a threshold that its label had no part in."""
    return settle(probabilities, choose_out_of_fold(folds, probabilities, rule, task), task.kind)[1]


def choose_out_of_fold(
    folds: Folds, probabilities: np.ndarray, rule: ThresholdParams, task: Task
) -> np.ndarray:
    """Give each training row the threshold that the other folds choose, and test rows all's."""
    thresholds, n_train = np.empty(probabilities.shape), len(folds.labels)
    if len(probabilities) > n_train:
        thresholds[n_train:] = apply_rule(folds, probabilities[:n_train], rule, task)
    for training, held_out in folds:
        thresholds[held_out] = apply_rule(folds.take(training), probabilities[training], rule, task)
    return thresholds
