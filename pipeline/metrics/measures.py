"""Measures of decisions and probabilities, with their intervals, and the slices that they are of.

This is the one bootstrap. Rows of a group are not independent, so whole groups are resampled.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...features.errors import DeadpanError
from ...features.tasks import BINARY, Task, split_classes
from ...features.threads import Thread

# Below this many groups, plain percentiles give intervals that are too narrow.
_FEW_GROUPS = 50

# Each resample is a pass over the rows, so these intervals use no more than this many.
_MAX_RESAMPLES = 500
_CELLS_AT_ONCE = 200_000
_N_BINS = 10
SOFT_MEASURES = {"cross_entropy": "cross-entropy", "manhattan": "Manhattan distance"}
_LEAST_PROBABILITY = 1e-12
_DRAWS_AT_ONCE = 100
# Scores are marked if fewer groups than this hold a row of either label.
FEW = 10

MAX_SLICE_VALUES = 100
Slices = dict[str, dict[str, np.ndarray]]
"""For each column, a mask of the rows that have each of its values."""


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


def draw_counts(counts: np.ndarray, n_resamples: int, seed: int) -> np.ndarray:
    """Resample groups, of which `counts` are of each kind: (kinds,) -> (resamples, kinds).

    Groups that add the same to a figure are interchangeable, so only their number is drawn.
    """
    return np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), n_resamples)


def find_interval(value: float, resampled: np.ndarray, n_groups: int) -> Estimate:
    """Give the percentile interval, widened for few groups as in Hesterberg (2015)."""
    tail = 0.025
    if 1 < n_groups < _FEW_GROUPS:
        from scipy.special import ndtr, stdtrit

        tail = float(ndtr(np.sqrt(n_groups / (n_groups - 1)) * stdtrit(n_groups - 1, tail)))
    return Estimate(float(value), *np.quantile(resampled, [tail, 1 - tail]).tolist())


def widen_point(estimate: Estimate, labels: np.ndarray, groups: np.ndarray) -> Estimate:
    """Widen a score's interval of no width by the exact binomial bound for its rows' groups."""
    if estimate.low < estimate.high:
        return estimate
    reach = 1 - 0.025 ** (1 / _count_rarest(labels, groups)) if len(labels) else 1.0
    return Estimate(estimate.value, max(estimate.low - reach, 0.0), min(estimate.high + reach, 1.0))


def _count_rarest(labels: np.ndarray, groups: np.ndarray) -> int:
    masks = (column == x for column in split_classes(labels) for x in np.unique(column))
    return min(len(np.unique(groups[mask])) for mask in masks)


def estimate_ranking(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int
) -> dict[str, Estimate]:
    """Estimate `roc_auc` and `pr_auc`, the average precision, of rows that have both labels."""
    figures = _resample(labels, probabilities, groups, n_resamples, seed)
    return {
        name: widen_point(find_interval(values[0], values, len(np.unique(groups))), labels, groups)
        for name, values in zip(("roc_auc", "pr_auc"), figures, strict=True)
    }


def resample_auc(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int
) -> np.ndarray:
    """Give the ROC AUC of the rows as they are, then of resamples that every system shares."""
    return _resample(labels, probabilities, groups, n_resamples, seed)[0]


def measure_calibration(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error: the mean gap to the truth over ten equal ranges."""
    bins = np.minimum((probabilities * _N_BINS).astype(int), _N_BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def _resample(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int
) -> np.ndarray:
    """Return both areas, (2, draws): first of the rows as they are, then of each resample."""
    order = np.argsort(-probabilities)
    numbers, positive = np.unique(groups, return_inverse=True)[1][order], labels[order, None]
    lasts = np.flatnonzero(np.append(np.diff(probabilities[order]) != 0, True))

    def measure(draws: np.ndarray) -> np.ndarray:
        counts = draws.T[numbers]
        sums = (np.cumsum(counts * rows, axis=0, dtype=float) for rows in (positive, ~positive))
        return _measure_areas(*(running[lasts] for running in sums))

    draws = _draw_groups(int(numbers.max()) + 1, min(n_resamples, _MAX_RESAMPLES), seed)
    n_chunks = min(1 + len(draws) * len(order) // _CELLS_AT_ONCE, len(draws))
    figures = np.hstack([measure(chunk) for chunk in np.array_split(draws, n_chunks)])
    # A resample may lack a label.
    return figures[:, np.isfinite(figures).all(axis=0)]


# Every system is scored on the same sets of rows, and drawing takes as long as scoring.
@lru_cache(maxsize=32)
def _draw_groups(n_groups: int, n_resamples: int, seed: int) -> np.ndarray:
    once = np.ones(n_groups, int)
    return np.vstack([once, draw_counts(once, n_resamples, seed)]).astype(np.uint8)


def _measure_areas(n_true: np.ndarray, n_false: np.ndarray) -> np.ndarray:
    """Take the true and false positives at each threshold, (thresholds, draws) -> (2, draws)."""
    new_true, new_false = (np.diff(running, axis=0, prepend=0) for running in (n_true, n_false))
    precision = n_true / np.maximum(n_true + n_false, 1)
    with np.errstate(invalid="ignore"):
        roc = (new_false * (n_true - new_true / 2)).sum(axis=0) / (n_true[-1] * n_false[-1])
        return np.array([roc, (new_true * precision).sum(axis=0) / n_true[-1]])


def has_doubt(soft_labels: np.ndarray) -> bool:
    """Say whether any label lies between 0 and 1."""
    return bool(((soft_labels > 0) & (soft_labels < 1)).any())


def measure_losses(soft_labels: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Compare each row's two distributions over (not sarcastic, sarcastic).

    Cross-entropy is in nats. Manhattan distance sums over both classes, so it is at most 2.
    """
    said = np.clip(probabilities.astype(float), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return {
        "cross_entropy": -soft_labels * np.log(said) - (1 - soft_labels) * np.log1p(-said),
        "manhattan": 2 * np.abs(probabilities - soft_labels),
    }


def estimate_mean(values: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int) -> Estimate:
    """Estimate the mean of a value of each row, by resampling whole groups."""
    numbers = np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(numbers, values), np.bincount(numbers)
    means = []
    for start in range(0, n_resamples, _DRAWS_AT_ONCE):
        n_draws = min(_DRAWS_AT_ONCE, n_resamples - start)
        draws = draw_counts(np.ones(len(sums), int), n_draws, seed + start)
        means.append(draws @ sums / (draws @ sizes))
    return find_interval(float(values.mean()), np.concatenate(means), len(sums))


def score(
    labels: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    *,
    groups: np.ndarray | None = None,
    soft_labels: np.ndarray | None = None,
    n_resamples: int = 2000,
    seed: int = 0,
    task: Task = BINARY,
) -> dict[str, Any]:
    """Score a system, with 95% intervals; `precision`, `recall` and `f1` are macro averages.

    Whole groups are resampled where given. `roc_auc` is left out unless both labels occur,
    and the soft measures unless some soft label lies between 0 and 1.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    by_group = count_by_group(labels, decisions, groups)
    patterns, counts = np.unique(by_group, axis=0, return_counts=True)
    total, drawn = by_group.sum(axis=0), draw_counts(counts, n_resamples, seed) @ patterns
    values, resampled = _summarize(total), _summarize(drawn)
    estimates = {n: find_interval(float(v), resampled[n], len(by_group)) for n, v in values.items()}
    if not task.is_binary:
        estimates = {name: widen_point(each, labels, groups) for name, each in estimates.items()}
        results, how = (labels, decisions, probabilities), (groups, n_resamples, seed)
        sizes = {"rows": len(labels), "groups": len(by_group)}
        return sizes | _spread(estimates) | _score_classes(task, *results, *how)
    if is_few := _count_rarest(labels, groups) < FEW:
        estimates = _widen(estimates, total * len(by_group) / len(labels), n_resamples, seed)
    base = {"sarcasm_precision": decisions, "sarcasm_recall": labels, "sincere_flagged": 1 - labels}
    for name, estimate in estimates.items():
        rows = base[name] == 1 if name in base else slice(None)
        estimates[name] = widen_point(estimate, labels[rows], groups[rows])
    if labels.any() and not labels.all():
        estimates |= estimate_ranking(labels, probabilities, groups, n_resamples, seed)
    if soft_labels is not None and has_doubt(soft_labels):
        for name, losses in measure_losses(soft_labels, probabilities).items():
            estimates[name] = estimate_mean(losses, groups, n_resamples, seed)
    scores = ({"pr_auc": 1.0} if labels.all() else {}) | _spread(estimates)
    scores["brier"] = float(np.mean((probabilities - labels) ** 2))
    scores["calibration_error"] = measure_calibration(labels, probabilities)
    sizes = {"rows": len(labels), "sarcastic_rows": int(labels.sum()), "groups": len(by_group)}
    rounded = {name: round(value, 4) for name, value in scores.items()}
    return sizes | rounded | ({"few_rows": True} if is_few else {})


def _spread(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    return {
        name + end: round(figure, 4)
        for name, estimate in estimates.items()
        for end, figure in zip(("", "_low", "_high"), estimate, strict=True)
    }


def _score_classes(
    task: Task,
    labels: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
    n_resamples: int,
    seed: int,
) -> dict[str, Any]:
    """Score each class against the rest, and count what was taken for what."""
    classes = {}
    for name, *results in zip(task.classes, labels.T, decisions.T, probabilities.T, strict=True):
        own = score(*results, groups=groups, n_resamples=n_resamples, seed=seed)
        kept = [key for key in own if key.startswith(("sarcasm_", "roc_auc", "few_rows"))]
        classes[name] = {"rows": own["sarcastic_rows"]}
        classes[name] |= {key.removeprefix("sarcasm_"): own[key] for key in kept}
    if task.kind == "multiclass":
        confusion = labels.T.astype(int) @ decisions
    else:
        confusion = count_by_group(labels, decisions, 0 * groups).reshape(-1, 2, 2)
    return {
        "accuracy": round(float((labels == decisions).all(axis=1).mean()), 4),
        **({"few_rows": True} if any("few_rows" in own for own in classes.values()) else {}),
        "classes": classes,
        "confusion": confusion.tolist(),
    }


def _summarize(counts: np.ndarray) -> dict[str, np.ndarray]:
    by_class = _measure(counts)
    means = {name: _average(values, counts) for name, values in by_class.items()}
    if counts.shape[-1] > 4:
        return means
    return {
        **means,
        **{f"sarcasm_{name}": values[..., 1] for name, values in by_class.items()},
        "flagged": counts[..., 1::2].sum(axis=-1) / counts.sum(axis=-1),
        "sincere_flagged": counts[..., 1] / np.maximum(counts[..., :2].sum(axis=-1), 1),
    }


def _widen(
    estimates: Mapping[str, Estimate], counts: np.ndarray, n_resamples: int, seed: int
) -> dict[str, Estimate]:
    """Resampling never shows an outcome that a handful of rows lacked. Jeffreys' prior does."""
    # Scaled up, since `_measure` takes a count under 1 for none.
    drawn = _summarize(1e6 * np.random.default_rng(seed).dirichlet(counts + 0.5, n_resamples))
    bounds = {name: np.quantile(drawn[name], [0.025, 0.975]).tolist() for name in estimates}
    return {
        name: Estimate(value, min(low, bounds[name][0]), max(high, bounds[name][1]))
        for name, (value, low, high) in estimates.items()
    }


def macro_f1(labels: np.ndarray, decisions: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the mean of the classes' F1."""
    counts = [np.bincount(cells, weights, 4) for cells in split_classes(2 * labels + decisions)]
    return float(f1_from_counts(np.concatenate(counts)))


def count_by_group(labels: np.ndarray, decisions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Count each value of 2 * label + decision: (groups, 4 * questions)."""
    numbers = np.unique(groups, return_inverse=True)[1]
    questions = split_classes(2 * labels + decisions)
    counts = np.zeros((numbers.max() + 1, 4 * len(questions)), int)
    for number, cells in enumerate(questions):
        np.add.at(counts, (numbers, 4 * number + cells), 1)
    return counts


def f1_from_counts(counts: np.ndarray, *, is_macro: bool = True) -> np.ndarray:
    """Such counts -> macro-F1, or else the sarcastic class's F1 (...)."""
    by_class = _measure(counts)["f1"]
    return _average(by_class, counts) if is_macro else by_class[..., 1]


def _average(by_class: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of several questions, leave out a class that no row has and none is given."""
    if counts.shape[-1] == 4:
        return by_class.mean(axis=-1)
    occurs = counts.reshape(*by_class.shape, 4)[..., 1:].any(axis=-1)
    return by_class.sum(axis=-1) / np.maximum(occurs.sum(axis=-1), 1)


def _measure(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Such counts -> each measure by class, (..., classes); 0 / 0 is 0."""
    confusion = counts.reshape(*counts.shape[:-1], -1, 2, 2)
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    n_true, n_called = confusion.sum(axis=-1), confusion.sum(axis=-2)
    # The classes are the two answers to one question, or the yes to each of several.
    classes = np.s_[..., 0, :] if counts.shape[-1] == 4 else np.s_[..., 1]
    hits, n_true, n_called = hits[classes], n_true[classes], n_called[classes]
    return {
        "precision": hits / np.maximum(n_called, 1),
        "recall": hits / np.maximum(n_true, 1),
        "f1": 2 * hits / np.maximum(n_true + n_called, 1),
    }


def find_slices(threads: Sequence[Thread]) -> Slices:
    """Sort rows by their slices' values. A column may have up to a hundred."""
    places: dict[str, dict[str, list[int]]] = {}
    for place, thread in enumerate(threads):
        for column, value in thread.slices:
            places.setdefault(column, {}).setdefault(value, []).append(place)
    for column, values in places.items():
        if len(values) > MAX_SLICE_VALUES:
            raise DeadpanError(
                f'the slice column "{column}" has {len(values)} values, and at most '
                f"{MAX_SLICE_VALUES} are scored apart.\nMerge rare ones, or name another column."
            )
    rows = np.arange(len(threads))
    return {
        column: {value: np.isin(rows, values[value]) for value in sorted(values)}
        for column, values in places.items()
    }
