"""Between probabilities and log-odds. SciPy has both, but is too slow to import for one post."""

import numpy as np
from numpy.typing import ArrayLike

from ...features.threads import TaskName

_LIMIT = 1e-6


def expit(logits: ArrayLike) -> np.ndarray:
    """Return probabilities."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(logits)))


def settle(
    probabilities: np.ndarray, thresholds: ArrayLike, task: TaskName
) -> tuple[np.ndarray, np.ndarray]:
    """Turn each question's own probabilities into those that are shown, and the decisions.

    Where one class must be chosen, each probability is divided by its threshold, so that a rare
    class has its chance. The results are scaled to sum to 1, and the highest wins.
    """
    if task != "multiclass":
        return probabilities, probabilities >= thresholds
    leads = probabilities / np.asarray(thresholds)
    is_top = leads.argmax(axis=1, keepdims=True) == np.arange(leads.shape[1])
    return leads / leads.sum(axis=1, keepdims=True), is_top


def take_top(probabilities: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give each row's value for its likeliest class, or for the one question that there is."""
    if probabilities.ndim == 1:
        return values
    return values[np.arange(len(values)), probabilities.argmax(axis=1)]


def to_logits(probabilities: np.ndarray) -> np.ndarray:
    """Return finite log-odds."""
    clipped = np.clip(probabilities, _LIMIT, 1 - _LIMIT)
    return np.log(clipped / (1 - clipped))
