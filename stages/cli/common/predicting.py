"""The flags by which commands run a detector over a file, and following them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from ....features.reading.options import Reading
from ....features.reading.reader import Row
from .flags import check_flags, find_folder, load_predictor, parse_reading
from .output import prepare_parts

if TYPE_CHECKING:
    from ....pipeline.prediction.manifest import Manifest
    from ....pipeline.prediction.predictor import Predictions, Predictor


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
    check_flags(args, manifest.task)
    reading = reading.for_task(manifest.task_name)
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
    extras = {name: getattr(args, name) for name in ("words", "sentences", "sentiment", "explain")}
    for chunk, predictions, bar in _predict(args, predictor, rows, n_rows, obeys_marks=True):
        threads = [row.thread for row in chunk]
        columns = [pick_columns(row.fields, names) for row in chunk]
        yield _count(make_rows(predictor, threads, predictions, columns, **extras), bar)


def _predict(
    args: Namespace, predictor: "Predictor", rows: Iterable[Row], n_rows: int, *, obeys_marks: bool
) -> Iterator[tuple[list[Row], "Predictions", tqdm]]:
    # Imported only now, so that a bad file is refused before torch has loaded.
    from ....features.encoding.state_set import Compute
    from ....pipeline.prediction.bulk import predict_file

    given = {name: getattr(args, name, None) for name in ("device", "workers", "scheduler")}
    compute = Compute.parse({name: flag for name, flag in given.items() if flag}, "the flags")
    kept = prepare_parts(args.parts, args.file) if getattr(args, "parts", None) else None
    how = {"with_sentences": getattr(args, "sentences", False), "obeys_marks": obeys_marks}
    # A command without this flag gives the sentiment wherever the detector has one.
    how["is_brief"] = not getattr(args, "sentiment", True)
    return predict_file(predictor, rows, n_rows, args.command, compute, kept, **how)


def _count(rows: Iterable[Any], bar: tqdm) -> Iterator[Any]:
    for row in rows:
        bar.update()
        yield row
