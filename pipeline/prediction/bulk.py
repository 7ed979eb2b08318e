"""Predicting in bulk: here or on a cluster, and going on where a killed run stopped."""

import json
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import groupby, tee
from pathlib import Path
from typing import Any

import numpy as np

from ...features.encoding.state_set import Compute
from ...features.errors import log
from ...features.storage import make_key, read_entry, remove, write_entry
from ...features.threads import Thread
from ..fingerprints import find_kind, fingerprint
from .predictor import Predictions, Predictor


def predict_in_bulk(
    predictor: Predictor,
    chunks: Iterable[Sequence[Thread]],
    compute: Compute,
    folder: Path | None = None,
) -> Generator[Predictions, None, None]:
    """Yield each chunk's predictions in order. Those kept in `folder` are not computed again."""
    with ExitStack() as stack:

        @cache
        def start() -> Any:
            if not (compute.workers or compute.scheduler):
                return predictor.predict
            from .workers import open_workers

            return stack.enter_context(open_workers(predictor, compute))

        if folder is None:
            yield from start()(chunks)
            return
        kept = _PredictionCache(folder, predictor)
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

    def __init__(self, folder: Path, predictor: Predictor) -> None:
        self.folder, self.used, self.n_found = folder, set(), 0
        manifest, weights = predictor.contents.manifest, predictor.contents.weights
        kinds = (find_kind(head["kind"]) for head in manifest.heads.values())
        code = fingerprint("pipeline.prediction.bulk", *kinds)
        model = export.checksums if (export := predictor.contents.export) else predictor.device
        self.detector = make_key(manifest.model_dump_json(), weights, code, model)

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
