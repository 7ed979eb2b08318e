"""Where output goes, and in which format: `--output`, a table's files, or those of `--parts`."""

import errno
import json
import math
import os
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TextIO, TypeVar

from ....features.errors import DeadpanError
from ....features.reading.reader import STDIN
from ....features.storage import PARTIAL, publish, remove
from ....features.tables import write_csv_rows
from ....pipeline.analysis.comparing.figures import Row
from ....pipeline.analysis.comparing.typesetting import Table, format_latex, format_markdown

DELIMITERS = {"csv": ",", "tsv": "\t"}
_FORMATS = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}
# Programs open these as something other than text.
_NOT_TEXT = (
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".feather", ".arrow", ".h5", ".pkl"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip"),
)
_MAX_LINKS = 40
# JSON allows these unescaped, but many programs end a line at them or obey them in a terminal.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
Chunk = TypeVar("Chunk")
KEPT, SUCCESS = ".verdicts", "_SUCCESS"
PART = "part-" + "[0-9]" * 6
CHUNKS_A_PART = 20
CSV = ".csv"
_MARKUPS = {".md": format_markdown, ".tex": format_latex}


def choose_format(path: Path | None, flag: str | None) -> str:
    """Return `jsonl`, `csv` or `tsv`: the flag's, else that of the file's extension."""
    return flag or _FORMATS.get(path.suffix.lower() if path else "", "jsonl")


def check_output(path: Path | None, inputs: Sequence[str]) -> None:
    """Refuse a name that promises another format, or that would cost the user an input."""
    if path is None:
        return
    if path.is_dir() or path.suffix.lower() in _NOT_TEXT:
        raise DeadpanError(f"--output is {path}. Name a .jsonl, .csv or .tsv file.")
    for given in (Path(name) for name in inputs if name != STDIN):
        if given.is_file() and path.exists() and path.samefile(given):
            raise DeadpanError(f"--output would replace the input, {given}. Choose another name.")
        if given.is_dir() and path.resolve().is_relative_to(given.resolve()):
            raise DeadpanError(f"--output is inside the input, {given}. Choose another folder.")
    if path.is_file() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Open standard output, or a file that is replaced only once it is complete."""
    if path is None:
        yield sys.stdout
        return
    with ExitStack() as stack:
        target = path
        if not _is_stream(path):
            target = stack.enter_context(publish(path.resolve()))
            if path.exists():
                # Before the first row, so that private posts are never open to others.
                target.touch(0o600)
                shutil.copymode(path, target)
        with target.open("a", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file


def _is_stream(path: Path) -> bool:
    """Say whether this is a device, a pipe or an open descriptor such as /dev/stdout."""
    if path.exists() and not path.is_file():
        return True
    for _ in range(_MAX_LINKS):
        if path.parent.resolve() == Path("/dev/fd").resolve():
            return True
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return False


def format_line(record: dict[str, Any]) -> str:
    """Write one record. NaN, which JSON lacks, becomes null, and a date its text."""
    return json.dumps(_drop_nan(record), ensure_ascii=False, default=str).translate(_ESCAPES) + "\n"


def _drop_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _drop_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_drop_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def prepare_parts(folder: Path, inputs: Sequence[str]) -> Path:
    """Refuse a folder in which a run could cost the user a file. Return its cache's path."""
    for given in map(Path, inputs):
        inner, outer = sorted([given.resolve(), folder.resolve()], key=lambda p: -len(p.parts))
        if given.exists() and inner.is_relative_to(outer):
            raise DeadpanError(f"--parts overlaps the input, {given}. Choose another folder.")
    is_ours = (folder / KEPT).is_dir() and not (folder / KEPT).is_symlink()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise DeadpanError(
            f"--parts is {folder}, which no earlier run made.\nName a new or empty folder."
        )
    (folder / KEPT).mkdir(parents=True, exist_ok=True)
    return folder / KEPT


def write_parts(
    folder: Path,
    extension: str,
    chunks: Iterable[Chunk],
    write: Callable[[TextIO, Iterable[Chunk]], None],
) -> None:
    """Write the chunks into parts. Each appears when it is whole, and `_SUCCESS` last."""
    parts = groupby(enumerate(chunks), lambda pair: pair[0] // CHUNKS_A_PART)
    # Nothing is removed until the detector has loaded and worked.
    first = next(parts, (0, ()))
    _clear(folder)
    for number, group in chain([first], parts):
        with open_output(folder / f"part-{number:06}.{extension}") as file:
            write(file, (chunk for _, chunk in group))
    (folder / SUCCESS).touch()


def _clear(folder: Path) -> None:
    """Remove an earlier run's parts, which may be of other input or have other columns."""
    for pattern in (SUCCESS, f"{PART}.jsonl", f"{PART}.[ct]sv", f".{PART}.*{PARTIAL}"):
        for path in folder.glob(pattern):
            remove(path)


def require_finished(folders: Iterable[Path]) -> None:
    """Refuse a folder of parts that may lack some of its posts."""
    for folder in folders:
        if not (folder / SUCCESS).is_file():
            raise DeadpanError(
                f"{folder} has no file {SUCCESS}, so `deadpan predict --parts` has not finished "
                "there.\nWait for it, or run the same command again, which goes on where it "
                f"stopped. If these are copies of a finished run's parts, copy {SUCCESS} too."
            )


def add_output_flag(parser: ArgumentParser, default: str = "") -> None:
    """Declare `--output`, which may be repeated."""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        metavar="FILE",
        help=f"a .csv file for every figure, or .md or .tex for a table; repeatable{default}",
    )


def check_table_files(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an unknown format, or a path that would cost the user an input."""
    given = [str(path) for path in inputs]
    for path in paths:
        if path.is_dir() or path.suffix.lower() not in (CSV, *_MARKUPS):
            raise DeadpanError(
                f"--output is {path}. Give the path of a .csv file, a .md file or a .tex file."
            )
        check_output(path, given)


def write_table_files(paths: Iterable[Path], rows: Sequence[Row], tables: Sequence[Table]) -> None:
    """Write the rows as CSV, or the tables as markup, by each file's extension."""
    columns = list(dict.fromkeys(chain(*rows)))
    for path in paths:
        with open_output(path) as file:
            if markup := _MARKUPS.get(path.suffix.lower()):
                file.write(markup(tables))
            else:
                write_csv_rows(file, [columns, *([row.get(c) for c in columns] for row in rows)])
