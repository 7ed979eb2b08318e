"""Choosing the columns that hold labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..messages import quote_names
from ..names import ANNOTATORS_LABEL, is_named, names_key, recognize, split_words
from ..site_formats.entries import Paths
from ..values import know_label, names_sarcasm, simplify_label
from .annotations import list_answers
from .columns import Columns

# `label_2` is an annotator's, but `soft_label.2` is a class's share.
_NUMBERED = lazy_regex(r"(?<![.\d])\d")
_ALL_ANSWERS = ("annotation", "annotations", "judgments", "judgements")
# People who judge sarcasm reach a kappa of 0.2 or more, which fewer posts can't show.
_LEAST_KAPPA, _FEWEST_POSTS = 0.1, 30


def choose_labels(columns: Columns) -> Paths:
    """Choose the columns of labels. Several are several annotators', or else one for each label."""
    if columns.reading.label_column is not None:
        return columns.list_flagged("label")
    own = columns.reading.own_labels
    if columns.reading.own_task == "multilabel" and own and len(columns.find(own)) == len(own):
        return columns.find(own)
    free, named = columns.list_free(), columns.list_named("label")
    if columns.site_format.label:
        return _choose_answers(columns, free)
    named = {name: sure for name, sure in named.items() if _may_be_label(columns, name)}
    # A record of labels is read whole.
    named = {name: sure for name, sure in named.items() if name.rpartition(".")[0] not in named}
    numbered = [name for name in named if _NUMBERED.search(name)]
    if not named:
        numbered = [n for n in free if is_named(n, ANNOTATORS_LABEL) and _holds_labels(columns, n)]
        named = {n: True for n in free if free[n] in _ALL_ANSWERS and _holds_labels(columns, n)}
    are_all_numbered = len(numbered) >= max(len(named), 2) and not any(named.values())
    if are_all_numbered and _share_a_stem(numbered):
        return tuple(numbered)
    return columns.pick("label", {n: (sure, -free[n].count(".")) for n, sure in named.items()})


def _share_a_stem(names: Sequence[str]) -> bool:
    """Say whether names differ only in a number or a last letter, as `label_1` and `label_2` do."""
    return len({regex.sub(r"\d++|(?<![^\W_])\w$", "", name) for name in names}) == 1


def check_annotators(columns: Columns, names: Paths, tallies: Counter[tuple[int, int]]) -> None:
    """Refuse a vote among columns that answer different questions, as irony and satire do."""
    if len(names) < 2 or not tallies or _share_a_stem(names):
        return
    topics = {tuple(filter(names_sarcasm, split_words(name))) for name in names}
    if len(topics) > 1:
        sign = "their names differ in what they ask"
    elif tallies.total() >= _FEWEST_POSTS and _measure_kappa(tallies) < _LEAST_KAPPA:
        sign = "they hardly agree more often than by chance"
    else:
        return
    raise DeadpanError(
        f"{columns.first_where}: the columns {quote_names(names)} look like different "
        f"labels and not like annotators of one, since {sign}.",
        "Give {label_column} the one column that says whether a post is sarcastic. If they are "
        "annotators, call them label_1, label_2 and so on. To learn each, pass {task=multilabel}.",
    )


def _measure_kappa(tallies: Counter[tuple[int, int]]) -> float:
    """Fleiss's kappa, from the pairs of votes on one post; 1 if no two differ."""
    both = sum(n * yes * (yes - 1) for (yes, _), n in tallies.items())
    neither = sum(n * no * (no - 1) for (_, no), n in tallies.items())
    split = sum(n * yes * no for (yes, no), n in tallies.items())
    return (both * neither - split**2) / ((both + split) * (neither + split)) if split else 1


def choose_grade(columns: Columns) -> Paths:
    """Choose the column of soft labels. A lone `grade` may be a school's, so it needs the flag."""
    if columns.reading.grade_column is not None:
        return columns.list_flagged("grade")
    return ("grade",) if {"grade", "teacher"} <= columns.samples.keys() else ()


def _may_be_label(columns: Columns, name: str) -> bool:
    """Tell labels from a nested detail such as `image.label`."""
    is_told = columns.reading.positive is not None or columns.reading.label_threshold is not None
    return "." not in name.removeprefix(columns.prefix) or is_told or _holds_labels(columns, name)


def _holds_labels(
    columns: Columns, name: str, is_label: Callable[[str], Any] | None = None
) -> bool:
    values = columns.samples[name][:50]
    texts = [text for value in values for answer in list_answers(value) for text in answer]
    if is_label:
        return any(map(is_label, texts))
    own = {simplify_label(name) for name in columns.reading.own_labels or ()}
    return (
        sum(know_label(t) is not None or simplify_label(t) in own for t in texts) > len(texts) / 2
    )


def _choose_answers(columns: Columns, free: dict[str, str]) -> Paths:
    """Choose among an annotation tool's questions the one that is about sarcasm."""
    patterns = columns.site_format.label
    if not any("*" in pattern for pattern in patterns):
        return columns.keep_present(patterns)[:1]
    asked = [name for name in free if any(fnmatchcase(name, pattern) for pattern in patterns)]
    asked = [n for n in asked if columns.samples[n] and not names_key(n)]
    about = [n for n in asked if _holds_labels(columns, n, names_sarcasm)] or [
        name
        for name in asked
        if any((recognize(part) or ("",))[0] == "label" for part in name.split("."))
    ]
    if patterns == ("*",):
        asked = [name for name in asked if _holds_labels(columns, name)]
    found = about or asked
    found = [name for name in found if name.rpartition(".")[0] not in found]
    if len(found) > 1:
        raise columns.refuse_tie("label", found)
    return tuple(found)
