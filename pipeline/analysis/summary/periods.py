"""From dates as people type them to days, weeks and months."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from typing import Any

from dateutil import parser

from ....features.errors import DeadpanError
from ....features.reading.messages import quote_names
from ....features.reading.names import split_words
from ....features.reading.reader import Source
from ....features.reading.roles.columns import Kind

PERIODS, ORDERS = ("day", "week", "month"), ("day-first", "month-first")
_NAMES = {"date", "datetime", "time", "timestamp", "created"}
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")
_UNIX = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")
_TWO_NUMBERS = re.compile(r"(?<![\d./:-])(\d\d?)[./ -] ?(\d\d?)[./ -] ?\d\d")
# dateutil fills in what a date lacks. Where that matters, these give two different periods.
_FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 20)


def find_date_column(source: Source) -> str:
    """Find the one column that holds dates, or else is named for them."""
    kinds = {n: part.columns.kind(n) for part in source.parts for n in part.columns.samples}
    dated = [name for name, kind in kinds.items() if kind == Kind.DATES]
    found = dated or [name for name in kinds if _NAMES.intersection(split_words(name))]
    # A nested date is about something else, such as the author's account.
    found = [name for name in found if "." not in name] or found
    if len(found) != 1:
        cause = f"the columns {quote_names(found)} could each" if found else "no column seems to"
        raise DeadpanError(f"{source.name}: {cause} hold the dates.\nName one with --date-column.")
    return found[0]


def drop_time(text: str) -> str:
    """Spell all the moments of a day alike, so that each day is parsed once."""
    if unix := _UNIX.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC).date().isoformat()
    return _TIME.sub("12:00", text, count=1)


def name_periods(dates: Mapping[str, str], every: str, order: str | None) -> dict[str, str]:
    """Name each date's period by its first day, or as 2026-03. `dates` says where each stands."""
    pairs = {text: found for text in dates if (found := _TWO_NUMBERS.search(text))}
    is_day_first = (order or _find_order(pairs, dates)) == ORDERS[0]
    periods = {"": ""}
    for text in filter(None, dates):
        day_first = is_day_first and text in pairs
        names = set()
        with suppress(ValueError, OverflowError):
            how: dict[str, Any] = {"ignoretz": True, "dayfirst": day_first}
            days = [parser.parse(text, default=filler, **how) for filler in _FILLERS]
            # dateutil swaps the two numbers where they can't be in the order that it was told.
            if text not in pairs or days[0].day == int(pairs[text][2 - day_first]):
                names = {_name_period(day.date(), every) for day in days}
        if len(names) != 1:
            raise DeadpanError(
                f"{dates[text]} is no whole date{f' that is {order}' * bool(order)}.\n"
                "Write it as in 2026-03-14, leave it blank, or name another --date-column."
            )
        periods[text] = names.pop()
    return periods


def _find_order(pairs: Mapping[str, re.Match[str]], dates: Mapping[str, str]) -> str:
    """Tell whether the day or the month comes first, by a number over 12."""
    shown = {
        order: text
        for text, pair in pairs.items()
        for order, number in zip(ORDERS, pair.groups(), strict=True)
        if int(number) > 12
    }
    if len(shown) > 1:
        first, second = (dates[shown[order]] for order in ORDERS)
        raise DeadpanError(
            f"{first} has the day first, but {second} has the month first.\n"
            "Write all dates in one way, such as 2026-03-14."
        )
    unclear = [text for text, pair in pairs.items() if int(pair[1]) != int(pair[2])]
    if unclear and not shown:
        raise DeadpanError(
            f"{dates[unclear[0]]} could have the day or the month first, and no other date shows "
            "which.\nSay so with --date-order day-first or --date-order month-first."
        )
    return next(chain(shown, ORDERS))


def _name_period(day: date, every: str) -> str:
    first = day - timedelta(day.weekday() if every == "week" else 0)
    return first.isoformat()[: 7 if every == "month" else None]
