"""Asking the teacher a run's open questions, several at a time."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from ....features.chunks import show_progress
from ....features.errors import DeadpanError
from .bookkeeping import KeptAnswers, Worklist
from .client import Teacher
from .prompting import TeacherAnswer

_TRIAL_POSTS, _MOST_FAILURES_IN_A_ROW = 5, 20


class Asking:
    """One run's requests, and what they have cost in tokens."""

    def __init__(self, teacher: Teacher, kept: KeptAnswers) -> None:
        self._teacher, self._kept = teacher, kept
        self.n_read = self.n_written = self._n_misses_in_a_row = 0
        self.last_miss, self._has_graded = "", False

    def ask_all(self, work: Worklist, n_at_once: int) -> None:
        """Ask every open question. An answer is kept before the next request takes its place."""
        questions = work.list_questions()
        running: dict[Future[TeacherAnswer], bytes] = {}
        bar = show_progress("label", work.n_questions, "posts")
        with ThreadPoolExecutor(n_at_once) as pool, bar:
            try:
                while True:
                    # Posts go alone until one is graded, so that a mistake costs few requests.
                    n_allowed = n_at_once if self._has_graded else 1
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
            finally:
                # After an error or Ctrl-C, the answers on their way have still been paid for.
                self._teacher.stop()
                for future, key in running.items():
                    if not future.exception():
                        self._keep(key, future.result())

    def _keep(self, key: bytes, answer: TeacherAnswer) -> None:
        self.n_read += answer.n_read
        self.n_written += answer.n_written
        if answer.outcome == "failed":
            # A post that failed before may be at fault itself, and says nothing of the server.
            self._n_misses_in_a_row += not self._kept.has_failed(key)
            self._kept.add_failure(key)
            self.last_miss = answer.text
            return
        self._kept.add(key, answer)
        self._has_graded |= answer.outcome == "graded"
        if self._has_graded:
            self._n_misses_in_a_row = 0
        else:
            self._n_misses_in_a_row += 1
            self.last_miss = (
                f"the model gave no digit, but {answer.text!r}. Choose another model, or give "
                "other --instructions"
            )

    def _give_up_if_failing(self) -> None:
        most = _MOST_FAILURES_IN_A_ROW if self._has_graded else _TRIAL_POSTS
        if self._n_misses_in_a_row >= most:
            raise DeadpanError(
                f"{self._n_misses_in_a_row} posts in a row got no grade, so the rest were not "
                f"sent. The last time, {self.last_miss}.\nPut that right, and run the command "
                "again: the answers so far are kept."
            )
