"""Each system's score, its spread over seeds, and its paired difference from the first system."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...metrics.measures import (
    SOFT_MEASURES,
    Estimate,
    estimate_mean,
    find_interval,
    measure_losses,
    resample_auc,
    widen_point,
)
from ...metrics.significance import Paired, correct_p_values, permute_differences

MEASURES = {"f1": "macro-F1", "sarcasm_f1": "sarcasm F1", "roc_auc": "ROC AUC", **SOFT_MEASURES}
OF_DECISIONS = ("f1", "sarcasm_f1")
"""The measures that need no probabilities."""
SCORE, LEAD = ("value", "low", "high"), ("difference", "difference_low", "difference_high")
Row = dict[str, Any]


def name_columns(measure: str, figures: Row, prefix: str = "") -> Row:
    """Name figures for a CSV file. Those of macro-F1 are bare: `low`, but `roc_auc_low`."""
    start = prefix if measure == "f1" else f"{prefix}{measure}_"
    others = ("low", "high", *LEAD, "p", "by_seed", "sd")
    return {prefix + measure: figures["value"]} | {start + n: figures.get(n) for n in others}


@dataclass(frozen=True)
class Comparison:
    """The rows that systems are compared on, and how their groups are resampled."""

    labels: np.ndarray
    soft_labels: np.ndarray
    groups: np.ndarray
    n_resamples: int
    seed: int

    def compare(self, measure: str, systems: Mapping[str, np.ndarray]) -> dict[str, Row]:
        """Give each system's figures. A system is (seeds, rows) of decisions or probabilities."""
        runs = list(systems.values())
        if measure in OF_DECISIONS:
            found = [self._compare_f1(measure, own, runs[0]) for own in runs]
        elif measure in SOFT_MEASURES:
            losses = [measure_losses(self.soft_labels, own)[measure] for own in runs]
            found = [self._compare_losses(own, losses[0]) for own in losses]
        else:
            how = self.groups, self.n_resamples, self.seed
            areas = [np.array([resample_auc(self.labels, p, *how) for p in own]) for own in runs]
            found = [self._compare_areas(own, areas[0]) for own in areas]
        found[0] = {figure: x for figure, x in found[0].items() if figure not in (*LEAD, "p")}
        tested = [figures for figures in found if "p" in figures]
        for figures, p in zip(tested, correct_p_values([f["p"] for f in tested]), strict=True):
            # Many permutations can give a p-value that would round to an impossible 0.
            figures["p"] = max(round(p, 4), 0.0001)
        return dict(zip(systems, found, strict=True))

    def _compare_f1(self, measure: str, system: np.ndarray, reference: np.ndarray) -> Row:
        how = self.n_resamples, self.seed
        pair = Paired(self.labels, system, reference, self.groups, is_macro=measure == "f1")
        score, lead = pair.estimate(*how)
        score = widen_point(score, self.labels, self.groups)
        return _gather(score, lead, pair.score_seeds()) | {"p": pair.test(*how)}

    def _compare_losses(self, system: np.ndarray, reference: np.ndarray) -> Row:
        """Both are (seeds, rows) of losses."""
        how, own = (self.groups, self.n_resamples, self.seed), system.mean(axis=0)
        lead = own - reference.mean(axis=0)
        figures = _gather(estimate_mean(own, *how), estimate_mean(lead, *how), system.mean(axis=1))
        return figures | {"p": permute_differences(lead, *how)}

    def _compare_areas(self, system: np.ndarray, reference: np.ndarray) -> Row:
        """Both are (seeds, draws), and the first draw is the rows as they are."""
        own, n_groups = system.mean(axis=0), len(np.unique(self.groups))
        score, lead = (find_interval(x[0], x, n_groups) for x in (own, own - reference.mean(0)))
        return _gather(widen_point(score, self.labels, self.groups), lead, system[:, 0])


def _gather(score: Estimate, lead: Estimate, by_seed: np.ndarray) -> Row:
    figures: Row = {n: round(x, 4) for n, x in zip((*SCORE, *LEAD), (*score, *lead), strict=True)}
    if len(by_seed) > 1:
        figures["by_seed"] = " ".join(f"{value:.4f}" for value in by_seed)
        figures["sd"] = round(float(by_seed.std(ddof=1)), 4)
    return figures
