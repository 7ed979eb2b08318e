"""Logistic regression on the response's word and character n-grams."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import mmh3
import numpy as np
from pydantic import Field, PositiveFloat

from ..contract import ArrayHead, TextOptions
from ..folds import Folds
from ..inputs import Inputs

_LONGEST = 5000
_WORD = re.compile(r"\w+|[^\w\s]")


class Options(TextOptions):
    """N-grams are hashed into 2 ** bits weights, so a detector is small and holds no text."""

    bits: int = Field(default=16, ge=8, le=24)
    penalty: PositiveFloat = 1


class NgramHead(ArrayHead[Options]):
    """Sees spellings, emoji and names that an encoder's mean blurs."""

    options_type = Options
    learns_soft_labels = True

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        from scipy.sparse import csr_matrix
        from sklearn.linear_model import LogisticRegression

        *places, values = _find_ngrams(tuple(inputs.responses), self.options.bits)
        table: Any = csr_matrix((values, places), (len(inputs), 2**self.options.bits))
        # Inverse document frequency, which is folded into the stored weights.
        rarity = np.log((1 + len(inputs)) / (1 + table.getnnz(axis=0))) + 1
        rarity /= np.sqrt(table.power(2) @ rarity**2).mean() or 1
        model = LogisticRegression(
            C=3 / self.options.penalty, solver="liblinear", dual=True, random_state=seed
        )
        places, rows = rows.as_hard()
        model.fit(table.multiply(rarity).tocsr()[places], rows.labels, rows.weights)
        weights = (model.coef_[0] * rarity).astype(np.float16)
        self.arrays = {"weights": weights, "bias": np.ravel(model.intercept_)}

    def logits(self, inputs: Inputs) -> np.ndarray:
        table = _find_ngrams(tuple(inputs.responses), self.options.bits)
        shares = table.values * self.arrays["weights"][table.columns]
        return np.bincount(table.rows, shares, len(inputs)) + self.arrays["bias"]


class _Table(NamedTuple):
    """A sparse (rows, 2 ** bits), as three arrays with a value for each entry."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


# Every fold's model is asked about the same new rows in turn.
@lru_cache(maxsize=1)
def _find_ngrams(responses: tuple[str, ...], bits: int) -> _Table:
    """Hash the words and the letter pieces, each to unit length.

    The columns are those of scikit-learn's HashingVectorizer, which an export can't import.
    """
    found = [
        np.array(sorted({abs(mmh3.hash(ngram)) % 2**bits for ngram in ngrams}), int)
        for response in responses
        for ngrams in (_list_words(response[:_LONGEST]), _list_pieces(response[:_LONGEST]))
    ]
    counts = np.array([len(columns) for columns in found], int)
    rows = np.repeat(np.arange(len(found)) // 2, counts)
    return _Table(rows, np.concatenate(found), 1 / np.sqrt(np.repeat(counts, counts)))


def _list_words(text: str) -> list[bytes]:
    words = [word.encode("utf-8", "surrogatepass") for word in _WORD.findall(text.lower())]
    return [*words, *map(b" ".join, pairwise(words))]


def _list_pieces(text: str) -> Iterator[bytes]:
    for word in (f" {word} " for word in text.split()):
        for length in range(2, 6):
            for start in range(len(word) - length + 1):
                yield word[start : start + length].encode("utf-8", "surrogatepass")


HEAD = NgramHead
