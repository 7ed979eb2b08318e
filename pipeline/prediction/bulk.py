"""Predicting in bulk: here or on a cluster, and going on where a killed run stopped."""

import json
import logging
import pickle
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import chain, groupby, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from ...features.chunks import show_progress, split_chunks
from ...features.encoding.state_set import Compute
from ...features.errors import log
from ...features.reading.reader import Row
from ...features.storage import make_key, read_entry, remove, write_entry
from ...features.threads import Thread
from ..fingerprints import find_kind, fingerprint
from .predictions import Predictions, warn_of_notes
from .predictor import THREADS_AT_ONCE, Predictor

if TYPE_CHECKING:
    from ...features.states.cluster import Seat

Predict = Callable[[Iterable[Sequence[Thread]]], Iterator[Predictions]]
_REMEDY = "Give each worker more, or use fewer of them."
# On a worker: the detector of the run that it last served.
_loaded: dict[str, Predictor] = {}


def predict_file(
    predictor: Predictor,
    rows: Iterable[Row],
    n_rows: int,
    name: str,
    compute: Compute,
    folder: Path | None,
    *,
    with_sentences: bool,
    obeys_marks: bool,
    is_brief: bool,
) -> Iterator[tuple[list[Row], Predictions, tqdm]]:
    """Yield each chunk, its predictions and the named bar to advance. Then sum up the notes."""
    waiting: deque[list[Row]] = deque()

    def feed() -> Iterator[list[Thread]]:
        for chunk in split_chunks(rows, THREADS_AT_ONCE):
            waiting.append(chunk)
            yield [row.thread for row in chunk]

    if not n_rows:
        return
    if with_sentences:
        predicted = predictor.predict(feed(), with_sentences=True)
    else:
        predicted = _predict_chunks(predictor, feed(), compute, folder, is_brief=is_brief)
    counts = Counter[str]()
    with show_progress(name, n_rows, "posts") as bar, closing(predicted):
        for found in predicted:
            predictions = predictor.obey_marks(found) if obeys_marks else found
            counts.update(chain(*predictions.notes))
            yield waiting.popleft(), predictions, bar
    warn_of_notes(counts, n_rows)


def _predict_chunks(
    predictor: Predictor,
    chunks: Iterable[Sequence[Thread]],
    compute: Compute,
    folder: Path | None,
    *,
    is_brief: bool,
) -> Generator[Predictions, None, None]:
    """Yield each chunk's predictions in order. Those kept in `folder` are not computed again."""
    with ExitStack() as stack:

        @cache
        def start() -> Any:
            if not (compute.workers or compute.scheduler):
                return partial(predictor.predict, is_brief=is_brief)
            return stack.enter_context(_open_workers(predictor, compute, is_brief))

        if folder is None:
            yield from start()(chunks)
            return
        kept = _PredictionCache(folder, predictor, is_brief)
        found = ((chunk, *kept.find(chunk)) for chunk in chunks)
        for is_new, stretch in groupby(found, lambda entry: entry[2] is None):
            if not is_new:
                yield from (predictions for _, _, predictions in stretch if predictions)
                continue
            ahead, behind = tee(stretch)
            for predictions in start()(chunk for chunk, _, _ in ahead):
                kept.add(next(behind)[1], predictions)
                yield predictions
        kept.finish()


class _PredictionCache:
    """Each chunk's predictions, in a file named by the hash of the detector and the threads."""

    def __init__(self, folder: Path, predictor: Predictor, is_brief: bool) -> None:
        self.folder, self.used, self.n_found = folder, set(), 0
        manifest, weights = predictor.contents.manifest, predictor.contents.weights
        kinds = (find_kind(head["kind"]) for head in manifest.heads.values())
        code = fingerprint("pipeline.prediction.bulk", *kinds)
        model = export.checksums if (export := predictor.contents.export) else predictor.device
        self.detector = make_key(manifest.model_dump_json(), weights, code, model, is_brief)

    def find(self, chunk: Sequence[Thread]) -> tuple[Path, Predictions | None]:
        """Return where the chunk's predictions belong, and those that lie there undamaged."""
        key = make_key(self.detector, [(t.response, t.context, t.features) for t in chunk])
        self.used.add(path := self.folder / key)
        if not (content := read_entry(path)):
            return path, None
        self.n_found += len(chunk)
        return path, Predictions(**json.loads(content, object_hook=_decode_array))

    def add(self, path: Path, predictions: Predictions) -> None:
        write_entry(path, json.dumps(vars(predictions), default=_encode_array).encode())

    def finish(self) -> None:
        """Remove what killed runs left, and what belongs to other threads or other detectors."""
        for path in set(self.folder.glob("*")) - self.used:
            remove(path)
        if self.n_found:
            log.info(f"{self.n_found:,} posts had been judged by an earlier run.")


def _encode_array(array: np.ndarray) -> dict[str, Any]:
    return {"__array__": array.tolist()}


def _decode_array(values: dict[str, Any]) -> Any:
    return np.array(values["__array__"]) if "__array__" in values else values


@contextmanager
def _open_workers(predictor: Predictor, compute: Compute, is_brief: bool) -> Iterator[Predict]:
    """Yield a function like `Predictor.predict` that runs on the cluster.

    The workers get one process's chunks, and so on like processors give its numbers.
    """
    from ...features.states.cluster import collect, count_in_flight, open_cluster

    if predictor.contents.export:
        # Under `auto`, a worker would take a GPU, which an export refuses.
        compute = compute.model_copy(update={"device": "cpu"})
    with open_cluster(compute) as (client, seat):
        with warnings.catch_warnings():
            # As a task's result, unlike scattered data, it outlives every worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(bytes, pickle.dumps(predictor.contents), pure=False)
        name = f"run {sent.key}"

        def predict(chunks: Iterable[Sequence[Thread]]) -> Iterator[Predictions]:
            chunks, running, said = iter(chunks), deque(), set()
            while True:
                for chunk in islice(chunks, max(count_in_flight(client) - len(running), 0)):
                    running.append(
                        client.submit(_work, seat, name, sent, chunk, is_brief, pure=False)
                    )
                if not running:
                    break
                predictions, heard = collect(running.popleft(), _REMEDY)
                for warning in heard:
                    if warning not in said:
                        said.add(warning)
                        log.warning(warning)
                yield predictions

        yield predict


def _work(
    seat: "Seat", name: str, sent: bytes, chunk: Sequence[Thread], is_brief: bool
) -> tuple[Predictions, list[str]]:
    heard: list[str] = []

    def hear(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            heard.append(record.getMessage())
        return False

    with seat.take() as device:
        log.addFilter(hear)
        try:
            if name not in _loaded:
                _loaded.clear()
                _loaded[name] = Predictor(pickle.loads(sent), device, {})
            [predictions] = _loaded[name].predict([chunk], is_brief=is_brief)
        finally:
            log.removeFilter(hear)
    return predictions, heard
