"""Kim's CNN: filters over a few neighbouring tokens, each kept where it fires most."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ..nn.layers import Dense, mask, pad
from ..nn.tokens import TokenHead, TokenNetwork, TokenOptions


class Options(TokenOptions):
    """There are `filters` filters of each of the `sizes`, which count tokens."""

    sizes: tuple[PositiveInt, ...] = Field(default=(3, 4, 5), min_length=1)
    filters: PositiveInt = 64
    projection: PositiveInt | None = 128


class Network(TokenNetwork):
    """Standardise, project, convolve, take the maximum over tokens, two dense layers."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.sizes = options.sizes
        self.filters = nn.ModuleList(nn.Conv1d(self.width, options.filters, n) for n in self.sizes)
        n_filters = options.filters * len(self.sizes)
        self.dense = Dense(n_filters, n_features, options.hidden, options.dropout)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        keep = mask(lengths)
        padded = pad(self.token_dropout(self.embed(tokens)), keep).mT
        # A window starts at every token, and reads zeros past the row's end.
        maxima = [
            (convolve(functional.pad(padded, (0, size - 1))).relu() * keep[:, None]).amax(dim=2)
            for size, convolve in zip(self.sizes, self.filters, strict=True)
        ]
        return self.dense(torch.cat(maxima, dim=1), features)


class KimCNNHead(TokenHead[Options]):
    """Reads one layer's token states."""

    options_type = Options
    network_type = Network


HEAD = KimCNNHead
