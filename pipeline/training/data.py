"""What the steps after encoding read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.tasks import BINARY, Task
from ...features.threads import Thread
from ..heads.folds import Folds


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
