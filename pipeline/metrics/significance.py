"""Whether one system's F1, or its mean loss, differs from another's on the same rows."""

import math
from collections.abc import Sequence

import numpy as np

from .measures import Estimate, count_by_group, draw_counts, f1_from_counts, find_interval

_DRAWS_AT_ONCE = 1000


class Paired:
    """A system and a reference, each (seeds, rows) of decisions. Their F1 is the seeds' mean.

    Rows of one group are not independent, so whole groups are resampled and exchanged.
    """

    def __init__(
        self,
        labels: np.ndarray,
        system: np.ndarray,
        reference: np.ndarray,
        groups: np.ndarray,
        *,
        is_macro: bool = True,
    ) -> None:
        self._is_macro, self._n_seeds = is_macro, len(system)
        # Repeating the runs leaves their mean as it is, and gives each one a run to swap with.
        n_runs = math.lcm(len(system), len(reference))
        sides = ([count_by_group(labels, run, groups) for run in s] for s in (system, reference))
        runs = [counts for side in sides for counts in side * (n_runs // len(side))]
        self._width = runs[0].shape[1]
        # Groups with the same counts are interchangeable, so only their number is drawn.
        self._patterns, self._counts = np.unique(np.hstack(runs), axis=0, return_counts=True)

    def estimate(self, n_resamples: int, seed: int) -> tuple[Estimate, Estimate]:
        """Return the system's F1, and its lead over the reference."""
        n_groups, draws = int(self._counts.sum()), draw_counts(self._counts, n_resamples, seed)
        own, other = self._score(np.vstack([self._counts, draws]) @ self._patterns.astype(float))
        first, second = (find_interval(f1[0], f1[1:], n_groups) for f1 in (own, own - other))
        return first, second

    def test(self, n_resamples: int, seed: int) -> float:
        """Return the two-sided p-value of a permutation test."""
        rng, total = np.random.default_rng(seed), self._counts @ self._patterns
        change = np.roll(self._patterns, self._patterns.shape[1] // 2, axis=1) - self._patterns
        lead, n_as_large = abs(np.subtract(*self._score(total))), 0
        for start in range(0, n_resamples, _DRAWS_AT_ONCE):
            size = (min(_DRAWS_AT_ONCE, n_resamples - start), len(change))
            exchanged = total + rng.binomial(self._counts, 0.5, size) @ change.astype(float)
            n_as_large += int((abs(np.subtract(*self._score(exchanged))) >= lead - 1e-12).sum())
        return (n_as_large + 1) / (n_resamples + 1)

    def score_seeds(self) -> np.ndarray:
        """Return the F1 of each of the system's seeds."""
        counts = (self._counts @ self._patterns).reshape(-1, self._width)[: self._n_seeds]
        return f1_from_counts(counts, is_macro=self._is_macro)

    def _score(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(..., 2 * seeds * counts) -> the system's and the reference's F1, each (...)."""
        by_run = counts.reshape(*counts.shape[:-1], 2, -1, self._width)
        f1 = f1_from_counts(by_run, is_macro=self._is_macro).mean(axis=-1)
        return f1[..., 0], f1[..., 1]


def permute_differences(
    differences: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int
) -> float:
    """Return the two-sided p-value of a mean of paired differences, by exchanging whole groups."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], differences)
    rng, lead = np.random.default_rng(seed), abs(sums.sum())
    exchanged = (rng.choice((-1, 1), len(sums)) @ sums for _ in range(n_resamples))
    return (sum(bool(abs(total) >= lead - 1e-9) for total in exchanged) + 1) / (n_resamples + 1)


def correct_p_values(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction, which bounds the chance of any false finding among them."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return np.minimum(corrected, 1).tolist()
