"""Where the stack is wrong, and whether its probabilities say so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...features.threads import Thread

_MOST_MISTAKES = 200
_MOST_BINS, _ROWS_A_BIN = 10, 20


class Bin(NamedTuple):
    """Rows with similar probabilities: their mean, and the share that is sarcastic."""

    predicted: float
    observed: float
    n_rows: int


class Mistake(NamedTuple):
    """A thread that was decided wrongly; `label` is the right answer."""

    thread: Thread
    label: bool
    probability: float


def bin_probabilities(labels: np.ndarray, probabilities: np.ndarray) -> list[Bin]:
    """Sort the rows by probability, into bins of equal size."""
    n_bins = int(np.clip(len(labels) // _ROWS_A_BIN, 2, _MOST_BINS))
    bins = np.array_split(np.argsort(probabilities, kind="stable"), n_bins)
    return [Bin(probabilities[rows].mean(), labels[rows].mean(), len(rows)) for rows in bins]


def list_mistakes(
    threads: Sequence[Thread], labels: np.ndarray, decisions: np.ndarray, probabilities: np.ndarray
) -> list[Mistake]:
    """List the wrong decisions whose probability is furthest from the label."""
    wrong = np.flatnonzero(labels != decisions)
    order = np.argsort(-np.abs(probabilities - labels)[wrong], kind="stable")[:_MOST_MISTAKES]
    return [Mistake(threads[n], bool(labels[n]), float(probabilities[n])) for n in wrong[order]]
