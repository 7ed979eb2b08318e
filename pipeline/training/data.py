"""What the steps after encoding read: the rows, their folds, and their handcrafted features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.tasks import BINARY, Task
from ...features.text.handcrafted import (
    COLUMNS,
    DEFAULT_KEYWORDS,
    compute_features,
    compute_own_features,
    describe_own_features,
    read_keywords,
)
from ...features.threads import Thread
from ..heads.folds import Folds
from ..params import Params


@dataclass(frozen=True)
class TrainingData:
    """A corpus, ready to learn from. Steps take labels from `folds`, never from its threads."""

    corpus: Corpus
    """Cleaned as the encoders read it."""
    features: np.ndarray
    """(rows, columns), for every row of the corpus."""
    folds: Folds
    """Of the training rows and then the extra rows."""
    task: Task = BINARY

    @property
    def own_features(self) -> np.ndarray:
        """The features of the training and test rows."""
        return self.features[: len(self.corpus.train) + len(self.corpus.test)]


def list_labels(threads: Sequence[Thread], task: Task = BINARY) -> np.ndarray:
    """Mark the sarcastic rows, or each class's."""
    return task.encode(row.label for row in threads)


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
