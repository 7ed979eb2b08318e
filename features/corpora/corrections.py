"""Labels that lie in a file of their own, so that the corpus stays as it was published.

These are corrections, and the labels of a sample, whose `drawn` says how each post was chosen.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import DeadpanError, log
from ..reading.options import Reading
from ..reading.reader import Row, open_source, read_rows
from ..threads import Label, TaskName, Thread
from .corpus import TEST, TRAIN, Corpus, Key

POST = "post"
"""The column that names a post by its text. It stands in place of a split in such a line's key."""
# The reader wants a column of posts, and each row's split stands in for them.
_READING = Reading(text_column="split", id_column="id", label_column="label", context_column=("",))

RANDOM, PICKED, BROWSED = "random", "picked", "browsed"
SAMPLE = "sample"
"""The field in which a random label names the file that it was drawn from, by `hash_sample`."""


def name_post(thread: Thread) -> str:
    """Name a post by its turns as they were typed, so that the name outlasts its row number."""
    turns = json.dumps([*thread.context, thread.response]).encode()
    # The prefix is the version of this rule. It also keeps a spreadsheet from seeing a number.
    return f"v1-{hashlib.sha256(turns).hexdigest()[:20]}"


def read_corrections(path: Path, task: TaskName = "binary") -> dict[Key, Label]:
    """Read a table of `split,id,label`, and perhaps `post`. The later of two lines counts."""
    corrections = {}
    with open_source(path, _READING.for_task(task)) as source:
        for row in read_rows(source, "required"):
            line = row.thread
            if (split := line.response.strip()) not in (TRAIN, TEST):
                raise DeadpanError(
                    f'{path}: the split of "{line.id[:60]}" is "{split[:60]}". '
                    f"Use {TRAIN} or {TEST}."
                )
            post = str(row.fields.get(POST) or "").strip()
            key = (POST, post) if post else (split, line.id)
            corrections[key] = False if line.label is None else line.label
    return corrections


def find_lines(split: str, row: Thread, corrections: Mapping[Key, Label]) -> list[Key]:
    """List the corrections that are about a raw row. The first one counts."""
    if not corrections:
        return []
    # An id that a spreadsheet would take for a formula is written after an apostrophe.
    keys = (POST, name_post(row)), (split, row.id), (split, "'" + row.id)
    return [key for key in keys if key in corrections]


def correct_labels(corpus: Corpus) -> Corpus:
    """Apply the corrections of a corpus whose test rows are chosen; keep those that changed one."""
    changed, first, used, splits = {}, {}, set(), {}
    for split in (TRAIN, TEST):
        splits[split] = rows = list(corpus.splits[split])
        for place, row in enumerate(rows):
            used.update(lines := find_lines(split, row, corpus.corrections))
            if lines and (label := corpus.corrections[lines[0]]) != row.label:
                rows[place], changed[split, row.id] = replace(row, label=label), label
                first[split, row.id] = row.label
    if unused := sorted(corpus.corrections.keys() - used):
        kind, name = unused[0]
        log.warning(
            f"{len(unused)} line(s) of corpus.corrections match no row, and change nothing. The "
            f'first names the {kind if kind == POST else f"{kind} row"} "{name[:60]}".'
        )
    return replace(
        corpus, train=splits[TRAIN], test=splits[TEST], corrections=changed, uncorrected=first
    )


def hash_sample(threads: Iterable[Thread]) -> str:
    """Name a file by its distinct posts as typed, whatever their order, ids and labels."""
    names = sorted({name_post(thread) for thread in threads})
    return f"v1-{hashlib.sha256(' '.join(names).encode()).hexdigest()[:12]}"


def read_sample(row: Row) -> str | None:
    """Give the hash of the file that a post was drawn from, if its line says."""
    sample = row.fields.get(SAMPLE)
    return sample if isinstance(sample, str) and sample else None


def read_drawn(row: Row) -> str | None:
    """Give how a post came to be labelled, where the file says: random, picked or browsed."""
    drawn = row.fields.get("drawn")
    return drawn if isinstance(drawn, str) and drawn in (RANDOM, PICKED, BROWSED) else None


def is_picked(row: Row) -> bool:
    """Say whether a model or a person chose the post, so that it is no random draw."""
    return read_drawn(row) not in (None, RANDOM)
