"""What a detector says of some threads, and the notes that say why a prediction needs care."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from ...features.errors import log
from ...features.text.language import identify_language
from ...features.text.marks import Mark, find_mark
from ...features.text.markup import remove_markup
from ...features.text.own_words import find_own_words
from ...features.threads import TaskName, Thread
from ..metrics.odds import expit, settle
from .sentiment import SentimentModel, correct, decide_sentiments, score_sentiments

MEANINGS = {
    "empty": "without text, so without a verdict",
    "language": "in a language that the detector did not learn, so without a verdict",
    "cut": "too long to be read to the end",
    "marked": "marked as sarcasm by the author",
}
SENTENCE_FIELDS = ("start", "end", "probability")
NO_VERDICT = frozenset({"empty", "language"})
"""The notes of a post that gets no label and no probability."""
# What forms, spreadsheets and databases write in a cell that has no answer.
_PLACEHOLDER = re.compile(r"(?i:#?n/a\.?|n\.a\.|null)|NA|<NA>|NaN|nan|[-–—]{1,3}")


def note_texts(
    raw: Sequence[Thread], cleaned: Sequence[str], languages: Collection[str] | None
) -> dict[str, np.ndarray]:
    """Mark the posts that get each note which their text decides."""
    marks = [find_mark(row.response) for row in raw]
    found = {
        "empty": [_is_empty(row.response, text) for row, text in zip(raw, cleaned, strict=True)],
        "language": [_is_foreign(row.response, languages) for row in raw],
        "marked": [mark == Mark.CLEAR for mark in marks],
        "maybe_marked": [mark == Mark.DOUBTFUL for mark in marks],
    }
    return {name: np.array(rows, bool) for name, rows in found.items()}


def _is_empty(post: str, cleaned: str) -> bool:
    # The first version of cleaning keeps [deleted].
    return not remove_markup(cleaned) or bool(_PLACEHOLDER.fullmatch(post.strip()))


def _is_foreign(post: str, languages: Collection[str] | None) -> bool:
    own = find_own_words(post).plain.text
    return bool(languages) and identify_language(own) not in (None, *languages)


def list_notes(noted: Mapping[str, np.ndarray], n_posts: int) -> list[tuple[str, ...]]:
    """Give each post the notes that mark it."""
    names = [name for name in MEANINGS if name in noted]
    return [tuple(name for name in names if noted[name][row]) for row in range(n_posts)]


def warn_of_notes(counts: Counter[str], n_posts: int) -> None:
    """Sum up the notes in one line, if there are any."""
    if parts := [f"{counts[n]:,} {meaning} ({n})" for n, meaning in MEANINGS.items() if counts[n]]:
        log.warning(f"notes on {n_posts:,} post(s): {'; '.join(parts)}.")


def _join(parts: Sequence[Any]) -> Any:
    if isinstance(first := parts[0], dict):
        return {name: _join([part[name] for part in parts]) for name in first}
    return np.concatenate(parts) if isinstance(first, np.ndarray) else first


@dataclass(frozen=True)
class Predictions:
    """The figures for some threads, of which only those that are `is_usable` get a verdict."""

    contributions: dict[str, np.ndarray]
    """Each thread's sum to its log-odds."""
    threshold: Any
    heads: dict[str, np.ndarray]
    """Each head's own probabilities."""
    vectors: np.ndarray | None = None
    """What an adaptation reads of each thread, if that was asked for."""
    noted: dict[str, np.ndarray] = field(default_factory=dict)
    """For each kind of note, which threads have it."""
    sentence_table: dict[str, np.ndarray] = field(default_factory=dict)
    """The `SENTENCE_FIELDS` of every sentence that was judged, and its thread's `row`."""
    task: TaskName = "binary"
    """Unless it is binary, the figures are (threads, classes)."""
    literal: np.ndarray | None = None
    """The sentiment of each thread's words, if the detector has one: (threads, 3)."""
    token_scores: np.ndarray | None = None
    """The runner's, until they have picked the sentences to judge."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Lay predictions end to end, before any sentences have been added to them."""
        names = (each.name for each in fields(cls))
        return cls(**{name: _join([getattr(part, name) for part in parts]) for name in names})

    @property
    def logits(self) -> np.ndarray:
        """Give each thread's log-odds of sarcasm."""
        return np.asarray(sum(self.contributions.values()))

    @property
    def probabilities(self) -> np.ndarray:
        """Give each thread's probability of sarcasm, or of each class."""
        return settle(expit(self.logits), self.threshold, self.task)[0]

    @property
    def decisions(self) -> np.ndarray:
        """Mark the threads that reach the threshold, or each thread's classes."""
        return settle(expit(self.logits), self.threshold, self.task)[1]

    @property
    def notes(self) -> list[tuple[str, ...]]:
        """Give each thread's notes."""
        return list_notes(self.noted, len(self.logits))

    @property
    def is_usable(self) -> np.ndarray:
        """Mark the threads that are neither empty nor foreign."""
        return np.array([NO_VERDICT.isdisjoint(notes) for notes in self.notes], bool)

    @property
    def sentences(self) -> list[list[dict[str, Any]]]:
        """Give each thread's sentences, where they were judged and the thread has a verdict."""
        found: list[list[dict[str, Any]]] = [[] for _ in self.probabilities]
        if self.sentence_table:
            columns = (self.sentence_table[name].tolist() for name in ("row", *SENTENCE_FIELDS))
            for row, *values in zip(*columns, strict=True):
                found[row].append(dict(zip(SENTENCE_FIELDS, values, strict=True)))
        return [each if usable else [] for each, usable in zip(found, self.is_usable, strict=True)]

    def read_sentiments(self, model: SentimentModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give each thread's class as said and as meant, from 0 to 2, and its score as meant."""
        assert self.literal is not None
        meant = correct(self.literal, self.probabilities, model.power)
        return decide_sentiments(self.literal), decide_sentiments(meant), score_sentiments(meant)

    def add_contribution(self, name: str, contribution: np.ndarray) -> Self:
        """Add to the log-odds."""
        return replace(self, contributions=self.contributions | {name: contribution})
