"""A file's records, which every format gives, and the dotted names of their nested values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from .names import find_named, names_text
from .options import Reading
from .values import ABSENT, parse_list

N_TRIED = 20
"""How many of a list's items are looked at."""
_MAX_DEPTH = 8
Record = tuple[str, Any]
"""Where a row is, and its cells by column. In JSON it may be a wrapper or a list of rows."""


def get(record: Any, path: str) -> Any:
    """Return the value at a path, such as `record.reply.parent.uri`, or ABSENT.

    A name may hold dots itself, as a flattened table's do. In a list, the step `0` takes the
    first item, and the step `type:replied_to` the first whose type is replied_to.
    """
    if isinstance(record, dict):
        value = record.get(path, ABSENT)
        dot = path.find(".")
        while value is ABSENT and dot >= 0:
            if (inner := record.get(path[:dot])) is not None:
                value = get(inner, path[dot + 1 :])
            dot = path.find(".", dot + 1)
        return value
    step, _, rest = path.partition(".")
    name, colon, wanted = step.partition(":")
    if colon and isinstance(record, str):
        record = parse_list(record)
    if not isinstance(record, list):
        return ABSENT
    if colon:
        items = (item for item in record if isinstance(item, dict) and item.get(name) == wanted)
        value = next(items, ABSENT)
    else:
        is_index = step.isdecimal() and len(step) < 10 and int(step) < len(record)
        value = record[int(step)] if is_index else ABSENT
    return get(value, rest) if rest else value


def get_filled(record: dict[str, Any], paths: Iterable[str]) -> Any:
    """Return the first value that isn't empty; else an empty one; else ABSENT."""
    found = ABSENT
    for path in paths:
        value = get(record, path)
        if value is not ABSENT:
            if not is_empty(value):
                return value
            found = value
    return found


def is_empty(value: Any) -> bool:
    """Say whether there is nothing: no value, None, NaN or an empty string."""
    return value is None or value is ABSENT or value == "" or value != value


def flatten(record: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """Name every value, and every record within, by its path. Lists stay whole."""
    flat = record
    for name, value in record.items():
        if type(value) is dict and depth < _MAX_DEPTH:
            flat = dict(record) if flat is record else flat
            for inner, item in flatten(value, depth + 1).items():
                flat.setdefault(f"{name}.{inner}", item)
    return flat


@lru_cache(maxsize=256)
def _find_text_names(names: tuple[str, ...], flags: tuple[str, ...]) -> tuple[str, ...]:
    if flags:
        return tuple(name for flag in flags if (name := find_named(flag, names)))
    return tuple(filter(names_text, names))


def list_own_text(record: dict[str, Any], reading: Reading) -> list[str]:
    """Name the record's own columns that may be its text."""
    names = _find_text_names(tuple(record), reading.list_given("text_column"))
    return [name for name in names if record[name] is None or isinstance(record[name], str)]


def holds_text(value: Any, reading: Reading) -> bool:
    """Say whether a value is a record with a text, perhaps in a record within."""
    if not isinstance(value, dict):
        return False
    return bool(list_own_text(value, reading) or list_own_text(flatten(value), reading))


def is_keyed(value: dict[str, Any], reading: Reading, *, has_any_keys: bool = False) -> bool:
    """Say whether a record is really a list of posts, keyed by their ids."""
    if not value or not all(isinstance(item, dict) for item in value.values()):
        return False
    tried = list(islice(value.items(), N_TRIED))
    if all(any(map(str.isdigit, key)) for key, _ in tried):
        return has_any_keys or any(holds_text(item, reading) for _, item in tried)
    return has_any_keys and all(holds_text(item, reading) for _, item in tried)


@dataclass(frozen=True)
class Content:
    """A file's records."""

    name: str
    shape: Literal["lines", "table", "records", "document", "objects"]
    """Lines are posts and no more, a table's rows are flat, and the rest may be nested."""
    read: Callable[[], Iterable[Record]]
    origin: str = ""
    """The tool that wrote it, where the format tells."""
    class_names: dict[str, list[str]] = field(default_factory=dict)
    """For a column of class numbers, the names that they stand for."""


def list_classes(features: Any) -> dict[str, list[str]]:
    """Find the names of each column's classes in a Hugging Face dataset's `features`."""
    if isinstance(features, list):
        features = {str(get(feature, "name")): get(feature, "type") for feature in features}
    return {
        column: list(map(str, feature["names"]))
        for column, feature in (features.items() if isinstance(features, dict) else ())
        if get(feature, "_type") == "ClassLabel" and isinstance(get(feature, "names"), list)
    }
