"""`deadpan predict`: an output row for every input row."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ...features.errors import DeadpanError, log
from ...features.reading.reader import STDIN, Row, open_source, read_objects, read_rows
from ...features.tables import write_csv_rows
from ...pipeline.prediction.folder import hash_detector
from ...pipeline.version import __version__
from .common.flags import (
    FILE_HELP,
    add_detector_flags,
    add_reading_flags,
    add_threshold_flag,
    find_folder,
)
from .common.output import (
    DELIMITERS,
    check_output,
    choose_format,
    format_line,
    open_output,
    write_parts,
)
from .common.predicting import add_bulk_flags, predict_rows, prepare_reading, print_words


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="*", metavar="FILE", help=FILE_HELP + ", the default")
    parser.add_argument("--text", help="one post, in place of a file")
    parser.add_argument("--context", action="append", help="a turn before --text; oldest first")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here when done")
    parser.add_argument(
        "--output-format",
        choices=("jsonl", *DELIMITERS),
        help="default: jsonl, or what the output's extension says",
    )
    parser.add_argument(
        "--explain", action="store_true", help="add each head's and feature's share"
    )
    parser.add_argument(
        "--words",
        action="store_true",
        help="add each word's weight, and the probability without the context",
    )
    parser.add_argument(
        "--sentences", action="store_true", help="add each sentence's start, end and probability"
    )
    add_threshold_flag(parser)
    add_detector_flags(parser)
    add_bulk_flags(parser, "write numbered files here; run it again to go on after a kill")
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Predict for one post, a file or standard input."""
    _check(args)
    reading, _ = prepare_reading(args)
    content_hash = hash_detector(find_folder(args))
    if args.text is not None:
        fields = {"text": args.text, "context": args.context or []}
        n_rows = _predict(args, lambda: [Row(read_objects(fields)[0], "--text", fields)])
    else:
        with open_source(args.file or STDIN, reading) as source:
            n_rows = _predict(args, lambda: read_rows(source, "ignored"))
    log.info(f"{n_rows:,} post(s) judged by detector {content_hash}, with deadpan {__version__}.")


def _check(args: Namespace) -> None:
    if args.text is not None and args.file:
        raise DeadpanError("both a file and --text were given. Give one of them.")
    if args.context and args.text is None:
        raise DeadpanError("--context goes with --text. For a file, use --context-column.")
    if args.text is None and not args.file and sys.stdin.isatty():
        raise DeadpanError("there is nothing to read. Give a file or --text, or pipe posts in.")
    if args.parts and args.output:
        raise DeadpanError("both --parts and --output were given. Give one of them.")
    if (args.words or args.sentences) and (args.workers or args.scheduler or args.parts):
        flag = "--words" if args.words else "--sentences"
        raise DeadpanError(f"{flag} runs in one process. Drop --workers, --scheduler and --parts.")
    if args.output and args.output.resolve().is_relative_to(find_folder(args).resolve()):
        raise DeadpanError("--output is inside the detector's folder. Choose another folder.")
    check_output(args.output, args.file)


def _predict(args: Namespace, read: Callable[[], Iterable[Row]]) -> int:
    # A first pass finds a bad row before hours of encoding, and every column before the header.
    n_rows, columns, id_is_ours = 0, {}, True
    for row in read():
        n_rows += 1
        columns.update(dict.fromkeys(row.fields))
        id_is_ours &= str(row.fields.get("id", row.thread.id)) == row.thread.id
    # Imported only now, so that a bad file is refused before the detector's code has loaded.
    from ...pipeline.prediction.rows import VERDICT_FIELDS, list_added_fields, rename_columns

    is_plain = not (args.output or args.output_format or args.sentences)
    if args.words and is_plain and sys.stdout.isatty():
        rows = list(read())
        predicted = chain.from_iterable(predict_rows(args, rows, n_rows, {}))
        print_words((row.thread for row in rows), predicted)
        return n_rows
    added = list_added_fields(words=args.words, sentences=args.sentences)
    names = rename_columns([name for name in columns if name != "id" or not id_is_ours], added)
    extension = choose_format(args.output, args.output_format)
    if extension in DELIMITERS:
        header = [*VERDICT_FIELDS, *names.values(), *added]
        write = partial(_write_table, header=header, delimiter=DELIMITERS[extension])
    else:
        write = _write_lines
    predicted = predict_rows(args, read(), n_rows, names)
    if args.parts:
        write_parts(args.parts, extension, predicted, write)
    else:
        with open_output(args.output) as file:
            write(file, predicted)
    return n_rows


def _write_lines(file: TextIO, chunks: Iterable[Iterable[Any]]) -> None:
    for rows in chunks:
        file.writelines(map(format_line, rows))
        file.flush()


def _write_table(
    file: TextIO, chunks: Iterable[Iterable[Any]], header: list[str], delimiter: str
) -> None:
    """Write CSV or TSV, in which each contribution of an explanation has a column."""
    columns = None
    for rows in chunks:
        for row in rows:
            explanation = {f"explanation:{k}": v for k, v in row.get("explanation", {}).items()}
            if columns is None:
                columns = [*header, *explanation]
                write_csv_rows(file, [columns], delimiter)
            cells = row | explanation | {"notes": " ".join(row["notes"])}
            write_csv_rows(file, [map(cells.get, columns)], delimiter)
        file.flush()
    if columns is None:
        write_csv_rows(file, [header], delimiter)
