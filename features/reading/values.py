"""Reading one cell as text, as an id, as turns or as a label."""

import ast
import json
import math
import warnings
from functools import lru_cache
from itertools import islice
from typing import Any

import regex

from ..errors import DeadpanError
from ..patterns import lazy_regex
from .limits import MAX_TURNS
from .messages import quote_names

_SARCASTIC = r"(?:sarcasm|sarcastic|sarcast|sarc|irony|ironic|iron)"
_TRUE = lazy_regex(rf"1|true|t|yes|y|s|accept|(?:is)?{_SARCASTIC}")
_FALSE = lazy_regex(rf"0|false|f|no|n|ns|not|reject|(?:is)?(?:not|non|no|un){_SARCASTIC}")
_PYTHON_STRING = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
# pandas writes a list into a CSV cell as Python does, and an array as NumPy does, without commas.
_PYTHON_LIST = lazy_regex(rf"\[{_PYTHON_STRING}(?:(?:,\s*+|\s++){_PYTHON_STRING})*+\]")
_TURN_TEXT = ("content", "text", "value", "utterance", "message", "body")
_MAX_LITERAL = 100_000
ABSENT: Any = object()
"""What a record has at a path that it lacks; None is a value."""


def is_missing(value: Any) -> bool:
    """Say whether a cell holds nothing; the words `null` and `NA` are text."""
    return value is None or value is ABSENT or (isinstance(value, float) and math.isnan(value))


def read_text(value: Any, what: str, where: str) -> str:
    """Read a single value as text: spreadsheets turn a post such as `100` into a number."""
    if type(value) is str:
        return value
    if isinstance(value, list | tuple | dict | bytes):
        raise DeadpanError(
            f"{where}: the {what} is a {type(value).__name__}, but must be text.",
            f"Correct it, or name another column with {{{what}_column}}.",
        )
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value) if isinstance(value, bool) else str(value)


def join_parts(value: Any) -> Any:
    """Join a text that is stored as a list of runs, each a string or a record with a `text`."""
    if not isinstance(value, list):
        return value
    parts = (part.get("text") if isinstance(part, dict) else part for part in value)
    return "".join(part for part in parts if isinstance(part, str))


def parse_runs(text: str) -> Any:
    """Read a cell of runs in JSON, with or without a list around them. Any other text stays."""
    runs = _parse_json(f"[{text}]") if text.startswith('{"') else None
    if not runs or not all(isinstance(run, dict) for run in runs):
        return text
    return next((value for value in runs[0].values() if isinstance(value, list)), runs)


def find_turn_text(turn: Any) -> Any:
    """Take the text out of a turn such as {"role": ..., "content": ...}."""
    if isinstance(turn, dict):
        for name in _TURN_TEXT:
            if name in turn:
                return join_parts(turn[name])
    return turn


def read_id(value: Any, where: str) -> str:
    """Read an id, refusing one that was rounded before it reached us."""
    if isinstance(value, float) and abs(value) >= 2**53:
        raise DeadpanError(
            f"{where}: the id {value} is stored as a floating-point number, and has lost digits.",
            "Export the ids as text, or number the rows with {id_column=}.",
        )
    return read_text(value, "id", where)


def read_feature(text: str) -> float | str | None:
    """Read one of the user's own features: a number, else a category; an empty cell is None."""
    try:
        number = float(text)
    except ValueError:
        return text or None
    return number if math.isfinite(number) else None


def read_turns(values: list[Any], where: str) -> tuple[str, ...]:
    """Read the context from its cells: each a list, a list written out as text, or one turn."""
    turns = []
    for value in values:
        listed = parse_list(value) if isinstance(value, str) else value
        if isinstance(listed, list | tuple):
            turns += listed
        elif not is_missing(value) and value != "":
            turns.append(value)
    if len(turns) > MAX_TURNS:
        raise DeadpanError(
            f"{where}: the context is over the limit of {MAX_TURNS:,} turns a thread.\n"
            "Keep only the last ones."
        )
    return tuple(read_text(find_turn_text(turn), "context", where) for turn in turns)


def parse_list(text: str) -> list[Any] | None:
    """Read a list of strings or records that was written into a cell."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    if _PYTHON_LIST.fullmatch(text) and not isinstance(_parse_json(text), list):
        # One more than the limit is enough to be refused.
        strings = islice(regex.finditer(_PYTHON_STRING, text), MAX_TURNS + 1)
        listed = [parse_literal(string[0]) for string in strings]
        return None if None in listed else listed
    listed = parse_literal(text) if text.startswith("[{'") else _parse_json(text)
    # "[1]" is a turn that happens to parse.
    if isinstance(listed, list) and (not listed or any(isinstance(t, str | dict) for t in listed)):
        return listed
    return None


def parse_literal(text: str) -> Any:
    """Read a value as Python writes it; None if it isn't one."""
    if text[0] in "[{" and len(text) > _MAX_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def read_label(value: Any, positive: str | tuple[str, ...] | None, where: str) -> bool | None:
    """Read a label; an empty cell has none. With `positive`, every other value is not sarcasm."""
    text = read_text(value, "label", where).strip()
    if not text:
        return None
    if positive is not None:
        names = (positive,) if isinstance(positive, str) else positive
        return simplify_label(text) in map(simplify_label, names)
    if (label := know_label(text)) is None:
        raise DeadpanError(
            f"{where}: label {quote_names([text])} is neither sarcastic nor not sarcastic.",
            "Use 1/0, true/false or yes/no, or name the sarcastic value with {positive}. "
            "For ratings, pass {label_threshold}; if these are no labels, {label_column=}. "
            "To train on more than two classes, pass {task=multiclass}.",
        )
    return label


def translate_label(value: Any, own: tuple[str, ...] | None, where: str) -> Any:
    """Turn a detector's own name for a class into a usual one. Any other label stays."""
    names = [simplify_label(name) for name in own or ()]
    text = read_text(value, "label", where) if names else ""
    if simplify_label(text) not in names:
        return value
    is_sarcastic = simplify_label(text) == names[1]
    meaning = "sarcastic" if is_sarcastic else "not sarcastic"
    if know_label(text) not in (None, is_sarcastic):
        raise DeadpanError(
            f"{where}: label {quote_names([text])} means {meaning} to this detector, but usually "
            "the opposite.",
            "Name the sarcastic value with {positive}.",
        )
    return meaning if know_label(text) is None else value


@lru_cache(maxsize=256)
def know_label(text: str) -> bool | None:
    """Say what a usual label means; None for any other."""
    word = simplify_label(text)
    return True if _TRUE.fullmatch(word) else False if _FALSE.fullmatch(word) else None


def names_sarcasm(text: str) -> bool:
    """Say whether a label is a word for sarcasm or for its absence, which "yes" and 1 are not."""
    return know_label(text) is not None and bool(regex.search(_SARCASTIC, text.casefold()))


@lru_cache(maxsize=256)
def simplify_label(label: str) -> str:
    """Spell a label in one way: 1.0 as 1, and "Not sarcastic" as notsarcastic."""
    try:
        return f"{float(label.replace(',', '.')):g}"
    except ValueError:
        return regex.sub(r"(?<=\p{L})[\s_-]++", "", label.strip().casefold())


def are_usual_labels(other: str, sarcastic: str) -> bool:
    """Say whether two labels are mere spellings of the default ones, as 0 and 1 are."""
    is_known = (know_label(other), know_label(sarcastic)) == (False, True)
    return is_known and "iron" not in sarcastic.casefold()
