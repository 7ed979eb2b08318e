"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from ...errors import DeadpanError
from ..file import File
from ..limits import check_growth
from ..messages import parsing, quote_names
from ..records import Record
from .grid import N_HEADER_LINES, HeaderTest, Line, is_blank, rate_headers, read_grid


def read_workbook(file: File, names_posts: HeaderTest) -> Iterator[Record]:
    """Stream the rows of the named worksheet, or of the only one that has a text column."""
    import openpyxl

    with parsing(file.name, "xlsx workbook"), file.path.open("rb") as stream:
        n_unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        check_growth(file.name, file.path.stat().st_size, n_unpacked)
        with warnings.catch_warnings(action="ignore"):
            typed, computed = (
                openpyxl.load_workbook(stream, read_only=True, data_only=data_only)
                for data_only in (False, True)
            )
        name, header_row = _choose_sheet(file, typed, computed, names_posts)
        lines = _read_sheet(typed[name], computed[name])
        # A worksheet leaves out the empty cells that end a row.
        top = list(islice(lines, max(header_row, N_HEADER_LINES)))
        width = max((len(cells) for _, cells in top), default=0)
        padded = ((n, [*cells, *[None] * (width - len(cells))]) for n, cells in chain(top, lines))
        yield from read_grid(file, padded, header_row)


def _choose_sheet(
    file: File, typed: Any, computed: Any, names_posts: HeaderTest
) -> tuple[str, int]:
    reading, names = file.reading, [sheet.title for sheet in typed.worksheets]
    if reading.sheet is not None and reading.sheet not in names:
        raise DeadpanError(
            f'{file.name} has no sheet "{reading.sheet}", only {quote_names(names)}.',
            "Correct {sheet}.",
        )
    filled, headed = {}, {}
    for name in [reading.sheet] if reading.sheet else names:
        top = list(islice(_read_sheet(typed[name], computed[name]), N_HEADER_LINES))
        if rows := [n for n, cells in top if not all(map(is_blank, cells))]:
            filled[name] = rows[0]
        ratings = [(rating, -n) for n, rating in rate_headers(top, reading, names_posts).items()]
        # Further down, a loose match is more likely a post than a header.
        ratings = [(r, n) for r, n in ratings if r[0] > 1 or r[1] or -n in rows[:3]]
        if ratings:
            headed[name] = -max(ratings)[1]
    found = headed or filled or {reading.sheet or names[0]: 1}
    if len(found) > 1:
        raise DeadpanError(
            f"{file.name}: the sheets {quote_names(list(found))} could each hold the posts.",
            "Name the right one with {sheet}.",
        )
    [(name, header_row)] = found.items()
    return name, header_row if reading.header_row is None else reading.header_row


def _read_sheet(typed: Any, computed: Any) -> Iterator[Line]:
    # Some writers declare a wrong size, which would cut rows off.
    typed.reset_dimensions()
    computed.reset_dimensions()
    rows = zip(typed.iter_rows(), computed.iter_rows(values_only=True), strict=True)
    for number, (cells, values) in enumerate(rows, 1):
        yield number, [_read_cell(cell, value) for cell, value in zip_longest(cells, values)]


def _read_cell(cell: Any, value: Any) -> Any:
    from openpyxl.utils.escape import unescape

    # A post that starts with "=" is saved as a formula that has no value, or an error for one.
    if cell.data_type == "f" and (value is None or str(value).startswith("#")):
        value = cell.value
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n")
    if type(value) is int and set(cell.number_format) == {"0"} and len(cell.number_format) > 1:
        return str(value).zfill(len(cell.number_format))
    return value
