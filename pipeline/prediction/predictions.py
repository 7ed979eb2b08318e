"""What a detector says of some threads, and the notes that say why a prediction needs care."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...features.errors import log
from ...features.text.language import identify_language
from ...features.text.marks import Mark, find_mark
from ...features.text.markup import remove_markup
from ...features.text.own_words import find_own_words
from ...features.threads import Thread
from ..metrics.odds import expit

MEANINGS = {
    "empty": "empty after cleaning",
    "language": "in a language that the detector did not learn",
    "cut": "too long to be read to the end",
    "marked": "marked as sarcasm by the author",
}
SENTENCE_FIELDS = ("start", "end", "probability")


def note_texts(
    raw: Sequence[Thread], cleaned: Sequence[str], languages: Collection[str] | None
) -> dict[str, np.ndarray]:
    """Mark the posts that get each note which their text decides."""
    marks = [find_mark(row.response) for row in raw]
    found = {
        # The first version of cleaning keeps [deleted].
        "empty": [not remove_markup(text) for text in cleaned],
        "language": [_is_foreign(row.response, languages) for row in raw],
        "marked": [mark == Mark.CLEAR for mark in marks],
        "maybe_marked": [mark == Mark.DOUBTFUL for mark in marks],
    }
    return {name: np.array(rows, bool) for name, rows in found.items()}


def _is_foreign(post: str, languages: Collection[str] | None) -> bool:
    own = find_own_words(post).plain.text
    return bool(languages) and identify_language(own) not in (None, *languages)


def warn_of_notes(counts: Counter[str], n_posts: int) -> None:
    """Sum up the notes in one line, if there are any."""
    if parts := [f"{counts[n]:,} {meaning} ({n})" for n, meaning in MEANINGS.items() if counts[n]]:
        log.warning(f"notes on {n_posts:,} post(s): {'; '.join(parts)}.")


@dataclass(frozen=True)
class Predictions:
    """The decisions on some threads; each thread's `contributions` sum to its log-odds."""

    contributions: dict[str, np.ndarray]
    probabilities: np.ndarray
    is_sarcastic: np.ndarray
    heads: dict[str, np.ndarray]
    """Each head's own probabilities."""
    vectors: np.ndarray | None = None
    """What an adaptation reads of each thread, if that was asked for."""
    noted: dict[str, np.ndarray] = field(default_factory=dict)
    """For each kind of note, which threads have it."""
    sentence_table: dict[str, np.ndarray] = field(default_factory=dict)
    """The `SENTENCE_FIELDS` of every sentence that was judged, and its thread's `row`."""

    @property
    def notes(self) -> list[tuple[str, ...]]:
        """Give each thread's notes."""
        names = [name for name in MEANINGS if name in self.noted]
        rows = range(len(self.probabilities))
        return [tuple(name for name in names if self.noted[name][row]) for row in rows]

    @property
    def is_usable(self) -> np.ndarray:
        """Mark the threads that are neither empty nor foreign."""
        return np.array([not {"empty", "language"} & set(notes) for notes in self.notes], bool)

    @property
    def sentences(self) -> list[list[dict[str, Any]]]:
        """Give each thread's sentences, where they were judged."""
        found: list[list[dict[str, Any]]] = [[] for _ in self.probabilities]
        if self.sentence_table:
            columns = (self.sentence_table[name].tolist() for name in ("row", *SENTENCE_FIELDS))
            for row, *values in zip(*columns, strict=True):
                found[row].append(dict(zip(SENTENCE_FIELDS, values, strict=True)))
        return found

    def explanations(self) -> list[dict[str, float]]:
        """Give each thread's contributions by name."""
        rows = np.column_stack(list(self.contributions.values())).tolist()
        return [dict(zip(self.contributions, row, strict=True)) for row in rows]

    def add_contribution(self, name: str, contribution: np.ndarray, threshold: float) -> Self:
        """Add to the log-odds, and decide again."""
        contributions = self.contributions | {name: contribution}
        probabilities = expit(sum(contributions.values()))
        return replace(
            self,
            contributions=contributions,
            probabilities=probabilities,
            is_sarcastic=probabilities >= threshold,
        )
