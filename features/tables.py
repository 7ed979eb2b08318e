"""Tables that stages pass on (Parquet, matched by row id), and tables for people (CSV)."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from .corpora.corpus import Key
from .errors import DeadpanError, first_line
from .storage import publish

_FORMULA = re.compile(r"\s*+[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d++(?:[.,]\d++)?(?:[eE][+-]?\d++)?")


def match_rows(have: Sequence[Key], want: Sequence[Key], path: Path) -> np.ndarray:
    """Return where each wanted row is in a file, which must hold those rows and no others."""
    places = {key: index for index, key in enumerate(have)}
    if odd := sorted(places.keys() ^ set(want)):
        problem = "has the unknown" if odd[0] in places else "lacks the"
        problem += f' {odd[0][0]} row "{odd[0][1]}" ({len(odd)} rows differ)'
    elif len(have) != len(want):
        problem = "repeats a row"
    else:
        return np.array([places[key] for key in want], int)
    raise DeadpanError(f"{path} {problem}.\nRun `dvc repro` to bring it up to date.")


def write_table(path: Path, keys: Sequence[Key], columns: Mapping[str, np.ndarray]) -> None:
    """Publish columns as Parquet, beside each row's split and id."""
    import pyarrow
    import pyarrow.parquet

    for name, column in columns.items():
        if not np.isfinite(column).all():
            raise DeadpanError(f"{name} holds NaN or infinity, so {path} is not written.")
    names = {"split": [split for split, _ in keys], "id": [row for _, row in keys]}
    table = pyarrow.table(
        {name: _wrap_texts(texts) for name, texts in names.items()}
        | {name: _wrap_numbers(column) for name, column in columns.items()}
    )
    with publish(path) as scratch:
        pyarrow.parquet.write_table(table, scratch, write_page_checksum=True)


def read_table(path: Path, keys: Sequence[Key]) -> dict[str, np.ndarray]:
    """Read a table's columns, with the rows in the order of `keys`."""
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            table = pyarrow.parquet.ParquetFile(file, page_checksum_verification=True).read()
    except FileNotFoundError:
        raise
    except (pyarrow.ArrowException, OSError) as error:
        raise DeadpanError(
            f"{path} is damaged: {first_line(error)}\nDelete it and run `dvc repro --no-run-cache`."
        ) from None
    table = table.combine_chunks()
    have = list(zip(table["split"].to_pylist(), table["id"].to_pylist(), strict=True))
    order = match_rows(have, keys, path)
    return {name: _to_numpy(table[name].chunk(0))[order] for name in table.column_names[2:]}


# Arrow's own conversions import pandas if it is installed, which a small stage would wait for.
def _wrap_texts(texts: Sequence[str]) -> Any:
    import pyarrow

    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pyarrow.py_buffer(offsets), pyarrow.py_buffer(b"".join(encoded))]
    return pyarrow.Array.from_buffers(pyarrow.string(), len(texts), buffers)


def _wrap_numbers(column: np.ndarray) -> Any:
    """(rows, classes) becomes a column of lists."""
    import pyarrow

    content = np.packbits(column, bitorder="little") if column.dtype == bool else column
    buffers = [None, pyarrow.py_buffer(content.tobytes())]
    flat = pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(column.dtype), column.size, buffers)
    if column.ndim == 1:
        return flat
    return pyarrow.FixedSizeListArray.from_arrays(flat, column.shape[1])


def _to_numpy(column: Any) -> np.ndarray:
    """A column of lists becomes (rows, classes)."""
    if width := getattr(column.type, "list_size", 0):
        return _to_numpy(column.flatten()).reshape(-1, width)
    return np.array(column.to_pylist(), bool) if column.type == "bool" else np.from_dlpack(column)


def write_csv_rows(file: TextIO, rows: Iterable[Iterable[Any]], delimiter: str = ",") -> None:
    """Write rows as CSV in which no text is a formula to a spreadsheet."""
    csv.writer(file, delimiter=delimiter).writerows(map(guard_cell, row) for row in rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Publish a CSV file."""
    with (
        publish(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_csv_rows(file, [header])
        write_csv_rows(file, rows)


def guard_cell(value: Any) -> Any:
    """Give a value as it is written to a CSV file. Doing so twice changes nothing more."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def unguard_cell(value: Any) -> Any:
    """Take away the apostrophe that `guard_cell` put before a text."""
    is_guarded = isinstance(value, str) and value[:1] == "'" and guard_cell(value[1:]) == value
    return value[1:] if is_guarded else value
