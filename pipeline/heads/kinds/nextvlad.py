"""NeXtVLAD over token states, with or without a BiLSTM before it."""

from typing import Self

from pydantic import PositiveInt, model_validator
from torch import Tensor

from ..nn.layers import BiRNN, mask
from ..nn.tokens import TokenHead
from ..nn.vlad import VladNetwork, VladOptions, check_divisible


class Options(VladOptions):
    """`bilstm` is the number of units in each direction."""

    bilstm: PositiveInt | None = None

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if width := 2 * self.bilstm if self.bilstm else self.projection:
            check_divisible(width, self.expansion, self.groups)
        return self


class Network(VladNetwork):
    """Standardise, project, BiLSTM, NeXtVLAD, context gating, two dense layers."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.bilstm = BiRNN(self.width, options.bilstm) if options.bilstm else None
        self.add_classifier(options, 2 * (options.bilstm or 0) or self.width, n_features)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        tokens, keep = self.embed(tokens), mask(lengths)
        if self.bilstm is not None:
            tokens = self.bilstm(tokens, keep)
        return self.classify(self.token_dropout(tokens), keep, features)


class NeXtVLADHead(TokenHead[Options]):
    """Reads one layer's token states."""

    options_type = Options
    network_type = Network


HEAD = NeXtVLADHead
