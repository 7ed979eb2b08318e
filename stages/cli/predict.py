"""`deadpan predict`: an output row for every input row."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from ...features.errors import DeadpanError, log, make_printable
from ...features.reading.reader import STDIN, Row, open_source, read_objects, read_rows
from ...features.tables import write_csv_rows
from ...features.tasks import Task
from ...features.threads import Thread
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
from .common.predicting import add_bulk_flags, predict_rows, prepare_reading

# Backgrounds among a terminal's 256 colours, faint to strong: oranges, and blues.
_TOWARDS, _AWAY = (223, 215, 208), (153, 117, 75)
# In log-odds. Where no weight reaches it, none gets the strongest colour.
_LEAST_SCALE = 0.25
_N_LISTED, _MAX_LETTERS = 5, 30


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
    parser.add_argument(
        "--sentiment", action="store_true", help="add the sentiment, as said and as meant"
    )
    add_threshold_flag(parser)
    add_detector_flags(parser)
    add_bulk_flags(parser, "write numbered files here; run it again to go on after a kill")
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Predict for one post, a file or standard input."""
    _check(args)
    reading, manifest = prepare_reading(args)
    if args.sentiment:
        manifest.require_sentiment()
    content_hash = hash_detector(find_folder(args))
    if args.text is not None:
        fields = {"text": args.text, "context": args.context or []}
        n_rows = _predict(
            args, manifest.task, lambda: [Row(read_objects(fields)[0], "--text", fields)]
        )
    else:
        with open_source(args.file or STDIN, reading) as source:
            n_rows = _predict(args, manifest.task, lambda: read_rows(source, "ignored"))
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


def _predict(args: Namespace, task: Task, read: Callable[[], Iterable[Row]]) -> int:
    # A first pass finds a bad row before hours of encoding, and every column before the header.
    n_rows, columns, id_is_ours = 0, {}, True
    for row in read():
        n_rows += 1
        columns.update(dict.fromkeys(row.fields))
        id_is_ours &= str(row.fields.get("id", row.thread.id)) == row.thread.id
    # Imported only now, so that a bad file is refused before the detector's code has loaded.
    from ...pipeline.prediction.rows import VERDICT_FIELDS, list_added_fields, rename_columns

    is_plain = not (args.output or args.output_format or args.sentences or args.sentiment)
    if args.words and is_plain and sys.stdout.isatty():
        rows = list(read())
        predicted = chain.from_iterable(predict_rows(args, rows, n_rows, {}))
        _print_words((row.thread for row in rows), predicted)
        return n_rows
    added = list_added_fields(
        task, words=args.words, sentences=args.sentences, sentiment=args.sentiment
    )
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
            cells |= {f"probabilities:{k}": v for k, v in row.get("probabilities", {}).items()}
            write_csv_rows(file, [map(cells.get, columns)], delimiter)
        file.flush()
    if columns is None:
        write_csv_rows(file, [header], delimiter)


def _print_words(threads: Iterable[Thread], rows: Iterable[Any]) -> None:
    """Print each post with its words coloured. The figures say the same without colour."""
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for thread, row in zip(threads, rows, strict=True):
        lines = [make_printable(f"{row['id']}: {_describe_verdict(thread, row)}")]
        if row["label"] is not None:
            lines += [_paint(row["words"], has_colour=has_colour), _list_largest(row["words"])]
            if "explanation" in row:
                lines.append(f"largest shares: {_list_largest(list(row['explanation'].items()))}")
        tqdm.write("\n  ".join(lines))


def _describe_verdict(thread: Thread, row: Mapping[str, Any]) -> str:
    verdict = "no verdict" if row["label"] is None else f"{row['label']} {row['probability']:.3f}"
    if thread.context and row["label"] is not None:
        verdict += f" ({row['probability_without_context']:.3f} without the context)"
    return f"{verdict} [{', '.join(row['notes'])}]" if row["notes"] else verdict


def _paint(weights: list[tuple[str, float]], *, has_colour: bool) -> str:
    scale, painted = max([_LEAST_SCALE, *(abs(weight) for _, weight in weights)]), []
    for word, weight in weights:
        text, strength = make_printable(word), round(len(_TOWARDS) * abs(weight) / scale)
        if has_colour and strength:
            background = (_TOWARDS if weight > 0 else _AWAY)[strength - 1]
            text = f"\x1b[38;5;16;48;5;{background}m{text}\x1b[0m"
        painted.append(text)
    return " ".join(painted)


def _list_largest(weights: list[tuple[str, float]]) -> str:
    largest = sorted(weights, key=lambda pair: -abs(pair[1]))[:_N_LISTED]
    return ", ".join(f"{make_printable(w[:_MAX_LETTERS])} {x:+z.2f}" for w, x in largest)
