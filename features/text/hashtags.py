"""Splitting hashtags into words, by Norvig's method in Beautiful Data, chapter 14.

It gives what ekphrasis's segmenter does, but that package would bring matplotlib and NLTK into an
export's environment.
"""

import math
from functools import cache, lru_cache
from itertools import pairwise

from ..patterns import lazy_regex
from .lexicons import N_COUNTED_WORDS, count_followers, count_word

# The segmenter recurses once a letter and slows quadratically. No real hashtag is this long.
_MAX_LETTERS, _MAX_SPLIT_LETTERS = 60, 20
_PIECE = lazy_regex(r"\d++(?:st|nd|rd|th|s)?+(?!\p{Ll})|\d++|\p{Lu}{2,}+s(?!\p{Ll})|[^\d_]++")
_CASE_CHANGE = lazy_regex(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})(?!\p{Lu}s$)")
# The word counts are from 2006, and would split these.
_NEWER_WORDS = """
    antifa bitcoin brexit covid emoji facepalm flotus hashtag instagram ipad iphone lgbtq lmao
    maga netflix obamacare potus retweet selfie selfies snapchat tiktok tweets whatsapp yolo
"""
_NEWER_COUNTS: dict[str, int] = dict.fromkeys(_NEWER_WORDS.split(), 5_000_000)
_N_WORDS = N_COUNTED_WORDS + sum(_NEWER_COUNTS.values())
_CAPITALISED = lazy_regex(r"\p{Lu}\p{Ll}++")
_NEXT_PIECE = lazy_regex(r" [\p{Lu}\d]")
# Authors who capitalise their words often skip these, as in #GameofThrones.
_SMALL_WORD = lazy_regex("(?i)a|and|at|for|i|in|is|my|of|on|the|to|vs|with")
_MAX_WORD_LETTERS = 12


def split_hashtag(tag: str, following: str = "") -> str:
    """Turn a hashtag's body into words, keeping its case: `ILoveMondays` -> `I Love Mondays`.

    Words that the author marked with capitals stay whole. `following` is the text after the tag,
    which tells `#Maybe Next Year`, split already, from a tag of one piece.
    """
    pieces = _cut_pieces(tag)
    if len(pieces) == 1 and not _NEXT_PIECE.match(following):
        return split_every_piece(tag)
    pairs = pairwise(["", *pieces])
    return " ".join(word for pair in pairs for word in _segment_unless_marked(*pair))


def split_every_piece(tag: str) -> str:
    """Split at digits and changes of case, then segment every piece."""
    return " ".join(word for piece in _cut_pieces(tag) for word in _segment(piece))


def split_at_capitals(tag: str, _following: str = "") -> str:
    """Split only where the author showed it, which needs no English word counts."""
    return " ".join(_cut_pieces(tag))


def _cut_pieces(tag: str) -> list[str]:
    return [piece for run in _PIECE.findall(tag) for piece in _CASE_CHANGE.split(run)]


def _segment_unless_marked(previous: str, piece: str) -> tuple[str, ...]:
    words = _segment(piece)
    if len(words) == 1 or not _CAPITALISED.fullmatch(piece):
        return words
    # In #NHScomms the capital ends an acronym, and marks no word.
    if previous.isupper() and len(words[0]) == 1:
        return words
    run_together = len(piece) > _MAX_WORD_LETTERS or any(map(_SMALL_WORD.fullmatch, words))
    return words if run_together and not _count(piece.lower()) else (piece,)


@lru_cache(maxsize=50_000)
def _segment(piece: str) -> tuple[str, ...]:
    if not (piece.isascii() and piece.isalpha() and 3 < len(piece) <= _MAX_LETTERS):
        return (piece,)
    words, start = [], 0
    for word in _find_likeliest(piece.lower())[1]:
        words.append(piece[start : start + len(word)])
        start += len(word)
    if len(words) == 1:
        return (piece,)
    # The first word keeps the mark, so cleaning again would segment it alone.
    return (*_segment(words[0]), *words[1:])


def _count(word: str) -> int:
    return count_word(word) + _NEWER_COUNTS.get(word, 0)


@lru_cache(maxsize=65_536)
def _find_likeliest(text: str, previous: str = "") -> tuple[float, tuple[str, ...]]:
    """Return the log probability and the words of the best split, by a bigram model."""
    after = _weigh_followers(previous)
    splits = [(after.get(words[0], own) + rest, words) for own, rest, words in _list_splits(text)]
    return max(splits, default=(0.0, ()))


@lru_cache(maxsize=1024)
def _list_splits(text: str) -> list[tuple[float, float, tuple[str, ...]]]:
    """For each first word, give its own log probability, that of the best rest, and all words."""
    splits = []
    for length in range(1, min(len(text), _MAX_SPLIT_LETTERS) + 1):
        count = _count(word := text[:length])
        # An unknown word predicts nothing, and each of its letters makes it ten times less likely.
        score, rest = _find_likeliest(text[length:], word if count else "")
        chance = count / _N_WORDS or 10 / (float(_N_WORDS) * 10**length)
        splits.append((math.log10(chance), score, (word, *rest)))
    return splits


@cache
def _weigh_followers(word: str) -> dict[str, float]:
    """Give the log probability of each word that was seen after a known one."""
    total = _count(word)
    return {after: math.log10(n / total) for after, n in count_followers(word).items()}
