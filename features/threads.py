"""A thread: a response and the turns before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

SARCASM, NOT_SARCASM = "SARCASM", "NOT_SARCASM"
SENTIMENTS = ("negative", "neutral", "positive")
TaskName = Literal["binary", "multiclass", "multilabel"]
Label = bool | str | tuple[str, ...]
"""For those tasks: True for sarcasm, the name of a class, or the sorted names of any number."""


@dataclass(frozen=True, slots=True)
class Thread:
    """One row of a corpus; `context` is oldest first."""

    id: str
    response: str
    context: tuple[str, ...] = ()
    label: Label | None = None
    group: str | None = None
    """Rows of one group stay together in every split: a reply chain's root, or the user's own."""
    fold: str | None = None
    """The fold that the user put the row in."""
    slices: tuple[tuple[str, str], ...] = ()
    """The name and value of each column that scores are broken down by; "" for an empty cell."""
    features: tuple[tuple[str, float | str | None], ...] = ()
    """The name and value of each of the user's own features: a number, a category or None."""
    corpus: str = ""
    """The corpus that the row is from, where several are mixed."""
    grade: float | None = None
    """A soft label from 0 to 1: a teacher's probability of sarcasm, or annotators' share."""
    teacher: str | None = None
    """The model that gave the grade, if a model did."""


def name_label(label: Label | None, names: Sequence[str] | None = None) -> Any:
    """Write a label as every output does, or by the user's names for (not sarcastic, sarcastic)."""
    if label is None or isinstance(label, str):
        return label
    return (
        list(label) if isinstance(label, tuple) else (names or (NOT_SARCASM, SARCASM))[bool(label)]
    )


def list_classes(label: Label | None) -> tuple[str, ...]:
    """Give the names in a multiclass or multilabel row's label."""
    return (label,) if isinstance(label, str) else label if isinstance(label, tuple) else ()
