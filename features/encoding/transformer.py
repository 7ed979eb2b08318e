"""An encoder as a step of a scikit-learn pipeline."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from .checkpoint import locate
from .encoder import Encoder, list_texts
from .pretrained import load_config


class StatesTransformer(TransformerMixin, BaseEstimator):
    """Turns texts into mean token states: (texts, width) for one `layer`, else all side by side.

    It learns nothing from `fit`, so it can't leak between folds.
    """

    def __init__(
        self,
        model_id: str = "FacebookAI/roberta-base",
        *,
        layer: int | None = None,
        revision: str | None = None,
        precision: str = "auto",
        device: str = "auto",
    ) -> None:
        self.model_id, self.layer, self.revision = model_id, layer, revision
        self.precision, self.device = precision, device

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing: the encoder is frozen."""
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Encode a list, an array or a single column of texts."""
        texts = list_texts(X, "StatesTransformer")
        revision = locate(str(self.model_id), self.revision).revision
        how = {"precision": self.precision, "device": self.device}
        encoder = _load(self.model_id, revision=revision, layers=self.layer, **how)
        means = encoder.pooled(texts)
        if self.layer is None:
            return means.reshape(len(means), means.shape[1] * means.shape[2])
        return means[:, -1]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns by layer and dimension, as in `layer6_0`."""
        config = load_config(locate(str(self.model_id), self.revision))
        layers = range(config.num_hidden_layers + 1) if self.layer is None else [self.layer]
        names = [f"layer{layer}_{n}" for layer in layers for n in range(config.hidden_size)]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


# Cross-validation clones the transformer for every fold; the clones share the weights.
_load = lru_cache(maxsize=1)(Encoder)
