"""Predicting on Dask workers. They get one process's chunks, and so give its numbers."""

import logging
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from ...features.encoding.state_set import Compute
from ...features.errors import log
from ...features.states.cluster import Seat, collect, count_in_flight, open_cluster
from ...features.threads import Thread
from .predictor import Predictions, Predictor

Predict = Callable[[Iterable[Sequence[Thread]]], Iterator[Predictions]]
_REMEDY = "Give each worker more, or use fewer of them."
# On a worker: the detector of the run that it last served.
_loaded: dict[str, Predictor] = {}


@contextmanager
def open_workers(predictor: Predictor, compute: Compute) -> Iterator[Predict]:
    """Yield a function like `Predictor.predict` that runs on the cluster."""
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
                    running.append(client.submit(_work, seat, name, sent, chunk, pure=False))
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
    seat: Seat, name: str, sent: bytes, chunk: Sequence[Thread]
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
            [predictions] = _loaded[name].predict([chunk])
        finally:
            log.removeFilter(hear)
    return predictions, heard
