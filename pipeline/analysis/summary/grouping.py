"""Which group and which period each post belongs to."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....features.errors import DeadpanError
from ....features.reading.messages import quote_names
from ....features.reading.reader import Row, Source
from ....features.reading.records import get_filled, is_empty
from ....features.reading.values import read_text
from .periods import drop_time, name_periods

_MAX_VALUES = 1000


class Column(NamedTuple):
    """A column's sorted values, and each post's place among them."""

    values: Sequence[str]
    codes: np.ndarray

    def take(self, posts: np.ndarray) -> "Column":
        """Keep some posts."""
        return Column(self.values, self.codes[posts])


class ColumnReader:
    """Is shown every post of a file, and keeps its value in one column."""

    def __init__(self, source: Source, name: str, *, has_dates: bool = False) -> None:
        self._name, self._has_dates = name, has_dates
        self._paths = {path: None for part in source.parts for path in part.columns.find([name])}
        if not self._paths:
            names = list({name: None for part in source.parts for name in part.survey.samples})
            raise DeadpanError(
                f'{source.name} has no column "{name}", only {quote_names(names)}.\n'
                f"Correct {'--date-column' if has_dates else '--by'}."
            )
        self._numbers: dict[str, int] = {}
        self._firsts: dict[str, str] = {}
        self._codes = array("i")

    def add(self, row: Row) -> None:
        """Take note of a post."""
        cell = get_filled(row.fields, self._paths)
        text = "" if is_empty(cell) else read_text(cell, "slice", row.where).strip()
        value = drop_time(text) if self._has_dates else text
        if value not in self._numbers:
            self._numbers[value] = len(self._numbers)
            self._firsts[value] = f'{row.where}: "{text:.60}"'
            if len(self._numbers) > _MAX_VALUES and not self._has_dates:
                raise DeadpanError(
                    f'the column "{self._name}" has over {_MAX_VALUES:,} values, and each would '
                    "get an estimate.\nMerge rare ones, or name another column with --by."
                )
        self._codes.append(self._numbers[value])

    def as_groups(self) -> Column:
        """Give the values as they are."""
        return self._sort(list(self._numbers))

    def as_periods(self, every: str, order: str | None) -> Column:
        """Give each date's day, week or month. A blank stays blank."""
        periods = name_periods(self._firsts, every, order)
        return self._sort([periods[text] for text in self._numbers])

    def _sort(self, values: Sequence[str]) -> Column:
        places = {value: place for place, value in enumerate(sorted(set(values)))}
        return Column(list(places), np.array([places[value] for value in values])[self._codes])


def split_posts(columns: Iterable[Column], n_posts: int) -> dict[tuple[str, ...], np.ndarray]:
    """Give the places of the posts that have each combination of values, in sorted order."""
    if not (columns := list(columns)):
        return {(): np.arange(n_posts)}
    order = np.lexsort([column.codes for column in reversed(columns)])
    codes = np.column_stack([column.codes[order] for column in columns])
    starts = np.flatnonzero(np.diff(codes, axis=0, prepend=-1).any(axis=1))
    return {
        tuple(column.values[column.codes[order[start]]] for column in columns): order[start:end]
        for start, end in pairwise([*starts, n_posts])
    }
