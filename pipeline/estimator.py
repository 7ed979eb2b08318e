"""A detector as a scikit-learn classifier of texts."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..features.chunks import split_chunks
from ..features.reading.options import Reading
from ..features.reading.reader import read_objects
from .detector import Detector
from .metrics.odds import expit, to_logits
from .params import lay_over
from .prediction.predictor import THREADS_AT_ONCE


class DetectorClassifier(ClassifierMixin, BaseEstimator):
    """`Detector.fit` for cross-validation, searches, pipelines and calibration.

    `X` holds posts, as `Detector` takes them. `y` holds each one's class, or is a table of 0 and 1
    with a column for each label. Every post is encoded once, into the cache, and gets a class.
    `detector_` is the fitted detector.
    """

    def __init__(self, preset: str = "fast", params: Mapping[str, Any] | None = None) -> None:
        self.preset = preset
        self.params = params

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train. Posts of one group share a fold of the detector's own."""
        check_classification_targets(y)
        corpus = {}
        if type_of_target(y) == "multilabel-indicator":
            task, labels, self.classes_ = "multilabel", y, np.arange(np.shape(y)[1])
        else:
            self.classes_, numbers = np.unique(column_or_1d(y, warn=True), return_inverse=True)
            if len(names := [str(name).strip() for name in self.classes_]) < 2:
                raise ValueError("y has only one class. Give posts of two or more.")
            task = "binary" if len(names) == 2 else "multiclass"
            labels = numbers if task == "binary" else np.array(names)[numbers]
            corpus["label_names"] = names
        params = lay_over(self.params or {}, {"corpus": corpus})
        self.detector_ = Detector.fit(
            X, labels, preset=self.preset, params=params, groups=groups, task=task
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give (posts, classes), scaled so that the highest wins, or for a label, over a half."""
        check_is_fitted(self)
        predictor = self.detector_._predictor
        reading = Reading(id_column="", feature_column=predictor.manifest.feature_columns)
        # In a search or a cross-validation, the other fits have encoded these posts.
        stored = predictor.with_torch().keeping()
        chunks = stored.predict(split_chunks(read_objects(X, reading), THREADS_AT_ONCE))
        found = np.concatenate([chunk.probabilities for chunk in chunks])
        if (threshold := self.detector_.threshold) is not None:
            found = expit(to_logits(found) - to_logits(np.array(threshold)))
        return found if found.ndim > 1 else np.column_stack([1 - found, found])

    def predict(self, X: Any) -> np.ndarray:
        """Give each post's class, or its row of 0 and 1."""
        probabilities = self.predict_proba(X)
        if self.detector_._predictor.manifest.task_name == "multilabel":
            return (probabilities >= 0.5).astype(int)
        return self.classes_[probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        tags.input_tags.one_d_array = tags.classifier_tags.multi_label = True
        return tags
