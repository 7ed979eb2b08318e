"""JSON Lines, and JSON documents that hold records."""

import json
from collections.abc import Iterator
from typing import Any

import regex

from ..errors import DeadpanError
from .columns import has_text_column
from .grid import Record
from .limits import MAX_JSON_BYTES, MAX_ROW_BYTES, refuse_nesting
from .source import Source

# "[deleted]" and "{sigh}" start posts.
_START = regex.compile(r'\s*+(?:\{\s*+["}]|\[\s*+["{\[\]])')
_LINE_START = regex.compile(r"^ *+[{\[]", regex.MULTILINE)
_RECORDS = regex.compile(r'^(?://|#|```).*+\s++(?:\[\s*+)?\{\s*+"\w++" ?:')


def is_json(source: Source) -> bool:
    """Say whether the content, or failing that the name, is JSON's."""
    with source.text() as file:
        start = file.read(4096)
    is_named = source.suffix in (".json", ".jsonl", ".ndjson")
    # JSON below a comment or a code fence is faulty JSON, not posts or a table.
    return bool(_START.match(start) or (_LINE_START if is_named else _RECORDS).search(start))


def read_json_records(source: Source) -> Iterator[Record]:
    """Stream JSON Lines, or load a document."""
    if source.reading.format == "jsonl" or (not source.reading.format and _has_lines(source)):
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                where = source.where(number)
                yield (
                    where,
                    _as_record(_parse(line.strip().lstrip("\ufeff"), source, number), where),
                )
        return
    if source.path.stat().st_size > MAX_JSON_BYTES:
        raise DeadpanError(
            f"{source.name} is over the limit of {MAX_JSON_BYTES:,} bytes for one JSON document.\n"
            "Save it as JSON Lines, which has no limit."
        )
    with source.text() as file:
        document = _parse(file.read(), source, 1)
    for number, record in enumerate(_list_records(document, source), 1):
        where = f"{source.name}, record {number}"
        yield where, _as_record(record, where)


def _has_lines(source: Source) -> bool:
    """Say whether a value starts the first line and is not continued on the second."""
    with source.text() as file:
        start = file.read(2 * MAX_ROW_BYTES).lstrip()
    first, _, rest = start.partition("\n")
    if not rest.strip():
        return source.suffix in (".jsonl", ".ndjson") and not first.startswith("[")
    return first.startswith("{") and (first.rstrip().endswith("}") or rest.lstrip()[0] == "{")


def _parse(text: str, source: Source, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise refuse_nesting(source.where(first_line)) from None
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "a number is too long")
        raise DeadpanError(
            f"{source.where(line)}: not valid JSON ({reason}).\n"
            "Correct the line, or pass --format text if the file is a post a line."
        ) from None


def _list_records(document: Any, source: Source) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if has_text_column(list(document), source.reading):
        if all(isinstance(value, dict) for value in values) and not _holds_text(values[0], source):
            # pandas's default: {column: {row: value}}.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if not tables and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if any(isinstance(v, str) and _holds_text({k: v}, source) for k, v in document.items()):
            return [document]
    if all(isinstance(value, dict) for value in values):
        return [{"id": key, **record} for key, record in document.items()]
    if len(tables) > 1:
        raise DeadpanError(
            f"{source.name} holds {len(tables)} lists of records. Save each in a file of its own."
        )
    return tables[0] if tables else [document]


def _holds_text(record: dict[str, Any], source: Source) -> bool:
    return has_text_column(list(record), source.reading)


def _as_record(value: Any, where: str) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise DeadpanError(
            f"{where}: found {type(value).__name__}, but a row must be an object, such as "
            '{"text": "..."}. Correct it.'
        )
    return value
