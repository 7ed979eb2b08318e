"""A thread: a response and the turns before it."""

from dataclasses import dataclass

SARCASM, NOT_SARCASM = "SARCASM", "NOT_SARCASM"


@dataclass(frozen=True, slots=True)
class Thread:
    """One row of a corpus; `context` is oldest first, and `label` is True for sarcasm."""

    id: str
    response: str
    context: tuple[str, ...] = ()
    label: bool | None = None


def name_label(label: bool | None) -> str | None:
    """Write a label as every output does."""
    return None if label is None else SARCASM if label else NOT_SARCASM
