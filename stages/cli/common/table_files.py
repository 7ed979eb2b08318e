"""The files that `compare` and `study` write their tables to."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path

from ....features.errors import DeadpanError
from ....features.tables import write_csv_rows
from ....pipeline.analysis.comparing.figures import Row
from ....pipeline.analysis.comparing.typesetting import Table, format_latex, format_markdown
from .output import check_output, open_output

CSV = ".csv"
_MARKUPS = {".md": format_markdown, ".tex": format_latex}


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


def write_table_files(
    paths: Iterable[Path], columns: Sequence[str], rows: Sequence[Row], tables: Sequence[Table]
) -> None:
    """Write the rows as CSV, or the tables as markup, by each file's extension."""
    for path in paths:
        with open_output(path) as file:
            if markup := _MARKUPS.get(path.suffix.lower()):
                file.write(markup(tables))
            else:
                write_csv_rows(file, [columns, *([row.get(c) for c in columns] for row in rows)])
