"""Bringing the manifest of an earlier release to today's format.

Each step writes down what its format left to defaults, so that no later default changes a stored
detector's numbers.
"""

from typing import Any

from .manifest import FORMAT_VERSION

Values = dict[str, Any]

_NO_RULES = {"long_posts": None, "obey_marks": False}
# Format 3 holds CLD2's codes. fastText spells two otherwise, and doesn't know the others.
_RESPELLED = {"iw": "he", "jw": "jv"}
_UNTOLD = """aa ab ak ay bi chr crs dz fj fo ha haw hmn ig ik iu kha kl ks lg lif ln mfe mi na nr
    nso ny om rn rw sg sm sn ss st syr ti tlh tn to ts ve wo xh xx za zu"""


def migrate(values: Values) -> Values:
    """Turn a manifest of any format into one of today's that gives the same numbers."""
    for version, step in enumerate((_from_version_1, _from_version_2, _from_version_3), 1):
        if values["format_version"] <= version:
            values = step(values)
    return values | {"format_version": FORMAT_VERSION}


def _from_version_1(values: Values) -> Values:
    """It had the first cleaning and framing. It kept no scores, nor what `auto` had meant."""
    states = values["states"]
    return values | {
        "cleaning": values["cleaning"] | {"version": 1},
        "features": [
            name.removeprefix("feature:")
            for name in values["stacker"]["terms"]
            if name.startswith("feature:")
        ],
        "states": {name: state_set | {"framing": 1} for name, state_set in states.items()},
        "precisions": {
            name: state_set["precision"]
            for name, state_set in states.items()
            if state_set["precision"] not in ("auto", "fastest")
        },
    }


def _from_version_2(values: Values) -> Values:
    """It left case as it was typed, read only a long post's start, and ignored marks."""
    cleaning = values["cleaning"] | {"language": "auto", "even_case": False}
    return values | {"cleaning": cleaning, "judging": _NO_RULES}


def _from_version_3(values: Values) -> Values:
    """With a language that can't be told, none of its posts must be taken for foreign."""
    stored: list[str] = values.get("languages") or []
    codes = {_RESPELLED.get(code, code) for code in stored}
    can_be_told = codes and codes.isdisjoint(_UNTOLD.split())
    return values | {"languages": sorted(codes) if can_be_told else None}
