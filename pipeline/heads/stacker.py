"""The stacker: a weighted sum of the heads' log-odds and the handcrafted features."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import Field

from ...features.settings import Settings
from ...features.text.handcrafted import COLUMNS
from ..metrics.odds import expit, to_logits

TIE = 1e-4


def join_columns(
    heads: Mapping[str, np.ndarray], features: np.ndarray, names: Sequence[str] = COLUMNS
) -> dict[str, np.ndarray]:
    """Make the stacker's inputs from each head's probabilities and the named features."""
    named = zip(names, features.T.astype(float), strict=True)
    return {
        **{f"head:{name}": to_logits(probabilities) for name, probabilities in heads.items()},
        **{f"feature:{name}": column for name, column in named},
    }


class Term(Settings):
    """One input's contribution to the log-odds: weight * (input - center)."""

    weight: float
    center: float


class Stacker(Settings):
    """With `votes`, only the sign of input - center counts, and its size breaks ties."""

    base: float
    terms: dict[str, Term]
    penalty: float = 0
    threshold: float = Field(default=0.5, ge=0, le=1)
    votes: bool = False

    @property
    def weighs_features(self) -> bool:
        """Say whether any feature counts."""
        return any(term.weight for name, term in self.terms.items() if name.startswith("feature:"))

    def explain(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Split each row's log-odds into an average training row's, `base`, and contributions."""
        contributions = {}
        for name, term in self.terms.items():
            lead = columns[name] - term.center
            contributions[name] = term.weight * (np.sign(lead) + TIE * lead if self.votes else lead)
        return {
            "base": np.full(len(next(iter(contributions.values()))), self.base),
            **contributions,
        }

    def predict(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the probability of sarcasm."""
        return expit(sum(self.explain(columns).values()))
