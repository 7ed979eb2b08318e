"""Moving the heads' targets towards what another detector says of the same rows."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.encoding.state_set import Compute
from ...features.errors import log
from ...features.states.extraction import extract
from ...features.states.hdf5 import find_places, open_states
from ...features.threads import Thread
from ..heads.folds import Folds
from ..params import Params
from ..prediction.folder import find_detector
from ..prediction.predictions import Predictions
from ..prediction.predictor import Predictor


def distil(folds: Folds, corpus: Corpus, params: Params) -> Folds:
    """Mix a detector's probabilities into the targets of each part that names one.

    The detector reads the rows as the heads will: after their contexts are dropped, and retyped.
    """
    wanted = {key: part.distil for key, part in params.corpus.list_parts().items() if part.distil}
    rows, targets = corpus.threads, folds.targets.copy()
    for name in params.corpus.list_distilled():
        shares = {key: d.share for key, d in wanted.items() if d.detector == name}
        places = [n for n, row in enumerate(rows) if row.corpus in shares]
        log.info(f"Asking {name} about {len(places):,} rows.")
        predictor = Predictor(find_detector(name), params.compute.device, {})
        predictor.manifest.task.refuse(["distil"])
        asked = [rows[n] for n in places]
        probabilities = predict_from_store(predictor, asked, params.compute).probabilities
        moved = np.array([shares[rows[n].corpus] for n in places])
        targets[places] += moved * (probabilities - targets[places])
    return replace(folds, targets=targets)


def predict_from_store(
    predictor: Predictor, rows: Sequence[Thread], compute: Compute, *, with_vectors: bool = False
) -> Predictions:
    """Encode only what the store lacks. Neither marks nor a long post's sentences count."""
    styled, features = predictor.clean(rows)
    corpus = Corpus([replace(row, id=str(n)) for n, row in enumerate(styled)], [])
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as opened:
        states = {}
        for key, state_set in predictor.resolve_states().items():
            extract(corpus, state_set, compute, path := Path(scratch) / f"{key}.h5")
            states[key] = opened.enter_context(open_states(path))
        places = find_places(next(iter(states.values())), corpus)
        responses = [row.response for row in styled]
        return predictor.predict_states(
            states, features, responses, places, with_vectors=with_vectors
        )
