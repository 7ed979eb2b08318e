"""One thread that predicts, and the queue before it.

Short requests that wait together are run together. A long one is run in turns, and before each
turn it gives way to requests of at most half its size.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from typing import NamedTuple, Self

from ...features.threads import Thread
from ...pipeline.prediction.predictor import Pace
from .jobs import Job, Rows, count_short_posts, split_by_size

# Longer turns are hardly quicker for each post, unless the machine is fit for a longer queue.
_SHORTEST_TURN, _TURNS_A_QUEUE = 16, 16


class _Entry(NamedTuple):
    job: Job
    size: int
    future: Future[Rows]


class Batcher:
    """Runs `predict` on batches of jobs. It never waits for a batch to fill."""

    def __init__(self, predict: Callable[[Sequence[Job], Pace], list[Rows]], capacity: int) -> None:
        self._capacity, self._turn = capacity, max(capacity // _TURNS_A_QUEUE, _SHORTEST_TURN)
        self._predict, self._queue, self._changed = predict, list[_Entry](), threading.Condition()
        self._is_open, self._thread = True, threading.Thread(target=self._work, name="predicting")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify()
        self._thread.join()

    def count_waiting(self, below: float = math.inf) -> int:
        """Add up the waiting jobs' sizes."""
        with self._changed:
            return sum(entry.size for entry in self._queue if entry.size < below)

    def is_full(self, size: int = 1) -> bool:
        """Neither a job's own size counts, nor jobs that would give way to it."""
        return self.count_waiting(below=2 * max(size, self._turn)) >= self._capacity

    def submit(self, job: Job) -> Future[Rows]:
        """Queue a job. One that is cancelled leaves the queue, or gets no further turn."""
        entry = _Entry(job, job.size, Future())
        with self._changed:
            self._queue.append(entry)
            self._changed.notify()
        entry.future.add_done_callback(self._remove)
        return entry.future

    def _remove(self, future: Future[Rows]) -> None:
        with self._changed:
            self._queue = [entry for entry in self._queue if entry.future is not future]

    def _work(self) -> None:
        while self._is_open:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or not self._is_open)
            self._run_next(math.inf)

    def _run_next(self, largest: float) -> int:
        """Run the oldest job up to this size, with its like if they fit a turn. Give their size."""
        batch, left, size = list[_Entry](), list[_Entry](), 0
        with self._changed:
            for entry in self._queue:
                fits = not batch or (
                    entry.job.kind == batch[0].job.kind and size + entry.size <= self._turn
                )
                if fits and entry.size <= largest:
                    batch.append(entry)
                    size += entry.size
                else:
                    left.append(entry)
            self._queue = left
        if batch:
            self._run(batch)
        return size

    def _run(self, batch: list[_Entry]) -> None:
        try:
            answers = self._predict([entry.job for entry in batch], self._make_pace(batch))
        # A panic in a library written in Rust is no Exception, and must not end this thread.
        except BaseException as error:
            if len(batch) > 1:
                # One by one, so that only the job at fault fails.
                for entry in batch:
                    self._run([entry])
            elif batch[0].future.set_running_or_notify_cancel():
                batch[0].future.set_exception(PredictionError(error))
            return
        for entry, rows in zip(batch, answers, strict=True):
            if entry.future.set_running_or_notify_cancel():
                entry.future.set_result(rows)

    def _make_pace(self, batch: list[_Entry]) -> Pace:
        half, n_turns_owed = max(entry.size for entry in batch) // 2, 0

        def take_turns(posts: Sequence[Thread]) -> Iterator[Sequence[Thread]]:
            nonlocal n_turns_owed
            for part in split_by_size(posts, count_short_posts, self._turn):
                # After giving way for several turns, it gets about as many before it does again.
                size = self._run_next(min(half, 2 * self._turn) if n_turns_owed > 0 else half)
                n_turns_owed = max(n_turns_owed - 1, size // self._turn - 2)
                if not self._is_open or all(entry.future.cancelled() for entry in batch):
                    raise CancelledError
                yield part

        return take_turns


class PredictionError(Exception):
    """The detector failed on a job. The message of the `cause` may quote a post."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(type(cause).__name__)
        self.cause = cause
