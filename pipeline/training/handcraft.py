"""The handcrafted features, and the user's own, of every row."""

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.text.handcrafted import (
    COLUMNS,
    DEFAULT_KEYWORDS,
    compute_features,
    compute_own_features,
    describe_own_features,
    read_keywords,
)
from ..params import Params


def handcraft(natural: Corpus, params: Params) -> np.ndarray:
    """Compute (rows, columns) from text that has its case and punctuation."""
    own = compute_own_features(natural.threads, describe_own_features(natural.train))
    return np.hstack([compute_features(natural.threads, list_keywords(params), params.clean), own])


def name_features(corpus: Corpus) -> tuple[str, ...]:
    """Name those columns: the handcrafted features, and then the user's own."""
    return (*COLUMNS, *(name for own in describe_own_features(corpus.train) for name in own.names))


def list_keywords(params: Params) -> list[str]:
    """Read the user's political keywords, or else those that come with deadpan."""
    return read_keywords(params.handcraft.keywords or DEFAULT_KEYWORDS)
