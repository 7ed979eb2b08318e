"""Gregory et al.'s two BiLSTMs, for context and response, over a learned mix of token layers."""

from typing import Self

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from ....features.encoding.state_set import StateSet
from ..contract import TwoSidedOptions
from ..inputs import Inputs
from ..nn.layers import BiRNN, Dense, LayerMix, mask
from ..nn.neural import NeuralHead
from ..nn.tokens import SequenceOptions, TokenNetwork, require_tokens, sample_rows


class Options(SequenceOptions, TwoSidedOptions):
    """`units` counts one direction's."""

    layers: tuple[NonNegativeInt, ...] = ()
    units: PositiveInt = 64
    projection: PositiveInt | None = 128
    learning_rate: PositiveFloat = 1e-3

    def bind(self, state_set: StateSet) -> Self:
        """Default to all of the state set's token layers."""
        layers = tuple(sorted(set(self.layers))) or state_set.token_layers
        for layer in layers or (None,):
            require_tokens(self, layer, state_set)
        return super().bind(state_set).model_copy(update={"layers": layers})


class Network(TokenNetwork):
    """Standardise, mix, project, a BiLSTM a side, and two dense layers over the final states."""

    def __init__(self, options: Options, n_layers: int, width: int, n_features: int) -> None:
        super().__init__(options, n_layers, width)
        self.mix = LayerMix(n_layers)
        self.context, self.response = (BiRNN(self.width, options.units) for _ in range(2))
        self.dense = Dense(4 * options.units, n_features, options.hidden, options.dropout)

    def embed(self, tokens: Tensor) -> Tensor:
        """(tokens, layers, the encoder's width) -> (tokens, width)."""
        return self.token_dropout(self.project(self.mix(self.standardizer(tokens))))

    def forward(
        self,
        context: Tensor,
        context_lengths: Tensor,
        response: Tensor,
        response_lengths: Tensor,
        features: Tensor,
    ) -> Tensor:
        """Each side's (tokens, layers, width) and (rows,); features -> log-odds (rows,)."""
        finals = [
            self.context.final(self.embed(context), mask(context_lengths)),
            self.response.final(self.embed(response), mask(response_lengths)),
        ]
        return self.dense(torch.cat(finals, dim=1), features)


class DualLSTMHead(NeuralHead[Options, Network]):
    """Reads several layers' token states."""

    options_type = Options

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        return self._read(inputs.take(np.arange(1)), "response")[0].shape[1:]

    def build(self, *shape: int) -> Network:
        return Network(self.options, *shape)

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return *self._read(inputs, "context"), *self._read(inputs, "response")

    def standardize(self, inputs: Inputs) -> None:
        self.network.standardizer.fit(self._read(sample_rows(inputs), *self.options.sides)[0])

    def describe(self) -> dict[str, dict[str, float]]:
        return self.network.mix.describe(self.options.layers)

    def _read(self, inputs: Inputs, *sides: str) -> tuple[np.ndarray, np.ndarray]:
        layers = [inputs.tokens(layer, sides) for layer in self.options.layers]
        return np.stack(layers, axis=1), inputs.lengths(sides)


HEAD = DualLSTMHead
