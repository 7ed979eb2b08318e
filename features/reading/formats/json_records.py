"""JSON Lines, and JSON documents, also inside a script."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..file import BOM, File
from ..limits import MAX_JSON_BYTES, MAX_JSON_LINE, MAX_JSON_VALUES, refuse_nesting
from ..names import has_text_column
from ..records import Content, Record, holds_text, is_keyed

# "[deleted]" and "{sigh}" start posts.
_START = lazy_regex(r'\s*+(?:\{\s*+["}]|\[\s*+["{\[\]])')
_LINE_START = lazy_regex(r"^ *+[{\[]", regex.MULTILINE)
_RECORDS = lazy_regex(r'^(?://|#|```).*+\s++(?:\[\s*+)?\{\s*+"\w++" ?:')
# As in a Twitter archive: window.YTD.tweets.part0 = [...]
_SCRIPT = lazy_regex(
    r'\s*+(?:(?:var|let|const) [\w$]++|[\w$]++(?:\.[\w$]++)++)\s*+=\s*+(?=\[\s*+[{\]]|\{\s*+["}])'
)
_GAP = lazy_regex(r"[\s;\ufeff]*+")
_DECODER = json.JSONDecoder(strict=False)


def is_json(file: File) -> bool:
    """Say whether the content, or failing that the name, is JSON's."""
    start, is_named = file.start, file.suffix in (".json", ".jsonl", ".ndjson")
    # JSON below a comment or a code fence is faulty JSON, not posts or a table.
    is_faulty = (_LINE_START if is_named else _RECORDS).search(start)
    return bool(_START.match(start) or _SCRIPT.match(start) or is_faulty)


def open_json(file: File) -> Content:
    """Open JSON Lines, which are streamed, or a document, which is loaded whole."""
    if file.reading.format == "jsonl" or (not file.reading.format and _has_lines(file)):
        return Content(file.name, "records", partial(_read_lines, file))
    return Content(file.name, "document", partial(_read_document, file))


def _has_lines(file: File) -> bool:
    """Say whether a value starts the first line and is not continued on the second."""
    with file.text() as text:
        first = second = ""
        while not second and (line := text.readline(MAX_JSON_LINE)):
            first, second = (first, line.strip()) if first else (line.lstrip(BOM).strip(), "")
            if len(line) == MAX_JSON_LINE:
                break
    if not second:
        return file.suffix in (".jsonl", ".ndjson") and not first.startswith("[")
    return first.startswith("{") and (first.endswith("}") or second.startswith("{"))


def _read_lines(file: File) -> Iterator[Record]:
    for number, line in enumerate(file.lines(MAX_JSON_LINE), 1):
        if line := line.strip().lstrip(BOM):
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise _refuse(error, file, number) from None
            yield file.where(number), value


def _read_document(file: File) -> Iterator[Record]:
    number = 0
    for document in _load(file):
        rows = _list_rows(document, file)
        if rows is None:
            yield file.name, document
        for row in rows or ():
            number += 1
            yield f"{file.name}, record {number}", row


def _load(file: File) -> Iterator[Any]:
    """Yield each value in the file: jq and paging tools write one after another."""
    fix = "Save it as JSON Lines, which has no limit."
    if len(file.head(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        raise DeadpanError(
            f"{file.name} is over the limit of {MAX_JSON_BYTES:,} bytes for one JSON document.\n"
            + fix
        )
    with file.text() as stream:
        text = stream.read().removeprefix(BOM)
    # Loaded, a short value takes twenty times its bytes.
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise DeadpanError(
            f"{file.name} is over the limit of {MAX_JSON_VALUES:,} commas and brackets for one "
            f"JSON document.\n{fix}"
        )
    place = script.end() if (script := _SCRIPT.match(text)) else 0
    while (gap := _GAP.match(text, place)) and gap.end() < len(text):
        try:
            value, place = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise _refuse(error, file, 1) from None
        yield value


def _refuse(error: Exception, file: File, first_line: int) -> DeadpanError:
    if isinstance(error, RecursionError):
        return refuse_nesting(file.where(first_line))
    line = first_line + getattr(error, "lineno", 1) - 1
    reason = getattr(error, "msg", "a number is too long")
    return DeadpanError(
        f"{file.where(line)}: not valid JSON ({reason}).",
        "Correct the line, or pass {format=text} if the file is a post a line.",
    )


def _list_rows(document: Any, file: File) -> list[Any] | None:
    """List the rows of a list, or of a table in one of pandas's layouts; None for any other."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if file.reading.records:
        return None
    values, reading = list(document.values()), file.reading
    are_lists = all(isinstance(value, list) for value in values)
    if are_lists and {"columns", "data"} <= document.keys() <= {"columns", "index", "data"}:
        names, rows = list(map(str, document["columns"])), document["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
    if has_text_column(list(document), reading):
        if all(isinstance(value, dict) for value in values) and not any(
            holds_text(value, reading) for value in values
        ):
            # pandas's default: {column: {row: value}}.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if are_lists and all(
            len(value) == len(values[0]) and not (value and isinstance(value[0], dict))
            for value in values
        ):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not document or is_keyed(document, reading, has_any_keys=True):
        return [{"id": key, **record} for key, record in document.items()]
    return None
