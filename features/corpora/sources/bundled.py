"""Corpora that come with deadpan. All are model-written and model-labelled."""

import csv
import random
from collections.abc import Mapping
from pathlib import Path

from ...reading.options import Reading
from ...reading.reader import read_threads
from ...threads import SARCASM, Thread
from ..corpus import Corpus
from .download import read_csv

DATA = Path(__file__).parents[1] / "data"
_FILLINGS = 6
_NAMES = """Aaliyah Abdul Ahmed Aisha Amit Avi Brad Carlos Chinedu Connor Darnell DeShawn Emily
    Fatima Greg Hannah Hassan Igor Jamal Jesus Jose Karen Keisha Latoya Mei Mohammed Moshe Olga
    Priya Rivka Sven Tyrone Wei Yusuf"""


def read_sample() -> Corpus:
    """Read the few threads that show that the pipeline works."""
    reading = Reading(context_column=("earlier", "parent"), quoting="none")
    train, test = (
        read_threads(DATA / f"sample/{s}.tsv", reading, "required") for s in ("train", "test")
    )
    return Corpus(train, test)


def read_contrast() -> Corpus:
    """Read pairs of a sarcastic and a sincere thread that differ little. A pair is a group.

    The test rows are the behavioural set: plain cases, written apart, and scored by kind.
    """
    reading = Reading(slice_column=("kind",), quoting="none")
    behaviour = read_threads(DATA / "behaviour.tsv", reading, "required")
    return Corpus(_read_pairs(DATA / "contrast"), behaviour)


def read_genres() -> Corpus:
    """Read such pairs in the genres that no public corpus here has: reviews, debate and comedy."""
    return Corpus(_read_pairs(DATA / "genres"), [])


def _read_pairs(folder: Path) -> list[Thread]:
    threads, counts = [], {}
    for path in sorted(folder.glob("*.tsv")):
        for row in read_csv(path, delimiter="\t"):
            pair, context = row["pair"], (row["context"],) if row["context"] else ()
            counts[pair] = counts.get(pair, 0) + 1
            name, label = f"{pair}_{counts[pair]}", row["label"] == SARCASM
            threads.append(Thread(name, row["response"], context, label, pair))
    return threads


def read_fairness() -> Corpus:
    """Read sentences that differ only in a group of people, a name or a dialect.

    Each training sentence is filled with a few groups, and each test sentence with every group.
    The two sets of sentences were written apart, and some groups are only in the test rows.
    """
    groups, names = _read_table("groups"), _NAMES.split()
    trained = [group for group in groups if group["use"] != "test"]
    corpus, draws = Corpus([], []), random.Random(0)
    for number, row in enumerate(_read_table("templates"), 1):
        fillings = zip(
            draws.sample(trained, _FILLINGS), draws.sample(names, _FILLINGS), strict=True
        )
        for place, (group, name) in enumerate(fillings, 1):
            key, text = f"sentence_{number}", _fill(row["response"], group | {"name": name})
            corpus.train.append(Thread(f"{key}_{place}", text, (), row["label"] == SARCASM, key))
    for number, row in enumerate(_read_table("dialects"), 1):
        label, key = row["label"] == SARCASM, f"meaning_{row['pair']}"
        corpus.train.append(Thread(f"dialect_{number}", row["response"], (), label, key))
    for number, row in enumerate(_read_table("test"), 1):
        for place, group in enumerate((g for g in groups if g["use"] != "train"), 1):
            key, text = f"test_{number}", _fill(row["response"], group)
            label = row["label"] == SARCASM
            slices = (("sarcasm about" if label else "sincere about", group["people"]),)
            corpus.test.append(Thread(f"{key}_{place}", text, (), label, key, slices=slices))
    return corpus


def _fill(sentence: str, words: Mapping[str, str]) -> str:
    text = sentence.format_map(words)
    return text[0].upper() + text[1:] if sentence.startswith("{") else text


def _read_table(name: str) -> list[dict[str, str]]:
    return list(read_csv(DATA / f"fairness/{name}.tsv", delimiter="\t", quoting=csv.QUOTE_NONE))
