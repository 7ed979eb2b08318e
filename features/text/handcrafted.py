"""Features that need no encoder: Gregory et al.'s, and the user's own numbers and categories.

The former are read from cleaned text with its case and punctuation.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import regex
from pydantic import PositiveFloat

from ..errors import DeadpanError
from ..patterns import lazy_regex
from ..settings import Settings
from ..threads import Thread
from .cleaning import Cleaning
from .lexicons import TONES, load_emoji_tones, load_sentiment

DEFAULT_KEYWORDS = Path(__file__).parents[1] / "data" / "political.txt"
_PER_SIDE = (
    "repeated_letters",
    *(f"sentiment_{tone}" for tone in TONES),
    *(f"emoji_{tone}" for tone in TONES),
)
COLUMNS = (
    "response_all_caps",
    "response_quotes",
    *(f"response_exclamations_{count}" for count in ("zero", "one", "many")),
    *(f"{side}_{name}" for side in ("response", "context") for name in _PER_SIDE),
    "political",
)

_WORD = lazy_regex(r"\w++")
_ALL_CAPS = lazy_regex(r"(?<!\w)\p{Lu}{2,}+(?!\w)")
_QUOTES = lazy_regex(r"""["“”„«»]|(?<!\w)'\w[^']{0,200}+'(?!\w)""")
_REPEATED = lazy_regex(r"(\p{L})\1\1", regex.IGNORECASE)
# TextBlob peels punctuation off a token one copy at a time, which is quadratic.
_LONG_TOKEN = lazy_regex(r"(?<!\S)(\S{60})\S++")

Value = float | str | None
MAX_CATEGORIES = 50
# In standard deviations, so that one wild number can't outweigh the heads.
_LIMIT = 5


def read_keywords(path: Path) -> list[str]:
    """Read a keyword list: a word or phrase a line; a line that starts with `# ` is a comment."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise DeadpanError(f"{path} is not UTF-8. Save the keyword list as UTF-8.") from None
    return [line for line in lines if line.strip("#") and not line.startswith("# ")]


def compute_features(
    threads: Sequence[Thread], keywords: Iterable[str], cleaning: Cleaning
) -> np.ndarray:
    """Return 0 or 1 for each of `COLUMNS`: float32 (threads, columns)."""
    phrases: dict[str, list[list[str]]] = {}
    for words in filter(None, map(_split_words, keywords)):
        phrases.setdefault(words[0], []).append(words)
    rows = [_describe(thread, phrases, cleaning) for thread in threads]
    return np.array(rows, np.float32).reshape(len(threads), len(COLUMNS))


def _describe(
    thread: Thread, phrases: dict[str, list[list[str]]], cleaning: Cleaning
) -> list[bool]:
    n_exclamations = min(thread.response.count("!"), 2)
    return [
        bool(_ALL_CAPS.search(thread.response)),
        bool(_QUOTES.search(thread.response)),
        *(n_exclamations == count for count in range(3)),
        *_describe_side(thread.response, cleaning),
        *_describe_side(" ".join(thread.context), cleaning),
        any(_has_phrase(post, phrases) for post in (thread.response, *thread.context)),
    ]


def _describe_side(text: str, cleaning: Cleaning) -> list[bool]:
    polarity = load_sentiment()(_LONG_TOKEN.sub(r"\1", text))[0]
    if polarity and not cleaning.takes_as_english(text):
        polarity = 0
    tones = load_emoji_tones()
    found = {tones[character] for character in tones.keys() & set(text)}
    return [
        bool(_REPEATED.search(text)),
        *(polarity < 0, polarity == 0, polarity > 0),
        *(tone in found for tone in TONES),
    ]


def _split_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _has_phrase(post: str, phrases: dict[str, list[list[str]]]) -> bool:
    words = _split_words(post)
    return any(
        words[start : start + len(phrase)] == phrase
        for start, word in enumerate(words)
        for phrase in phrases.get(word, ())
    )


class OwnFeature(Settings):
    """How a column of the user's becomes numbers, as learned from the training rows.

    A number is standardised, and has a second column that marks empty cells. A category is 1 in a
    column of its own; an empty cell, or a rare or new category, is 0 in all.
    """

    column: str
    categories: tuple[str, ...] | None = None
    center: float = 0
    spread: PositiveFloat = 1

    @property
    def names(self) -> list[str]:
        """Name the columns that it gives."""
        endings = (
            ["", " is empty"] if self.categories is None else [f"={c}" for c in self.categories]
        )
        return [f"own:{self.column}{ending}" for ending in endings]

    def encode(self, value: Value, row_id: str) -> list[float]:
        """Turn one cell into those columns."""
        if self.categories is not None:
            return [float(_spell(value) == category) for category in self.categories]
        if isinstance(value, str):
            raise DeadpanError(
                f'row "{row_id[:60]}" has "{value[:60]}" in the column "{self.column}", which held '
                "numbers in training.\nGive a number, or leave the cell empty."
            )
        if value is None:
            return [0, 1]
        return [min(max((value - self.center) / self.spread, -_LIMIT), _LIMIT), 0]


def describe_own_features(training: Sequence[Thread]) -> tuple[OwnFeature, ...]:
    """Describe each column: as numbers if it holds nothing else, and otherwise as categories."""
    columns: dict[str, list[float | str]] = {}
    for row in training:
        for column, value in row.features:
            columns.setdefault(column, []).extend([] if value is None else [value])
    return tuple(_describe_column(column, values) for column, values in columns.items())


def compute_own_features(threads: Sequence[Thread], features: Sequence[OwnFeature]) -> np.ndarray:
    """Return float32 (threads, columns). A row of a corpus that lacks a column has it empty."""
    rows = [
        [x for own in features for x in own.encode(dict(row.features).get(own.column), row.id)]
        for row in threads
    ]
    return np.array(rows, np.float32).reshape(len(rows), sum(len(own.names) for own in features))


def _describe_column(column: str, values: list[float | str]) -> OwnFeature:
    numbers = [value for value in values if not isinstance(value, str)]
    if not values:
        raise DeadpanError(f'the feature column "{column}" is empty in every training row.')
    if len(numbers) == len(values):
        center, spread = float(np.mean(numbers)), float(np.std(numbers))
        return OwnFeature(column=column, center=center, spread=spread or 1)
    if len(set(numbers)) > MAX_CATEGORIES:
        text = next(value for value in values if isinstance(value, str))
        raise DeadpanError(
            f'the feature column "{column}" holds numbers, but also text such as "{text[:60]}".\n'
            "Leave a cell empty where its number is unknown."
        )
    commonest = Counter(str(_spell(value)) for value in values).most_common(MAX_CATEGORIES)
    return OwnFeature(column=column, categories=tuple(sorted(name for name, _ in commonest)))


def _spell(value: Value) -> str | None:
    return f"{value:.15g}" if isinstance(value, float | int) else value
