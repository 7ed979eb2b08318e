"""A linear probe that is cheap enough to fit to every layer."""

import numpy as np

from ...features.tasks import BINARY, Task
from ..heads.folds import Folds
from ..metrics.odds import expit
from ..metrics.scores import macro_f1
from .thresholds import decide

_LEAST_PENALTY = 1e-3


def probe_layer(states: np.ndarray, folds: Folds, task: Task = BINARY) -> float:
    """Return the cross-validated macro-F1 of ridge regression on standardised (rows, width).

    The penalty is the number of rows.
    """
    # The shift only keeps float32 sums accurate: each fold is centred on its own training part.
    table = states.astype(np.float32) - states[0]
    signs, splits = 2.0 * folds.labels - 1, list(folds)
    if len(table) < table.shape[1]:
        scores = np.empty(signs.shape)
        for training, held_out in splits:
            scores[held_out] = _solve_by_rows(table[training], signs[training], table[held_out])
    else:
        scores = _solve_by_columns(table, signs, splits)
    return macro_f1(folds.labels, decide(folds, expit(scores), task=task))


def _solve_by_rows(training: np.ndarray, signs: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Give the same scores from the rows' products, which are fewer in a small corpus."""
    center, prior = training.mean(axis=0, dtype=float), signs.mean(axis=0)
    centred = training - center
    scaled = centred / (np.square(centred).sum(axis=0) + _LEAST_PENALTY)
    shares = np.linalg.solve(scaled @ centred.T + np.eye(len(signs)), signs - prior)
    return (held_out - center) @ (shares.T @ scaled).T + prior


def _solve_by_columns(
    table: np.ndarray, signs: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Give out-of-fold scores. Each fold's products are computed once, and summed."""
    import scipy.linalg

    products = [(table[rows].T @ table[rows]).astype(float) for _, rows in splits]
    total, scores = np.sum(products, axis=0), np.empty(signs.shape)
    for (training, held_out), product in zip(splits, products, strict=True):
        center, prior = table[training].mean(axis=0, dtype=float), signs[training].mean(axis=0)
        scatter = total - product - len(training) * np.outer(center, center)
        # A penalty in proportion to each column's variance is the same as standardising.
        scatter[np.diag_indices(len(center))] += np.abs(scatter.diagonal()) + _LEAST_PENALTY
        target = ((signs[training] - prior).astype(np.float32).T @ table[training]).T
        weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(scatter), target)
        scores[held_out] = (table[held_out] - center) @ weights + prior
    return scores
