"""Rewriting a text while remembering where each of its characters was typed."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import regex

Edit = tuple[int, int, str]
"""A stretch's start and end, and what takes its place."""


@dataclass(frozen=True)
class Traced:
    """Character `n` of `text` stands for `typed[starts[n]:ends[n]]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def of(cls, typed: str) -> Self:
        """Begin with a text as it was typed."""
        return cls(typed, range(len(typed)), range(1, len(typed) + 1))

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Give the place in the typed text of a stretch that is not empty."""
        return self.starts[start], self.ends[end - 1]

    def sub(self, pattern: regex.Pattern[str], replace: Callable[[regex.Match[str]], str]) -> Self:
        """Replace every match."""
        return self.edit((*match.span(), replace(match)) for match in pattern.finditer(self.text))

    def edit(self, edits: Iterable[Edit]) -> Self:
        """Make edits that are in order, and don't overlap."""
        pieces, starts, ends, place = [], array("i"), array("i"), 0
        for start, end, new in edits:
            first, last = self.locate(start, end)
            pieces += [self.text[place:start], new]
            starts.extend([*self.starts[place:start], *[first] * len(new)])
            ends.extend([*self.ends[place:start], *[last] * len(new)])
            place = end
        if not pieces:
            return self
        starts.extend(self.starts[place:])
        ends.extend(self.ends[place:])
        return type(self)("".join(pieces) + self.text[place:], starts, ends)
