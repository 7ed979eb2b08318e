"""Writing a summary as one HTML page, with the report's styles."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any

import numpy as np

from ..report.rendering import TEMPLATES, render_page
from .grouping import split_posts
from .shares import FEWEST_LABELS
from .table import Summary

# As many as the page has colours, and a reader can tell apart.
_MOST_LINES = 6
_N_EXAMPLES = 3


def write_summary(
    summary: Summary, whole: Mapping[str, Any], texts: Sequence[str], name: str, every: str | None
) -> str:
    """Return the page. `texts` are those of the summary's posts."""
    parts = split_posts(summary.groups.values(), len(texts))
    groups = {
        values: {
            "name": " · ".join(value or "(blank)" for value in values) or "All posts",
            "figures": summary.describe(places),
            "periods": {},
            "examples": _pick_examples(summary, places, texts),
        }
        for values, places in parts.items()
    }
    cells = summary.describe_cells() if every else {}
    for (*values, period), figures in cells.items():
        groups[tuple(values)]["periods"][period] = figures
    largest = sorted(groups, key=lambda values: -len(parts[values]))[:_MOST_LINES]
    rows = [whole, *(group["figures"] for group in groups.values()), *cells.values()]
    content = {
        "name": name,
        "every": every,
        "whole": whole,
        "columns": list(summary.groups),
        "groups": list(groups.values()),
        "lines": [groups[values] for values in sorted(largest)],
        "days": {key[-1]: _count_days(key[-1]) for key in cells if key[-1]},
        "method": next((row["method"] for row in rows if row["share"] is not None), None),
        "fewest_labels": FEWEST_LABELS,
    }
    return render_page(TEMPLATES / "shares.html", content, [TEMPLATES / "picture.js"])


def _count_days(period: str) -> int:
    return date.fromisoformat(f"{period}-01"[:10]).toordinal()


def _pick_examples(summary: Summary, places: np.ndarray, texts: Sequence[str]) -> dict[str, float]:
    """Give the flagged texts of the highest probability, each once."""
    flagged = places[summary.counted["flagged"][places]]
    ranked = flagged[np.argsort(-summary.probabilities[flagged], kind="stable")]
    found = {texts[place]: float(summary.probabilities[place]) for place in map(int, ranked)}
    return dict(islice(found.items(), _N_EXAMPLES))
