"""The sentiment that a post's words have, and the one that is meant.

Each is an array (posts, 3) of the chances of negative, neutral and positive.
"""

import numpy as np
from pydantic import PositiveFloat

from ...features.settings import Settings
from ..metrics.odds import expit

_Row = tuple[float, ...]
_LEAST_LEAD = 0.25


class SentimentModel(Settings):
    """A linear model of the vectors that an adaptation reads, and its correction for sarcasm."""

    biases: tuple[float, float, float]
    weights: tuple[_Row, _Row, _Row]
    power: PositiveFloat

    def read(self, vectors: np.ndarray) -> np.ndarray:
        """Give the literal sentiment: the softmax of biases + weights . vector."""
        logits = vectors @ np.array(self.weights).T + self.biases
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def correct(literal: np.ndarray, sarcasm: np.ndarray, power: float) -> np.ndarray:
    """Move a share of the positive to the negative: the probability of sarcasm, to the power.

    The rest stays, since sarcasm that sounds negative seldom means praise.
    """
    return literal + np.outer(literal[:, 2] * sarcasm**power, [1, 0, -1])


def decide_sentiments(chances: np.ndarray) -> np.ndarray:
    """Give the likeliest class, from 0 to 2. A post that could be at either end is neutral."""
    is_clear = np.abs(score_sentiments(chances)) > _LEAST_LEAD
    return np.where(is_clear, chances.argmax(axis=1), 1)


def score_sentiments(chances: np.ndarray) -> np.ndarray:
    """Give the chance of positive less that of negative."""
    return chances[:, 2] - chances[:, 0]


def pool_sentences(chances: np.ndarray) -> np.ndarray:
    """Give a post's sentiment from its sentences', each weighed by its chance of having any.

    Their log-odds of positive against negative add up as in Stouffer's method, and the post is as
    neutral as its least neutral sentence. In a mean, plain facts would drown the opinions.
    """
    negative, _, positive = np.maximum(chances, 1e-12).T
    weights = negative + positive
    has_any = min(weights.max(), 1)
    is_positive = expit(weights @ np.log(positive / negative) / np.linalg.norm(weights))
    return np.array([has_any * (1 - is_positive), 1 - has_any, has_any * is_positive])
