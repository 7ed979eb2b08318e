"""Work on Dask workers. They send their results back, so they need no shared disk."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import torch

from ..encoding.engine import Engine
from ..encoding.state_set import Compute, StateSet
from ..errors import DeadpanError, first_line
from .live import Shard, Task, encode_task

try:
    import distributed
except ImportError:
    raise DeadpanError(
        "workers and a scheduler need Dask.\nInstall deadpan with its cluster extra: "
        'pip install ".[cluster]" in its checkout.'
    ) from None

# A worker with several threads still holds one copy of the encoder, and runs one batch at a time.
_WORKER_LOCK = threading.Lock()


class Seat(NamedTuple):
    """A worker's share of its machine. Only workers that deadpan started are told `n_threads`."""

    device: str
    n_threads: int | None

    @contextmanager
    def take(self) -> Iterator[str]:
        """On a worker, wait for the turn to compute, and name the device to compute on."""
        with _WORKER_LOCK:
            device = self.device
            if self.n_threads:
                torch.set_num_threads(self.n_threads)
                # Dask sets this to 1, and a model in ONNX follows it.
                os.environ["OMP_NUM_THREADS"] = str(self.n_threads)
                # Dask's default, which would pass for the user's and stop the reuse of memory.
                if os.environ.get("MALLOC_TRIM_THRESHOLD_") == "65536":
                    del os.environ["MALLOC_TRIM_THRESHOLD_"]
                if device in ("auto", "cuda") and torch.cuda.is_available():
                    number = int(str(distributed.get_worker().name))
                    device = f"cuda:{number % torch.cuda.device_count()}"
            yield device


@contextmanager
def open_cluster(compute: Compute) -> Iterator[tuple[Any, Seat]]:
    """Yield a Dask client. Dask gives a dead worker's tasks to the others."""
    # Local workers share out the threads that this process would have used.
    n_threads = None if compute.scheduler else max(torch.get_num_threads() // compute.workers, 1)
    with ExitStack() as stack:
        yield stack.enter_context(_connect(compute, stack)), Seat(compute.device, n_threads)


def count_in_flight(client: Any) -> int:
    """Two tasks a worker keep each busy, and bound what this process has to hold."""
    return 2 * max(len(client.nthreads()), 1)


def collect(future: Any, remedy: str) -> Any:
    """Wait for a task's result."""
    try:
        return future.result()
    except distributed.KilledWorker:
        raise DeadpanError(
            f"several workers died on one task, most likely for lack of memory.\n{remedy}"
        ) from None


def encode_on_cluster(tasks: Iterator[Task], engine: Engine, compute: Compute) -> Iterator[Shard]:
    """Yield the tasks' shards as they finish."""
    with open_cluster(compute) as (client, seat):
        how = seat, engine.state_set, engine.batch_tokens
        running = distributed.as_completed(loop=client.loop)
        while True:
            for task in islice(tasks, max(count_in_flight(client) - running.count(), 0)):
                running.add(client.submit(_work, *how, task, pure=False))
            finished = next(running, None)
            if finished is None:
                return
            yield collect(finished, "Lower compute.batch_tokens and run again: shards are kept.")


def _connect(compute: Compute, stack: ExitStack) -> Any:
    if compute.scheduler:
        try:
            return distributed.Client(compute.scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DeadpanError(
                f"no Dask scheduler answers at {compute.scheduler}: {first_line(error)}\n"
                "Start one there, or correct the scheduler's address."
            ) from None
    cluster = distributed.LocalCluster(
        n_workers=compute.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,  # pyright: ignore[reportArgumentType]
        memory_limit=0,
        silence_logs=logging.ERROR,
    )
    return distributed.Client(stack.enter_context(cluster), set_as_default=False)


def _work(seat: Seat, state_set: StateSet, batch_tokens: int, task: Task) -> Shard:
    with seat.take() as device:
        return encode_task(_load(state_set, device, batch_tokens), task)  # pyright: ignore[reportArgumentType]


@lru_cache(maxsize=1)
def _load(state_set: StateSet, device: str, batch_tokens: int) -> Engine:
    return Engine(state_set, Compute(device=device, batch_tokens=batch_tokens))
