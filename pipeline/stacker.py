"""Logistic regression over the heads' log-odds and the handcrafted features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import Field
from scipy.special import expit

from ..features.handcrafted import COLUMNS
from ..features.settings import Settings
from .folds import Folds
from .thresholds import choose_threshold, to_logits


def name_columns(heads: Iterable[str]) -> list[str]:
    """Name the stacker's inputs."""
    return [f"head:{name}" for name in heads] + [f"feature:{name}" for name in COLUMNS]


def join_columns(heads: Mapping[str, np.ndarray], features: np.ndarray) -> dict[str, np.ndarray]:
    """Make the stacker's inputs from each head's probabilities and the handcrafted features."""
    columns = [*map(to_logits, heads.values()), *features.T.astype(float)]
    return dict(zip(name_columns(heads), columns, strict=True))


class Term(Settings):
    """One input's share of the log-odds: weight * (input - center)."""

    weight: float
    center: float


class Stacker(Settings):
    """Fitted to out-of-fold predictions by log loss, which is what calibrates it."""

    base: float
    terms: dict[str, Term]
    penalty: float
    threshold: float = Field(ge=0, le=1)

    @classmethod
    def fit(
        cls, columns: Mapping[str, np.ndarray], folds: Folds, penalties: Sequence[float]
    ) -> tuple[Self, np.ndarray]:
        """Fit to all rows; also return probabilities from stackers that never saw their fold."""
        table = np.column_stack(list(columns.values()))
        center = table.mean(axis=0)
        table, probabilities = table - center, np.empty(len(table))
        for training, held_out in folds:
            _, weights, base = _tune(table[training], folds.take(training), penalties)
            probabilities[held_out] = expit(table[held_out] @ weights + base)
        penalty, weights, base = _tune(table, folds, penalties)
        terms = {name: Term(weight=weights[n], center=center[n]) for n, name in enumerate(columns)}
        threshold = choose_threshold(folds.labels, probabilities)
        return cls(base=base, terms=terms, penalty=penalty, threshold=threshold), probabilities

    def explain(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Split each row's log-odds into an average training row's, `base`, and inputs' shares."""
        shares = {name: t.weight * (columns[name] - t.center) for name, t in self.terms.items()}
        return {"base": np.full(len(next(iter(shares.values()))), self.base), **shares}

    def predict(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the probability of sarcasm."""
        return expit(sum(self.explain(columns).values()))


def _tune(
    table: np.ndarray, folds: Folds, penalties: Sequence[float]
) -> tuple[float, np.ndarray, float]:
    """Choose the penalty by log loss across the folds, then fit to all their rows."""

    def loss(penalty: float) -> float:
        total = 0.0
        for training, held_out in folds:
            weights, base = _regress(table[training], folds.labels[training], penalty)
            signs = 2.0 * folds.labels[held_out] - 1
            total += np.logaddexp(0, -signs * (table[held_out] @ weights + base)).sum()
        return total

    penalty = min(penalties, key=loss)
    return penalty, *_regress(table, folds.labels, penalty)


def _regress(table: np.ndarray, labels: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    from sklearn.linear_model import LogisticRegression

    # Left unscaled: a rare feature should be shrunk more than a head's log-odds are.
    model = LogisticRegression(C=1 / penalty, solver="newton-cholesky").fit(table, labels)
    return model.coef_[0], float(np.ravel(model.intercept_)[0])
