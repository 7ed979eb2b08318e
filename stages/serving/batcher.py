"""One thread that predicts, and the queue before it. What waits together is run together."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import groupby
from threading import Condition, Thread
from typing import NamedTuple, Self

from .jobs import Job, Rows

# Larger batches are hardly quicker for each post, and make the first in them wait longer.
_BATCH_SIZE = 64


class _Entry(NamedTuple):
    job: Job
    size: int
    future: Future[Rows]


class Batcher:
    """Runs `predict` on batches of jobs. It never waits for a batch to fill."""

    def __init__(self, predict: Callable[[Sequence[Job]], list[Rows]], capacity: int) -> None:
        self.capacity, self.n_waiting = capacity, 0
        self._predict, self._queue, self._changed = predict, deque[_Entry](), Condition()
        self._is_open, self._thread = True, Thread(target=self._work, name="judging")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            for entry in self._queue:
                entry.future.cancel()
            self._is_open = False
            self._changed.notify()
        self._thread.join()

    @property
    def is_full(self) -> bool:
        """Until then a job of any size is let in, or small ones would keep large ones out."""
        return self.n_waiting >= self.capacity

    def submit(self, job: Job) -> Future[Rows]:
        """Queue a job. One that is cancelled while it waits is never judged."""
        entry = _Entry(job, job.size, Future())
        with self._changed:
            self._queue.append(entry)
            self.n_waiting += entry.size
            self._changed.notify()
        return entry.future

    def _work(self) -> None:
        while batch := self._take():
            batch.sort(key=lambda entry: entry.job.kind)
            for _, alike in groupby(batch, lambda entry: entry.job.kind):
                if wanted := [e for e in alike if e.future.set_running_or_notify_cancel()]:
                    self._run(wanted)

    def _take(self) -> list[_Entry]:
        """Wait for jobs, and take the oldest. There are none once the batcher has closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or not self._is_open)
            batch, size = [], 0
            while self._queue and (not batch or size + self._queue[0].size <= _BATCH_SIZE):
                batch.append(self._queue.popleft())
                size += batch[-1].size
            self.n_waiting -= size
            return batch

    def _run(self, batch: list[_Entry]) -> None:
        try:
            answers = list(zip(batch, self._predict([entry.job for entry in batch]), strict=True))
        # A panic in a library written in Rust is no Exception, and must not end this thread.
        except BaseException as error:
            if len(batch) == 1:
                batch[0].future.set_exception(PredictionError(error))
                return
        else:
            for entry, rows in answers:
                entry.future.set_result(rows)
            return
        # One by one, so that only the job at fault fails.
        for entry in batch:
            self._run([entry])


class PredictionError(Exception):
    """The detector failed on a job. The message of the `cause` may quote a post."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(type(cause).__name__)
        self.cause = cause
