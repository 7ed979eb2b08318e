"""From rows of cells to records: finding the header, in a delimited table or a worksheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..file import File
from ..messages import quote_names
from ..names import recognize
from ..options import Reading
from ..records import Record
from ..values import know_label

Line = tuple[int, Sequence[Any]]
"""A row's number in its file, and its cells."""
HeaderTest = Callable[[list[str]], bool]
"""Says whether columns of these names would hold posts."""
Rating = tuple[int, int, int]
"""How many roles a row names, whether it surely names one, and whether it has several cells."""

N_HEADER_LINES = 30
"""How far down a header is looked for."""
_FIGURE, _WORD = lazy_regex(r"\d[\d\s:/.,TZ+-]*+(?:[AP]M)?"), lazy_regex(r"\p{L}{2}")


def is_blank(cell: Any) -> bool:
    """Say whether a cell is empty or only space."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def name_cells(cells: Sequence[Any]) -> list[str]:
    """Read a row as column names."""
    return ["" if cell is None else str(cell).strip().strip("\ufeff") for cell in cells]


def rate_headers(
    lines: Sequence[Line], reading: Reading, names_posts: HeaderTest
) -> dict[int, Rating]:
    """Rate the rows that could be the header, by their numbers."""
    ratings, widest, fullest = {}, 0, 0
    for number, cells in lines:
        names = [name for name in name_cells(cells) if name]
        # A survey's second header starts with empty cells, below its ids and dates.
        is_second = len(names) < fullest and not any(name_cells(cells[:2]))
        fullest = max(fullest, len(names))
        if names_posts(names) and not is_second:
            # Below a header, "Great post,sarcastic" is a row, though it seems to name two roles.
            is_sure = reading.text_column or ("text", True) in map(recognize, names)
            if len(names) > widest or (is_sure and not _is_data(number, cells, lines)):
                roles = [role for role in map(recognize, names) if role]
                # A title such as "Tweets, March" names a text too, but fewer roles than a header.
                ratings[number] = len(dict(roles)), any(sure for _, sure in roles), len(names) > 1
                widest = max(widest, len(names) if len(names) > 1 else 0)
    return ratings


def _is_data(number: int, cells: Sequence[Any], lines: Sequence[Line]) -> bool:
    """Say whether some cell is a sentence, or a value that its column repeats."""
    names = name_cells(cells)
    others = (name_cells(row) for n, row in lines if n != number)
    is_repeated = any(
        name and name == other
        for row in others
        if row != names
        for name, other in zip(names, row, strict=False)
    )
    return is_repeated or any(len(name.split()) > 5 or name.endswith((".", "!")) for name in names)


def read_grid(file: File, lines: Iterable[Line], header_row: int) -> Iterator[Record]:
    """Yield the rows below the header, skipping empty ones. Header row 0 numbers the columns."""
    rows = (line for line in lines if not all(map(is_blank, line[1])))
    while (first := next(rows, None)) and first[0] < header_row:
        cause = f"{file.name}: what is above the header on line {header_row} is skipped as a title."
        file.messages.warn("title", cause, "{header_row} names another line.")
    if first is None:
        return
    given = name_cells(first[1]) if header_row else [str(n + 1) for n in range(len(first[1]))]
    names = _name_columns(given, file.where(first[0]))
    n_needed = max((index + 1 for index, name in enumerate(given) if name), default=0)
    top = _drop_subheaders(file, list(islice(rows, N_HEADER_LINES))) if header_row else [first]
    # Some tools never write the cells of their last columns.
    usual = max((len(cells) for _, cells in top), default=n_needed)
    if usual < n_needed and not any(map(recognize, names[usual:])):
        lacking = quote_names(names[usual:n_needed])
        file.messages.warn("short", f"{file.name}: the rows have no cells for {lacking}.")
        n_needed = usual
    for number, cells in chain(top, rows):
        where = file.where(number)
        if not all(map(is_blank, cells[len(names) :])):
            raise DeadpanError(
                f"{where}: the row has {len(cells)} cells, but the header has {len(names)}.",
                "Put quotes around a post that holds the delimiter, or check {delimiter}.",
            )
        if len(cells) < n_needed:
            raise DeadpanError(
                f"{where}: the row has {len(cells)} cell(s), but the header has {n_needed}.",
                "Put quotes around a post that holds a line break, or check {quoting}.",
            )
        if len(names) == len(cells) == n_needed:
            yield where, dict(zip(names, cells, strict=True))
            continue
        pairs = enumerate(zip(names, cells, strict=False))
        yield where, {name: cell for n, (name, cell) in pairs if n < n_needed or not is_blank(cell)}


def _drop_subheaders(file: File, top: list[Line]) -> list[Line]:
    """Drop further header rows, which have words where all other rows have numbers or dates."""
    rows = [name_cells(cells) for _, cells in top]
    for n_rows in (2, 1):
        columns = enumerate(zip(*rows[n_rows:], strict=False))
        places = {place for place, column in columns if all(map(_FIGURE.fullmatch, column))}
        if len(places) > 1 and all(_is_subheader(row, places) for row in rows[:n_rows]):
            cause = f"{file.where(top[0][0])}: {n_rows} more row(s) of headings are skipped."
            file.messages.warn("subheaders", cause)
            return top[n_rows:]
    return top


def _is_subheader(row: list[str], places: set[int]) -> bool:
    cells = [cell for place, cell in enumerate(row) if place in places and cell]
    are_words = all(_WORD.search(cell) and know_label(cell) is None for cell in cells)
    # SurveyMonkey leaves those cells empty, and writes "Response" below its questions.
    is_full = len(set(cells)) == len(places) or any(cell.endswith("Response") for cell in row)
    return are_words and is_full


def _name_columns(given: list[str], where: str) -> list[str]:
    names: dict[str, None] = {}
    for index, name in enumerate(given, 1):
        if name in names and (role := recognize(name)):
            raise DeadpanError(
                f'{where}: two columns are named "{name}", so either could be the {role[0]}.\n'
                "Rename one of them."
            )
        while not name or name in names:
            name = f"{name or 'column'}_{index}"
        names[name] = None
    return list(names)
