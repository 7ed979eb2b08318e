"""Gregory et al.'s head: the layers' token means combined, then two dense layers."""

from typing import Literal

import numpy as np
from torch import Tensor, nn

from ..inputs import Inputs
from ..nn.layers import Dense, LayerMix, Standardizer
from ..nn.neural import NeuralHead, NeuralOptions

_TOP_LAYERS = {"last": 1, "weighted_last_four": 4, "concatenated_last_four": 4}


class Options(NeuralOptions):
    """`combine` is one of the five ways that the paper compares."""

    combine: Literal["weighted", "weighted_last_four", "last", "sum", "concatenated_last_four"] = (
        "weighted"
    )


class Network(nn.Module):
    """Standardise each layer, combine the layers, classify."""

    def __init__(self, options: Options, n_layers: int, width: int, n_features: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(n_layers, width)
        self.mix = LayerMix(n_layers) if options.combine.startswith("weighted") else None
        self.concatenates = options.combine == "concatenated_last_four"
        width *= n_layers if self.concatenates else 1
        self.dense = Dense(width, n_features, options.hidden, options.dropout)

    def forward(self, means: Tensor, features: Tensor) -> Tensor:
        """(rows, layers, width), (rows, features) -> log-odds (rows,)."""
        layers = self.standardizer(means)
        if self.mix is not None:
            return self.dense(self.mix(layers), features)
        # The sum is divided by the number of layers, so that one learning rate suits every way.
        return self.dense(layers.flatten(1) if self.concatenates else layers.mean(dim=1), features)


class LayerWeightsHead(NeuralHead[Options]):
    """Reads the layers' token means."""

    options_type = Options
    network_type = Network
    is_small = True
    layers: range

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        _, n_layers, width = inputs.take(np.arange(1)).means(self.options.sides).shape
        self.layers = range(n_layers)[self._top()]
        return len(self.layers), width

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return (inputs.means(self.options.sides, self._top()),)

    def describe(self) -> dict[str, dict[str, float]]:
        return {} if self.network.mix is None else self.network.mix.describe(self.layers)

    def _top(self) -> slice:
        return slice(-_TOP_LAYERS.get(self.options.combine, 0), None)


HEAD = LayerWeightsHead
