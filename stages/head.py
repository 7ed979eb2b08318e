"""The head stage: one head, fitted on every fold."""

import numpy as np

from ..features.corpus import Corpus
from ..features.errors import DeadpanError
from ..features.files import publish, write_json
from ..features.states import open_states
from ..features.tables import match_rows, write_table
from ..pipeline.folded import FoldedHead
from ..pipeline.head import parse_head
from ..pipeline.inputs import Inputs
from . import layout
from .loading import load_features, load_folds
from .params import Params


def run(params: Params, name: str) -> None:
    """Fit the head, and write its weights and its probabilities for every row."""
    options = parse_head(params.heads[name], params.states, f"params.yaml, heads.{name}")
    corpus = Corpus.load(layout.THREADS)
    train, test = np.split(np.arange(len(corpus.keys)), [len(corpus.train)])
    with open_states(layout.STATES / f"{options.states}.h5") as states:
        keys = list(zip(states.splits, states.ids, strict=True))
        inputs = Inputs(states, load_features(corpus), match_rows(keys, corpus.keys, states.path))
        if states.about["texts"] != corpus.checksum():
            raise DeadpanError(
                f"{states.path} was made from other texts than {layout.THREADS}.\n"
                "Run `dvc repro` to bring it up to date."
            )
        head, out_of_fold = FoldedHead.fit(
            options, inputs.take(train), load_folds(corpus), params.seed, params.compute.device
        )
        probabilities = np.concatenate([out_of_fold, head.predict(inputs.take(test))])
        about = {"options": options.model_dump(), "states": states.about, **head.describe()}
    with publish(layout.HEADS / name) as folder:
        write_table(folder / layout.PROBABILITIES, corpus.keys, {"probability": probabilities})
        (folder / layout.WEIGHTS).write_bytes(head.dump())
        write_json(folder / layout.ABOUT, about)
