"""Fitting the stacker to the heads' out-of-fold predictions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...features.tasks import BINARY, Task
from ..heads.folds import Folds
from ..heads.stacker import Stacker, Term, join_columns
from ..metrics.measures import macro_f1
from ..metrics.odds import expit, settle, to_logits
from ..params import Params, StackParams
from .data import TrainingData, name_features
from .thresholds import apply_rule, choose_out_of_fold, choose_threshold

Columns = Mapping[str, np.ndarray]


class Stacked(NamedTuple):
    """The stacker, and every row's result; a training row's is from one that never saw its fold."""

    stacker: Stacker
    probabilities: np.ndarray
    decisions: np.ndarray


def stack(columns: Columns, folds: Folds, params: StackParams, task: Task = BINARY) -> Stacked:
    """Fit to the training rows, which come first in the columns."""
    method = {"logistic": _regress, "weighted_mean": _average, "vote": _vote}[params.method]
    is_for_stacker = folds.for_stacker()
    used = {name: c for name, c in columns.items() if params.features or name.startswith("head:")}

    def fit(rows: np.ndarray) -> Stacker:
        rows = rows[is_for_stacker[rows]]
        stackers = [
            method({n: c[rows, q] if c.ndim > 1 else c[rows] for n, c in used.items()}, own, params)
            for q, own in enumerate(folds.take(rows).by_class())
        ]
        stacker = Stacker.join(stackers)
        terms = {name: stacker.terms.get(name, Term(weight=0, center=0)) for name in columns}
        return stacker.model_copy(update={"terms": terms})

    stacker = fit(np.arange(len(folds.labels)))
    probabilities = stacker.predict(columns)
    for training, held_out in folds:
        probabilities[held_out] = fit(training).predict(_take(columns, held_out))
    if stacker.votes:
        return Stacked(stacker, *settle(probabilities, stacker.threshold, task.kind))
    threshold = apply_rule(folds, probabilities[: len(folds.labels)], params.threshold, task)
    stacker = stacker.model_copy(update={"threshold": threshold})
    thresholds = choose_out_of_fold(folds, probabilities, params.threshold, task)
    return Stacked(stacker, *settle(probabilities, thresholds, task.kind))


def _take(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _regress(columns: Columns, folds: Folds, params: StackParams) -> Stacker:
    """Logistic regression, with the penalty that has the least log loss across the folds."""
    table = np.column_stack(list(columns.values()))
    center = table.mean(axis=0)
    # Left unscaled: a rare feature should be shrunk more than a head's log-odds are.
    table = np.column_stack([table - center, np.ones(len(table))])

    def cross_validate(penalty: float) -> float:
        total = 0.0
        for training, held_out in folds:
            weights = _solve(table[training], folds.take(training), penalty)
            total += _sum_losses(table[held_out] @ weights, folds.take(held_out))
        return total

    penalties = params.penalties
    penalty = min(penalties, key=cross_validate) if penalties[1:] else penalties[0]
    *weights, intercept = _solve(table, folds, penalty)
    terms = {name: Term(weight=weights[n], center=center[n]) for n, name in enumerate(columns)}
    return Stacker(base=intercept, terms=terms, penalty=penalty)


def _sum_losses(logits: np.ndarray, rows: Folds) -> float:
    """Sum the weighted log loss against the targets, which may be soft labels."""
    return float((np.logaddexp(0, logits) - rows.stacker_targets * logits) @ rows.full_weights)


def _solve(table: np.ndarray, rows: Folds, penalty: float) -> np.ndarray:
    """Minimise that sum plus penalty / 2 * |weights|². The last weight, the intercept, is free.

    scikit-learn's regression takes no soft labels, and loads for longer than the stage runs.
    """
    from scipy.optimize import minimize

    penalties, counts = np.append(np.full(table.shape[1] - 1, penalty), 0), rows.full_weights

    def measure(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = table @ weights
        gradient = counts * (expit(logits) - rows.stacker_targets) @ table + penalties * weights
        return _sum_losses(logits, rows) + float(penalties @ weights**2) / 2, gradient

    def find_hessian(weights: np.ndarray) -> np.ndarray:
        chances = expit(table @ weights)
        return table.T * (counts * chances * (1 - chances)) @ table + np.diag(penalties)

    start = np.zeros(table.shape[1])
    return minimize(measure, start, method="trust-exact", jac=True, hess=find_hessian, tol=1e-6).x


def _average(columns: Columns, folds: Folds, _: StackParams) -> Stacker:
    """The mean of the heads' log-odds, each weighted by its macro-F1."""
    thresholds = _choose_thresholds(columns, folds)
    weights = folds.full_weights
    scores = {
        n: macro_f1(folds.labels, columns[n] >= threshold, weights)
        for n, threshold in thresholds.items()
    }
    terms = {
        name: Term(weight=scores.get(name, 0) / sum(scores.values()), center=column.mean())
        for name, column in columns.items()
    }
    return Stacker(base=sum(term.weight * term.center for term in terms.values()), terms=terms)


def _vote(columns: Columns, folds: Folds, _: StackParams) -> Stacker:
    """A majority of the heads' decisions. A vote's one weight only sets the probabilities."""
    from scipy.optimize import minimize_scalar

    thresholds = _choose_thresholds(columns, folds)
    votes = sum(np.sign(columns[name] - threshold) for name, threshold in thresholds.items())
    margins = (2 * folds.labels - 1) * votes
    weights = folds.full_weights
    best = minimize_scalar(lambda w: np.logaddexp(0, -w * margins) @ weights, bounds=(0.01, 5))
    weight = float(best.x)  # pyright: ignore[reportAttributeAccessIssue]
    terms = {
        name: Term(weight=weight * (name in thresholds), center=thresholds.get(name, 0))
        for name in columns
    }
    return Stacker(base=0, terms=terms, votes=True)


def _choose_thresholds(columns: Columns, folds: Folds) -> dict[str, float]:
    """Give each head's own threshold, in log-odds."""
    thresholds = {
        name: choose_threshold(folds.labels, expit(column), folds.full_weights)
        for name, column in columns.items()
        if name.startswith("head:")
    }
    return {name: float(to_logits(np.array(threshold))) for name, threshold in thresholds.items()}


def list_columns(heads: Mapping[str, np.ndarray], training_data: TrainingData) -> Columns:
    """Make the stacker's inputs from each head's probabilities and the features."""
    names = name_features(training_data.corpus)
    return join_columns(dict(sorted(heads.items())), training_data.own_features, names)


def stack_heads(
    heads: Mapping[str, np.ndarray], training_data: TrainingData, params: Params
) -> Stacked:
    """Fit the stacker to those inputs."""
    columns = list_columns(heads, training_data)
    return stack(columns, training_data.folds.own(), params.stack, training_data.task)
