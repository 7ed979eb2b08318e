"""The one bootstrap. Rows of a group are not independent, so whole groups are resampled."""

from typing import NamedTuple

import numpy as np

# Below this many groups, plain percentiles give intervals that are too narrow.
_FEW_GROUPS = 50


class Estimate(NamedTuple):
    """A figure and its 95% bootstrap interval."""

    value: float
    low: float
    high: float


def draw_counts(counts: np.ndarray, n_resamples: int, seed: int) -> np.ndarray:
    """Resample groups, of which `counts` are of each kind: (kinds,) -> (resamples, kinds).

    Groups that add the same to a figure are interchangeable, so only their number is drawn.
    """
    return np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), n_resamples)


def find_interval(value: float, resampled: np.ndarray, n_groups: int) -> Estimate:
    """Give the percentile interval, widened for few groups as in Hesterberg (2015)."""
    tail = 0.025
    if 1 < n_groups < _FEW_GROUPS:
        from scipy.special import ndtr, stdtrit

        tail = float(ndtr(np.sqrt(n_groups / (n_groups - 1)) * stdtrit(n_groups - 1, tail)))
    return Estimate(float(value), *np.quantile(resampled, [tail, 1 - tail]).tolist())
