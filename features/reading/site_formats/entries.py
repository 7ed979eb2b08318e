"""The table of site formats: what an entry can say, and finding a file's entry."""

import shlex
import tomllib
from collections import Counter, deque
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ..options import Reading
from ..records import Content, get, get_filled, list_own_text
from ..values import ABSENT

Paths = tuple[str, ...]
"""Dotted paths, of which the first that a post has filled in counts."""
_DATA = Path(__file__).parent / "data"
_ANSWERS = ("value.choices", "value.rating", "value.number")


@dataclass(frozen=True)
class SiteFormat:
    """An entry in the table. Where it is silent, the general rules choose."""

    name: str
    signs: tuple[str, ...] = ()
    """What tells its posts. Any one sign will do: paths that are all there, parted by spaces,
    each perhaps with the values that it may have, as in `type=story|comment`.
    Quotes go around a path with a space."""
    notices: tuple[str, ...] = ()
    """The signs of records that look like posts, but that nobody wrote."""
    links: tuple[str, ...] = ()
    """The signs of records that are neither rows nor turns, but that a chain passes through."""

    text: Paths = ()
    has_runs: bool = False
    """Whether a cell of text holds its runs as JSON."""
    cut_pattern: str = ""
    """How a text ends that the tool has cut short."""
    is_supplement: bool = False
    """Whether its records are the whole texts of another file's posts."""
    opening: Paths = ()
    """The parts, such as a title and a body, of a post that opens a thread and has no `text`."""
    is_opening_row: bool = False
    """Whether such a post is a row, and not only its replies' context."""
    inside: str = ""
    """The prefix of the user's own columns."""
    ignored: Paths = ()
    """Columns whose names mislead."""

    id: Paths = ("id",)
    key: Paths | None = None
    """What replies name a post by, if not its id."""
    opening_prefix: str = ""
    """What replies put before the key of an opening post."""
    parent: Paths = ()
    parent_pattern: str = ""
    """Where in the parent's column its key is."""
    has_decimal_parents: bool = False
    """Whether an id in base 36 may be named in base 10."""
    strays: tuple[str, ...] = ()
    """The signs of a post whose parent is in another chat, which numbers its posts apart."""
    scope: str = ""
    """The column within whose value keys are unique; "[]" for the list that a post is in."""

    replies: Paths = ()
    """Where a post holds its replies."""
    embedded: Paths = ()
    """Where a post holds its parent."""
    aside: Paths = ()
    """Where a wrapper lists posts that are there only as parents."""
    turns: Paths = ()
    """Where a record holds a transcript."""

    label: Paths = ()
    """Patterns for the columns in which annotators answered."""
    has_results: bool = False
    """Whether answers are listed by annotator, each naming its question, as Label Studio does."""
    verdict: str = ""
    """The column that says whether an annotator's label is accepted or rejected."""
    void: tuple[str, ...] = ()
    """The signs of an annotation that doesn't count."""
    submitted: tuple[str, ...] = ()
    """The signs of an annotation that was handed in, so that an empty answer is an answer."""

    def is_opening(self, record: dict[str, Any]) -> bool:
        """Say whether a record opens a thread."""
        return bool(self.opening) and bool(record.get(self.opening[0]))


def shows(record: dict[str, Any], signs: tuple[str, ...]) -> bool:
    """Say whether a record shows any of these signs."""
    for sign in _parse_signs(signs):
        for path, values in sign:
            value = get(record, path)
            if value is ABSENT or (
                values and (isinstance(value, dict | list) or str(value) not in values)
            ):
                break
        else:
            return True
    return False


@cache
def _parse_signs(signs: tuple[str, ...]) -> list[list[tuple[str, list[str]]]]:
    split = ([part.partition("=") for part in shlex.split(sign)] for sign in signs)
    return [[(path, values.split("|") * bool(values)) for path, _, values in s] for s in split]


def list_annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    """List the annotations of a Label Studio task that were not cancelled."""
    listed = _list_records(task, "annotations") + _list_records(task, "completions")
    return [annotation for annotation in listed if not annotation.get("was_cancelled")]


def collect_results(task: dict[str, Any]) -> dict[str, Any]:
    """Add the column `answers`, in which each question has its annotators' answers."""
    answers: dict[str, list[Any]] = {}
    for annotation in list_annotations(task):
        for result in _list_records(annotation, "result"):
            if (answer := get_filled(result, _ANSWERS)) is not ABSENT:
                answers.setdefault(str(result.get("from_name")), []).append(answer)
    return {**task, "answers": answers}


def _list_records(record: dict[str, Any], path: str) -> list[dict[str, Any]]:
    listed = record.get(path)
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


@cache
def load_site_formats() -> list[SiteFormat]:
    """Read the table. Annotation tools come first, as they pass on the columns that they get."""
    entries = []
    for kind in ("annotation", "sites", "chats"):
        for name, entry in tomllib.loads((_DATA / f"{kind}.toml").read_text("utf-8")).items():
            fields: Any = {key: tuple(v) if type(v) is list else v for key, v in entry.items()}
            entries.append(SiteFormat(name, **fields))
    return entries


GENERAL = SiteFormat(
    "",
    id=(),
    embedded=(
        *("parent", "parent_post", "parent_comment", "parent_tweet", "parent_message"),
        *("in_reply_to", "inReplyTo", "reply_to", "replyTo", "replied_to", "reply_to_message"),
    ),
    turns=(
        *("messages", "conversation", "conversations", "dialog", "dialogue"),
        *("turns", "utterances", "chat"),
    ),
)
"""What holds for a file that no entry matches."""
_N_RECORDS, _N_WITHIN = 100, 200


def match_site_format(record: dict[str, Any]) -> SiteFormat | None:
    """Find the entry that a record is a post of."""
    return next((entry for entry in load_site_formats() if shows(record, entry.signs)), None)


def find_site_format(content: Content, reading: Reading) -> SiteFormat:
    """Find the entry that most of a file's first records match, looking inside wrappers."""
    votes: Counter[str] = Counter()
    for _, top in islice(content.read(), 0 if content.shape == "lines" else _N_RECORDS):
        waiting = deque([top])
        for _ in range(_N_WITHIN):
            value = waiting.popleft() if waiting else None
            if isinstance(value, list):
                waiting.extend(value[:_N_RECORDS])
            elif not isinstance(value, dict):
                if not waiting:
                    break
            elif site_format := match_site_format(value):
                votes[site_format.name] += 1
                break
            elif content.shape != "objects" and list_own_text(value, reading) in ([], ["message"]):
                waiting.extend(item for item in value.values() if isinstance(item, dict | list))
    return max(load_site_formats(), key=lambda entry: votes[entry.name]) if votes else GENERAL
