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
from ..nn.tokens import SequenceOptions, TokenHead, TokenNetwork, require_tokens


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


class DualLSTMHead(TokenHead[Options]):
    """Reads several layers' token states."""

    options_type = Options
    network_type = Network

    def read(self, inputs: Inputs, *sides: str) -> tuple[np.ndarray, np.ndarray]:
        layers = [inputs.tokens(layer, sides) for layer in self.options.layers]
        return np.stack(layers, axis=1), inputs.lengths(sides)

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return *self.read(inputs, "context"), *self.read(inputs, "response")

    def describe(self) -> dict[str, dict[str, float]]:
        return self.network.mix.describe(self.options.layers)


HEAD = DualLSTMHead
