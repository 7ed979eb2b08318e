"""Training and predicting from Python."""

import copy
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..features.chunks import split_chunks
from ..features.errors import as_params, word_errors
from ..features.reading.messages import without_flags
from ..features.reading.options import Reading
from ..features.reading.reader import Row, read_object_rows
from ..features.reading.values import translate_label
from ..features.threads import TaskName, Thread
from .prediction.folder import check_replaceable, find_detector, write_detector
from .prediction.predictions import warn_of_notes
from .prediction.predictor import THREADS_AT_ONCE, Predictor
from .prediction.rows import list_added_fields, make_rows, pick_columns, rename_columns


class Detector:
    """A trained pipeline. Make one with `Detector.load` or `Detector.fit`.

    Its methods take strings, dicts with a `text` and perhaps a `context`, or a DataFrame with such
    columns, under any of the names that files may use. They give one result for each. An empty or
    foreign post gets no verdict: its label is None, and its probability NaN.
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
        task: TaskName | None = None,
    ) -> Self:
        """Train on all the posts, encoding only what the cache lacks.

        `labels` and `groups` hold a value for each post, or name a column. Without `labels`, the
        posts' own label column is read. Posts of one group share a fold. `params` has the sections
        of params.yaml, and is laid over the preset's.

        With the `task` "multiclass", a label is any name. With "multilabel", `labels` holds a list
        of names for each post, or is a table of 0 and 1, or lists the posts' columns of 0 and 1.
        """
        from .training.fitting import fit_detector

        with word_errors(as_params):
            contents, used = fit_detector(posts, labels, groups, preset, params or {}, task)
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

        self._predictor.manifest.task.refuse(["adapt"])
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
    def threshold(self) -> Any:
        """The probability from which a post is sarcastic; each label's; or for multiclass None."""
        return self._predictor.manifest.threshold

    @property
    def classes(self) -> list[str]:
        """The names of the labels. Unless the task is binary, `predict_proba` has this order."""
        return list(self._predictor.manifest.task.classes)

    def predict_rows(
        self,
        posts: Any,
        *,
        words: bool = False,
        sentences: bool = False,
        sentiment: bool = False,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """Return, for each post, the row that `deadpan predict` writes with these flags.

        It holds `id`, `label`, `probability`, the post's own columns and `notes`. Null is None.
        """
        if sentiment:
            self._predictor.manifest.require_sentiment()
        extras = {"words": words, "sentences": sentences, "sentiment": sentiment}
        given = self._read(posts)
        columns = dict.fromkeys(name for row in given for name in row.fields if name != "id")
        added = list_added_fields(self._predictor.manifest.task, **extras)
        names = rename_columns(list(columns), added)
        chunks = list(split_chunks(given, THREADS_AT_ONCE))
        threads = [[_restore_id(row) for row in chunk] for chunk in chunks]
        predicted = self._predictor.predict(
            threads, with_sentences=sentences, obeys_marks=True, is_brief=not sentiment
        )
        rows = []
        for chunk, asked, predictions in zip(chunks, threads, predicted, strict=True):
            own = [pick_columns(row.fields, names) for row in chunk]
            rows += make_rows(self._predictor, asked, predictions, own, explain=explain, **extras)
        warn_of_notes(Counter(note for row in rows for note in row["notes"]), len(rows))
        return rows

    def predict_proba(self, posts: Any) -> np.ndarray:
        """Return the probabilities: of sarcasm, (posts,), or of each class, (posts, classes)."""
        rows, task = self.predict_rows(posts), self._predictor.manifest.task
        if task.is_binary:
            return np.array([row["probability"] for row in rows], float)
        cells = [list(row["probabilities"].values()) for row in rows]
        return np.array(cells, float).reshape(-1, task.n_questions)

    def predict(self, posts: Any) -> list[Any]:
        """Return `SARCASM` or `NOT_SARCASM` for each post, or the detector's own label(s)."""
        return [row["label"] for row in self.predict_rows(posts)]

    def explain(self, posts: Any) -> list[dict[str, float]]:
        """Return, for each post, the heads' and features' contributions to its log-odds."""
        return [
            {name: np.nan if value is None else value for name, value in row["explanation"].items()}
            for row in self.predict_rows(posts, explain=True)
        ]

    def explain_words(self, posts: Any) -> list[list[tuple[str, float]]]:
        """Return, for each post, its response's `(word, weight)` pairs in order.

        A weight is the log-odds that are lost without the word: above 0 is towards sarcasm.
        """
        rows = self.predict_rows(posts, words=True)
        return [[(word, weight) for word, weight in row["words"]] for row in rows]

    def explain_sentences(self, posts: Any) -> list[list[dict[str, Any]]]:
        """Return, for each post, its sentences' `start`, `end` and `probability`.

        `text[start:end]` is the sentence, which was judged as if it were a post of its own.
        """
        return [row["sentences"] for row in self.predict_rows(posts, sentences=True)]

    def notes(self, posts: Any) -> list[list[str]]:
        """Return each post's notes: empty, language, cut or marked."""
        chunks = split_chunks((row.thread for row in self._read(posts)), THREADS_AT_ONCE)
        found = [list(notes) for chunk in chunks for notes in self._predictor.note(chunk)]
        warn_of_notes(Counter(note for notes in found for note in notes), len(found))
        return found

    def _read(self, posts: Any) -> list[Row]:
        reading = Reading(id_column="", feature_column=self._predictor.manifest.feature_columns)
        return list(read_object_rows(posts, reading, "ignored"))


def _restore_id(row: Row) -> Thread:
    """Posts are read without ids, so that each stands alone and none is another's context."""
    given = row.fields.get("id")
    return row.thread if given is None else replace(row.thread, id=str(given))
