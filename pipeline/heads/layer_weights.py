"""Gregory et al.'s head: a learned weighted sum of all layers, then two dense layers."""

import numpy as np
from torch import Tensor, nn

from ..inputs import Inputs
from ..layers import Dense, LayerMix, Standardizer
from ..neural import NeuralHead, NeuralOptions


class Network(nn.Module):
    """Standardise each layer, mix the layers, classify."""

    def __init__(self, options: NeuralOptions, n_layers: int, width: int, n_features: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(n_layers, width)
        self.mix = LayerMix(n_layers)
        self.dense = Dense(width, n_features, options.hidden, options.dropout)

    def forward(self, means: Tensor, features: Tensor) -> Tensor:
        """(rows, layers, width), (rows, features) -> log-odds (rows,)."""
        return self.dense(self.mix(self.standardizer(means)), features)


class LayerWeightsHead(NeuralHead[NeuralOptions, Network]):
    """Reads every layer's token mean, and the handcrafted features."""

    options_type = NeuralOptions

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        means, features = self.batch(inputs.take(np.arange(1)))
        return *means.shape[1:], features.shape[1]

    def build(self, *shape: int) -> Network:
        return Network(self.options, *shape)

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return inputs.means(self.options.sides), inputs.features

    def standardize(self, inputs: Inputs) -> None:
        self.network.standardizer.fit(inputs.means(self.options.sides))

    def describe(self) -> dict[str, dict[str, float]]:
        weights = self.network.mix.weights().tolist()
        return {"layer_weights": {str(layer): weight for layer, weight in enumerate(weights)}}


HEAD = LayerWeightsHead
