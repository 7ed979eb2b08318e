"""One file's share of a corpus: its posts, and what each column means."""

import html
import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..limits import check_record
from ..messages import Messages, quote_names
from ..options import Reading
from ..records import Content, get, get_filled, is_empty
from ..roles.annotations import parse_number
from ..roles.choice import Roles, choose_roles
from ..roles.columns import NO_PARENT, Columns, make_key
from ..site_formats.entries import find_site_format, shows
from ..site_formats.finder import Finder, FoundPost
from ..values import ABSENT, is_missing, join_parts, parse_runs, read_id, read_text, read_turns
from .labels import ClassLabeller, Labeller

_Turn = tuple[str, float]
"""A conversation, and a place in it."""
_ROUNDED = lazy_regex(r"\d(?:[.,]\d++)?[eE]\+\d\d")
VERSION_KEY = "deadpan_labels"
"""The explorer writes its format's version under this name, in every line of labels."""


def _check_version(post: FoundPost) -> None:
    version = post.fields.get(VERSION_KEY)
    if not is_missing(version) and version not in (1, "1", "1.0", ""):
        raise DeadpanError(f"{post.where}: a newer release saved these labels. Upgrade deadpan.")


class FilePosts:
    """A file, read once through to choose its roles. `number` is its place in the corpus."""

    def __init__(self, content: Content, number: int, reading: Reading, messages: Messages) -> None:
        self.content, self.number, self.name = content, number, content.name
        self._reading, self._messages = reading, messages
        self._is_checked = self._has_turns = False
        self.n_others = 0
        """How many records were no posts."""
        self.whole_texts: list[str] = []
        """What other files hold of the posts that are cut short in this one."""
        self.site_format = find_site_format(content, reading)
        self.columns = Columns(self.site_format, reading, messages)
        self.columns.survey(self.find_posts(), is_table=content.shape in ("lines", "table"))
        self.is_empty = not self.columns.first_where
        is_trusted = content.shape in ("lines", "objects")
        self.roles = Roles() if self.is_empty else choose_roles(self.columns, is_trusted=is_trusted)
        pattern = self.site_format.parent_pattern if reading.parent_column is None else ""
        self._parent_pattern = regex.compile(pattern) if pattern else None
        if self.roles.parent and not self.roles.key and not self.site_format.parent:
            messages.warn(
                "no ids",
                f'{self.name}: "{self.roles.parent[0]}" names parents, but the posts have no ids '
                "to be found by.",
                "Name their column with {id_column}.",
            )

    def find_posts(self) -> Iterator[FoundPost]:
        """Yield the posts, with those that are only parents."""
        finder = Finder(self.content, self.site_format, self._reading)
        for post in finder:
            if not self._is_checked:
                check_record(post.fields, post.where)
                _check_version(post)
            yield post
        self._is_checked, self._has_turns = True, finder.has_turns
        self.n_others = finder.n_others

    @property
    def has_links(self) -> bool:
        """Whether posts point at their parents."""
        return bool(self.roles.parent or self.roles.conversation) or self.columns.is_nested

    @cached_property
    def labeller(self) -> Labeller:
        """The reader of labels, which is chosen only if they are wanted."""
        kind = Labeller if self._reading.own_task == "binary" else ClassLabeller
        return kind(self.columns, self.content.class_names)

    def describe(self, *, has_labels: bool) -> tuple[str, bool]:
        """Say the site format and which column has which role, and whether that is news."""
        roles, origin = self.roles, self.site_format.name or self.content.origin
        origin = origin or "chat transcripts" * self._has_turns
        columns = {"text": roles.text, "context": roles.context, "id": roles.id}
        links = {"parent": roles.parent, "conversation": roles.conversation, "turn": roles.turn}
        columns |= {role: names for role, names in links.items() if names}
        columns |= {"label": self.labeller.columns} if has_labels else {}
        if has_labels and (grade := self.labeller.grade_column):
            columns["grade"] = grade
        listing = "; ".join(f"{role}: {quote_names(names)}" for role, names in columns.items())
        is_vote = len(columns.get("label", ())) > 1
        is_news = bool(origin or roles.is_guess or self.has_links or is_vote)
        return f"{origin + '. ' if origin else ''}{listing}.", is_news

    def is_row(self, post: FoundPost) -> bool:
        """Say whether a post is to be scored, and is not only the context of others."""
        if not post.is_row or self.content.shape == "objects":
            return post.is_row
        if not self.site_format.opening:
            return not self._is_wordless(post)
        if self.site_format.is_opening_row:
            return True
        text = get_filled(post.fields, self.roles.text)
        is_unchosen = self.site_format.is_opening(post.fields) and not self._reading.text_column
        return text is not ABSENT and not (is_unchosen and is_empty(text))

    def _is_wordless(self, post: FoundPost) -> bool:
        """Tell a photograph or a bare rating from a post whose column is misspelt."""
        text = self.roles.text
        if self.site_format.signs or self.has_links or get_filled(post.fields, text) is not ABSENT:
            return False
        strings = (name for name, value in post.fields.items() if isinstance(value, str))
        is_named = bool(self._reading.text_column)
        return is_named or all(self.columns.meet(name, text[0]) for name in strings)

    def read_text(self, post: FoundPost) -> str:
        """Read a post's text. That of an opening post is its title and its body."""
        site_format, value = self.site_format, get_filled(post.fields, self.roles.text)
        if not post.is_row and shows(post.fields, site_format.links):
            return ""
        if site_format.has_runs and isinstance(value, str):
            value = parse_runs(value)
        if site_format.is_opening(post.fields) and (
            not self.is_row(post) or (site_format.is_opening_row and not self._reading.text_column)
        ):
            parts = (post.fields.get(name) for name in site_format.opening)
            return "\n\n".join(part for part in parts if part and isinstance(part, str))
        if value is ABSENT:
            # A dump has deleted posts and pictures, but elsewhere a column was probably misspelt.
            if post.is_row and not site_format.signs and not self.has_links:
                raise DeadpanError(
                    f"{post.where}: no column holds the text. The columns are "
                    f"{quote_names(list(post.fields))}.",
                    "Name the right one with {text_column}.",
                )
            return ""
        if len(self._reading.list_given("text_column")) > 1:
            texts = (read_text(get(post.fields, n), "text", post.where) for n in self.roles.text)
            return "\n\n".join(filter(None, texts))
        text = read_text(join_parts(value) if site_format.text else value, "text", post.where)
        cut = site_format.cut_pattern and regex.search(site_format.cut_pattern, text)
        return self._complete(text, cut.start(), post) if cut else text

    def _complete(self, text: str, end: int, post: FoundPost) -> str:
        """Find the whole of a text that was cut at `end`. Mentions and links may differ."""
        stem = html.unescape(regex.sub(r"^(?:@\w++ )++|https?://(?s:.*)", "", text[:end]))
        wholes = {whole for whole in self.whole_texts if stem and whole.startswith(stem)}
        if len(wholes) == 1:
            return wholes.pop()
        cause = f"{post.where}: the post seems cut short."
        self._messages.warn("cut short", cause, "Of an archive, give the whole folder or zip.")
        return text

    def read_context(self, post: FoundPost) -> tuple[str, ...]:
        """Read the turns that a post's own columns hold."""
        if not self.roles.context:
            return ()
        return read_turns([get(post.fields, name) for name in self.roles.context], post.where)

    def read_id(self, post: FoundPost) -> str | None:
        """Read a post's id, if it has one."""
        if self.roles.turn and self.roles.id == (*self.roles.conversation, *self.roles.turn):
            return "-".join(make_key(get(post.fields, name)) for name in self.roles.id)
        value = get_filled(post.fields, self.roles.id)
        if value is ABSENT:
            return None
        self._warn_if_rounded(text := read_id(value, post.where), self.roles.id, post)
        return text

    def read_key(self, post: FoundPost) -> str:
        """Return what replies call a post; if nothing, where it is."""
        if self.roles.conversation:
            return self._name_turn(self._locate(post))
        if key := make_key(get_filled(post.fields, self.roles.key)):
            prefix = self.site_format.opening_prefix
            prefix = prefix if prefix and self.site_format.is_opening(post.fields) else ""
            return self._read_scope(post) + prefix + key.removeprefix(prefix)
        return f"#{self.number + 1}.{post.serial}"

    def read_parents(self, post: FoundPost, own: str) -> tuple[str, ...]:
        """List the keys that a post's parent may have, the likeliest first."""
        if self.roles.conversation:
            before = self._previous.get(self._locate(post))
            return (self._name_turn(before),) if before else ()
        keys = []
        for path in () if shows(post.fields, self.site_format.strays) else self.roles.parent:
            key = make_key(get(post.fields, path))
            if key and self._parent_pattern:
                key = found[1] if (found := self._parent_pattern.search(key)) else ""
            # 0 is no parent, unless posts count from it.
            if key == "0" or key.lower() not in NO_PARENT:
                self._warn_if_rounded(key, (path,), post)
                keys.append(self._read_scope(post) + key)
                if self.site_format.has_decimal_parents and key.isdecimal() and len(key) < 20:
                    keys.append(_write_base_36(int(key)))
        is_in_opening = post.above is not None and self.site_format.is_opening(post.above.fields)
        if post.above is not None and not (is_in_opening and post.embedded and keys):
            keys.append(self.read_key(post.above))
        return tuple(key for key in keys if key != own)

    @cached_property
    def _previous(self) -> dict[_Turn, _Turn]:
        turns = sorted(set(map(self._locate, self.find_posts())))
        return {turn: before for before, turn in pairwise(turns) if before[0] == turn[0]}

    def _locate(self, post: FoundPost) -> _Turn:
        names = [make_key(get(post.fields, name)) for name in self.roles.conversation]
        cell = make_key(get(post.fields, self.roles.turn[0]) if self.roles.turn else post.serial)
        if any(names) and math.isnan(parse_number(cell)):
            raise DeadpanError(
                f"{post.where}: the turn {quote_names([cell])} is not a number.",
                "Correct it, or take the turns in the file's order with {turn_column=}.",
            )
        return ("/".join(names), parse_number(cell)) if any(names) else (f"#{post.serial}", 0)

    def _name_turn(self, turn: _Turn) -> str:
        return f"{self.number + 1}/{turn[0]}/{turn[1]}"

    def _read_scope(self, post: FoundPost) -> str:
        scope = self.site_format.scope
        if not scope:
            return ""
        if scope == "[]":
            return f"{self.number + 1}.{post.scope}/"
        return f"{make_key(get(post.fields, scope))}/"

    def _warn_if_rounded(self, key: str, columns: tuple[str, ...], post: FoundPost) -> None:
        if "+" in key and _ROUNDED.fullmatch(key):
            self._messages.warn(
                f"rounded {columns}",
                f"{post.where}: ids in {quote_names(columns)}, such as {key}, have lost their last "
                "digits, as in a spreadsheet. Export them again as text.",
            )


def _write_base_36(number: int) -> str:
    last = "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36]
    return _write_base_36(number // 36) + last if number >= 36 else last
