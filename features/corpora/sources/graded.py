"""A large language model's grades of real posts, kept by hash, and the corpora that they label."""

import csv
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from ...text.sentences import find_sentences
from ...threads import Thread
from ..corpus import Corpus
from ..grades import label_by_grade
from .figlang import read_figlang
from .forums import GOEMOTIONS_TRAIN, read_github, read_goemotions_file, read_sarc, read_talk
from .tweets import read_complaints, read_figurative, read_tweeteval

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
    with GRADES.open(encoding="ascii", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["key"]: int(row["grade"]) / _TOP_GRADE for row in rows}


def list_reddit_turns() -> list[Thread]:
    """List the replies in the contexts of FigLang Reddit's training rows."""
    threads = read_figlang("reddit").train
    responses = {row.response for row in threads}
    turns = {
        (before, turn): Thread(f"{row.id}_turn_{number}", turn, (before,))
        for row in threads
        for number, (before, turn) in enumerate(pairwise(row.context), 2)
        if turn not in responses
    }
    return list(turns.values())


def list_twitter_turns() -> list[Thread]:
    """List the turns in the contexts of FigLang Twitter's training rows that no test row has."""
    corpus, turns = read_figlang("twitter"), {}
    known = {row.response for row in corpus.threads} | {t for r in corpus.test for t in r.context}
    for row in corpus.train:
        for place, turn in enumerate(row.context):
            if turn not in known:
                before = row.context[:place][-1:]
                turns.setdefault(turn, Thread(f"{row.id}_turn_{place + 1}", turn, before))
    return list(turns.values())


def _unlabel(rows: Iterable[Thread]) -> list[Thread]:
    """Drop labels that are assumed or noisy, so that the grades overrule them."""
    return [replace(row, label=None) for row in rows]


UNLABELLED = {
    "reddit-turns": list_reddit_turns,
    "twitter-turns": list_twitter_turns,
    "goemotions-graded": lambda: _unlabel(read_goemotions_file(GOEMOTIONS_TRAIN)),
    "wikitalk": lambda: read_talk(is_long=False),
    "wikitalk-long": lambda: read_talk(is_long=True),
    "sarc-graded": lambda: _unlabel(read_sarc().train),
    "github-graded": lambda: _unlabel(read_github().train),
    "figurative": read_figurative,
    "complaints": read_complaints,
    "tweeteval": read_tweeteval,
}


def read_graded(name: str) -> Corpus:
    """Read the posts of one source that have a grade, which labels those with no label."""
    rows = add_grades(UNLABELLED[name]())
    return Corpus([label_by_grade(row) for row in rows if row.grade is not None], [])


def read_sincere_sentences() -> Corpus:
    """Read the sentences of the long comments that were graded as plainly sincere."""
    posts = read_graded("github-graded").train + read_graded("wikitalk-long").train
    threads = []
    for post in posts:
        sentences = find_sentences(post.response)
        if (post.grade or 0) < _SINCERE and len(sentences) >= _FEWEST_SENTENCES:
            threads += [Thread(f"{post.id}_{s.start}", s.text, (), False) for s in sentences]
    return Corpus(threads, [])
