"""Which group and which period each post belongs to."""

import sys
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ....features.errors import DeadpanError
from ....features.reading.messages import quote_names
from ....features.reading.reader import Row, Source
from ....features.reading.records import get_filled, is_empty
from ....features.reading.values import read_text
from .periods import drop_time, name_periods

_MAX_VALUES = 1000


class ColumnReader:
    """Is shown every post of a file, and keeps its value in one column."""

    def __init__(self, source: Source, name: str, *, has_dates: bool = False) -> None:
        self._name, self._has_dates = name, has_dates
        self._paths = {path: None for part in source.parts for path in part.columns.find([name])}
        if not self._paths:
            names = source.column_names
            raise DeadpanError(
                f'{source.name} has no column "{name}", only {quote_names(names)}.\n'
                f"Correct {'--date-column' if has_dates else '--by'}."
            )
        self._values: list[str] = []
        self._firsts: dict[str, str] = {}

    def add(self, row: Row) -> None:
        """Take note of a post."""
        cell = get_filled(row.fields, self._paths)
        text = "" if is_empty(cell) else read_text(cell, "slice", row.where).strip()
        value = drop_time(text) if self._has_dates else text
        self._values.append(sys.intern(value))
        if value not in self._firsts:
            self._firsts[value] = f'{row.where}: "{text:.60}"'
        if len(self._firsts) > _MAX_VALUES and not self._has_dates:
            raise DeadpanError(
                f'the column "{self._name}" has over {_MAX_VALUES:,} values, and each would '
                "get an estimate.\nMerge rare ones, or name another column with --by."
            )

    def as_groups(self) -> np.ndarray:
        """Give each post's value."""
        return np.array(self._values, object)

    def as_periods(self, every: str, order: str | None) -> np.ndarray:
        """Give each post's day, week or month. A blank stays blank."""
        periods = name_periods(self._firsts, every, order)
        return np.array([periods[value] for value in self._values], object)


def split_posts(columns: Iterable[np.ndarray], n_posts: int) -> dict[tuple[str, ...], np.ndarray]:
    """Give the places of the posts that have each combination of values, in sorted order."""
    parts = defaultdict(list)
    for place, *values in zip(range(n_posts), *columns, strict=True):
        parts[tuple(values)].append(place)
    return {values: np.array(parts[values]) for values in sorted(parts)}
