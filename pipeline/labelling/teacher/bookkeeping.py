"""Keeping every answer, so that no question is paid for twice."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from ....features.errors import DeadpanError
from ....features.storage import cache_folder
from .prompting import TeacherAnswer

_ANSWERS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (
    key BLOB PRIMARY KEY, max_tokens, outcome, grade, text, n_read, n_written
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""


def find_answers() -> Path:
    """Give the file of answers, whose name holds its format's version."""
    return cache_folder() / "answers" / "v1.sqlite"


class KeptAnswers:
    """Answers by the hash of their question. Each is committed alone, so a kill loses none."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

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


@contextmanager
def open_answers() -> Iterator[KeptAnswers]:
    """Open the file of answers, or make it."""
    find_answers().parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(find_answers(), timeout=60, isolation_level=None)) as database:
            database.executescript(_ANSWERS)
            yield KeptAnswers(database)
    except sqlite3.DatabaseError as error:
        raise DeadpanError(
            f"{find_answers()} can't be used: {error}.\n"
            "Free some disk space. If that file is damaged, move it away, and all is asked anew."
        ) from None
