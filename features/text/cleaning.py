"""Cleaning the text of a thread.

Every pattern is anchored or possessive, so that time stays linear in the length of a post.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

import regex
from pydantic import Field

from ..errors import log
from ..patterns import lazy_regex
from ..settings import Settings
from ..threads import Thread
from .characters import decode_entities, decode_escape_outside_words, even_case
from .expansions import expand, expand_in_context
from .hashtags import split_at_capitals, split_every_piece, split_hashtag
from .language import ENGLISH, is_english
from .markup import Rules, drop_links_and_mentions, remove_chat_markup, remove_markup
from .own_words import find_own_words


class Steps(NamedTuple):
    """The steps in which the versions of cleaning differ, in the order in which they run.

    A detector predicts as it was trained, so the output of a released version never changes.
    """

    remove_markup: Callable[[str], str]
    drop_links_and_mentions: Callable[[str], str]
    split_hashtag: Callable[[str, str], str]
    expand: Callable[[str], str]


_VERSION_1_LINKS = Rules(
    (r"\[([^\[\]]{0,300}+)\] ?\(https?://[^\s()]{1,2000}+\)", r"\1"),
    (r"(?i)<url>|<user>|\bhttpurl\b", " "),
    (r"(?i)(?:https?://|(?<![\w@.])(?:www\.|t\.co/|bit\.ly/|pic\.twitter\.com/))\S*+", " "),
    (r"(?:^ ?\. ?)?(?<!\w)(?:@\w++|(?<!/)/?u/[\w-]{3,}+)(?: ?' ?s\b)?", " "),
    (r" {2,}+", " "),
)

Version = Literal[1, 2, 3]
VERSIONS: dict[Version, Steps] = {
    1: Steps(
        decode_entities,
        _VERSION_1_LINKS.apply,
        lambda tag, _following: split_every_piece(tag),
        expand,
    ),
    2: Steps(remove_markup, drop_links_and_mentions, split_hashtag, expand_in_context),
    3: Steps(
        lambda text: remove_markup(remove_chat_markup(text), decode_escape_outside_words),
        drop_links_and_mentions,
        split_hashtag,
        expand_in_context,
    ),
}


class Cleaning(Settings):
    """The `clean` section of the params."""

    style: Literal["natural", "paper"] = "natural"
    hashtag_marks: bool = True
    strip_label_tags: bool = True
    language: str = Field(default="auto", pattern=r"^(auto|[a-z]{2,3})$")
    even_case: bool = False

    def get_version(self) -> Version:
        """Give the version of the steps. Whatever is trained now gets the newest."""
        return max(VERSIONS)

    def takes_as_english(self, text: str) -> bool:
        """Say whether English expansions and lexicons apply. Before version 3 they always did."""
        if self.language != "auto":
            return self.language == ENGLISH
        return self.get_version() < 3 or is_english(text)


class StoredCleaning(Cleaning):
    """A detector's cleaning, which keeps the steps that it was trained with."""

    version: Version

    def get_version(self) -> Version:
        return self.version


LABEL_TAG = lazy_regex(
    r"(?<![\w&])#(?:sarcasm|sarcastic|sarcastictweet|irony|ironic|not)(?!\w)"
    r"|(?<![\w/<])/(?:s|sarc|sarcasm)(?![\w/])",
    regex.IGNORECASE,
)
_CONTROL = lazy_regex(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\p{Cs}]")

_PICTURE = r"\p{Extended_Pictographic}"
_MODIFIER = r"[\p{Emoji_Modifier}\ufe0e\ufe0f\U000e0020-\U000e007f]"
_FLAG_HALF = r"\p{Regional_Indicator}"
_EMOJI = rf"{_PICTURE}{_MODIFIER}*+(?:\u200d{_PICTURE}{_MODIFIER}*+)*+|{_FLAG_HALF}{{2}}"

_CHARACTERS = Rules(
    (r"\p{Cs}", "\ufffd"),
    (r"[\s\p{Cc}]++", " "),
    (r"[‘’ʼ´]", "'"),
)
_SPLIT_APOSTROPHES = Rules(
    (r"(?i)(?<=n) ?' ?(?=t\b)", "'"),
    (r"(?i)(?<=\w)(?: ' |' | ')(?=(?:s|re|ve|ll|d|m)(?![\w'-]))", "'"),
    (r"(?i)(?<=\w) (?=n't\b)", ""),
    (r"(?i)\b(y|c|o|ma) ' (all|mon|clock|am)\b", r"\1'\2"),
    (r"(?i)\bol '", "ol'"),
    (r"(?i)(?<!\w)' (?=em\b)", "'"),
)
_SPLIT_INITIALS = Rules((r"(?<=\b\p{Lu}) \. (?=\p{Lu} \.)", "."))
_SPLIT_EMOJI = Rules(
    (rf" (?={_MODIFIER}|\u200d)", ""),
    (rf"(?<=\u200d) (?={_PICTURE})", ""),
    (rf"({_FLAG_HALF}) ?({_FLAG_HALF})", r"\1\2"),
    (rf"({_EMOJI})", r" \1 "),
    (r" {2,}+", " "),
)
_SPLIT_PUNCTUATION = Rules(
    # Only before marks that end a word, so that ":)" and ".5" keep their space.
    (r" (?=[,.!?;:%…]++(?: |$)|[)\]”])", ""),
    (r"(?<=(?:^| )[(\[“]) |(?<=[$£€]) (?=\d)", ""),
    (r'(?<=^| )" ([^"]{1,400}?) "(?=[ ,.!?]|$)', r'"\1"'),
    (r"(?<=^| )' ([^']{1,100}?) '(?=[ ,.!?]|$)", r"'\1'"),
)
_PAPER = Rules(
    (r"(?<=\w)['-](?=\w)|(?<=\b\w)\.(?=\w\b)", ""),
    (r"[\p{P}$+<=>^`|~]++", " "),
)
_MANY_MARKS = lazy_regex(r"\p{M}{64}")
_HASHTAG = lazy_regex(r"#(\w*?\p{L}\w*+)(?=(.{0,2}))")
# Looking words up is slow, so a post with more letters than this in its hashtags has them split
# only at their capitals. Instagram allows a whole caption 2,200.
_MOST_HASHTAG_LETTERS = 2500
# One step can uncover work for an earlier one, as when dropping a mention joins "isn" and "' t".
_MAX_PASSES = 8


def clean_both(threads: Sequence[Thread], cleaning: Cleaning) -> tuple[list[Thread], list[Thread]]:
    """Clean for the encoders, and with case and punctuation kept for handcrafted features."""
    styled = clean_threads(threads, cleaning)
    if cleaning.style == "natural":
        return styled, styled
    return styled, clean_threads(threads, cleaning.model_copy(update={"style": "natural"}))


def clean_threads(
    threads: Sequence[Thread], cleaning: Cleaning, n_turns: int | None = None
) -> list[Thread]:
    """Clean responses and turns; a turn that becomes empty keeps its place.

    Given `n_turns`, only so many of the last turns that hold text are cleaned and kept.
    """
    # Replies in one conversation share their turns.
    clean = cache(lambda text: clean_text(text, cleaning))

    def clean_context(turns: Sequence[str]) -> tuple[str, ...]:
        if n_turns is None:
            return tuple(map(clean, turns))
        return tuple(islice(filter(None, map(clean, reversed(turns))), n_turns))[::-1]

    return [
        replace(thread, response=clean(thread.response), context=clean_context(thread.context))
        for thread in threads
    ]


def clean_text(text: str, cleaning: Cleaning) -> str:
    """Clean one post, so that cleaning it again changes no word."""
    for _ in range(_MAX_PASSES):
        before, text = text, _clean_once(text, cleaning)
        if text == before:
            break
    return text


def _clean_once(text: str, cleaning: Cleaning) -> str:
    steps = VERSIONS[cleaning.get_version()]
    text = _CHARACTERS.apply(steps.remove_markup(find_own_words(text).typed))
    # Normalising sorts a run of combining marks in quadratic time.
    if not _MANY_MARKS.search(text):
        text = unicodedata.normalize("NFC", text)
    if cleaning.strip_label_tags:
        text = LABEL_TAG.sub(" ", text)
    text = steps.drop_links_and_mentions(text)
    if cleaning.even_case:
        text = even_case(text)
    if "#" in text:
        mark = "#" if cleaning.hashtag_marks else ""
        n_letters = sum(map(len, {tag for tag, _ in _HASHTAG.findall(text)}))
        is_looked_up = 0 < n_letters <= _MOST_HASHTAG_LETTERS and cleaning.takes_as_english(text)
        split = steps.split_hashtag if is_looked_up else split_at_capitals
        text = _HASHTAG.sub(lambda match: _space(match) + mark + split(match[1], match[2]), text)
    # Most posts need few of these rules, and a rule costs time even where it finds nothing.
    if "'" in text:
        text = _SPLIT_APOSTROPHES.apply(text)
    if " . " in text:
        text = _SPLIT_INITIALS.apply(text)
    if "  " in text or not text.isascii():
        text = _SPLIT_EMOJI.apply(text)
    if (expanded := steps.expand(text)) != text and cleaning.takes_as_english(text):
        text = expanded
    text = _SPLIT_PUNCTUATION.apply(text.strip())
    if cleaning.style == "paper":
        text = _PAPER.apply(text.lower())
    return " ".join(text.split())


def _space(hashtag: regex.Match[str]) -> str:
    """Part a hashtag from the word that it is glued to."""
    return " " if hashtag.string[hashtag.start() - 1 : hashtag.start()].isalnum() else ""


def warn_of_odd_posts(raw: Sequence[Thread], cleaned: Sequence[Thread]) -> None:
    """Warn of responses that cleaning empties, and of control characters."""
    _warn([row for row in cleaned if not row.response], "empty after cleaning, and kept")
    odd = [row for row in raw if any(map(_CONTROL.search, (row.response, *row.context)))]
    _warn(odd, "with control characters or lone surrogates, kept and cleaned")


def _warn(rows: Sequence[Thread], what: str) -> None:
    if rows:
        ids = ", ".join(repr(row.id[:40]) for row in rows[:5]) + (", ..." if len(rows) > 5 else "")
        log.warning(f"{len(rows)} row(s) {what}: id {ids}.")
