"""`deadpan predict`: an output row for every input row."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ...features.errors import DeadpanError, log
from ...features.reading.reader import STDIN, Row, open_source, read_objects, read_rows
from ...features.tables import write_csv_rows
from ...features.threads import name_label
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
from .common.predicting import (
    WORD_COLUMNS,
    add_bulk_flags,
    predict_chunks,
    predict_words,
    prepare_reading,
    print_words,
)

_OWN_COLUMNS = ("id", "label", "probability", "explanation")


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
    reading, manifest = prepare_reading(args)
    names, content_hash = manifest.label_names, hash_detector(find_folder(args))
    if args.text is not None:
        fields = {"text": args.text, "context": args.context or []}
        n_rows = _predict(args, lambda: [Row(read_objects(fields)[0], "--text", fields)], names)
    else:
        with open_source(args.file or STDIN, reading) as source:
            n_rows = _predict(args, lambda: read_rows(source, "ignored"), names)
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


def _predict(
    args: Namespace, read: Callable[[], Iterable[Row]], label_names: tuple[str, str] | None
) -> int:
    # A first pass finds a bad row before hours of encoding, and every column before the header.
    n_rows, columns, id_is_ours = 0, {}, True
    for row in read():
        n_rows += 1
        columns.update(dict.fromkeys(row.fields))
        id_is_ours &= str(row.fields.get("id", row.thread.id)) == row.thread.id
    if (
        args.words
        and not (args.output or args.output_format or args.sentences)
        and sys.stdout.isatty()
    ):
        print_words(predict_words(args, read(), n_rows), label_names, explains=args.explain)
        return n_rows
    added = WORD_COLUMNS * args.words + ("sentences",) * args.sentences + ("notes",)
    names = _rename([name for name in columns if name != "id" or not id_is_ours], added)
    extension = choose_format(args.output, args.output_format)
    delimiter = DELIMITERS.get(extension)

    def write(file: TextIO, chunks: Iterable[Any]) -> None:
        header = None
        for rows, predictions, *words in chunks:
            explanations = predictions.explanations() if args.explain else []
            notes, sentences = predictions.notes, predictions.sentences
            for n, row in enumerate(rows):
                record: dict[str, Any] = {
                    "id": row.thread.id,
                    "label": name_label(predictions.is_sarcastic[n], label_names),
                    "probability": float(predictions.probabilities[n]),
                    **{new: row.fields[old] for old, new in names.items() if old in row.fields},
                }
                record |= next(words[0]).list_cells() if words else {}
                record |= {"sentences": sentences[n]} if args.sentences else {}
                record["notes"] = " ".join(notes[n]) if delimiter else list(notes[n])
                contributions = explanations[n] if args.explain else {}
                if not delimiter:
                    file.write(
                        format_line(
                            record | ({"explanation": contributions} if contributions else {})
                        )
                    )
                    continue
                contributions = {
                    f"explanation:{name}": contribution
                    for name, contribution in contributions.items()
                }
                if header is None:
                    header = [*_OWN_COLUMNS[:3], *names.values(), *added, *contributions]
                    write_csv_rows(file, [header], delimiter)
                write_csv_rows(file, [map((record | contributions).get, header)], delimiter)
            file.flush()
        if delimiter and header is None:
            write_csv_rows(file, [(*_OWN_COLUMNS[:3], *added)], delimiter)

    predict = predict_words if args.words else partial(predict_chunks, obeys_marks=True)
    predicted = predict(args, read(), n_rows)
    if args.parts:
        write_parts(args.parts, extension, predicted, write)
    else:
        with open_output(args.output) as file:
            write(file, predicted)
    return n_rows


def _rename(columns: list[str], added: tuple[str, ...]) -> dict[str, str]:
    """Keep the user's `label` and the like apart from ours, as `input_label`."""
    names: dict[str, str] = {}
    for old in columns:
        new = old
        while new.partition(":")[0] in _OWN_COLUMNS + added or (new != old and new in columns):
            new = f"input_{new}"
        names[old] = new
    return names
