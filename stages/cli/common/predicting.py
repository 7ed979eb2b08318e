"""Running a detector over a file, for every command that does, and showing its words' weights."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from ....features.chunks import show_progress, split_chunks
from ....features.errors import make_printable
from ....features.reading.options import Reading
from ....features.reading.reader import Row
from ....features.threads import Thread
from .flags import find_folder, load_predictor, parse_reading
from .output import prepare_parts

if TYPE_CHECKING:
    from ....pipeline.prediction.manifest import Manifest
    from ....pipeline.prediction.predictor import Predictions, Predictor

# Backgrounds among a terminal's 256 colours, faint to strong: oranges, and blues.
_TOWARDS, _AWAY = (223, 215, 208), (153, 117, 75)
# In log-odds. Where no weight reaches it, none gets the strongest colour.
_LEAST_SCALE = 0.25
_N_LISTED, _MAX_LETTERS = 5, 30


def add_bulk_flags(parser: ArgumentParser, parts_help: str) -> None:
    """Declare the flags by which `predict_chunks` runs on a cluster, and resumes."""
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="start this many Dask workers here")
    where.add_argument("--scheduler", metavar="ADDRESS", help="use a running Dask cluster")
    parser.add_argument("--parts", type=Path, metavar="DIR", help=parts_help)


def prepare_reading(args: Namespace) -> tuple[Reading, "Manifest"]:
    """Read the flags and the detector's record, which names its feature columns and its labels."""
    from ....pipeline.prediction.folder import read_detector

    reading, manifest = parse_reading(args), read_detector(find_folder(args)).manifest
    return reading.for_detector(manifest.feature_columns, manifest.label_names), manifest


def predict_chunks(
    args: Namespace, rows: Iterable[Row], n_rows: int, *, obeys_marks: bool = False
) -> Iterator[tuple[list[Row], "Predictions"]]:
    """Yield rows with their predictions, a chunk at a time. Scoring ignores authors' marks."""
    predictor = load_predictor(args)
    for chunk, predictions, bar in _predict(args, predictor, rows, n_rows, obeys_marks=obeys_marks):
        bar.update(len(chunk))
        yield chunk, predictions


def predict_rows(
    args: Namespace, rows: Iterable[Row], n_rows: int, names: Mapping[str, str]
) -> Iterator[Iterator[Any]]:
    """Yield the rows of output, a chunk at a time. `names` renames the input's columns."""
    from ....pipeline.prediction.rows import make_rows, pick_columns

    predictor = load_predictor(args)
    extras = {"words": args.words, "sentences": args.sentences, "explain": args.explain}
    for chunk, predictions, bar in _predict(args, predictor, rows, n_rows, obeys_marks=True):
        threads = [row.thread for row in chunk]
        columns = [pick_columns(row.fields, names) for row in chunk]
        yield _count(make_rows(predictor, threads, predictions, columns, **extras), bar)


def _predict(
    args: Namespace,
    predictor: "Predictor",
    rows: Iterable[Row],
    n_rows: int,
    *,
    obeys_marks: bool = False,
) -> Iterator[tuple[list[Row], "Predictions", tqdm]]:
    """Yield each chunk, its predictions and the bar to advance, and then sum up the notes."""
    # Imported only now, so that a bad file is refused before torch has loaded.
    from ....features.encoding.state_set import Compute
    from ....pipeline.prediction.bulk import predict_in_bulk
    from ....pipeline.prediction.predictions import warn_of_notes
    from ....pipeline.prediction.predictor import THREADS_AT_ONCE

    given = {name: getattr(args, name, None) for name in ("device", "workers", "scheduler")}
    compute = Compute.parse({name: flag for name, flag in given.items() if flag}, "the flags")
    kept = prepare_parts(args.parts, args.file) if getattr(args, "parts", None) else None
    waiting: deque[list[Row]] = deque()

    def feed() -> Iterator[list[Thread]]:
        for chunk in split_chunks(rows, THREADS_AT_ONCE):
            waiting.append(chunk)
            yield [row.thread for row in chunk]

    if not n_rows:
        return
    if getattr(args, "sentences", False):
        predicted = predictor.predict(feed(), with_sentences=True)
    else:
        predicted = predict_in_bulk(predictor, feed(), compute, kept)
    counts = Counter[str]()
    with show_progress(args.command, n_rows, "posts") as bar, closing(predicted):
        for found in predicted:
            predictions = predictor.obey_marks(found) if obeys_marks else found
            counts.update(chain(*predictions.notes))
            yield waiting.popleft(), predictions, bar
    warn_of_notes(counts, n_rows)


def _count(rows: Iterable[Any], bar: tqdm) -> Iterator[Any]:
    for row in rows:
        bar.update()
        yield row


def print_words(threads: Iterable[Thread], rows: Iterable[Any]) -> None:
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
