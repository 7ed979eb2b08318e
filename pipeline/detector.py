"""Training and predicting from Python."""

import copy
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..features.chunks import split_chunks
from ..features.errors import as_params, word_errors
from ..features.reading.messages import without_flags
from ..features.reading.options import Reading
from ..features.reading.reader import read_objects
from ..features.reading.values import translate_label
from ..features.threads import NOT_SARCASM, SARCASM, Thread
from .prediction.folder import check_replaceable, find_detector, write_detector
from .prediction.predictions import warn_of_notes
from .prediction.predictor import THREADS_AT_ONCE, Predictions, Predictor
from .prediction.word_weights import weigh_words


class Detector:
    """A trained pipeline. Make one with `Detector.load` or `Detector.fit`.

    Its methods take strings, dicts with a `text` and perhaps a `context`, or a DataFrame with such
    columns, under any of the names that files may use. They give one result for each.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        encoders: Mapping[str, str] | None = None,
        heads: Mapping[str, str] | None = None,
    ) -> Self:
        """Load a detector's folder, or a shipped one by its name: "small", the default, or "large".

        "hf://OWNER/NAME@REVISION" names one on the Hugging Face Hub. `encoders` maps a state set's
        name to a folder with a copy of its encoder. `heads` maps the name of each head of the
        user's own to its Python file, which is run.
        """
        return cls(Predictor(find_detector(path), device, encoders or {}, heads))

    @classmethod
    def fit(
        cls,
        posts: Any,
        labels: Any = None,
        *,
        preset: str = "fast",
        params: Mapping[str, Any] | None = None,
        groups: Any = None,
    ) -> Self:
        """Train on all the posts, encoding only what the cache lacks.

        `labels` and `groups` hold a value for each post, or name a column. Without `labels`, the
        posts' own label column is read. Posts of one group share a fold. `params` has the sections
        of params.yaml, and is laid over the preset's.
        """
        from .training.fitting import fit_detector

        with word_errors(as_params):
            contents, used = fit_detector(posts, labels, groups, preset, params or {})
        return cls(Predictor(contents, used.compute.device, {}))

    def adapt(self, posts: Any, labels: Any = None) -> Self:
        """Return a new detector, corrected by a few dozen to many thousands of labelled posts.

        `labels` is as in `fit`: it may hold grades from 0 to 1, or the two labels that `predict`
        returns. The new one's `scores` are cross-validated on the posts that this one has not
        learned from, and hold this one's under "before". If the labels don't help, it predicts as
        this one does. Posts whose `drawn` is "picked" or "browsed" teach, but give no error rates.
        """
        from .training.adapting import adapt_detector
        from .training.fitting import read_labelled

        names = self._predictor.manifest.label_names
        reading = Reading().for_detector(self._predictor.manifest.feature_columns, names)
        with without_flags():
            if names and (cells := np.asarray(labels, object)).ndim == 1:
                labels = [translate_label(v, names, f"row {n}") for n, v in enumerate(cells, 1)]
            threads, picked = read_labelled(posts, labels, None, reading)
            contents = adapt_detector(self._predictor, threads, picked=picked)
        return type(self)(Predictor(contents, self._predictor.device, {}))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the folder that `load` reads. It must be new, empty or an older detector's."""
        path = Path(folder).expanduser().resolve()
        check_replaceable(path)
        write_detector(path, self._predictor.contents)

    @property
    def scores(self) -> dict[str, Any] | None:
        """The stack's cross-validated scores; None for a detector of format version 1."""
        return copy.deepcopy(self._predictor.manifest.scores)

    @property
    def threshold(self) -> float:
        """The probability from which a thread is called sarcastic."""
        return self._predictor.manifest.stacker.threshold

    def predict_proba(self, posts: Any) -> np.ndarray:
        """Return each post's probability of sarcasm, as an array (posts,)."""
        return np.concatenate(
            [[], *(predictions.probabilities for predictions in self._predict(posts))]
        )

    def predict(self, posts: Any) -> list[str]:
        """Return `SARCASM` or `NOT_SARCASM` for each post, or the detector's own two labels."""
        other, sarcastic = self._predictor.manifest.label_names or (NOT_SARCASM, SARCASM)
        return [sarcastic if p >= self.threshold else other for p in self.predict_proba(posts)]

    def explain(self, posts: Any) -> list[dict[str, float]]:
        """Return, for each post, the heads' and features' contributions to its log-odds."""
        return [
            contributions
            for predictions in self._predict(posts)
            for contributions in predictions.explanations()
        ]

    def explain_words(self, posts: Any) -> list[list[tuple[str, float]]]:
        """Return, for each post, its response's `(word, weight)` pairs in order.

        A weight is the log-odds that are lost without the word: above 0 is towards sarcasm.
        """
        return [words.weights for words in weigh_words(self._predictor, self._read(posts))]

    def explain_sentences(self, posts: Any) -> list[list[dict[str, Any]]]:
        """Return, for each post, its sentences' `start`, `end` and `probability`.

        `text[start:end]` is the sentence, which was judged as if it were a post of its own.
        """
        predicted = self._predict(posts, with_sentences=True)
        return [sentences for predictions in predicted for sentences in predictions.sentences]

    def notes(self, posts: Any) -> list[list[str]]:
        """Return, for each post, why its prediction needs care: empty, language, cut or marked."""
        return [list(notes) for predictions in self._predict(posts) for notes in predictions.notes]

    def _predict(self, posts: Any, *, with_sentences: bool = False) -> list[Predictions]:
        chunks = split_chunks(threads := self._read(posts), THREADS_AT_ONCE)
        predicted = list(
            self._predictor.predict(chunks, with_sentences=with_sentences, obeys_marks=True)
        )
        warn_of_notes(
            Counter(n for v in predicted for notes in v.notes for n in notes), len(threads)
        )
        return predicted

    def _read(self, posts: Any) -> list[Thread]:
        columns = self._predictor.manifest.feature_columns
        return read_objects(posts, Reading(id_column="", feature_column=columns))
