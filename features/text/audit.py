"""Warnings about posts that are kept, but that users should know of."""

from collections.abc import Sequence

from ..errors import log
from ..threads import Thread
from .cleaning import CONTROL


def warn_of_odd_posts(raw: Sequence[Thread], cleaned: Sequence[Thread]) -> None:
    """Warn of responses that cleaning empties, and of control characters."""
    _warn([row for row in cleaned if not row.response], "empty after cleaning, and kept")
    odd = [row for row in raw if any(map(CONTROL.search, (row.response, *row.context)))]
    _warn(odd, "with control characters or lone surrogates, kept and cleaned")


def _warn(rows: Sequence[Thread], what: str) -> None:
    if rows:
        ids = ", ".join(repr(row.id[:40]) for row in rows[:5]) + (", ..." if len(rows) > 5 else "")
        log.warning(f"{len(rows)} row(s) {what}: id {ids}.")
