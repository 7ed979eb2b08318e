"""Corpora that come with deadpan. All are model-written and model-labelled."""

import csv
from pathlib import Path

from ...reading.options import Reading
from ...reading.reader import read_threads
from ...threads import SARCASM, Thread
from ..corpus import Corpus

SAMPLE = Path(__file__).parents[1] / "data" / "sample"
CONTRAST = Path(__file__).parents[1] / "data" / "contrast"
GENRES = Path(__file__).parents[1] / "data" / "genres"


def read_sample() -> Corpus:
    """Read the few threads that show that the pipeline works."""
    reading = Reading(context_column=("earlier", "parent"), quoting="none")
    train, test = (
        read_threads(SAMPLE / f"{s}.tsv", reading, "required") for s in ("train", "test")
    )
    return Corpus(train, test)


def read_contrast() -> Corpus:
    """Read pairs of a sarcastic and a sincere thread that differ little. A pair is a group.

    The test rows are the behavioural set: plain cases, written apart, and scored by kind.
    """
    reading = Reading(slice_column=("kind",), quoting="none")
    behaviour = read_threads(CONTRAST.with_name("behaviour.tsv"), reading, "required")
    return Corpus(_read_pairs(CONTRAST), behaviour)


def read_genres() -> Corpus:
    """Read such pairs in the genres that no public corpus here has: reviews, debate and comedy."""
    return Corpus(_read_pairs(GENRES), [])


def _read_pairs(folder: Path) -> list[Thread]:
    threads, counts = [], {}
    for path in sorted(folder.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                pair, context = row["pair"], (row["context"],) if row["context"] else ()
                counts[pair] = counts.get(pair, 0) + 1
                name, label = f"{pair}_{counts[pair]}", row["label"] == SARCASM
                threads.append(Thread(name, row["response"], context, label, pair))
    return threads
