"""Reading the earlier stages' outputs, each matched to the corpus by row id."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..features.corpus import Corpus
from ..features.tables import read_table
from ..pipeline.folds import Folds
from . import layout


def load_folds(corpus: Corpus) -> Folds:
    """Read the training rows' labels, groups and folds."""
    table = read_table(layout.FOLDS, corpus.keys[: len(corpus.train)])
    return Folds(table["label"], table["group"], table["fold"])


def load_features(corpus: Corpus) -> np.ndarray:
    """Read the handcrafted features: (rows, columns)."""
    return np.column_stack(list(read_table(layout.FEATURES, corpus.keys).values()))


def load_probabilities(corpus: Corpus, folder: Path) -> np.ndarray:
    """Read a head's or the stack's probabilities, which are out of fold for the training rows."""
    return read_table(folder / layout.PROBABILITIES, corpus.keys)["probability"]


def load_heads(corpus: Corpus, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Read the named heads' probabilities. A removed head's folder stays on disk, so never glob."""
    return {name: load_probabilities(corpus, layout.HEADS / name) for name in sorted(names)}
