"""Saravani et al.'s BiLSTM without NeXtVLAD: its final states go to two dense layers."""

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from ..nn.layers import BiRNN, Dense, mask
from ..nn.tokens import TokenHead, TokenNetwork, TokenOptions


class Options(TokenOptions):
    """`units` counts one direction's."""

    units: PositiveInt = 64
    projection: PositiveInt | None = 128
    learning_rate: PositiveFloat = 1e-3


class Network(TokenNetwork):
    """Standardise, project, BiLSTM, two dense layers."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.bilstm = BiRNN(self.width, options.units)
        self.dense = Dense(2 * options.units, n_features, options.hidden, options.dropout)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        tokens = self.token_dropout(self.embed(tokens))
        return self.dense(self.bilstm.final(tokens, mask(lengths)), features)


class BiLSTMHead(TokenHead[Options]):
    """Reads one layer's token states."""

    options_type = Options
    network_type = Network


HEAD = BiLSTMHead
