"""A post's own words, which cleaning, marks, sentences, length and language all read."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import regex

from ..patterns import lazy_regex
from . import borrowed
from .characters import ENTITY, ESCAPE, decode_entity, decode_escape_outside_words
from .markup import BLOCK_TAG, INLINE_TAG

Edit = tuple[int, int, str]
"""A stretch's start and end, and what takes its place."""

_PARAGRAPH = "\n\n"
# Joiners and selectors are part of an emoji, even one that a tokenizer split, and of words in
# scripts such as Persian.
_INVISIBLE = lazy_regex(
    r"(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}\d#*]"
    r"(?: ?[\ufe0e\ufe0f]| ?\u200d(?= ?\p{Extended_Pictographic})|[\U000e0020-\U000e007f])++"
    r"|[\u0600-\u0dff][\u200c\u200d](?=\p{L}))(*SKIP)(*FAIL)"
    r"|[\p{Default_Ignorable_Code_Point}\u2800]++"
)
_LINE_END = lazy_regex(r"\r\n?|[\u2028\u2029]")
_ODD_SPACE = lazy_regex(r"(?! )\p{Zs}")
# Most posts are one plain line, which none of the steps would change.
_MAYBE_MORE = lazy_regex(
    r"[\n\r\u2028\u2029&\\<\[{`\p{Default_Ignorable_Code_Point}\u2800]|---|wrote:|From:|(?! )\p{Zs}"
)
_FINDERS = (
    borrowed.find_marked_off,
    borrowed.find_earlier_message,
    borrowed.find_machine_output,
    borrowed.find_signature,
    borrowed.find_footers,
)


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


@dataclass(frozen=True)
class OwnWords:
    """What is left of a post without what it borrows, and without invisible characters."""

    typed: str
    """With its markup, as it was typed."""
    plain: Traced
    """Without HTML's tags, entities and escapes, and with offsets into the whole post."""


@lru_cache(maxsize=2048)
def find_own_words(post: str) -> OwnWords:
    """Leave out quotations, blocks of code, and an email's earlier message and signature."""
    plain, cuts = Traced.of(post), list[Edit]()
    if not _MAYBE_MORE.search(post):
        return OwnWords(post, plain)

    def cut(spans: borrowed.Spans, filler: str = _PARAGRAPH) -> Traced:
        edits = [(start, end, filler) for start, end in spans if end > start]
        cuts.extend((*plain.locate(start, end), filler) for start, end, _ in edits)
        return plain.edit(edits)

    if "\\" in post:
        plain = plain.sub(ESCAPE, decode_escape_outside_words)
    plain = plain.sub(ENTITY, decode_entity)
    plain = cut((match.span() for match in _INVISIBLE.finditer(plain.text)), "")
    plain = plain.sub(_LINE_END, lambda _: "\n").sub(_ODD_SPACE, lambda _: " ")
    plain = cut(borrowed.find_containers(plain.text))
    plain = plain.sub(INLINE_TAG, lambda _: "").sub(BLOCK_TAG, lambda _: "\n")
    for find in _FINDERS:
        plain = cut(find(plain.text))
    return OwnWords(_leave_out(post, cuts), plain)


def _leave_out(post: str, cuts: list[Edit]) -> str:
    """A later cut may enclose earlier ones."""
    pieces, place = [], 0
    for start, end, filler in sorted(cuts):
        if end > place:
            pieces += [post[place:start], filler]
            place = end
    return "".join(pieces) + post[place:]
