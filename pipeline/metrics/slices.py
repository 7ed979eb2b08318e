"""Sorting rows by the columns that scores are broken down by."""

from collections.abc import Sequence

import numpy as np

from ...features.errors import DeadpanError
from ...features.threads import Thread

MAX_SLICE_VALUES = 100
Slices = dict[str, dict[str, np.ndarray]]
"""For each column, a mask of the rows that have each of its values."""


def find_slices(threads: Sequence[Thread]) -> Slices:
    """Sort rows by their slices' values. A column may have up to a hundred."""
    places: dict[str, dict[str, list[int]]] = {}
    for place, thread in enumerate(threads):
        for column, value in thread.slices:
            places.setdefault(column, {}).setdefault(value, []).append(place)
    for column, values in places.items():
        if len(values) > MAX_SLICE_VALUES:
            raise DeadpanError(
                f'the slice column "{column}" has {len(values)} values, and at most '
                f"{MAX_SLICE_VALUES} are scored apart.\nMerge rare ones, or name another column."
            )
    rows = np.arange(len(threads))
    return {
        column: {value: np.isin(rows, values[value]) for value in sorted(values)}
        for column, values in places.items()
    }
