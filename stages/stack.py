"""The stack stage: the stacker, and its probabilities for every row."""

import numpy as np

from ..features.corpus import Corpus
from ..features.files import publish, write_json
from ..features.tables import write_table
from ..pipeline.stacker import Stacker, join_columns
from . import layout
from .loading import load_features, load_folds, load_heads
from .params import Params


def run(params: Params) -> None:
    """Fit the stacker to the heads that the params name."""
    corpus = Corpus.load(layout.THREADS)
    columns, n_train = (
        join_columns(load_heads(corpus, params.heads), load_features(corpus)),
        len(corpus.train),
    )
    training = {name: column[:n_train] for name, column in columns.items()}
    stacker, out_of_fold = Stacker.fit(training, load_folds(corpus), params.stack.penalties)
    probabilities = np.concatenate([out_of_fold, stacker.predict(columns)[n_train:]])
    with publish(layout.STACK) as folder:
        write_table(folder / layout.PROBABILITIES, corpus.keys, {"probability": probabilities})
        write_json(folder / layout.ABOUT, stacker.model_dump())
