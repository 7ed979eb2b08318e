"""Asking the teacher a run's open questions, several at a time."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from ....features.chunks import show_progress
from ....features.errors import DeadpanError
from .bookkeeping import KeptAnswers, Worklist
from .client import Failure, Teacher
from .prompting import TeacherAnswer

_MOST_FAILURES_IN_A_ROW = 20


class Asking:
    """One run's requests, and what they have cost in tokens."""

    def __init__(self, teacher: Teacher, kept: KeptAnswers) -> None:
        self._teacher, self._kept = teacher, kept
        self.n_answers = self.n_read = self.n_written = self._n_failures_in_a_row = 0
        self.last_failure = ""

    def ask_all(self, work: Worklist, n_at_once: int) -> None:
        """Ask every open question. An answer is kept before the next request takes its place."""
        questions = work.list_questions()
        running: dict[Future[TeacherAnswer | Failure], bytes] = {}
        # The first goes alone, so that a wrong key or address costs one request.
        n_allowed, bar = 1, show_progress("label", work.n_questions, "posts")
        with ThreadPoolExecutor(n_at_once) as pool, bar:
            try:
                while True:
                    for key, question in islice(questions, n_allowed - len(running)):
                        running[pool.submit(self._teacher.ask, question)] = key
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        self._keep(running[future], future.result())
                        del running[future]
                        bar.set_postfix_str(f"{self.n_read + self.n_written:,} tokens", False)
                        bar.update()
                    self._give_up_if_failing()
                    n_allowed = n_at_once
            finally:
                # After an error or Ctrl-C, the answers on their way have still been paid for.
                self._teacher.stop()
                for future, key in running.items():
                    if not future.exception():
                        self._keep(key, future.result())

    def _keep(self, key: bytes, result: TeacherAnswer | Failure) -> None:
        if isinstance(result, Failure):
            # A post that failed before may be at fault itself, and says nothing of the server.
            self._n_failures_in_a_row += not self._kept.has_failed(key)
            self._kept.add_failure(key)
            self.last_failure = result.reason
            return
        self._kept.add(key, result)
        self._n_failures_in_a_row = 0
        self.n_answers += 1
        self.n_read += result.n_read
        self.n_written += result.n_written

    def _give_up_if_failing(self) -> None:
        if self._n_failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise DeadpanError(
                f"{self._n_failures_in_a_row} requests in a row failed. The last time, "
                f"{self.last_failure}.\nPut that right, and run the same command again: the "
                "answers so far are kept."
            )
