"""Fitting a small network's folds in several processes at once.

Its steps are too small for threads to share, so each process takes whole folds and one thread.
"""

import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from ...features.cores import has_own_count
from ...features.errors import DeadpanError

_KINDS = ("attention_pool", "dense", "layer_weights")
# Each process copies its training rows' means to fit a scaler.
_MAX_ROWS = 20_000
_may_fork = ContextVar("may_fork", default=False)
Result = TypeVar("Result")


@contextmanager
def allow_forking() -> Iterator[None]:
    """For a process that is deadpan's own. Another program's threads may not survive a fork."""
    token = _may_fork.set(True)
    try:
        yield
    finally:
        _may_fork.reset(token)


def count_processes(kind: str, n_rows: int, n_models: int) -> int:
    """Say how many models to fit at once."""
    if not (_may_fork.get() and sys.platform == "linux" and kind in _KINDS and n_rows <= _MAX_ROWS):
        return 1
    import torch

    n_threads = torch.get_num_threads()
    if n_threads == 1 or torch.cuda.is_available():
        return 1
    # With a process a core, the last of five folds would leave one of two cores idle.
    return min(n_models, n_threads if has_own_count() else 3 * n_threads)


def run_forked(jobs: Sequence[Callable[[], Result]], n_processes: int) -> Iterator[Result]:
    """Yield the jobs' results in order, or raise what one of them raised."""
    context, pipes = multiprocessing.get_context("fork"), []
    with ExitStack() as stack:
        for first in range(n_processes):
            reader, writer = context.Pipe(duplex=False)
            pipes.append(stack.enter_context(reader))
            with writer:
                share = jobs[first::n_processes]
                process = context.Process(target=_work, args=(share, writer, pipes), daemon=True)
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        for number in range(len(jobs)):
            try:
                result = pickle.loads(pipes[number % n_processes].recv_bytes())
            except (EOFError, OSError):
                raise DeadpanError(
                    "a process that was fitting a fold was killed, perhaps for lack of memory.\n"
                    "Set OMP_NUM_THREADS=1 to fit one fold at a time."
                ) from None
            if isinstance(result, Exception):
                raise result
            yield result


def _work(jobs: Sequence[Callable[[], Any]], pipe: Connection, readers: list[Connection]) -> None:
    import torch

    # Ctrl-C is the parent's to answer. If it is killed, the next result finds the pipe broken.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for reader in readers:
        reader.close()
    torch.set_num_threads(1)
    with suppress(BrokenPipeError):
        for job in jobs:
            try:
                result = job()
            except Exception as error:
                result = error
            # The pipe's own pickling would leave tensors in memory that this process shares.
            pipe.send_bytes(pickle.dumps(result))
