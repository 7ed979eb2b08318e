"""A large language model's grades of real posts, kept by hash, and the corpora that they label."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...text.sentences import find_sentences
from ...threads import Thread
from ..corpus import Corpus
from ..grades import label_by_grade
from .download import read_csv
from .forums import read_github, read_talk

GRADES = Path(__file__).parents[1] / "data" / "teacher" / "grades.tsv"
BUNDLED_TEACHER = "the bundled teacher"
_TOP_GRADE = 9

_SINCERE, _FEWEST_SENTENCES = 0.15, 3


def hash_post(row: Thread) -> str:
    """Name what the teacher read: the raw response, and the turn before it."""
    text = f"{row.context[-1] if row.context else ''}\n{row.response}"
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:10]


def add_grades(rows: Iterable[Thread]) -> list[Thread]:
    """Give each row the teacher's grade, or none, as a file from `deadpan label` would."""
    grades = _read_grades()
    return [replace(r, grade=grades.get(hash_post(r)), teacher=BUNDLED_TEACHER) for r in rows]


@cache
def _read_grades() -> dict[str, float]:
    return {row["key"]: int(row["grade"]) / _TOP_GRADE for row in read_csv(GRADES, delimiter="\t")}


def keep_graded(rows: Iterable[Thread]) -> list[Thread]:
    """Keep the rows that the teacher graded, with their grades."""
    return [row for row in add_grades(rows) if row.grade is not None]


def label_by_teacher(rows: Iterable[Thread]) -> list[Thread]:
    """Label those rows by their grades, which overrule any label that was assumed or is noisy."""
    return [label_by_grade(replace(row, label=None)) for row in keep_graded(rows)]


def read_sincere_sentences() -> Corpus:
    """Read the sentences of the long comments that were graded as plainly sincere."""
    posts = keep_graded(read_github().train + read_talk(is_long=True))
    threads = []
    for post in posts:
        sentences = find_sentences(post.response)
        if (post.grade or 0) < _SINCERE and len(sentences) >= _FEWEST_SENTENCES:
            threads += [Thread(f"{post.id}_{s.start}", s.text, (), False) for s in sentences]
    return Corpus(threads, [])
