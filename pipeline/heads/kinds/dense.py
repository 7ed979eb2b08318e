"""Two dense layers on one layer's token mean: what any cleverer pooling has to beat."""

from typing import Self

import numpy as np
from pydantic import NonNegativeInt
from torch import Tensor, nn

from ....features.encoding.state_set import StateSet
from ....features.errors import DeadpanError
from ..inputs import Inputs
from ..nn.layers import Dense, Standardizer
from ..nn.neural import NeuralHead, NeuralOptions


class Options(NeuralOptions):
    """Without `layer`, the last is read."""

    layer: NonNegativeInt | None = None

    def bind(self, state_set: StateSet) -> Self:
        if state_set.layers is not None:
            _check_layer(self, state_set.layers)
        return super().bind(state_set)


def _check_layer(options: Options, last: int) -> None:
    if (options.layer or 0) > last:
        raise DeadpanError(
            f'layer is {options.layer}, but "{options.states}" stops at layer {last}. Lower it.'
        )


class Network(nn.Module):
    """Standardise, classify."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(width)
        self.dense = Dense(width, n_features, options.hidden, options.dropout)

    def forward(self, means: Tensor, features: Tensor) -> Tensor:
        """(rows, width), (rows, features) -> log-odds (rows,)."""
        return self.dense(self.standardizer(means), features)


class DenseHead(NeuralHead[Options]):
    """Reads one layer's token mean."""

    options_type = Options
    network_type = Network
    is_small = True

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        _, n_layers, width = inputs.take(np.arange(1)).means(self.options.sides).shape
        _check_layer(self.options, n_layers - 1)
        return (width,)

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        layer = self.options.layer
        layers = slice(-1, None) if layer is None else slice(layer, layer + 1)
        return (inputs.means(self.options.sides, layers)[:, 0],)


HEAD = DenseHead
