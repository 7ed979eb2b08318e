"""Choosing the columns that hold labels."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

import regex

from ..names import ANNOTATORS_LABEL, is_named, names_key, recognize
from ..site_formats.entries import Paths
from ..values import know_label, names_sarcasm, simplify_label
from .answers import list_answers
from .columns import Columns

# `label_2` is an annotator's, but `soft_label.2` is a class's share.
_NUMBERED = regex.compile(r"(?<![.\d])\d")
_ALL_ANSWERS = ("annotation", "annotations", "judgments", "judgements")


def choose_labels(columns: Columns) -> Paths:
    """Choose the columns of labels. Several are several annotators'."""
    if columns.reading.label_column is not None:
        return columns.list_flagged("label")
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
    if len(numbered) > 1 and not any(named.values()):
        stems = {regex.sub(r"\d++|(?<![^\W_])\w$", "", name) for name in numbered}
        if len(stems) == 1 and len(numbered) >= len(named):
            return tuple(numbered)
    return columns.pick("label", {n: (sure, -free[n].count(".")) for n, sure in named.items()})


def choose_grade(columns: Columns) -> Paths:
    """Choose the column of soft labels. A lone `grade` may be a school's, so it needs the flag."""
    if columns.reading.grade_column is not None:
        return columns.list_flagged("grade")
    return ("grade",) if {"grade", "teacher"} <= columns.survey.samples.keys() else ()


def _may_be_label(columns: Columns, name: str) -> bool:
    """Tell labels from a nested detail such as `image.label`."""
    is_told = columns.reading.positive is not None or columns.reading.label_threshold is not None
    return "." not in name.removeprefix(columns.prefix) or is_told or _holds_labels(columns, name)


def _holds_labels(
    columns: Columns, name: str, is_label: Callable[[str], Any] | None = None
) -> bool:
    values = columns.survey.samples[name][:50]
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
    asked = [n for n in asked if columns.survey.samples[n] and not names_key(n)]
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
