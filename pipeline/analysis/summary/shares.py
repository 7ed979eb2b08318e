"""Estimating the share of posts that is sarcastic, which counting the flagged ones gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...metrics.error_rates import FEWEST_OF_A_LABEL, Rates, could_apply
from ...metrics.measures import Estimate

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
    "none": "Nothing. No sound estimate could be made, and `warnings` says why.",
}
"""What each method takes for granted."""
_TOO_WIDE = 0.5
FEWEST_LABELS = 12
"""From this many, an interval is never too wide. Hiding the wide ones would keep the lucky ones."""
# Of each of two tests, so that at most one random sample in twenty-five is doubted.
_LEVEL = 0.02
# People often label equally many of each kind, and chance seldom does, so less evidence will do.
_LEVEL_IF_EVEN = 0.3
# Labels of something else that pass by chance make every figure wrong.
_LEVEL_IF_UNNAMED = 0.001
_MOST_COMPARED = 20_000


def estimate_with_labels(
    labels: np.ndarray, predicted: np.ndarray, others: np.ndarray, n_labels: float | None = None
) -> Estimate:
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


def estimate_without_labels(is_flagged: np.ndarray, known: Sequence[Rates]) -> Estimate | None:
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
    return Estimate(share, min(low, share), max(high, share))


def _correct(flagged: np.ndarray | float, recall: np.ndarray, alarms: np.ndarray) -> np.ndarray:
    return np.clip((flagged - alarms) / np.maximum(recall - alarms, 1e-6), 0, 1)


def estimate_by_counting(share: float, count: float) -> Estimate:
    """Give Wilson's interval for a share of `count` random posts."""
    pull = _Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = _Z * np.sqrt(share * (1 - share) / count + pull / (4 * count)) / (1 + pull)
    return Estimate(float(share), max(float(middle - reach), 0), min(float(middle + reach), 1))


@dataclass(frozen=True)
class Predicted:
    """The posts: an array of rows for each field."""

    probabilities: np.ndarray
    is_flagged: np.ndarray
    unadapted: np.ndarray
    """The log-odds without an adaptation's share, which the sample's labels may have shaped."""
    strata: np.ndarray
    """(posts, columns): a number for the post's group or period in each column."""
    labels: np.ndarray
    """NaN unless the post is in the sample."""
    texts: np.ndarray
    """In the sample, a number that the copies of one post share."""
    is_learned: np.ndarray
    """In the sample, whether the detector may have learned from the post."""

    def take(self, rows: Any) -> "Predicted":
        """Keep some rows."""
        return Predicted(*(getattr(self, field.name)[rows] for field in fields(self)))

    def split(self) -> tuple["Predicted", "Predicted"]:
        """Give the sample, and the other posts."""
        is_other = np.isnan(self.labels)
        return self.take(~is_other), self.take(is_other)


class Estimator:
    """Estimates for any of a file's posts, from its labels if they pass the checks.

    `known` is None if the detector that scored the posts is unknown. `is_drawn` says that the
    labels are known to be this file's random sample, and `is_named` that they are of sarcasm.
    """

    def __init__(
        self,
        posts: Predicted,
        known: Sequence[Rates] | None,
        *,
        is_drawn: bool = False,
        is_named: bool = True,
    ) -> None:
        sample, others = posts.split()
        self.warnings: list[str] = []
        if sample.labels.size and not is_drawn:
            if doubt := _doubt_draw(sample, others) or _doubt_meaning(sample, is_named=is_named):
                self.warnings.append(f"the {len(sample.labels):,} labels are not used: {doubt}")
                posts = replace(posts, labels=np.full(len(posts.labels), np.nan))
            elif others.labels.size and not sample.labels.any():
                self.warnings.append(
                    f"none of the {len(sample.labels):,} labels is sarcastic. Unless they are a "
                    "random sample, with the sarcastic posts left in, the share is too low."
                )
        if known and posts.labels.size and not all(could_apply(r, posts.unadapted) for r in known):
            known = []
        self._posts, self._known, self._is_drawn = posts, known, is_drawn
        self.has_labels = len(np.unique(posts.split()[0].texts)) >= FEWEST_LABELS
        if not self.has_labels and not np.isnan(posts.labels).all():
            self.warnings.append(f"fewer than {FEWEST_LABELS} labelled posts are too few to use.")

    def estimate(self, places: Any) -> dict[str, Any]:
        """Estimate for the posts at these places, or say in `warnings` why it can't be done."""
        posts = self._posts.take(places)
        sample, others = posts.split()
        if not posts.labels.size:
            found = "there are no posts to estimate from."
        else:
            found = self._use_labels(sample, others) if self.has_labels else self._use_rates(posts)
        result = {"posts": len(posts.labels), "labelled": len(np.unique(sample.texts))}
        if isinstance(found, str):
            absent = {"share": None, "low": 0.0, "high": 1.0, "method": "none"}
            return result | absent | {"warnings": [found]}
        result |= {
            name: round(x, 4) for name, x in zip(("share", "low", "high"), found, strict=True)
        }
        return result | {"method": "labels" if self.has_labels else "error_rates"}

    def _use_labels(self, sample: Predicted, others: Predicted) -> Estimate | str:
        copies = np.unique(sample.texts, return_counts=True)[1]
        if len(copies) < FEWEST_LABELS:
            return f"fewer than {FEWEST_LABELS} of these posts are labelled."
        if not self._is_drawn and _is_lopsided(sample, others):
            return f"some groups or periods have far more than their share of the labels. {_FIX}"
        # Kish's effective size: ten copies of each post are worth one.
        worth = float(copies.sum() ** 2 / (copies**2).sum())
        # The detector is too often right about posts that it learned from to help with those.
        predicted = sample.probabilities * (not sample.is_learned.any())
        return estimate_with_labels(sample.labels, predicted, others.probabilities, worth)

    def _use_rates(self, posts: Predicted) -> Estimate | str:
        if self._known is None:
            return f"predictions don't say how often their detector errs. {_FIX}"
        if not self._known:
            return (
                "the detector's error rates on such posts are unknown: it keeps none, or they "
                f"would rest on picked posts, on other posts, or on fewer than {FEWEST_OF_A_LABEL} "
                f"of a label. {_FIX}"
            )
        found = estimate_without_labels(posts.is_flagged, self._known)
        if found and found.high - found.low > _TOO_WIDE:
            return f"the share could be anything from {found.low:.0%} to {found.high:.0%}. {_FIX}"
        return found if found and 0 < found.value < 1 else _word_rates(posts, self._known)


def _doubt_draw(sample: Predicted, others: Predicted) -> str | None:
    """A random sample's scores are spread as the other posts' are."""
    from scipy.stats import ks_2samp, mannwhitneyu

    if not others.labels.size:
        return None
    if sample.labels.all():
        return "all are sarcastic. If a blank means not sarcastic, fill it in."
    name = "unadapted" if sample.is_learned.any() else "probabilities"
    own = getattr(sample, name)
    rest = np.random.default_rng(0).permutation(getattr(others, name))[:_MOST_COMPARED]
    is_even = sample.labels.mean() == 0.5

    def differ(scores: np.ndarray) -> bool:
        tests: Any = mannwhitneyu(scores, rest), ks_2samp(scores, rest, method="asymp")
        return any(test.pvalue < (_LEVEL_IF_EVEN if is_even else _LEVEL) for test in tests)

    # Copies of a post may be the labeller's, or be as common among the other posts.
    if not (differ(own) and differ(own[np.unique(sample.texts, return_index=True)[1]])):
        return None
    return (
        "they don't look like a random sample, since "
        f"{'exactly half are sarcastic, and ' * bool(is_even)}their scores are spread unlike the "
        "other posts'. The detector flags "
        f"{sample.is_flagged.mean():.0%} of them and {others.is_flagged.mean():.0%} of the others. "
        + _FIX
    )


def _doubt_meaning(sample: Predicted, *, is_named: bool) -> str | None:
    """Labels of sarcasm rise with the scores. A mere `label` of 0 or 1 has to show that it does."""
    from scipy.stats import mannwhitneyu

    sides = sample.probabilities[sample.labels == 1], sample.probabilities[sample.labels == 0]

    def are_scored(direction: str, level: float) -> bool:
        test: Any = all(map(len, sides)) and mannwhitneyu(*sides, alternative=direction)
        return bool(test) and test.pvalue < level

    if are_scored("less", _LEVEL):
        return (
            "they run against the detector's scores, so they seem to mean something else. Name the "
            'labels of sarcasm with --label-column and --positive, or none with --label-column "".'
        )
    if is_named or are_scored("greater", _LEVEL_IF_UNNAMED):
        return None
    return (
        "neither their column's name nor the detector's scores show that they mark sarcasm. If "
        "they do, name the column with --label-column."
    )


def _is_lopsided(sample: Predicted, others: Predicted) -> bool:
    """Say whether the labels crowd into some groups or periods, as a file's first rows do."""
    from scipy.stats import ks_2samp

    columns = zip(sample.strata.T, others.strata.T, strict=True)
    tests: Any = (ks_2samp(own, rest, method="asymp") for own, rest in columns)
    return bool(others.labels.size) and any(test.pvalue < _LEVEL / 2 for test in tests)


def _word_rates(posts: Predicted, known: Sequence[Rates]) -> str:
    recall, alarms = np.mean([(rates.recall, rates.false_alarms) for rates in known], axis=0)
    return (
        f"the detector flags {posts.is_flagged.mean():.0%} of these posts. That should lie clearly "
        f"between the {alarms:.0%} of sincere posts and the higher share of sarcastic ones, "
        f"{recall:.0%}, that it is known to flag, or correcting it has no meaning. {_FIX}"
    )
