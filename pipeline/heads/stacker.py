"""The stacker: a weighted sum of the heads' log-odds and the handcrafted features."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, GetPydanticSchema

from ...features.settings import Settings
from ...features.text.handcrafted import COLUMNS
from ..metrics.odds import expit, to_logits

TIE = 1e-4


def _per_question(kind: Any) -> GetPydanticSchema:
    """One number, or one for each question. NumPy takes either, so nothing need ask which."""
    return GetPydanticSchema(lambda _, handler: handler(kind | tuple[kind, ...]))


Number = Annotated[Any, _per_question(float)]
Probability = Annotated[Any, _per_question(Annotated[float, Field(ge=0, le=1)])]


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

    weight: Number
    center: Number


class Stacker(Settings):
    """With `votes`, only the sign of input - center counts, and its size breaks ties."""

    base: Number
    terms: dict[str, Term]
    penalty: float = 0
    threshold: Probability = 0.5
    votes: bool = False

    @classmethod
    def join(cls, stackers: Sequence[Self]) -> Self:
        """Make one of the questions' own."""
        if len(stackers) == 1:
            return stackers[0]
        terms = {
            name: Term(
                weight=[each.terms[name].weight for each in stackers],
                center=[each.terms[name].center for each in stackers],
            )
            for name in stackers[0].terms
        }
        own: Any = {key: [getattr(each, key) for each in stackers] for key in ("base", "threshold")}
        penalty = max(each.penalty for each in stackers)
        return cls(**own, terms=terms, penalty=penalty, votes=stackers[0].votes)

    @property
    def weighs_features(self) -> bool:
        """Say whether any feature counts."""
        return any(np.any(t.weight) for n, t in self.terms.items() if n.startswith("feature:"))

    def explain(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Split each row's log-odds into an average training row's, `base`, and contributions."""
        shape = (len(next(iter(columns.values()))), *np.shape(self.base))
        contributions = {"base": np.full(shape, self.base)}
        for name, term in self.terms.items():
            # Every question reads the same features.
            lead = np.broadcast_to(columns[name].T, shape[::-1]).T - term.center
            contributions[name] = (np.sign(lead) + TIE * lead if self.votes else lead) * term.weight
        return contributions

    def predict(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return each question's probability."""
        return expit(sum(self.explain(columns).values()))
