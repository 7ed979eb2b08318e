"""Between probabilities and log-odds. SciPy has both, but is too slow to import for one post."""

import numpy as np
from numpy.typing import ArrayLike

_LIMIT = 1e-6


def expit(logits: ArrayLike) -> np.ndarray:
    """Return probabilities."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(logits)))


def log_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    """Sum the rows' log losses."""
    return float(np.logaddexp(0, np.where(labels, -logits, logits)).sum())


def to_logits(probabilities: np.ndarray) -> np.ndarray:
    """Return finite log-odds."""
    clipped = np.clip(probabilities, _LIMIT, 1 - _LIMIT)
    return np.log(clipped / (1 - clipped))
