"""Posts that a program holds: strings, dicts, and the tables of pandas, Polars and pyarrow."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import DeadpanError
from ..threads import Thread
from .conversations.source import Row
from .limits import MAX_NESTING, check_record, refuse_nesting
from .names import has_text_column
from .options import Reading
from .records import Content, Record
from .values import is_missing, read_turns

_MISSING_TYPES = ("NAType", "NaTType")
_PLAIN_KEYS = {"id", "text", "context", "label"}
_WANTED = "a string, or a dict with a text and a context"


def open_objects(items: Any) -> Content:
    """Hold objects as a file's records."""
    listed = enumerate(_list_items(items), 1)
    records = [_as_record(item, f"row {number}") for number, item in listed]
    return Content("the input", "objects", lambda: records)


def read_plainly(content: Content, reading: Reading) -> list[Row] | None:
    """Read strings and dicts of a text and a context as they stand; None if there is more to do."""
    if {name: value for name, value in reading if value not in (None, ())} != {"id_column": ""}:
        return None
    rows = []
    for number, (where, record) in enumerate(content.read(), 1):
        if not (isinstance(record.get("text"), str) and record.keys() <= _PLAIN_KEYS):
            return None
        check_record(record, where)
        context = read_turns([record.get("context")], where)
        rows.append(Row(Thread(str(number), record["text"], context), where, record))
    return rows


def _list_items(items: Any) -> Iterable[Any]:
    if isinstance(items := _unwrap_row(items), str | Mapping):
        return [items]
    if hasattr(items, "to_pylist"):
        return items.to_pylist()
    if hasattr(items, "to_dicts"):
        return items.to_dicts()
    if hasattr(items, "columns") and hasattr(items, "itertuples"):
        if not items.columns.is_unique:
            raise DeadpanError("two columns of the DataFrame have one name. Rename one of them.")
        return items.to_dict("records")
    is_one_value = isinstance(items, bytes) or getattr(items, "ndim", 1) == 0
    if is_one_value or not isinstance(items, Iterable):
        raise DeadpanError(
            f"the posts are {items!r:.40}, but must be a list, a DataFrame or a Path.\n"
            f"Each post is {_WANTED}."
        )
    if hasattr(items, "dtype"):
        # A missing value in a Series is an empty post, as it is in a DataFrame.
        return ("" if _is_missing(item) else item for item in items)
    return items


def _unwrap_row(item: Any) -> Any:
    """Turn one row of a table into a dict, so that its cells are not taken for posts."""
    if hasattr(item, "_asdict"):
        return item._asdict()
    if getattr(item, "ndim", None) == 0 and (names := item.dtype.names):
        return dict(zip(names, item.tolist(), strict=True))
    return item.to_dict() if hasattr(item, "iloc") and item.ndim == 1 and _is_row(item) else item


def _is_row(series: Any) -> bool:
    """A row and a column are both a Series. A row has the columns' names as its index."""
    if series.empty or not all(isinstance(name, str) for name in series.index):
        return False
    if isinstance(series.name, str) and has_text_column([series.name], Reading()):
        return False
    if has_text_column(list(series.index), Reading()) or not isinstance(series.name, str | None):
        return True
    if series.name is None:
        return False
    raise DeadpanError(
        f"the Series {series.name!r:.40} has names as its index, so it may be a row or a column.\n"
        "Pass `series.tolist()` for a column of posts, or a dict with a text for one post."
    )


def _as_record(item: Any, where: str) -> Record:
    if isinstance(item, str):
        return where, {"text": str(item)}
    item = _unwrap_row(item)
    if item is not None and _is_missing(item):
        return where, {"text": ""}
    if not isinstance(item, Mapping):
        raise DeadpanError(f"{where} is {item!r:.40}, but must be {_WANTED}.")
    return where, _make_plain(item, where, 0)


def _is_missing(value: Any) -> bool:
    return is_missing(value) or type(value).__name__ in _MISSING_TYPES


def _make_plain(value: Any, where: str, depth: int) -> Any:
    """Turn arrays, and NumPy's and pandas's values, into what JSON would have held."""
    if isinstance(value, str):
        return value
    if depth > MAX_NESTING:
        raise refuse_nesting(where)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(name): _make_plain(item, where, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_make_plain(item, where, depth + 1) for item in value]
    return None if _is_missing(value) else value
