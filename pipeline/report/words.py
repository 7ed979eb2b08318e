"""Which words each response holds, and those that nearly give the label away."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import beta
from sklearn.feature_extraction.text import CountVectorizer

# A word must be in this many training rows, and this many times commoner in one class.
MIN_ROWS, MIN_RATIO = 10, 8
_MOST_SHOWN = 15


class Words(NamedTuple):
    """`holds` is a sparse (rows, words) of 0 and 1."""

    names: np.ndarray
    holds: Any


class Giveaway(NamedTuple):
    """The rows that hold a word, and the share of them that is sarcastic."""

    word: str
    n_train: int
    train_rate: float
    n_test: int
    test_rate: float | None


def index_words(responses: Sequence[str]) -> Words:
    """Find the lower-cased words and punctuation marks."""
    counter = CountVectorizer(token_pattern=r"\w+|[^\w\s]", binary=True)
    # The last text keeps the vocabulary from being empty.
    holds: Any = counter.fit_transform([*responses, "a"])
    return Words(np.asarray(counter.get_feature_names_out()), holds[:-1])


def find_giveaways(
    words: Words, labels: np.ndarray, tested: np.ndarray, test_labels: np.ndarray
) -> list[Giveaway]:
    """Choose words by the training rows, which come first, and count them in the rows `tested`."""
    train, test = words.holds[: len(labels)], words.holds[tested]
    n_rows, n_sarcastic = train.getnnz(axis=0), train[labels].getnnz(axis=0)
    odds = labels.sum() / (~labels).sum()
    leans = n_sarcastic > n_rows * labels.mean()
    n_for = np.where(leans, n_sarcastic, n_rows - n_sarcastic)
    n_against, base_odds = n_rows - n_for, np.where(leans, odds, 1 / odds)
    found = np.flatnonzero((n_rows >= MIN_ROWS) & (n_for >= MIN_RATIO * base_odds * n_against))
    # By a lower bound, so that 90 rows of 92 rank above 10 of 10.
    bounds = beta.ppf(0.025, n_for[found] + 0.5, n_against[found] + 0.5)
    order = np.argsort(-bounds / (1 - bounds) / base_odds[found], kind="stable")
    n_test, n_test_sarcastic = test.getnnz(axis=0), test[test_labels].getnnz(axis=0)
    return [
        Giveaway(
            word=str(words.names[n]),
            n_train=n_rows[n],
            train_rate=n_sarcastic[n] / n_rows[n],
            n_test=n_test[n],
            test_rate=n_test_sarcastic[n] / n_test[n] if n_test[n] else None,
        )
        for n in found[order][:_MOST_SHOWN]
    ]
