"""A file's columns: what kind of values each holds, and which have been given a role."""

import datetime
from collections.abc import Iterable
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache
from statistics import fmean
from typing import Any

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..messages import Messages, quote_names
from ..names import find_named, names_parent, recognize
from ..options import Reading
from ..records import flatten, is_empty
from ..site_formats.entries import Paths, SiteFormat
from ..site_formats.finder import FoundPost
from ..values import find_turn_text, parse_list

NO_PARENT = frozenset(("", "0", "-1", "root", "none", "null", "nan", "na", "n/a", "-", "false"))
"""What tools write for a post that replies to nothing."""
_N_SAMPLES = 1_000
_MAX_COLUMNS = 5_000
_MOST = 0.9
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d++)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,? "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_AGO = r"(?:\d++|an?) (?:second|minute|hour|day|week|month|year)s? ago(?: \(edited\))?"
_DATE = lazy_regex(
    rf"(?:{_WEEKDAY})?(?:\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}}|(?:{_MONTH} {_DAY}|{_DAY}[ -]{_MONTH})"
    rf"(?:,? \d{{4}}|-\d{{2,4}})?)(?:(?:[t ]|, | at ){_TIME}(?: \d{{4}})?)?|{_AGO}",
    regex.IGNORECASE,
)
_CODE = lazy_regex(r"(?=\D*+\d)[\w.:/@#=+$!~-]++", regex.ASCII)
_SHORT_CODE = lazy_regex(r"[A-Za-z]*+[_#-]?\d{1,4}(?:\.\d++)?|[^\d]*+\d?[^\d]*+|.{1,5}")
_RANDOM_ID, _DIGIT_WITHIN = lazy_regex(r"[A-Za-z0-9_-]{6,}"), lazy_regex(r"\d[A-Za-z]")
_ADDRESS = lazy_regex(r"[a-z]++://\S++|t\d_\w++")
_FLAGGED = ("text", "context", "label", "grade", "id", "parent")
_LIST_STEP = lazy_regex(r"\.(?:\d++(?![^.])|[^.]*:)")


class Kind(Enum):
    """What most of a column's values are."""

    EMPTY = auto()
    FLAGS = auto()
    DATES = auto()
    IDS = auto()
    """Long numbers, addresses, and mixtures of letters and digits."""
    CODES = auto()
    """Such as 7 and u12: ids, or very short posts."""
    WORDS = auto()
    """Single words."""
    PROSE = auto()
    TURNS = auto()
    """Lists of texts."""
    NESTED = auto()


class Columns:
    """Every column that any post has, with its first values, from which each role is chosen.

    Doubt about a column that is needed is an error.
    """

    def __init__(self, site_format: SiteFormat, reading: Reading, messages: Messages) -> None:
        self.site_format, self.reading, self.messages = site_format, reading, messages
        self.prefix = site_format.inside
        """What the names of the post's own columns start with, where it is nested."""
        self.taken: set[str] = set()
        self.samples: dict[str, list[Any]] = {}
        self.first_where = ""
        self.is_nested = False
        """Whether some post lay inside another."""
        self.embedded: set[str] = set()
        self.kind = cache(lambda name: _classify(self.samples.get(name, [])))
        self._sets: set[frozenset[str]] = set()

    def survey(self, posts: Iterable[FoundPost], *, is_table: bool) -> None:
        """Look through a file's posts."""
        wanting: dict[tuple[str, ...], list[str]] = {}
        for number, post in enumerate(posts, 1):
            self.first_where = self.first_where or post.where
            if post.above is not None:
                self.is_nested = True
                self.embedded.update([post.embedded] if post.embedded else [])
            flat = flatten(post.fields)
            if (names := wanting.get(shape := tuple(flat))) is None:
                names = wanting[shape] = self._add_columns(shape)
            for name in names:
                if not is_empty(value := flat[name]) and len(self.samples[name]) < _N_SAMPLES:
                    self.samples[name].append(value[:2000] if isinstance(value, str) else value)
            if number % _N_SAMPLES == 0:
                wanting.clear()
                # A table has shown all its columns, but a sorted one may fill some only late.
                if is_table and not any(map(_may_have_role, self._add_columns(shape))):
                    break
        self.taken = {name for role in _FLAGGED for name in self.list_flagged(role)}

    def _add_columns(self, names: tuple[str, ...]) -> list[str]:
        """Note a post's columns, and return those that need more values."""
        for name in names:
            if len(self.samples) < _MAX_COLUMNS or ("." not in name and _may_have_role(name)):
                self.samples.setdefault(name, [])
        if len(self._sets) < _MAX_COLUMNS:
            is_early = len(self._sets) < _N_SAMPLES
            self._sets.add(frozenset(names if is_early else filter(_may_have_role, names)))
        return [n for n in names if n in self.samples and len(self.samples[n]) < _N_SAMPLES]

    def meet(self, first: str, second: str) -> bool:
        """Say whether some post has both columns. If none has, they are two names for one."""
        return any(first in names and second in names for names in self._sets)

    def holds_numbers(self, name: str) -> bool:
        """Say whether a column holds small whole numbers, such as counts of comments."""
        return self.kind(name) == Kind.CODES and all(map(str.isdecimal, self.list_keys(name)))

    def holds_sentences(self, name: str) -> bool:
        """Say whether a column could hold posts: its values are long, and mostly differ."""
        texts = list(map(str, self.samples[name])) if self.kind(name) == Kind.PROSE else []
        return len(set(texts)) > len(texts) / 2 and fmean(map(_count_words, texts)) >= 3

    def list_keys(self, name: str) -> list[str]:
        """List a column's values as the keys that replies name."""
        return [make_key(value) for value in self.samples.get(name, ())]

    def find(self, flags: Iterable[str]) -> Paths:
        """Find the columns that flags name, leaving out those that the file lacks."""
        return tuple(filter(None, map(self._find, flags)))

    def list_flagged(self, role: str) -> Paths:
        """Find the columns that a role's flag names."""
        return self.find(self.reading.list_given(f"{role}_column"))

    def keep_present(self, paths: Paths) -> Paths:
        """Keep those of a site format's paths that the file has."""
        return tuple(p for p in paths if p in self.samples or self._is_in_list(p))

    def list_free(self) -> dict[str, str]:
        """Map each column that has no role yet to its name among the post's own columns."""
        ignored = [*self.site_format.ignored, *(f"{path}.*" for path in self.embedded)]
        return {
            name: name.removeprefix(self.prefix)
            for name in self.samples
            if name not in self.taken and not any(fnmatchcase(name, p) for p in ignored)
        }

    def list_named(self, role: str) -> dict[str, bool]:
        """Map the free columns whose names suggest a role to whether they surely do."""
        roles = {name: recognize(local) for name, local in self.list_free().items()}
        return {name: found[1] for name, found in roles.items() if found and found[0] == role}

    def pick(self, role: str, ranks: dict[str, Any]) -> Paths:
        """Take the best column, and any that stands in for it in other rows."""
        chosen: list[str] = []
        for name in sorted(ranks, key=ranks.__getitem__, reverse=True):
            rivals = [other for other in chosen if self.meet(name, other)]
            if any(ranks[other] == ranks[name] for other in rivals):
                raise self.refuse_tie(role, [n for n in ranks if ranks[n] == ranks[name]])
            if not rivals and (not chosen or "." not in name or "." in chosen[0] or role == "text"):
                chosen.append(name)
        return tuple(chosen)

    def refuse_tie(self, role: str, names: list[str]) -> DeadpanError:
        """Describe columns that are equally good."""
        return DeadpanError(
            f"{self.first_where}: the columns {quote_names(names)} could each be the {role}.",
            f"Name the right one with {{{role}_column}}.",
        )

    def warn(self, name: str, cause: str, remedy: str) -> None:
        """Warn about a column."""
        self.messages.warn(
            f"column {name}", f"{self.first_where}: {quote_names([name])} {cause}", remedy
        )

    def _find(self, flag: str) -> str | None:
        names, parts = list(self.samples), flag.split(".")
        for start in range(len(parts)):
            # The name may include the wrapper that the posts were taken from.
            if name := find_named(".".join(parts[start:]), names):
                return None if any(part in names for part in parts[:start]) else name
            if start == 0 and self._is_in_list(flag):
                return flag
        return None

    def _is_in_list(self, path: str) -> bool:
        step = _LIST_STEP.search(path)
        return step is not None and path[: step.start()] in self.samples


def make_key(value: Any) -> str:
    """Spell an id as its replies do: 12, 12.0 and "12" are one, as are Reddit's t1_x and x."""
    if not isinstance(value, str):
        if is_empty(value) or not isinstance(value, int | float):
            return ""
        value = str(value)
    key = value.strip().removeprefix("t1_")
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdecimal() else key


def _count_words(text: str) -> int:
    return sum(word[0].isalpha() for word in text.split())


def _may_have_role(name: str) -> bool:
    return bool(recognize(name)) or names_parent(name)


def _classify(values: list[Any]) -> Kind:
    kinds = [kind for kind in map(_classify_value, values) if kind != Kind.EMPTY]
    if not kinds:
        return Kind.EMPTY
    if kinds.count(Kind.TURNS) > len(kinds) / 2:
        return Kind.TURNS
    for kind in (Kind.NESTED, Kind.FLAGS, Kind.DATES):
        if kinds.count(kind) >= _MOST * len(kinds):
            return kind
    if _are_random_ids(values):
        return Kind.IDS
    if kinds.count(Kind.IDS) + kinds.count(Kind.CODES) >= _MOST * len(kinds):
        return Kind.IDS if kinds.count(Kind.IDS) >= len(kinds) / 2 else Kind.CODES
    return Kind.PROSE if Kind.PROSE in kinds or Kind.TURNS in kinds else Kind.WORDS


def _are_random_ids(values: list[Any]) -> bool:
    """Tell ids such as Reddit's, many of which have one digit or none, by their even length."""
    keys = {value for value in values if isinstance(value, str)}
    if len(keys) < 3 or not all(map(_RANDOM_ID.fullmatch, keys)):
        return False
    n_mixed = sum(bool(_DIGIT_WITHIN.search(key)) for key in keys)
    return max(map(len, keys)) - min(map(len, keys)) <= 1 and n_mixed >= len(keys) / 2


def _classify_value(value: Any) -> Kind:
    if isinstance(value, str) and (listed := parse_list(value)) is not None:
        value = listed
    if isinstance(value, list | tuple):
        turns = [find_turn_text(turn) for turn in value[:20]]
        if not turns:
            return Kind.EMPTY
        return Kind.NESTED if any(isinstance(t, dict | list) for t in turns) else Kind.TURNS
    if isinstance(value, dict | bytes):
        return Kind.NESTED
    if isinstance(value, datetime.date | datetime.time):
        return Kind.DATES
    text = str(value).strip()
    if text.lower() in ("true", "false"):
        return Kind.FLAGS
    if not text or text == "root":
        return Kind.EMPTY
    if _DATE.fullmatch(text):
        return Kind.DATES
    if _ADDRESS.fullmatch(text):
        return Kind.IDS
    if _CODE.fullmatch(text):
        is_rounded = "e+" in text.lower()
        return Kind.CODES if _SHORT_CODE.fullmatch(text) and not is_rounded else Kind.IDS
    # Some scripts have no spaces.
    return Kind.WORDS if text.isascii() and len(text.split()) == 1 else Kind.PROSE
