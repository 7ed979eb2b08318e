"""Telling a file's format by its content."""

from functools import partial

from ..file import File
from ..messages import NoPostsError
from ..records import Content
from .arrow import ARROW_MAGIC, open_arrow, open_parquet
from .delimited import open_delimited
from .grid import HeaderTest
from .json_records import is_json, open_json
from .lines import open_patterned_lines
from .workbook import read_workbook

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    b"%PDF-": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"SQLite format 3\0": "an SQLite database",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


def open_content(file: File, names_posts: HeaderTest) -> Content:
    """Open a file in the format that it has, or that --format names."""
    head, chosen = file.head(16), file.reading.format
    if head.startswith(b"PAR1\x15"):
        return open_parquet(file)
    if head.startswith(ARROW_MAGIC):
        return open_arrow(file)
    if head.startswith(b"PK\x03\x04"):
        return Content(file.name, "table", partial(read_workbook, file, names_posts))
    for magic, kind in _UNREADABLE.items():
        if head.startswith(magic):
            raise NoPostsError(f"{file.name} is {kind}. Save the posts as CSV or xlsx.")
    if chosen is None and (content := open_patterned_lines(file)):
        return content
    if chosen in ("json", "jsonl") or (chosen is None and is_json(file)):
        return open_json(file)
    return open_delimited(file, names_posts)
