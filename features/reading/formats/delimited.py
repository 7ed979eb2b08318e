"""Delimited tables and plain text, told apart by their content."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..file import File
from ..limits import MAX_ROW_BYTES, refuse_row
from ..messages import NoPostsError, quote_names
from ..names import recognize
from ..records import Content
from .grid import N_HEADER_LINES, HeaderTest, Line, Rating, is_blank, rate_headers, read_grid
from .lines import open_lines

_DELIMITERS = ("\t", ",", ";", "|")
# For a table of one column, in which commas are text.
_NO_DELIMITER = "\U0010ffff"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_SINGULAR = lazy_regex(r"[\w ]*[^\Ws]")
_QUOTED = lazy_regex(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class _Table:
    delimiter: str
    header_row: int
    is_spaced: bool = False
    """Whether a space follows each delimiter, as in `id, text`."""


def open_delimited(file: File, names_posts: HeaderTest) -> Content:
    """Open a table if the content is one, else a post a line."""
    # The limit is the process's, so it is only ever raised. Rows are limited below.
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_ROW_BYTES))
    table = None if file.reading.format == "text" else _find_table(file, names_posts)
    if table is None:
        return open_lines(file)
    if table.delimiter == _NO_DELIMITER and file.suffix not in _TABLE_SUFFIXES:
        file.messages.warn(
            "header",
            f"{file.name}: line {table.header_row} is taken as a header.",
            "{format=text} reads it as a post.",
        )
    is_quoted = file.reading.quoting == "csv" or (
        file.reading.quoting is None and _uses_quotes(file, table)
    )
    return Content(
        file.name,
        "table",
        lambda: read_grid(file, _split(file, table, is_quoted), table.header_row),
    )


def _find_table(file: File, names_posts: HeaderTest) -> _Table | None:
    reading = file.reading
    stop = (reading.header_row or 0) + 2 * N_HEADER_LINES
    lines = [(n, line) for n, line in enumerate(islice(file.lines(), stop), 1) if line.strip()]
    if not lines:
        return None
    flags = (reading.format, reading.delimiter, reading.header_row, reading.text_column)
    is_table = file.suffix in _TABLE_SUFFIXES or any(flag is not None for flag in flags)
    delimiters = [_parse_delimiter(reading.delimiter)] if reading.delimiter else _DELIMITERS
    splits = {d: [(n, _split_loosely(line, d)) for n, line in lines] for d in delimiters}
    if reading.header_row is not None:
        first = next((i for i, (n, _) in enumerate(lines) if n >= reading.header_row), 0)
        widest = max(delimiters, key=lambda d: (len(splits[d][first][1]) > 1, d == "\t"))
        is_split = len(splits[widest][first][1]) > 1
        return _Table(widest if is_split else _NO_DELIMITER, reading.header_row)
    if "," in delimiters and names_posts(header := splits[","][0][1]) and _is_plain_csv(lines):
        return _Table("," if len(header) > 1 else _NO_DELIMITER, lines[0][0])
    candidates = []
    for delimiter, rows in splits.items():
        ratings = rate_headers(rows[:N_HEADER_LINES], reading, names_posts)
        for index, (number, cells) in enumerate(rows[:N_HEADER_LINES]):
            rating = ratings.get(number)
            if rating and _can_be_header(rows, index, rating, is_table, delimiter):
                is_single = len(cells) == 1
                table = _Table(_NO_DELIMITER if is_single else delimiter, number, _is_spaced(cells))
                candidates.append(((rating, -number, len(cells)), table))
    shaped = [rows for delimiter, rows in splits.items() if _looks_tabular(rows, delimiter)]
    # Above rows of several cells, a lone "Tweets" is a title.
    if shaped:
        candidates = [(key, t) for key, t in candidates if t.delimiter != _NO_DELIMITER]
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1]
    if is_table or shaped:
        widest = max((rows[0][1] for rows in shaped or splits.values()), key=len)
        raise NoPostsError(
            f"{file.name} looks like a table, but no header names a text column. Its first row "
            f"is {quote_names(widest)}.",
            "Name the column with {text_column} (with {header_row=0}, by number), or read a post a "
            "line with {format=text}.",
        )
    return None


def _is_plain_csv(lines: list[tuple[int, str]]) -> bool:
    """Tell CSV with its header on top, in which no post may be taken for a better header."""
    try:
        header, *rows = csv.reader(line for _, line in lines)
    except csv.Error:
        return False
    # A title is plural, as "Tweets" is.
    names = [n for n in header if recognize(n) == ("text", True) and _SINGULAR.fullmatch(n)]
    is_even = all(len(row) == len(header) for row in rows[:-1])
    return bool(names) and is_even and not _is_spaced(header)


def _can_be_header(
    rows: list[tuple[int, list[str]]],
    index: int,
    rating: Rating,
    is_table: bool,
    delimiter: str,
) -> bool:
    """Tell a header from a post such as "Nice comment, genius"."""
    n_roles, is_exact, _ = rating
    cells, above = rows[index][1], rows[:index]
    n_filled = sum(not is_blank(cell) for cell in cells)
    if len(cells) == 1:
        if any(other in cells[0] for other in _DELIMITERS):
            return False
        if is_table:
            return index == 0 or bool(is_exact and index < 4)
        return bool(is_exact and index == 0)
    # Rows above that are as full as this one are data, so this is a post in a headless table.
    n_full_above = sum(sum(not is_blank(c) for c in row) >= max(n_filled, 2) for _, row in above)
    if is_exact and n_roles > 1:
        return True
    if n_full_above > bool(is_exact):
        return False
    is_plain_header = is_exact and index == 0 and not _is_spaced(cells)
    return is_table or bool(is_plain_header) or _looks_tabular(rows[index:], delimiter)


def _looks_tabular(rows: list[tuple[int, list[str]]], delimiter: str) -> bool:
    """Say whether most rows have one width, and the delimiter isn't spaced as in prose."""
    widths = [len(cells) for _, cells in rows]
    width = max(set(widths), key=widths.count, default=0)
    if width < 2 or len(rows) < 2 or widths.count(width) <= 0.6 * len(rows):
        return False
    usual = [cells for _, cells in rows if len(cells) == width]
    n_spaced = sum(map(_is_spaced, usual))
    return delimiter == "\t" or n_spaced < len(usual) / 2


def _is_spaced(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _parse_delimiter(flag: str) -> str:
    delimiter = "\t" if flag in ("tab", "\\t") else flag
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise DeadpanError(
            f'the delimiter is "{flag}".', 'Give {delimiter} one character, or "tab".'
        )
    return delimiter


def _split_loosely(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.removesuffix("\n")], delimiter=delimiter))


def _uses_quotes(file: File, table: _Table) -> bool:
    """Decide from the whole file whether quotes wrap cells or are text."""
    if table.delimiter == _NO_DELIMITER or table.is_spaced:
        return True
    width, has_stray, has_escape, has_wrapped = None, False, False, False
    for number, cells in _split(file, table, is_quoted=False):
        if number < table.header_row or all(map(is_blank, cells)):
            continue
        is_first, width = width is None, width or len(cells)
        if len(cells) != width:
            return True
        for cell in (cell for cell in cells if '"' in cell):
            if not _QUOTED.fullmatch(cell):
                has_stray = True
            else:
                has_wrapped = True
                has_escape |= is_first or cell == '""' or '"' in cell[1:-1] or "," in cell
    if has_stray:
        return _has_quoted_breaks(file, table)
    if table.delimiter != "\t" or has_escape:
        return True
    if has_wrapped:
        file.messages.warn(
            "quotes",
            f"{file.name}: quotes around whole cells are kept as text.",
            "{quoting=csv} drops them.",
        )
    return False


def _has_quoted_breaks(file: File, table: _Table) -> bool:
    """Say whether a file whose every line could be a row is valid CSV with longer rows."""
    rows = (cells for n, cells in _split(file, table, True) if cells and n >= table.header_row)
    try:
        shapes = {(len(cells), "\n" in "".join(cells)) for cells in rows}
    except DeadpanError:
        return False
    is_valid = len(shapes) == 2 and len({width for width, _ in shapes}) == 1
    if is_valid and table.delimiter == "\t":
        cause = f"{file.name}: quotes join some lines into one row."
        file.messages.warn("quotes", cause, "{quoting=none} reads a row a line.")
    return is_valid


def _split(file: File, table: _Table, is_quoted: bool) -> Iterator[Line]:
    """Yield each row's first line and cells. A title is never parsed, as it may hold a quote."""
    lines = enumerate(file.lines(), 1)
    for number, line in islice(lines, max(table.header_row - 1, 0)):
        yield number, line.split(table.delimiter)
    if not is_quoted:
        for number, line in lines:
            yield number, line.removesuffix("\n").split(table.delimiter)
        return
    start, size = None, 0

    def feed(lines: Iterable[tuple[int, str]]) -> Iterator[str]:
        nonlocal start, size
        for number, line in lines:
            start, size = start or number, size + len(line)
            if size > MAX_ROW_BYTES + 1:
                raise refuse_row(file.where(start))
            yield line

    try:
        rows = csv.reader(
            feed(lines), delimiter=table.delimiter, skipinitialspace=table.is_spaced, strict=True
        )
        for cells in rows:
            yield start or 0, cells
            start, size = None, 0
    except csv.Error as error:
        raise DeadpanError(
            f"{file.where(start or 1)}: the quotes don't pair up ({error}).",
            "Correct them, or pass {quoting=none} if quotes are ordinary text in this file.",
        ) from None
