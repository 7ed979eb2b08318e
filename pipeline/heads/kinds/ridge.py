"""A ridge probe on the sentence state: the yardstick for every costlier head."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveFloat

from ..contract import HeadOptions
from ..folds import Folds
from ..inputs import Inputs
from ..sentence import SentenceHead, fit_platt


class Options(HeadOptions):
    """The penalty is chosen by leaving out each group of a fold's training part in turn."""

    penalties: tuple[PositiveFloat, ...] = Field(
        default=(30, 100, 300, 1e3, 3e3, 1e4), min_length=1
    )


class RidgeHead(SentenceHead[Options]):
    """Least squares on targets from -1 to 1, made into log-odds by Platt scaling."""

    options_type = Options
    learns_soft_labels = True

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        signs, sentences = 2 * rows.targets - 1, self.fit_sentences(inputs).astype(float)
        weights, intercept, left_out = fit_ridge(sentences, signs, rows, self.options.penalties)
        slope, bias = fit_platt(left_out, rows)
        self.arrays["weights"] = np.asarray(slope * weights, np.float32)
        self.arrays["bias"] = np.float32(slope * intercept + bias).reshape(1)

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.sentences(inputs) @ self.arrays["weights"] + self.arrays["bias"]


def fit_ridge(
    table: np.ndarray, targets: np.ndarray, rows: Folds, penalties: Sequence[float]
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the best penalty's weights and intercept, and each row's value without its group."""
    center = np.average(table, axis=0, weights=rows.weights)
    prior, roots = float(np.average(targets, weights=rows.weights)), np.sqrt(rows.weights)
    scaled, wanted = (table - center) * roots[:, None], (targets - prior) * roots
    spectrum, axes = np.linalg.eigh(scaled.T @ scaled)
    turned, fits = scaled @ axes, []
    for penalty in penalties:
        shrink = 1 / (np.maximum(spectrum, 0) + penalty)
        weights = shrink * (wanted @ turned)
        # The hat matrix is factor @ factor.T; the last column is the intercept's.
        factor = np.column_stack([turned * np.sqrt(shrink), roots / np.linalg.norm(roots)])
        fits.append((_leave_out(factor, wanted - turned @ weights, rows.groups), weights))
    errors, weights = min(fits, key=lambda fit: fit[0] @ fit[0])
    return axes @ weights, prior - center @ axes @ weights, targets - errors / roots


def _leave_out(factor: np.ndarray, residuals: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Solve (I - a group's block of the hat matrix) errors = its residuals, for every group."""
    _, numbers, counts = np.unique(groups, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        numbers, counts = np.arange(len(groups)), np.ones(len(groups), int)
    order, errors = np.argsort(numbers, kind="stable"), np.empty(len(groups))
    for size in np.unique(counts):
        places = order[counts[numbers[order]] == size].reshape(-1, size)
        block, known = factor[places], residuals[places][..., None]
        if size <= factor.shape[1]:
            solved = np.linalg.solve(np.eye(size) - block @ block.mT, known)
        else:
            # By Woodbury's identity, so that a large group needs no matrix of its size squared.
            inner = np.eye(factor.shape[1]) - block.mT @ block
            solved = known + block @ np.linalg.solve(inner, block.mT @ known)
        errors[places] = solved[..., 0]
    return errors


HEAD = RidgeHead
