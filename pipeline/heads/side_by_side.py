"""Fitting a small network's folds in several processes at once.

Its steps are too small for threads to share, so each process takes whole folds and one thread.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any

from ...features.cores import has_own_count
from ...features.errors import DeadpanError

# Each process copies its training rows' means to fit a scaler.
_MAX_ROWS = 20_000
# A worker inherits its jobs by the fork, together with the states that they read.
_jobs: list[Callable[[], Any]] = []


def count_processes(n_rows: int, n_models: int) -> int:
    """Say how many models to fit at once."""
    if sys.platform != "linux" or n_rows > _MAX_ROWS:
        return 1
    import torch

    n_threads = torch.get_num_threads()
    if n_threads == 1 or torch.cuda.is_available():
        return 1
    # With a process a core, the last of five folds would leave one of two cores idle.
    return min(n_models, n_threads if has_own_count() else 3 * n_threads)


def run_forked(jobs: Sequence[Callable[[], Any]], n_processes: int) -> Generator[Any, None, None]:
    """Yield the jobs' results in order, or raise what one of them raised."""
    context = multiprocessing.get_context("fork")
    try:
        with ProcessPoolExecutor(n_processes, context, _start_worker, (jobs,)) as pool:
            yield from map(pickle.loads, pool.map(_run_job, range(len(jobs))))
    except BrokenProcessPool:
        raise DeadpanError(
            "a process that was fitting a fold was killed, perhaps for lack of memory.\n"
            "Set OMP_NUM_THREADS=1 to fit one fold at a time."
        ) from None


def _start_worker(jobs: Sequence[Callable[[], Any]]) -> None:
    import torch

    _jobs.extend(jobs)
    torch.set_num_threads(1)
    # A worker ends silently at Ctrl-C, and also when its parent is killed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # pyright: ignore[reportOptionalMemberAccess]
    os._exit(1)


def _run_job(number: int) -> bytes:
    # The pool's own pickling would leave tensors in memory that this process shares.
    return pickle.dumps(_jobs[number]())
