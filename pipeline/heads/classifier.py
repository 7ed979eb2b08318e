"""Any scikit-learn classifier as a head."""

from abc import abstractmethod
from collections.abc import Mapping
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...features.errors import DeadpanError, log
from ..metrics.odds import to_logits
from .contract import HeadOptions
from .folds import Folds
from .inputs import Inputs
from .sentence import SentenceHead


class ClassifierOptions(HeadOptions):
    """`params` go to the classifier's `set_params`."""

    features: bool = True
    params: dict[str, Any] = Field(default_factory=dict)


class ClassifierHead(SentenceHead[ClassifierOptions]):
    """A head that fits `build`'s classifier to the sentence state and the features.

    It is stored by skops, never pickled.
    """

    options_type = ClassifierOptions
    learns_soft_labels = True
    trusted: ClassVar[tuple[str, ...]] = ()
    """Full names of the types from outside scikit-learn that a stored classifier may hold."""

    @abstractmethod
    def build(self, seed: int) -> Any:
        """Return a classifier that has not been fitted."""

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        from sklearn.utils.validation import has_fit_parameter

        self.model = self.build(seed).set_params(**self.options.params)
        table = self._join(self.fit_sentences(inputs), inputs)
        takes_weights = has_fit_parameter(self.model, "sample_weight")
        if takes_weights:
            places, rows = rows.as_hard()
            table = table[places]
        elif rows.is_soft:
            log.warning(
                f"{type(self.model).__name__} takes no sample_weight, so it can't learn from soft "
                "labels. It learns from each row's likelier label."
            )
        weights = {"sample_weight": rows.weights} if np.ptp(rows.weights) else {}
        if weights and not takes_weights:
            raise DeadpanError(
                f"{type(self.model).__name__} takes no sample_weight, but the rows have weights.\n"
                "Use another classifier, or give every row the same weight."
            )
        self.model.fit(table, rows.labels, **weights)

    def logits(self, inputs: Inputs) -> np.ndarray:
        table = self._join(self.sentences(inputs), inputs)
        if hasattr(self.model, "decision_function"):
            return self.model.decision_function(table)
        return to_logits(self.model.predict_proba(table)[:, 1].astype(float))

    def count_parameters(self) -> int:
        """Count a linear model's coefficients. Other classifiers have no common measure."""
        return np.size(getattr(self.model, "coef_", ()))

    def dump(self) -> dict[str, np.ndarray]:
        import skops.io

        content = skops.io.dumps(self.model)
        # Refused now, rather than when the detector is first loaded.
        self._list_trusted(content)
        return {**self.arrays, "model": np.frombuffer(content, np.uint8)}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        import skops.io

        super().restore(arrays)
        content = self.arrays.pop("model").tobytes()
        self.model = skops.io.loads(content, trusted=self._list_trusted(content))

    def _join(self, sentences: np.ndarray, inputs: Inputs) -> np.ndarray:
        return np.hstack([sentences, inputs.features]) if self.options.features else sentences

    def _list_trusted(self, content: bytes) -> list[str]:
        import skops.io

        names = skops.io.get_untrusted_types(data=content)
        if odd := [n for n in names if n not in self.trusted and not _is_sklearns_class(n)]:
            raise DeadpanError(
                f"the classifier of {self.options.kind} holds {odd[0]}, which is no class of "
                f"scikit-learn's.\nIf you trust it, add `trusted = {tuple(odd)}` to your class."
            )
        return names


def _is_sklearns_class(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if not module.startswith("sklearn."):
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and found.__module__.startswith("sklearn.")
