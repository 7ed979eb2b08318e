"""A detector's error rates: measuring them, finding them again, and checking that they apply."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

FEWEST_OF_A_LABEL = 25
"""Rates from fewer posts than this are never used."""
_MOST_LOGITS = 200
# The Kolmogorov-Smirnov statistic that chance passes once in a hundred times.
_CRITICAL = 1.63


class Rates(NamedTuple):
    """How often a detector flagged the sarcastic and the sincere posts of one corpus."""

    recall: float
    n_sarcastic: int
    false_alarms: float
    n_sincere: int
    logits: Sequence[Sequence[float]] = ()
    """Of the sincere and of the sarcastic posts: quantiles of the unadapted log-odds."""


def measure_rates(labels: np.ndarray, decisions: np.ndarray, unadapted: np.ndarray) -> Rates | None:
    """Measure the rates of out-of-fold decisions, if each label has enough rows."""
    n_sarcastic, n_sincere = int(labels.sum()), int((~labels).sum())
    if min(n_sarcastic, n_sincere) < FEWEST_OF_A_LABEL:
        return None
    recall, alarms = (round(float(decisions[rows].mean()), 4) for rows in (labels, ~labels))
    logits = [_thin(unadapted[rows]) for rows in (~labels, labels)]
    return Rates(recall, n_sarcastic, alarms, n_sincere, logits)


def list_rates(scores: Mapping[str, Any] | None) -> list[Rates]:
    """Find the error rates in a detector's scores: each corpus's that was left out, or its own."""
    if not scores:
        return []
    if "before" in scores:
        # An adapted detector's other scores may be those of a few picked posts.
        return [Rates(**rates) for rates in scores.get("error_rates", ())]
    found = [
        Rates(
            s.get("sarcasm_recall", 0),
            s["sarcastic_rows"],
            s.get("sincere_flagged", 0),
            s["rows"] - s["sarcastic_rows"],
        )
        for s in (scores.get("corpora") or {"": scores}).values()
    ]
    return [
        rates for rates in found if min(rates.n_sarcastic, rates.n_sincere) >= FEWEST_OF_A_LABEL
    ]


def could_apply(rates: Rates, unadapted: np.ndarray) -> bool:
    """Say whether some mix of the sample's two labels would have these posts' log-odds.

    None would if the sample was picked by its scores, or came from other posts.
    """
    if not rates.logits:
        return True
    cuts, shares = np.concatenate(rates.logits), np.linspace(0, 1, 101)
    sincere, sarcastic, posts = (
        np.searchsorted(np.sort(values), cuts, side="right") / len(values)
        for values in (*rates.logits, unadapted)
    )
    mixes = np.outer(1 - shares, sincere) + np.outer(shares, sarcastic)
    n_sincere, n_sarcastic = map(len, rates.logits)
    noise = (1 - shares) ** 2 / n_sincere + shares**2 / n_sarcastic + 1 / len(unadapted)
    return bool((np.abs(mixes - posts).max(axis=1) <= _CRITICAL * np.sqrt(noise)).any())


def _thin(values: np.ndarray) -> list[float]:
    count = min(len(values), _MOST_LOGITS)
    return np.quantile(values, (np.arange(count) + 0.5) / count).astype(float).round(4).tolist()
