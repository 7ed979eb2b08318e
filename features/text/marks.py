"""The marks by which authors say that they are being sarcastic."""

from enum import IntEnum

import regex

from ..patterns import lazy_regex
from .characters import CAPITAL_INSIDE, has_alternating_case
from .cleaning import LABEL_TAG
from .markup import drop_links_and_mentions
from .own_words import find_own_words


class Mark(IntEnum):
    """How surely a post's author marked it."""

    NONE = 0
    DOUBTFUL = 1
    """Such as a bare word and then /s, which may end a remark or a command."""
    CLEAR = 2


_CODE_ELEMENT = lazy_regex(r"(?i)<code>[^<>]*+</code>")
_CITED = lazy_regex(r"""`[^`]*+`|"[^"]*+"|“[^“”]*+”|(?<!\w)'[^']{1,20}+'(?!\w)|^>.*+""")
# A mark closes a remark. One with more of its sentence after it is being talked about.
_CLOSES = lazy_regex(r"(?:#\w++|[^\w\n/*\\-]){0,200}+(?:\n|$|\p{Lu}\p{Ll}|I\b)|[.,!?;)]| [-–—(]")
_ENDED = lazy_regex(r"(?r)(?:\n|[.,!?…)\p{Extended_Pictographic}\ufe0f]) *\^*\(?")
_NAMED = lazy_regex(
    r"(?ri)\b(?:the|an?|no|not|without|your|add|adding|pass|use|using|hashtag|tag|flag|switch) "
)
# What a switch or a unit follows: a file, a path, another switch, or an amount. A length of time
# is no such amount, as in "it only took 4 years /s".
_OPERAND = lazy_regex(
    r"(?r)(?:\w\.\w{1,4}|[\\=]\S{0,80}|\.\*|(?<!\S)(?:/|--?)\w\S{0,20}|\d(?: ?\w{0,3}[Bb]| ?k?m)"
    r"|(?i:\d (?!minute|hour|day|week|month|year)\p{L}{2,15})) "
)
_NEXT_SWITCH = lazy_regex(r",? (?:and |or )?[/-]\w")


def find_mark(post: str) -> Mark:
    """Look among a post's own words for a tag such as /s or #sarcasm, or for aLtErNaTiNg case."""
    if not (LABEL_TAG.search(post) or CAPITAL_INSIDE.search(post)):
        return Mark.NONE
    lines = find_own_words(_CODE_ELEMENT.sub("_", post)).plain.text.split("\n")
    text = "\n".join(_CITED.sub("_.", drop_links_and_mentions(line).strip()) for line in lines)
    if has_alternating_case(text):
        return Mark.CLEAR
    return max((_read_tag(text, tag) for tag in LABEL_TAG.finditer(text)), default=Mark.NONE)


def _read_tag(text: str, tag: regex.Match[str]) -> Mark:
    start, end = tag.span()
    closes, follows_remark = _CLOSES.match(text, end), _ENDED.match(text, endpos=start)
    if _NAMED.match(text, endpos=start):
        return Mark.NONE
    if tag[0].lower() != "/s":
        return Mark.CLEAR if closes else Mark.NONE
    if _OPERAND.match(text, endpos=start) or _NEXT_SWITCH.match(text, end):
        return Mark.NONE
    if closes and follows_remark:
        return Mark.CLEAR
    return Mark.DOUBTFUL if closes or follows_remark else Mark.NONE
