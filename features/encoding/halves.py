"""Running a batch's two halves side by side, each on half of torch's threads.

Sleeping threads must be woken for every small operation that they share. Halves share none.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import numpy as np
import torch

from .views import Passage

Result = TypeVar("Result")
# Below this, a half's matrix products lose more than it gains.
_FEWEST_TOKENS = 512


def map_halves(
    work: Callable[[Sequence[Passage]], Result], batch: Sequence[Passage]
) -> list[Result]:
    """Work on a large batch in halves. The cut ignores the number of threads, so results do too."""
    ends = np.cumsum([len(passage) for passage in batch])
    if len(batch) < 2 or ends[-1] < _FEWEST_TOKENS:
        return [work(batch)]
    cut = 1 + int(np.abs(ends[:-1] - ends[-1] / 2).argmin())
    halves, n_threads = (batch[:cut], batch[cut:]), torch.get_num_threads()
    if n_threads % 2:
        return list(map(work, halves))
    return list(_start_pair(n_threads, os.getpid()).map(work, halves))


@cache
def _start_pair(n_threads: int, _process: int) -> ThreadPoolExecutor:
    """Start two threads that each use half of `n_threads`. A forked process needs its own."""
    pair, both = ThreadPoolExecutor(2), Barrier(2)

    def limit(_: int) -> None:
        # A thread's first call sets its count to the default, so it must come before ours.
        torch.get_num_threads()
        torch.set_num_threads(n_threads // 2)
        both.wait()

    list(pair.map(limit, range(2)))
    # Those calls also changed the default for threads that start later.
    torch.set_num_threads(n_threads)
    return pair
