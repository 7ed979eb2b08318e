"""Estimating the share of posts that is sarcastic, which counting the flagged ones gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ..metrics.error_rates import FEWEST_OF_A_LABEL, Rates, could_apply

_Z = 1.959964
# With few labels of one class, the variance that the probabilities seem to save is mostly luck.
_DOUBT = 4
_N_DRAWS = 4000
_FIX = "Label 100 random posts, such as those that `deadpan explore` draws, and pass --labels."
ASSUMPTIONS = {
    "labels": "The labelled posts are a random sample of the posts, and their labels are right.",
    "error_rates": "The detector errs on these posts as often as on a corpus that it was "
    "cross-validated on. That is often untrue: label 100 random posts, and give them with "
    "--labels.",
    "probabilities": "The detector keeps no error rates, so this is its mean probability. That "
    "holds only if sarcasm is as common here as in its training rows, and the interval allows for "
    "nothing but chance: label 100 random posts, and give them with --labels.",
    "none": "Nothing. No sound estimate could be made, and `warnings` says why.",
}
"""What each method takes for granted."""
_TOO_WIDE = 0.5
# Of each of two tests, so that at most one random sample in twenty-five is doubted.
_LEVEL = 0.02
# People often label equally many of each kind, and chance seldom does, so less evidence will do.
_LEVEL_IF_EVEN = 0.3
_MOST_COMPARED = 20_000


class Share(NamedTuple):
    """An estimate, and its 95% interval."""

    share: float
    low: float
    high: float


def estimate_with_labels(
    labels: np.ndarray, predicted: np.ndarray, others: np.ndarray, n_labels: float | None = None
) -> Share:
    """Prediction-powered inference with power tuning (Angelopoulos et al. 2023, PPI++).

    `labels` are a random sample's, `predicted` its probabilities, and `others` those of the posts
    without a label. `n_labels` is what the sample is worth, if it repeats posts. The interval is
    Wilson's at the number of labels that would be as precise, since a normal interval is far too
    short for a rare class.
    """
    n_labels, n_others, truth = n_labels or len(labels), len(others), labels.astype(float)
    n_rarer = n_labels * min(truth.mean(), 1 - truth.mean())
    if not (n_rarer and n_others and predicted.var()):
        return estimate_by_counting(truth.mean(), n_labels)
    spread = np.concatenate([predicted, others]).var()
    slope = np.cov(truth, predicted, bias=True)[0, 1] / ((1 + n_labels / n_others) * spread)
    weight = float(np.clip(slope, 0, 1))
    share = float(np.clip(truth.mean() + weight * (others.mean() - predicted.mean()), 0, 1))
    variance = (truth - weight * predicted).var() + weight**2 * spread * n_labels / n_others
    saved = max(1 - variance / truth.var(), 0) * n_rarer / (n_rarer + _DOUBT)
    return estimate_by_counting(share, n_labels / (1 - saved))


def estimate_without_labels(is_flagged: np.ndarray, known: Sequence[Rates]) -> Share | None:
    """Correct the flagged share for the detector's two error rates (Rogan and Gladen 1978).

    The interval draws the flagged share, one of the known corpora and its rates, so it widens
    where the rates differ between corpora. It assumes that these posts are like one of them.
    There is no estimate unless recall is clearly above the false-alarm rate, and the flagged
    share could lie between the two.
    """
    generator = np.random.default_rng(0)

    def draw(rate: np.ndarray | float, count: np.ndarray | int) -> np.ndarray:
        return generator.beta(rate * count + 0.5, (1 - rate) * count + 0.5, _N_DRAWS)

    table = np.array([rates[:4] for rates in known])
    recall, n_sarcastic, alarms, n_sincere = generator.choice(table, _N_DRAWS).T
    recall, alarms = draw(recall, n_sarcastic), draw(alarms, n_sincere)
    flagged = float(is_flagged.mean())
    drawn = _correct(draw(flagged, len(is_flagged)), recall, alarms)
    low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
    if (recall <= alarms).mean() > 0.025 or low == high:
        return None
    share = float(_correct(flagged, table[:, 0].mean(), table[:, 2].mean()))
    return Share(share, min(low, share), max(high, share))


def _correct(flagged: np.ndarray | float, recall: np.ndarray, alarms: np.ndarray) -> np.ndarray:
    return np.clip((flagged - alarms) / np.maximum(recall - alarms, 1e-6), 0, 1)


def estimate_by_counting(share: float, count: float) -> Share:
    """Give Wilson's interval for a share of `count` random posts."""
    pull = _Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = _Z * np.sqrt(share * (1 - share) / count + pull / (4 * count)) / (1 + pull)
    return Share(float(share), max(float(middle - reach), 0), min(float(middle + reach), 1))


@dataclass(frozen=True)
class Predicted:
    """The posts, and any labelled sample from another file: an array of rows for each field."""

    probabilities: np.ndarray
    is_flagged: np.ndarray
    unadapted: np.ndarray
    """The log-odds without an adaptation's share, which the sample's labels may have shaped."""
    is_post: np.ndarray
    labels: np.ndarray
    """NaN unless the row is in the sample."""
    texts: np.ndarray
    """In the sample, a number that the copies of one post share."""
    is_learned: np.ndarray
    """In the sample, whether the detector has learned from the row."""

    def take(self, rows: Any) -> "Predicted":
        """Keep some rows."""
        return Predicted(*(getattr(self, field.name)[rows] for field in fields(self)))

    def split(self) -> tuple["Predicted", "Predicted"]:
        """Give the sample, and the other posts."""
        is_other = np.isnan(self.labels)
        return self.take(~is_other), self.take(is_other & self.is_post)


def estimate_share(
    rows: Predicted, known: Sequence[Rates] | None, slices: dict[str, dict[str, np.ndarray]]
) -> dict[str, Any]:
    """Estimate for all posts and for each slice's rows, with `warnings` about the whole.

    `known` is None for a detector that was never scored.
    """
    warnings, (sample, others) = [], rows.split()
    if len(others.labels) and sample.labels.size and sample.labels.all():
        warnings.append(
            f"all {len(sample.labels):,} labels are sarcastic, so they are no random sample and "
            "are not used. If a blank means not sarcastic, fill it in."
        )
        rows = replace(rows, labels=np.full(len(rows.labels), np.nan))
    elif len(others.labels) and sample.labels.size:
        warnings += _doubt_sample(sample, others)
    if known and not all(could_apply(rates, rows.unadapted[rows.is_post]) for rates in known):
        known = []
    result = _describe(rows, known)
    if result["share"] is not None and result["high"] - result["low"] > _TOO_WIDE:
        warnings.append(
            f"the share could be anything from {result['low']:.0%} to {result['high']:.0%}, so "
            f"don't quote it. {_FIX}"
        )
    result["warnings"] = warnings + result.get("warnings", [])
    by = {
        column: {value: _describe(rows.take(kept), known) for value, kept in values.items()}
        for column, values in slices.items()
    }
    methods = {each["method"] for values in by.values() for each in values.values()}
    assumes = {method: ASSUMPTIONS[method] for method in sorted({result["method"], *methods})}
    return result | ({"by": by} if by else {}) | {"assumes": assumes}


def _doubt_sample(sample: Predicted, others: Predicted) -> list[str]:
    """A random sample's scores are spread as the other posts' are."""
    from scipy.stats import ks_2samp, mannwhitneyu

    if not sample.labels.any():
        return [
            f"none of the {len(sample.labels):,} labels is sarcastic. Unless they are a random "
            "sample, with the sarcastic posts left in, the share is too low."
        ]
    name = "unadapted" if sample.is_learned.any() else "probabilities"
    own = getattr(sample, name)[np.unique(sample.texts, return_index=True)[1]]
    rest = np.random.default_rng(0).permutation(getattr(others, name))[:_MOST_COMPARED]
    tests: Any = mannwhitneyu(own, rest), ks_2samp(own, rest, method="asymp")
    is_even = sample.labels.mean() == 0.5
    if not any(test.pvalue < (_LEVEL_IF_EVEN if is_even else _LEVEL) for test in tests):
        return []
    return [
        "the labelled posts don't look like a random sample, so the share may be far off: "
        f"{'exactly half are sarcastic, and ' * bool(is_even)}their scores are spread unlike the "
        "other posts'. The detector flags "
        f"{sample.is_flagged.mean():.0%} of them and {others.is_flagged.mean():.0%} of the others. "
        + _FIX
    ]


def _describe(rows: Predicted, known: Sequence[Rates] | None) -> dict[str, Any]:
    """Estimate in the best way that the rows allow."""
    (sample, others), posts = rows.split(), rows.take(rows.is_post)
    found, method, warning = None, "none", None
    if sample.labels.size:
        # Kish's effective size: ten copies of each post are worth one.
        worth = len(sample.texts) ** 2 / (np.unique(sample.texts, return_counts=True)[1] ** 2).sum()
        # The detector is too often right about posts that it learned from to help with those.
        predicted = sample.probabilities * (not sample.is_learned.any())
        method = "labels"
        found = estimate_with_labels(sample.labels, predicted, others.probabilities, float(worth))
    elif not posts.labels.size:
        warning = "there are no posts to estimate from."
    elif known is None:
        found = estimate_by_counting(posts.probabilities.mean(), len(posts.labels))
        method, warning = "probabilities", f"this is only the detector's mean probability. {_FIX}"
    elif not known:
        warning = (
            "the detector's error rates on such posts are unknown: they would rest on picked "
            f"posts, on other posts, or on fewer than {FEWEST_OF_A_LABEL} of a label. {_FIX}"
        )
    else:
        found = estimate_without_labels(posts.is_flagged, known)
        method = "error_rates" if found else "none"
        warning = None if found and 0 < found.share < 1 else _word_rates(posts, known)
    figures = found._asdict() if found else {"share": None, "low": 0.0, "high": 1.0}
    figures["flagged"] = float(posts.is_flagged.mean()) if posts.labels.size else None
    result = {"posts": len(posts.labels), "labelled": len(np.unique(sample.texts))}
    result |= {name: value and round(value, 4) for name, value in figures.items()}
    return result | {"method": method} | ({"warnings": [warning]} if warning else {})


def _word_rates(posts: Predicted, known: Sequence[Rates]) -> str:
    recall, alarms = np.mean([(rates.recall, rates.false_alarms) for rates in known], axis=0)
    return (
        f"the detector flags {posts.is_flagged.mean():.0%} of these posts. That should lie clearly "
        f"between the {alarms:.0%} of sincere posts and the higher share of sarcastic ones, "
        f"{recall:.0%}, that it is known to flag, or correcting it has no meaning. {_FIX}"
    )
