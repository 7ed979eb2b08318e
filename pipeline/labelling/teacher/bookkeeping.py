"""What a run keeps: every answer for good, its posts while it lasts, and what became of them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from ....features.corpora.grades import describe_agreement
from ....features.errors import log
from ....features.storage import cache_folder
from ....features.threads import Thread
from .prompting import TeacherAnswer

_ANSWERS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (
    key BLOB PRIMARY KEY, max_tokens, outcome, grade, text, n_read, n_written
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""
_RUN = """
CREATE TABLE posts (key BLOB, record TEXT);
CREATE TABLE questions (key BLOB UNIQUE, question TEXT, has_failed);
"""
_ENOUGH_TO_TELL = 20
_REASONS = {
    "empty": "were empty, and not sent",
    "refused": "were refused",
    "no_grade": "got an answer that is no digit from 0 to 9",
    "failed": "got no whole answer: run the same command again to ask for those alone",
}


def find_answers() -> Path:
    """Give the file of answers, whose name holds its format's version."""
    return cache_folder() / "answers" / "v1.sqlite"


class KeptAnswers:
    """Answers by the hash of their question. Each is committed alone, so a kill loses none."""

    def __init__(self) -> None:
        find_answers().parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(find_answers(), timeout=60, isolation_level=None)
        self._database.executescript(_ANSWERS)

    def find(self, key: bytes) -> TeacherAnswer | None:
        """Return the kept answer, if it is whole.

        A row that records a `max_tokens` was kept without that check, and so is checked here.
        """
        found = self._database.execute(
            "SELECT outcome, grade, text, n_read, n_written FROM answers WHERE key = ? AND ("
            "max_tokens IS NULL OR outcome = 'refused' "
            "OR outcome != 'cut' AND text != '' AND n_written < max_tokens)",
            (key,),
        ).fetchone()
        return TeacherAnswer(*found) if found else None

    def add(self, key: bytes, answer: TeacherAnswer) -> None:
        """Keep a whole answer."""
        values = (key, None, *astuple(answer))
        self._database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def add_failure(self, key: bytes) -> None:
        """Note that a question was sent and brought no answer."""
        self._database.execute("REPLACE INTO failures VALUES (?)", (key,))

    def has_failed(self, key: bytes) -> bool:
        """Say whether that has happened to a question."""
        return bool(
            self._database.execute("SELECT 1 FROM failures WHERE key = ?", (key,)).fetchone()
        )

    def close(self) -> None:
        """Close the file."""
        self._database.close()


class Worklist:
    """A run's posts and its distinct open questions, in a temporary file so memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_RUN)
        self.n_posts = self.n_questions = 0

    def add_post(self, key: bytes | None, record: dict[str, Any]) -> None:
        """Add an output row, with the key of its question if it has one."""
        self._database.execute("INSERT INTO posts VALUES (?, ?)", (key, json.dumps(record)))
        self.n_posts += 1

    def add_question(self, key: bytes, question: str, *, has_failed: bool) -> None:
        """Add a question, unless another post has the same."""
        statement = "INSERT OR IGNORE INTO questions VALUES (?, ?, ?)"
        self.n_questions += self._database.execute(statement, (key, question, has_failed)).rowcount

    def list_posts(self) -> Iterator[tuple[bytes | None, dict[str, Any]]]:
        """Yield the rows in the order in which they came."""
        for key, record in self._database.execute("SELECT * FROM posts ORDER BY rowid"):
            yield key, json.loads(record)

    def list_questions(self) -> Iterator[tuple[bytes, str]]:
        """Yield the questions with their keys. Those that failed in an earlier run come last."""
        statement = "SELECT key, question FROM questions ORDER BY has_failed, rowid"
        return self._database.execute(statement)

    def close(self) -> None:
        """Delete the file."""
        self._database.close()


class Tally:
    """Counts the posts by their outcome, and compares the grades with any labels."""

    def __init__(self, teacher: str) -> None:
        self._teacher, self.counts = teacher, Counter[str]()
        self._examples: dict[str, str] = {}
        self._lowest, self._highest = 1.0, 0.0
        self._labelled: list[Thread] = []

    def add(self, answer: TeacherAnswer | None, label: bool | None, *, is_empty: bool) -> None:
        """Count one post."""
        self.counts[answer.outcome if answer else "empty" if is_empty else "failed"] += 1
        if answer and answer.text:
            self._examples.setdefault(answer.outcome, repr(answer.text))
        if answer and (grade := answer.grade) is not None:
            self._lowest, self._highest = min(self._lowest, grade), max(self._highest, grade)
        if answer and label is not None:
            graded = Thread("", "", label=label, grade=answer.grade, teacher=self._teacher)
            self._labelled.append(graded)

    def report(self, last_failure: str) -> None:
        """Say how many posts have a grade, and why the others have none."""
        log.info(
            f"{self.counts['graded']:,} of {self.counts.total():,} posts have a grade. They are "
            f"model-labelled, by {self._teacher}."
        )
        examples = self._examples | {"failed": last_failure}
        for outcome, reason in _REASONS.items():
            if n_posts := self.counts[outcome]:
                example = f" For example: {examples[outcome]}." if examples.get(outcome) else ""
                log.warning(f"{n_posts:,} post(s) have no grade, as they {reason}.{example}")
        if self.counts["graded"] >= _ENOUGH_TO_TELL and not self._lowest <= 0.5 < self._highest:
            log.warning(
                f"every grade lies from {self._lowest:.2f} to {self._highest:.2f}, so all the "
                "posts have one label. The model may be too small for this task."
            )
        if agreement := describe_agreement(self._labelled):
            log.info(agreement)
