"""Reading a cell as annotators left it: tags, votes, ratings, weights and skips."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import regex

from ...errors import DeadpanError
from ...threads import Label
from ..messages import quote_names
from ..records import is_empty
from ..values import know_label, names_sarcasm, parse_list, parse_literal, read_text, simplify_label

Answer = list[str]
"""The tags that one annotator gave; none for a skip."""
_SKIPS = frozenset(("skip", "skipped", "ignore", "ignored"))
_ANSWER_NAMES = ("label", "labels", "value", "choices", "answer", "rating", "name")
_CLASS_NAMES, _WEIGHTS = ("name", "label"), ("value", "score", "probability")
UNSENT = ("discarded", "draft", "rejected", "skipped")


@dataclass(frozen=True, slots=True)
class Vote:
    """One annotator's rating, or 1 for sarcastic and 0 for not, and the file's word for it."""

    score: float
    name: str
    grade: float | None = None
    """The rating on a scale from 0 to 1, where its own scale is known."""
    label: Label | None = None
    """The answer, where the task is not binary."""


def list_answers(value: Any, *, are_votes: bool = True) -> list[Answer]:
    """Read a cell as its annotators' answers. A plain list is one's tags unless `are_votes`."""
    value = _parse_cell(value)
    value = _pair_weights(value) or value
    if isinstance(value, dict):
        if any(name in value for name in _ANSWER_NAMES) or _is_by_class(value):
            return [_list_tags(value)]
        return [_list_tags(item) for item in value.values()]
    if isinstance(value, list | tuple):
        if are_votes or any(isinstance(item, dict | list) for item in value):
            return [_list_tags(item) for item in value] or [[]]
        return [_list_tags(value)]
    return [] if is_empty(value) or not str(value).strip() else [_list_tags(value)]


def read_classes(value: Any, where: str, *, may_be_joined: bool) -> list[str]:
    """Read the names in a cell: one, a list of them, or several joined as in "irony; satire"."""
    value = _parse_cell(value)
    if isinstance(value, dict | list | tuple):
        return _list_tags(value)
    text = "" if is_empty(value) else read_text(value, "label", where)
    return list(
        filter(None, map(str.strip, regex.split("[,;|]", text) if may_be_joined else [text]))
    )


def _parse_cell(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("[", "{")):
        parsed = parse_list(value) or parse_literal(value)
        return parsed if isinstance(parsed, list | dict) else value
    return value


def average_shares(value: Any) -> Vote | None:
    """Read the share of annotators who gave each rating, as in {"1": 0.25, "4": 0.75}."""
    value = _parse_cell(value)
    if not isinstance(value, dict) or len(value) < 2 or not _is_by_class(value):
        return None
    if not all(str(rating).isdecimal() for rating in value) or not sum(value.values()):
        return None
    ratings = list(map(int, value))
    mean = round(fmean(ratings, list(value.values())), 9)
    return Vote(mean, f"{mean:g}", (mean - min(ratings)) / (max(ratings) - min(ratings)))


def read_grade(value: Any, where: str) -> float | None:
    """Read a soft label: a number from 0 to 1, the mean of several, or each rating's share."""
    if shares := average_shares(value):
        return shares.grade
    tags = [tag for answer in list_answers(value) for tag in answer]
    grades = list(map(parse_number, tags))
    if not all(0 <= grade <= 1 for grade in grades):
        raise DeadpanError(
            f"{where}: the grade is {quote_names(tags)}, but must be a number from 0 to 1.",
            "Correct it, or name another column with {grade_column}.",
        )
    return fmean(grades) if grades else None


def parse_number(tag: str) -> float:
    """Read a number with a decimal point or comma; NaN if it is none."""
    try:
        return float(tag.replace(",", "."))
    except ValueError:
        return float("nan")


def _pair_weights(value: Any) -> dict[str, Any] | None:
    """Read classes that stand beside their weights, as {"name": "sarcasm", "value": 0.1}.

    There may be a list of such records, or a list under each of the two keys.
    """
    pairs = []
    for record in value if isinstance(value, list) else [value]:
        if not isinstance(record, dict):
            return None
        name = next((record[key] for key in _CLASS_NAMES if key in record), None)
        # Beside a lone label, a score is how sure someone is of that label.
        keys = _WEIGHTS if isinstance(value, list) and len(value) > 1 else _WEIGHTS[:1]
        weight = next((record[key] for key in keys if key in record), None)
        if isinstance(name, list) and isinstance(weight, list) and len(name) == len(weight):
            pairs += zip(name, weight, strict=True)
        else:
            pairs.append((name, weight))
    weights = {
        name: weight
        for name, weight in pairs
        if isinstance(name, str) and isinstance(weight, int | float) and 0 <= weight <= 1
    }
    return weights if len(weights) == len(pairs) and any(map(names_sarcasm, weights)) else None


def _is_by_class(value: dict[Any, Any]) -> bool:
    """Say whether a record gives each class a weight, as {"sarcastic": 0.7, "literal": 0.3}."""
    if not value or not all(isinstance(weight, int | float) for weight in value.values()):
        return False
    are_shares = all(type(weight) is float and 0 <= weight <= 1 for weight in value.values())
    if are_shares and all(str(name).isdecimal() for name in value):
        return abs(sum(value.values()) - 1) < 0.05
    return {*value} == {"0", "1"} or any(names_sarcasm(str(name)) for name in value)


def _list_tags(value: Any) -> Answer:
    if isinstance(value, dict):
        if value.get("status") in UNSENT:
            return []
        if _is_by_class(value):
            known = [name for name in value if names_sarcasm(str(name))]
            if len(known) == 1 and know_label(str(known[0])):
                # The other classes may be of another matter, such as humour.
                weight = value[known[0]]
                return [str(known[0])] * (weight >= 0.5) + ["not sarcastic"] * (weight <= 0.5)
            return [str(name) for name, weight in value.items() if weight == max(value.values())]
        names = (name for name in value if name in _ANSWER_NAMES or names_sarcasm(str(name)))
        return _list_tags(value[name]) if (name := next(names, None)) else [str(value)]
    if isinstance(value, list | tuple):
        return [tag for item in value for tag in _list_tags(item)]
    text = "" if is_empty(value) else str(value) if isinstance(value, bytes) else value
    text = read_text(text, "label", "").strip()
    return [text] if text and simplify_label(text) not in _SKIPS else []
