"""The general rules for what is a post, a list of posts or a transcript."""

from collections.abc import Iterator
from typing import Any

import regex

from ...patterns import lazy_regex
from ..limits import MAX_NESTING
from ..names import names_parent, recognize
from ..options import Reading
from ..records import N_TRIED, get, holds_text, is_keyed, list_own_text
from ..values import find_turn_text
from .entries import SiteFormat

REPLIES = lazy_regex(r"repl(?:y|ies)|child|comments|answers|kids", regex.IGNORECASE)
_NOT_TURNS = ("system", "developer", "tool", "function")
_SPEAKERS = ("role", "speaker", "from")


def holds_label(record: Any) -> bool:
    """Say whether a record has a label of its own."""
    return isinstance(record, dict) and ("label", True) in map(recognize, record)


def find_lists(
    record: dict[str, Any], reading: Reading, depth: int = 0
) -> Iterator[tuple[str, list[Any]]]:
    """Yield the lists of records in a record, by path. Earlier turns are no such list."""
    for name, value in record.items():
        if not isinstance(value, list | dict) or (recognize(name) or ("",))[0] == "context":
            continue
        if isinstance(value, list):
            if any(isinstance(item, dict | list) for item in value[:N_TRIED]):
                yield name, value
        elif is_keyed(value, reading):
            yield name, [{"id": key, **item} for key, item in value.items()]
        elif depth < MAX_NESTING:
            for inner, listed in find_lists(value, reading, depth + 1):
                yield f"{name}.{inner}", listed


def holds_posts(listed: list[Any], reading: Reading, depth: int = 0) -> bool:
    """Say whether a list's items are posts, or hold lists that are."""
    for item in listed[:N_TRIED]:
        if holds_text(item, reading):
            return True
        if isinstance(item, dict):
            inner = [value for _, value in find_lists(item, reading)]
        else:
            inner = [item] if isinstance(item, list) else []
        if depth < MAX_NESTING and any(holds_posts(v, reading, depth + 1) for v in inner):
            return True
    return False


def find_holder(record: dict[str, Any], path: str, reading: Reading) -> dict[str, Any] | None:
    """Find a post on the way to a list of its replies, as `topic` is to `topic.comments`."""
    steps = path.split(".")
    for n in range(1, len(steps)):
        holder = get(record, ".".join(steps[:n]))
        has_replies = isinstance(holder, dict) and REPLIES.search(steps[n])
        if has_replies and list_own_text(holder, reading) not in ([], ["message"]):
            return holder
    return None


def find_turns(
    record: dict[str, Any], site_format: SiteFormat, *, is_whole_file: bool
) -> tuple[str, list[Any]] | None:
    """Find a transcript in a record: its path, and the turns that someone said."""
    for path in site_format.turns:
        listed = get(record, path)
        if not isinstance(listed, list) or not listed:
            continue
        # A whole file's list is more likely a corpus, and `messages` a chat room's log.
        is_doubtful = (is_whole_file or path == "messages") and not holds_label(record)
        if all(isinstance(turn, str) for turn in listed) and not (is_doubtful and is_whole_file):
            return path, listed
        if not all(isinstance(turn, dict) for turn in listed):
            continue
        has_speakers = "role" in listed[0] or "speaker" in listed[0]
        has_links = any(names_parent(name) for turn in listed[:N_TRIED] for name in turn)
        turns = [t for t in listed if all(t.get(name) not in _NOT_TURNS for name in _SPEAKERS)]
        turns = list(filter(_is_spoken, turns))
        if turns and not has_links and (has_speakers or not is_doubtful):
            return path, turns
    return None


def _is_spoken(turn: dict[str, Any]) -> bool:
    """Tell a turn from one that only calls a tool, or brings back its result."""
    text = find_turn_text(turn)
    has_parts = any(isinstance(value, list) for value in turn.values())
    return text is not turn and text is not None and (text != "" or not has_parts)
