"""Asking the teacher about a run's posts, several at a time, and saying what became of them."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from ....features.chunks import show_progress
from ....features.errors import DeadpanError, log
from ....features.threads import Thread
from .bookkeeping import KeptAnswers
from .choosing import is_empty
from .client import Teacher
from .prompting import TeacherAnswer, write_question

_TRIAL_POSTS, _MOST_FAILURES_IN_A_ROW = 5, 20
_ENOUGH_TO_TELL = 20
_REASONS = {
    "empty": "were empty, and not sent",
    "refused": "were refused",
    "no_grade": "got an answer that is no digit from 0 to 9",
    "failed": "got no whole answer: run the same command again to ask for those alone",
}


class Asking:
    """One run's posts, and the distinct `questions` about them that have no kept answer."""

    def __init__(
        self, teacher: Teacher, kept: KeptAnswers, threads: Sequence[Thread], n_turns: int
    ) -> None:
        self._teacher, self._kept = teacher, kept
        self._n_read = self._n_written = self._n_misses_in_a_row = self.n_known = 0
        self._last_miss, self._has_graded = "", False
        self._keys: list[bytes | None] = []
        self._answers: dict[bytes | None, TeacherAnswer] = {None: TeacherAnswer("empty", None, "")}
        self.questions: dict[bytes, str] = {}
        for thread in threads:
            question = write_question(thread, n_turns)
            self._keys.append(key := None if is_empty(thread) else teacher.name_question(question))
            if key and (answer := kept.find(key)):
                self._answers[key] = answer
                self.n_known += 1
            elif key:
                self.questions[key] = question

    def ask_all(self, n_at_once: int) -> list[TeacherAnswer]:
        """Give each post's answer. An answer is kept before the next request takes its place."""
        # Those that failed in an earlier run come last.
        keys = iter(sorted(self.questions, key=self._kept.has_failed))
        running: dict[Future[TeacherAnswer], bytes] = {}
        bar = show_progress("label", len(self.questions), "posts")
        with ThreadPoolExecutor(n_at_once) as pool, bar:
            try:
                while True:
                    # Posts go alone until one is graded, so that a mistake costs few requests.
                    n_allowed = n_at_once if self._has_graded else 1
                    for key in islice(keys, n_allowed - len(running)):
                        running[pool.submit(self._teacher.ask, self.questions[key])] = key
                    if not running:
                        break
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        self._keep(running[future], future.result())
                        del running[future]
                        bar.set_postfix_str(f"{self._n_read + self._n_written:,} tokens", False)
                        bar.update()
                    self._give_up_if_failing()
            finally:
                # After an error or Ctrl-C, the answers on their way have still been paid for.
                self._teacher.stop()
                for future, key in running.items():
                    if not future.exception():
                        self._keep(key, future.result())
        if self._n_read or self._n_written:
            log.info(f"{self._n_read:,} tokens were read, and {self._n_written:,} written.")
        return [self._answers[key] for key in self._keys]

    def _keep(self, key: bytes, answer: TeacherAnswer) -> None:
        self._answers[key] = answer
        self._n_read += answer.n_read
        self._n_written += answer.n_written
        if answer.outcome == "failed":
            # A post that failed before may be at fault itself, and says nothing of the server.
            self._n_misses_in_a_row += not self._kept.has_failed(key)
            self._kept.add_failure(key)
            self._last_miss = answer.text
            return
        self._kept.add(key, answer)
        self._has_graded |= answer.outcome == "graded"
        if self._has_graded:
            self._n_misses_in_a_row = 0
        else:
            self._n_misses_in_a_row += 1
            self._last_miss = (
                f"the model gave no digit, but {answer.text!r}. Choose another model, or give "
                "other --instructions"
            )

    def _give_up_if_failing(self) -> None:
        most = _MOST_FAILURES_IN_A_ROW if self._has_graded else _TRIAL_POSTS
        if self._n_misses_in_a_row >= most:
            raise DeadpanError(
                f"{self._n_misses_in_a_row} posts in a row got no grade, so the rest were not "
                f"sent. The last time, {self._last_miss}.\nPut that right, and run the command "
                "again: the answers so far are kept."
            )


def report_answers(answers: Sequence[TeacherAnswer], teacher: str) -> None:
    """Say how many posts have a grade, and why the others have none. Raise if none has one."""
    grades = [answer.grade for answer in answers if answer.grade is not None]
    log.info(
        f"{len(grades):,} of {len(answers):,} posts have a grade. They are model-labelled, by "
        f"{teacher}."
    )
    for outcome, reason in _REASONS.items():
        if texts := [answer.text for answer in answers if answer.outcome == outcome]:
            example = next((f" For example: {text!r}." for text in texts if text), "")
            log.warning(f"{len(texts):,} post(s) have no grade, as they {reason}.{example}")
    if not grades:
        raise DeadpanError(
            "no post has a grade, so nothing was written.\n"
            "Put right what is named above, or choose another --teacher."
        )
    if len(grades) >= _ENOUGH_TO_TELL and not min(grades) <= 0.5 < max(grades):
        log.warning(
            f"every grade lies from {min(grades):.2f} to {max(grades):.2f}, so all the posts have "
            "one label. The model may be too small for this task."
        )
