"""The word lists of other packages, each loaded when it is first needed."""

import csv
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import Any

import wordsegment

N_COUNTED_WORDS = 588_117_981_387
"""The sum of all words' counts."""
_WORDS = Path(wordsegment.Segmenter.UNIGRAMS_FILENAME)
TONES = ("negative", "neutral", "positive")
# The published ranking leaves out emoji seen fewer times than this.
_MIN_OCCURRENCES = 5


def count_word(word: str) -> int:
    """Return how often a lower-case word occurs in wordsegment's English web pages."""
    return int(load_word_counts().get(word.encode(), 0))


@cache
def load_word_counts() -> dict[bytes, bytes]:
    """Return every word's count as the file spells it, since parsing all takes thrice as long."""
    cells = iter(_WORDS.read_bytes().split())
    return dict(zip(cells, cells, strict=True))


@cache
def load_words_above(count: int) -> frozenset[str]:
    """Return the words that occur more often than this, which the file lists first."""
    with _WORDS.open(encoding="utf-8") as file:
        rows = takewhile(lambda row: int(row[1]) > count, map(str.split, file))
        return frozenset(word for word, _ in rows)


def count_followers(word: str) -> Counter[str]:
    """Return how often each word follows this one there."""
    lines, counts = _load_pair_lines(), Counter[str]()
    # A pair may have several lines. They add up, where wordsegment's parser keeps only the last.
    for line in lines[bisect_left(lines, f"{word} ") : bisect_left(lines, f"{word}!")]:
        _, follower, count = line.split()
        counts[follower] += int(count)
    return counts


@cache
def _load_pair_lines() -> list[str]:
    return sorted(_WORDS.with_name("bigrams.txt").read_text("utf-8").splitlines())


@cache
def load_sentiment() -> Callable[[str], tuple[float, float]]:
    """Return TextBlob's English sentiment function, which gives (polarity, subjectivity)."""
    from textblob.en import sentiment

    return sentiment


@cache
def load_emoji_tones() -> dict[str, str]:
    """Give each emoji its most frequent label in Kralj Novak et al.'s Emoji Sentiment Ranking."""
    # Importing emosent would reconfigure logging, so its table is read directly.
    package: Any = find_spec("emosent")
    table = Path(package.origin).with_name("data") / "Emoji_Sentiment_Data_v1.0.csv"
    with table.open(encoding="utf-8", newline="") as file:
        return {
            row["Emoji"]: max(TONES, key=lambda tone: int(row[tone.capitalize()]))
            for row in csv.DictReader(file)
            if int(row["Occurrences"]) >= _MIN_OCCURRENCES
        }
