"""The context-by-response CNN of Saravani et al.'s appendix A, which feeds NeXtVLAD."""

from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from ..contract import TwoSidedOptions
from ..inputs import Inputs
from ..nn.layers import mask, pad
from ..nn.tokens import TokenHead
from ..nn.vlad import VladNetwork, VladOptions, check_divisible


class Options(VladOptions, TwoSidedOptions):
    """Cost grows with context_tokens × response_tokens; the paper has 512 × 100."""

    sizes: tuple[Annotated[int, Field(ge=2)], ...] = Field(default=(2, 3, 4, 5), min_length=1)
    filters: PositiveInt = 16
    context_tokens: PositiveInt = 32
    response_tokens: PositiveInt = 32
    projection: PositiveInt | None = 128
    groups: PositiveInt = 4
    clusters: PositiveInt = 8
    learning_rate: PositiveFloat = 1e-3

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        check_divisible(self.filters * len(self.sizes), self.expansion, self.groups)
        return self


class PairFilters(nn.Module):
    """A filter of size n covers n - 1 neighbouring context tokens and one response token.

    It is linear, so its two parts are computed once a token and added for every pair.
    """

    def __init__(self, width: int, sizes: tuple[int, ...], n_each: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.context = nn.ModuleList(nn.Conv1d(width, n_each, n - 1, bias=False) for n in sizes)
        self.response = nn.Linear(width, n_each * len(sizes))

    def forward(self, context: Tensor, response: Tensor) -> Tensor:
        """Padded (rows, m, width) and (rows, n, width) -> (rows, m, n, filters)."""
        parts = [
            convolve(functional.pad(context.mT, (0, size - 2)))
            for size, convolve in zip(self.sizes, self.context, strict=True)
        ]
        by_context = torch.cat(parts, dim=1).mT.contiguous()
        return (by_context[:, :, None] + self.response(response)[:, None]).relu_()


class Network(VladNetwork):
    """Every pair of a context token and a response token is one of NeXtVLAD's descriptors."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.pairs = PairFilters(self.width, options.sizes, options.filters)
        self.add_classifier(options, options.filters * len(options.sizes), n_features)

    def forward(
        self,
        context: Tensor,
        context_lengths: Tensor,
        response: Tensor,
        response_lengths: Tensor,
        features: Tensor,
    ) -> Tensor:
        """Each side's (tokens, width) and (rows,); features -> log-odds (rows,)."""
        rows, columns = mask(context_lengths), mask(response_lengths)
        context = pad(self.token_dropout(self.embed(context)), rows)
        response = pad(self.token_dropout(self.embed(response)), columns)
        keep = (rows[:, :, None] & columns[:, None]).flatten(1)
        pairs = self.pairs(context, response).flatten(0, 2)
        return self.classify(pairs.index_select(0, keep.flatten().nonzero()[:, 0]), keep, features)


class PairCNNHead(TokenHead[Options]):
    """Reads one layer's states of the context's last tokens and the response's first."""

    options_type = Options
    network_type = Network

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return (
            *_cut(*self.read(inputs, "context"), self.options.context_tokens, keeps_end=True),
            *_cut(*self.read(inputs, "response"), self.options.response_tokens, keeps_end=False),
        )


def _cut(
    tokens: np.ndarray, lengths: np.ndarray, most: int, *, keeps_end: bool
) -> tuple[np.ndarray, np.ndarray]:
    to_end = np.repeat(lengths.cumsum(), lengths) - 1 - np.arange(len(tokens))
    distances = to_end if keeps_end else np.repeat(lengths, lengths) - 1 - to_end
    return tokens[distances < most], np.minimum(lengths, most)


HEAD = PairCNNHead
