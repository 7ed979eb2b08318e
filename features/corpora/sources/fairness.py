"""Sentences that differ only in a group of people, a name or a dialect."""

import csv
import random
from collections.abc import Mapping
from pathlib import Path

from ...threads import SARCASM, Thread
from ..corpus import Corpus

FAIRNESS = Path(__file__).parents[1] / "data" / "fairness"
_FILLINGS = 6
_NAMES = """Aaliyah Abdul Ahmed Aisha Amit Avi Brad Carlos Chinedu Connor Darnell DeShawn Emily
    Fatima Greg Hannah Hassan Igor Jamal Jesus Jose Karen Keisha Latoya Mei Mohammed Moshe Olga
    Priya Rivka Sven Tyrone Wei Yusuf"""


def read_fairness() -> Corpus:
    """Fill each training sentence with a few groups, and each test sentence with every group.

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
    with (FAIRNESS / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
