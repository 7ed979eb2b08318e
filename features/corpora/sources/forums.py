"""Replies on Reddit, from SARC, and comments on GitHub's issues."""

import csv
import zlib
from collections.abc import Iterable

from ...threads import Thread
from ..corpus import Corpus
from .download import Repository

_SARC, _GITHUB = "data/test.csv", "dataset/annotated_comment_level.csv"
SARC = Repository(
    "sarc",
    "lindenmg/Sarcasm-Detection/265e63262b16cd819b8a6149a963f81f3a02edd9",
    {_SARC: "6e29c8324cc89fb72970440c0cde4d191c9614d761dd54ce5d1a58d546962cb1"},
)
GITHUB = Repository(
    "github-comments",
    "vcu-swim-lab/incivility-dataset/5e76aa97b0f57a4cf58c021469c79d4d1e805885",
    {_GITHUB: "8feaef255cb9a741626c3ce10835c69405a75fb070993c2f2f6619c00c5cd972"},
)
# Other kinds of incivility, such as impatience, may or may not be sarcastic.
_GITHUB_LABELS = {"None": False, "Irony": True, "Mocking": True}


def read_sarc() -> Corpus:
    """Read replies with their posts' titles. A fifth of the posts give the test rows."""
    with SARC.fetch(_SARC).open(encoding="utf-8", newline="") as file:
        threads = [
            Thread(
                f"reply_{n}", row["reply"], (row["post"],), row["sarcasm"] == "1", row["post_id"]
            )
            for n, row in enumerate(csv.DictReader(file, delimiter="\t"), 1)
        ]
    return _hold_out(threads, one_in=5)


def read_github() -> Corpus:
    """Read comments, labelled if they are civil, ironic or mocking. A third of the issues test."""
    with GITHUB.fetch(_GITHUB).open(encoding="utf-8", newline="") as file:
        threads = [
            Thread(
                f"comment_{row['id']}",
                row["comment_body"],
                label=_GITHUB_LABELS.get(row["tbdf"]),
                group=row["issue_id"],
            )
            for row in csv.DictReader(file)
        ]
    return _hold_out(threads, one_in=3)


def read_labelled_github() -> Corpus:
    """Read only the comments that have a label."""
    corpus = read_github()
    train, test = ([r for r in rows if r.label is not None] for rows in (corpus.train, corpus.test))
    return Corpus(train, test)


def _hold_out(threads: Iterable[Thread], one_in: int) -> Corpus:
    """Neither corpus comes with a split, so each group's hash decides."""
    corpus = Corpus([], [])
    for row in threads:
        is_test = zlib.crc32(str(row.group).encode()) % one_in == 0
        (corpus.test if is_test else corpus.train).append(row)
    return corpus
