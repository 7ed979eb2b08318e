"""A file's posts as the explorer takes them: judged as `predict` does, with states for maps."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....features.chunks import show_progress, split_chunks
from ....features.corpora.corpus import Corpus
from ....features.corpora.corrections import hash_sample, name_post
from ....features.encoding.state_set import Compute
from ....features.states.extraction import extract
from ....features.states.hdf5 import open_states
from ....features.text.handcrafted import COLUMNS
from ....features.threads import Thread
from ...prediction.manifest import find_learned
from ...prediction.predictions import Predictions
from ...prediction.predictor import THREADS_AT_ONCE, Predictor
from .lists import shuffle_by_text
from .posts import NEW, Layers, Origin, Posts


@contextmanager
def predict_posts(
    title: str, origin: Origin, threads: Sequence[Thread], predictor: Predictor, max_rows: int
) -> Iterator[Posts]:
    """Predict for at most `max_rows` random threads. Their states last as long as the block."""
    state_sets = predictor.resolve_states()
    drawn = shuffle_by_text([name_post(thread) for thread in threads])[:max_rows]
    raw = [threads[row] for row in np.sort(drawn)]
    (styled, features), places = predictor.clean(raw), np.arange(len(raw))
    corpus = Corpus([], [replace(row, id=str(place)) for place, row in enumerate(styled)])
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deadpan-")))
        states = {}
        for name, state_set in state_sets.items():
            extract(corpus, state_set, Compute(device=predictor.device), scratch / f"{name}.h5")
            states[name] = stack.enter_context(open_states(scratch / f"{name}.h5"))
        unmarked = _predict_once(predictor, raw)
        chunks = [predictor.obey_marks(predictions) for predictions in unmarked]
        notes = [list(notes) for predictions in chunks for notes in predictions.notes]
        for row in np.flatnonzero(find_learned(predictor.manifest, raw)):
            notes[row].append("learned")
        yield Posts(
            title=title,
            origin=origin,
            splits=[NEW] * len(raw),
            raw=raw,
            cleaned=styled,
            probabilities=np.concatenate([predictions.probabilities for predictions in chunks]),
            decisions=np.concatenate([predictions.decisions for predictions in chunks]),
            scored_decisions=np.concatenate([predictions.decisions for predictions in unmarked]),
            threshold=predictor.manifest.threshold,
            thresholds=np.array([predictor.manifest.stacker.threshold] * len(raw)),
            heads={
                name: np.concatenate([predictions.heads[name] for predictions in chunks])
                for name in chunks[0].heads
            },
            features={name: features[:, n] for n, name in enumerate(COLUMNS)},
            layers={name: Layers(opened, places) for name, opened in states.items()},
            task=predictor.manifest.task,
            n_unread=len(threads) - len(raw),
            sample=hash_sample(threads),
            random_order=np.searchsorted(np.sort(drawn), drawn).tolist(),
            notes=dict(enumerate(notes)),
            sentences=dict(
                enumerate(each for predictions in chunks for each in predictions.sentences)
            ),
        )


def _predict_once(predictor: Predictor, raw: Sequence[Thread]) -> list[Predictions]:
    """The next round of labelling then encodes no post and no sentence again."""
    chunks, keeping = [], predictor.keeping()
    with show_progress("explore", len(raw), "posts") as bar:
        for predictions in keeping.predict(split_chunks(raw, THREADS_AT_ONCE)):
            chunks.append(predictions)
            bar.update(len(predictions.probabilities))
    return chunks
