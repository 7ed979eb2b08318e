"""Finding the posts in a file's records: inside wrappers, under each other, and on the side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..limits import MAX_NESTING, MAX_REPLY_DEPTH, refuse_nesting
from ..messages import quote_names
from ..names import find_named, names_text, recognize
from ..options import Reading
from ..records import (
    Content,
    flatten,
    get,
    get_filled,
    holds_text,
    list_classes,
    list_own_text,
)
from ..values import ABSENT, find_turn_text
from .entries import SiteFormat, collect_results, shows
from .shapes import REPLIES, find_holder, find_lists, find_turns, holds_label, holds_posts

_ONE_THREAD = lazy_regex(rf"ancestors|descendants|{REPLIES.pattern}", regex.IGNORECASE)
_WRAPPERS = lazy_regex(
    r"(?:^|\.)(?:data|items|results?|records|rows|posts|tweets|hits|edges|feed)$"
)
_CONTAINERS = frozenset((dict, list))
_ENVELOPE = frozenset(("cursor", "kind", "type"))


@dataclass(slots=True)
class FoundPost:
    """A post, and how it lay in its file."""

    where: str
    fields: dict[str, Any]
    """The user's columns, without the replies that were nested in them."""
    serial: int
    above: "FoundPost | None" = None
    """The post that it lay inside, or the parent that lay inside it."""
    is_row: bool = True
    """False for a post that the file holds only as some row's parent."""
    scope: int = 0
    """The list that it was in."""
    embedded: str = ""
    """The path at which it held its parent."""


@dataclass(frozen=True, slots=True)
class _Place:
    """What a value's surroundings say about the posts in it."""

    above: FoundPost | None = None
    is_row: bool = True
    expects_posts: bool = True
    n_wrappers: int = 0
    n_replies: int = 0
    scope: int = 0
    inherited: dict[str, Any] = field(default_factory=dict)


_Inner = Iterable[tuple[Any, _Place]]
_TOP = _Place()


def _is_empty_page(record: dict[str, Any], is_whole_file: bool) -> bool:
    """Tell a page or a channel without posts from a post without a text."""
    flat = flatten(record)
    if is_whole_file and not any(
        isinstance(value, str) and " " in value for value in flat.values()
    ):
        return [] in flat.values() or "meta" in record
    return record.get("messages") == [] or any(
        flat[n] == [] for n in filter(_WRAPPERS.search, flat)
    )


class Finder:
    """One pass over a file's posts, in the file's order."""

    def __init__(self, content: Content, site_format: SiteFormat, reading: Reading) -> None:
        self._content, self._site_format, self._reading = content, site_format, reading
        self._serials, self._scopes = count(1), count(1)
        self._is_flat = content.shape in ("lines", "table", "objects")
        self.n_others = 0
        """How many records were no posts, such as notices that someone joined."""
        self.has_turns = False
        """Whether some record was a transcript."""

    def __iter__(self) -> Iterator[FoundPost]:
        is_tabular = self._content.shape in ("lines", "table") and not self._site_format.signs
        for where, value in self._content.read():
            if isinstance(value, str):
                yield FoundPost(where, {"text": value}, next(self._serials))
            elif is_tabular or self._is_plain_post(value):
                yield FoundPost(where, value, next(self._serials))
            elif isinstance(value, dict):
                self._content.class_names.update(list_classes(value.get("features")))
                yield from self._search(where, self._choose_records(value, where))
            elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
                is_chat = bool(value) and all("role" in item for item in value)
                yield from self._search(where, {"messages": value} if is_chat else value)
            else:
                raise DeadpanError(
                    f"{where}: found {type(value).__name__}, but a row must be an object, such as "
                    '{"text": "..."}. Correct it.'
                )

    def _is_plain_post(self, value: Any) -> bool:
        """Tell the usual row of a dump, which needs no search."""
        if type(value) is not dict or not _CONTAINERS.isdisjoint(map(type, value.values())):
            return False
        site_format = self._site_format
        is_special = (
            self._reading.records
            or site_format.notices
            or site_format.has_results
            or site_format.links
        )
        return not is_special and (not site_format.signs or shows(value, site_format.signs))

    def _choose_records(self, record: dict[str, Any], where: str) -> Any:
        if not self._reading.records or self._is_flat:
            return record
        lists = dict(find_lists(record, self._reading))
        chosen = lists.get(self._reading.records, get(record, self._reading.records))
        if not isinstance(chosen, list):
            raise DeadpanError(
                f'{where} has no list "{self._reading.records}", only {quote_names(list(lists))}.',
                "Correct {records}.",
            )
        return [{"text": item} if isinstance(item, str) else item for item in chosen]

    def _search(self, line: str, top: Any) -> Iterator[FoundPost]:
        """Walk depth first, with a stack of our own, as replies nest deeper than Python's."""
        stack, n_found, n_others = [iter([(top, _TOP)])], 0, self.n_others
        while stack:
            for value, place in stack[-1]:
                if place.n_wrappers > MAX_NESTING:
                    raise refuse_nesting(line)
                where = line if value is top else f"{line}, record {n_found + 1}"
                inner = self._unwrap(value, place, where)
                if inner is None:
                    n_found += 1
                    posts, inner = self._take(value, place, where)
                    yield from posts
                if inner:
                    stack.append(iter(inner))
                    break
            else:
                stack.pop()
        self.n_others = max(self.n_others, n_others + (not n_found))

    def _unwrap(self, value: Any, place: _Place, where: str) -> _Inner | None:
        """List what a wrapper holds; None if the value is a post."""
        if isinstance(value, list):
            inside = replace(place, n_wrappers=place.n_wrappers + 1, scope=next(self._scopes))
            if self._site_format.signs:
                inside = replace(inside, inherited={})
            elif place.is_row and place.above is None:
                value = [{"text": item} if isinstance(item, str) else item for item in value]
            return ((item, inside) for item in value if isinstance(item, dict | list))
        if self._is_flat:
            return None
        if self._site_format.signs:
            return self._unwrap_known(value, place)
        return self._unwrap_unknown(value, place, where)

    def _unwrap_known(self, record: dict[str, Any], place: _Place) -> _Inner | None:
        site_format = self._site_format
        if shows(record, site_format.signs):
            return None
        # Tools leave out the fields that a post doesn't need, and those may be the signs.
        is_likely = place.expects_posts or get_filled(record, site_format.id) is not ABSENT
        if is_likely and any(isinstance(get(record, path), str) for path in site_format.text):
            return None
        # A label beside a wrapped post is that post's.
        inherited = {name: v for name, v in record.items() if self._is_passed_on(name, "label")}
        inside = replace(
            place,
            expects_posts=place.above is not None,
            n_wrappers=place.n_wrappers + 1,
            inherited=place.inherited | inherited,
        )
        aside = replace(inside, is_row=False, inherited={})
        return [
            (value, aside if name in site_format.aside else inside)
            for name, value in record.items()
            if isinstance(value, dict | list)
        ]

    def _unwrap_unknown(self, record: dict[str, Any], place: _Place, where: str) -> _Inner | None:
        reading = self._reading
        own = list_own_text(record, reading)
        # An API's wrapper may say {"message": "ok"}.
        if (own and own != ["message"]) or self._find_turns(record, where):
            return None
        found = dict(find_lists(record, reading))
        lists = {path: listed for path, listed in found.items() if holds_posts(listed, reading)}
        inside = replace(place, n_wrappers=place.n_wrappers + 1)
        is_page = any(_WRAPPERS.search(path) and not REPLIES.search(path) for path in lists)
        is_page |= bool(own) and any(_WRAPPERS.search(path.partition(".")[0]) for path in lists)
        if not is_page and holds_text(record, reading):
            rest = [value for name, value in record.items() if name not in _ENVELOPE]
            is_envelope = not own and len(rest) == 1 and not reading.text_column
            return [(rest[0], inside)] if is_envelope and holds_text(rest[0], reading) else None
        if len(lists) == 1 and (holder := find_holder(record, next(iter(lists)), reading)):
            return [(holder, inside)]
        if not lists and place is _TOP and where == self._content.name:
            # No name suggests a text, but these are the columns for the user to choose from.
            lists = found
        if len(lists) > 1 and not all(map(_ONE_THREAD.search, lists)):
            raise DeadpanError(
                f"{where} holds {len(lists)} lists of records: {quote_names(list(lists))}.",
                "Name the right one with {records}.",
            )
        if not lists:
            return [] if _is_empty_page(record, where == self._content.name) else None
        inherited = {name: v for name, v in record.items() if self._is_passed_on(name, "context")}
        inside = replace(inside, inherited=place.inherited | inherited)
        return [(listed, inside) for listed in lists.values()]

    def _is_passed_on(self, name: str, role: str) -> bool:
        flags = self._reading.list_given(f"{role}_column")
        return recognize(name) == (role, True) or any(find_named(f, [name]) for f in flags)

    def _take(
        self, record: dict[str, Any], place: _Place, where: str
    ) -> tuple[list[FoundPost], _Inner]:
        """Make a record's post, after the parents inside it, and list its nested replies."""
        site_format, is_objects = self._site_format, self._content.shape == "objects"
        if not is_objects and shows(record, site_format.notices):
            self.n_others += 1
            return [], []
        fields = place.inherited | record if place.inherited else record
        fields = collect_results(fields) if site_format.has_results else fields
        post = FoundPost(where, fields, next(self._serials), place.above)
        post.is_row, post.scope = place.is_row and not shows(record, site_format.links), place.scope
        if _CONTAINERS.isdisjoint(map(type, record.values())):
            return [post], []
        if not list_own_text(record, self._reading) and (found := self._find_turns(record, where)):
            return self._take_turns(post, *found), []
        posts = [post]
        while parent := self._take_embedded(posts[-1]):
            posts.append(parent)
            if len(posts) > MAX_NESTING:
                raise refuse_nesting(where)
        replies = {} if self._is_flat else self._find_replies(record)
        if replies:
            if place.n_replies == MAX_REPLY_DEPTH:
                raise DeadpanError(
                    f"{where}: replies are nested past the limit of {MAX_REPLY_DEPTH} levels.\n"
                    "List them side by side, each with its parent's id."
                )
            post.fields = {name: v for name, v in post.fields.items() if name not in replies}
        below = _Place(post, place.is_row, n_replies=place.n_replies + 1)
        return posts[::-1], [(value, below) for values in replies.values() for value in values]

    def _take_embedded(self, post: FoundPost) -> FoundPost | None:
        for path in self._site_format.embedded if post.above is None else ():
            inner = get(post.fields, path)
            if isinstance(inner, dict) and (
                holds_text(inner, self._reading) or self._site_format.is_opening(inner)
            ):
                post.embedded = path
                post.above = FoundPost(
                    post.where, inner, next(self._serials), None, False, post.scope
                )
                return post.above
        return None

    def _find_replies(self, record: dict[str, Any]) -> dict[str, list[Any]]:
        if self._site_format.signs:
            values = {name: record.get(name) for name in self._site_format.replies}
            return {name: [v] for name, v in values.items() if v and isinstance(v, dict | list)}
        # Where the text is nested, so are the replies.
        is_nested = not list_own_text(record, self._reading)
        named = {name: v for name, v in record.items() if is_nested or REPLIES.search(name)}
        replies: dict[str, list[Any]] = {}
        for path, listed in find_lists(named, self._reading):
            # Below a labelled post, replies without labels are details of it and not rows.
            is_detail = holds_label(record) and not any(map(holds_label, listed))
            if not is_detail and REPLIES.search(path) and holds_posts(listed, self._reading):
                name = path.partition(".")[0]
                name = name if path not in record and REPLIES.search(name) else path
                replies.setdefault(name, []).append(listed)
        return replies

    def _find_turns(self, record: dict[str, Any], where: str) -> tuple[str, list[Any]] | None:
        return find_turns(record, self._site_format, is_whole_file=where == self._content.name)

    def _take_turns(self, post: FoundPost, path: str, turns: list[Any]) -> list[FoundPost]:
        """Make a transcript one row, for its last turn. Labelled turns are a row each."""
        self.has_turns = True
        is_whole_file, has_labels = post.where == self._content.name, any(map(holds_label, turns))
        if self._is_flat or holds_label(post.fields) or not (has_labels or is_whole_file):
            *earlier, text = map(find_turn_text, turns)
            scene = post.fields.get("context") or []
            context = [*(scene if isinstance(scene, list) else [scene]), *earlier]
            post.fields = {**post.fields, "text": text, "context": context}
            return [post]
        shared = {name: value for name, value in post.fields.items() if name not in (path, "id")}
        posts, above = [], None
        for number, turn in enumerate(turns, 1):
            details = turn if isinstance(turn, dict) else {}
            fields = shared | {name: v for name, v in details.items() if not names_text(name)}
            fields["text"] = find_turn_text(turn)
            is_row = holds_label(turn) or not has_labels
            above = FoundPost(
                f"{post.where}, turn {number}", fields, next(self._serials), above, is_row
            )
            posts.append(above)
        return posts
