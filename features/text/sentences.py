"""Finding the sentences among a post's own words."""

from typing import NamedTuple

from sentencex import get_sentence_boundaries  # pyright: ignore[reportAttributeAccessIssue]

from ..patterns import lazy_regex
from .language import ENGLISH, identify_language
from .own_words import find_own_words

MAX_LETTERS = 50_000
"""Only so much of a post's own words is split."""
# sentencex can't take a surrogate, panics on some spaces, and takes a face's mouth for a bracket.
_UNSAFE = lazy_regex(r"(?P<space>[^\S\n ])|\p{Cs}|(?<=(?<![\w:])[:;=][-']?)[()\[\]]")
# A longer sentence would not fit an encoder's window. It is cut at a line's end, or between words.
_PIECE = lazy_regex(
    r"(?s)\S(?:.{0,238}\S)?(?=\s*+\Z)|\S.{0,238}\S(?=\s*?\n)|\S.{0,238}\S(?!\S)|\S{1,240}"
)


class Sentence(NamedTuple):
    """A sentence's plain text, and its place in the post as typed, counted in characters."""

    start: int
    end: int
    text: str


def find_sentences(post: str) -> list[Sentence]:
    """Return the sentences in order, without their outer spaces."""
    plain = find_own_words(post).plain
    text = _UNSAFE.sub(lambda match: " " if match["space"] else "_", plain.text[:MAX_LETTERS])
    found = get_sentence_boundaries(identify_language(text) or ENGLISH, text)
    return [
        Sentence(*plain.locate(*piece.span()), plain.text[slice(*piece.span())])
        for sentence in found
        for piece in _PIECE.finditer(text, sentence["start_index"], sentence["end_index"])
    ]
