"""Writing a summary as one HTML page, with the report's styles."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np

from ....features.threads import Thread
from ..report.page import TEMPLATES, render_page
from .grouping import split_posts
from .shares import FEWEST_LABELS
from .table import Summary

# As many as the page has colours, and a reader can tell apart.
_MOST_LINES = 6
_N_EXAMPLES = 3


def write_summary(
    summary: Summary, whole: Mapping[str, Any], threads: Iterable[Thread], name: str, every: str
) -> str:
    """Return the page. `threads` are the summary's posts, of which it keeps the examples."""
    groups = split_posts(summary.groups.values(), len(summary.probabilities))
    cells = summary.describe_cells() if summary.periods else {}
    largest = sorted(groups, key=lambda group: -len(groups[group]))[:_MOST_LINES]
    lines = {group: [] for group in sorted(largest)}
    days = {key[-1]: _count_days(key[-1]) for key in cells if key[-1]}
    for key, found in cells.items():
        if key[:-1] in lines and key[-1]:
            lines[key[:-1]].append((days[key[-1]], found))
    values = {
        "name": name,
        "every": every,
        "whole": whole,
        "columns": list(summary.groups),
        "names": {g: " · ".join(value or "(blank)" for value in g) or "All posts" for g in groups},
        "totals": summary.describe_by(summary.groups.values()),
        "cells": cells,
        "lines": lines,
        "days": sorted(days.items()),
        "examples": _pick_examples(summary, groups, threads),
        "fewest_labels": FEWEST_LABELS,
    }
    return render_page("shares.html", values, [TEMPLATES / "picture.js"])


def _count_days(period: str) -> int:
    return date.fromisoformat(f"{period}-01"[:10]).toordinal()


def _pick_examples(
    summary: Summary, groups: Mapping[tuple[str, ...], np.ndarray], threads: Iterable[Thread]
) -> dict[tuple[str, ...], dict[str, float]]:
    """Give each group's flagged posts of the highest probability, and no text twice."""
    best = {}
    for group, places in groups.items():
        flagged = places[summary.counted["flagged"][places] == 1]
        # Copies of a post have one probability.
        firsts = np.unique(-summary.probabilities[flagged].round(6), return_index=True)[1]
        best[group] = flagged[firsts[:_N_EXAMPLES]].tolist()
    wanted = {place for places in best.values() for place in places}
    texts = {place: thread.response for place, thread in enumerate(threads) if place in wanted}
    return {
        group: {texts[place]: summary.probabilities[place] for place in places}
        for group, places in best.items()
    }
