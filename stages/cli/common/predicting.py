"""Running a detector over a file, for every command that does, and showing its words' weights."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ....features.chunks import show_progress, split_chunks
from ....features.errors import make_printable
from ....features.reading.options import Reading
from ....features.reading.reader import Row
from ....features.threads import Thread, name_label
from .flags import find_folder, load_predictor, parse_reading
from .output import prepare_parts

if TYPE_CHECKING:
    from ....pipeline.prediction.manifest import Manifest
    from ....pipeline.prediction.predictor import Predictions
    from ....pipeline.prediction.word_weights import WordWeights

WORD_COLUMNS = ("probability_without_context", "words")
Predicted = tuple[list[Row], "Predictions", Iterator["WordWeights"]]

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
    """Yield rows with their predictions, a chunk at a time, and then sum up the notes."""
    # Imported only now, so that a bad file is refused before torch has loaded.
    from ....features.encoding.state_set import Compute
    from ....pipeline.prediction.bulk import predict_in_bulk
    from ....pipeline.prediction.predictions import warn_of_notes
    from ....pipeline.prediction.predictor import THREADS_AT_ONCE

    predictor = load_predictor(args)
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
        for predictions in predicted:
            bar.update(len(waiting[0]))
            counts.update(chain(*predictions.notes))
            yield (
                waiting.popleft(),
                predictor.obey_marks(predictions) if obeys_marks else predictions,
            )
    warn_of_notes(counts, n_rows)


def predict_words(args: Namespace, rows: Iterable[Row], n_rows: int) -> Iterator[Predicted]:
    """Yield rows with their predictions, and their words, which are weighed as they are read."""
    # Imported only now, so that a bad file is refused before torch has loaded.
    from ....pipeline.prediction.predictions import warn_of_notes
    from ....pipeline.prediction.predictor import THREADS_AT_ONCE
    from ....pipeline.prediction.word_weights import weigh_words

    predictor, counts = load_predictor(args), Counter[str]()
    with show_progress(args.command, n_rows, "posts") as bar:
        for chunk in split_chunks(rows, THREADS_AT_ONCE):
            threads = [row.thread for row in chunk]
            # Apart from the words' trials, so that the flag changes no probability's rounding.
            (predictions,) = predictor.predict(
                [threads], with_sentences=args.sentences, obeys_marks=True
            )
            counts.update(chain(*predictions.notes))
            yield chunk, predictions, _count(weigh_words(predictor, threads), bar)
    warn_of_notes(counts, n_rows)


def _count(weighed: Iterable["WordWeights"], bar: tqdm) -> Iterator["WordWeights"]:
    for words in weighed:
        bar.update()
        yield words


def print_words(
    predicted: Iterable[Predicted], label_names: tuple[str, str] | None, *, explains: bool
) -> None:
    """Print each post with its words coloured. The figures say the same without colour."""
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for rows, predictions, weighed in predicted:
        for n, (row, words, notes) in enumerate(zip(rows, weighed, predictions.notes, strict=True)):
            label = name_label(predictions.is_sarcastic[n], label_names)
            verdict = f"{label} {predictions.probabilities[n]:.3f}"
            if row.thread.context:
                verdict += f" ({words.probability_without_context:.3f} without the context)"
            if notes:
                verdict += f" [{', '.join(notes)}]"
            lines = [
                make_printable(f"{row.thread.id}: {verdict}"),
                _paint(words.weights, has_colour=has_colour),
                _list_largest(words.weights),
            ]
            if explains:
                contributions = [
                    (name, float(column[n])) for name, column in predictions.contributions.items()
                ]
                lines.append(f"largest shares: {_list_largest(contributions)}")
            tqdm.write("\n  ".join(lines))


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
