"""How a post came to be labelled, which the explorer and `deadpan label` write in `drawn`."""

import hashlib
from collections.abc import Iterable

from ..reading.reader import Row
from ..threads import Thread
from .corrections import name_post

RANDOM, PICKED, BROWSED = "random", "picked", "browsed"
SAMPLE = "sample"
"""The field in which a random label names the file that it was drawn from, by `hash_sample`."""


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
