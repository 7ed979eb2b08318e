"""A summary: the figures for all posts, for each column's values, and for each group and period."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .grouping import split_posts
from .shares import ASSUMPTIONS, Estimator

_ESTIMATED = ("posts", "labelled", "share", "low", "high", "method")


@dataclass(frozen=True)
class Summary:
    """The posts that have a verdict, by their groups and their periods."""

    estimator: Estimator
    probabilities: np.ndarray
    counted: Mapping[str, np.ndarray]
    groups: Mapping[str, np.ndarray]
    periods: Mapping[str, np.ndarray]
    """One column, or none. It is apart from the groups, one of which may have its name."""

    def describe(self, places: np.ndarray) -> dict[str, Any]:
        """Give the figures of the posts at these places."""
        means = {
            name: round(float(values[places].mean()), 4) if places.size else None
            for name, values in self.counted.items()
        }
        return self.estimator.estimate(places) | means

    def describe_by(self, columns: Iterable[np.ndarray]) -> dict[tuple[str, ...], dict[str, Any]]:
        """Give the figures for each combination of the columns' values."""
        parts = split_posts(columns, len(self.probabilities))
        return {values: self.describe(places) for values, places in parts.items()}

    def describe_cells(self) -> dict[tuple[str, ...], dict[str, Any]]:
        """Give the figures for each group and period."""
        return self.describe_by([*self.groups.values(), *self.periods.values()])

    def tabulate(self) -> list[list[Any]]:
        """Give a header, and a row for each group and period. An absent share has no interval."""
        figures, periods = [*_ESTIMATED, *self.counted], list(self.periods)
        names = [f"input_{name}" if name in figures + periods else name for name in self.groups]
        rows = []
        for values, found in self.describe_cells().items():
            found |= {"low": None, "high": None} if found["share"] is None else {}
            rows.append([*values, *(found[name] for name in figures)])
        return [[*names, *periods, *figures], *rows]

    def break_down(self, whole: Mapping[str, Any]) -> dict[str, Any]:
        """Add each column's values under `by`, the table under `rows`, and what they assume."""
        by = {
            name: {value: found for (value,), found in self.describe_by([column]).items()}
            for name, column in self.groups.items()
        }
        header, *cells = self.tabulate() if by or self.periods else [[]]
        rows = [dict(zip(header, row, strict=True)) for row in cells]
        parts = [whole, *rows, *(found for values in by.values() for found in values.values())]
        assumes = {name: ASSUMPTIONS[name] for name in sorted({part["method"] for part in parts})}
        added = {"by": by, "rows": rows, "assumes": assumes}
        return {**whole, **{name: value for name, value in added.items() if value}}
