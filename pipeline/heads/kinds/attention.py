"""Gregory et al.'s baseline: attention over the context's turns and the response's words."""

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ..contract import TwoSidedOptions
from ..inputs import Inputs
from ..nn.layers import AttentionPool, BiRNN, Cell, Dense, mask
from ..nn.tokens import TokenHead, TokenNetwork, TokenOptions


class Options(TokenOptions, TwoSidedOptions):
    """Layer 0, the embeddings, stands in for the paper's word vectors."""

    layer: NonNegativeInt | None = 0
    cell: Cell = "lstm"
    units: PositiveInt = 64
    projection: PositiveInt | None = 128
    learning_rate: PositiveFloat = 1e-3


class _Reader(nn.Module):
    """A recurrent layer in each direction, pooled by attention."""

    def __init__(self, options: Options, width: int) -> None:
        super().__init__()
        self.recur = BiRNN(width, options.units, options.cell)
        self.pool = AttentionPool(2 * options.units)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        keep = mask(lengths)
        return self.pool(self.recur(vectors, keep), keep)


class Network(TokenNetwork):
    """A reader for the turns, each the mean of its tokens, and one for the response's tokens."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.context, self.response = (_Reader(options, self.width) for _ in range(2))
        self.dense = Dense(4 * options.units, n_features, options.hidden, options.dropout)

    def forward(
        self, turns: Tensor, n_turns: Tensor, response: Tensor, lengths: Tensor, features: Tensor
    ) -> Tensor:
        """(turns, width) and (tokens, width) end to end, each with counts -> log-odds (rows,)."""
        pooled = [
            self.context(self.token_dropout(self.embed(turns)), n_turns),
            self.response(self.token_dropout(self.embed(response)), lengths),
        ]
        return self.dense(torch.cat(pooled, dim=1), features)


class AttentionHead(TokenHead[Options]):
    """Reads one layer's token states, and where the context's turns begin."""

    options_type = Options
    network_type = Network

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        turns = average_turns(*self.read(inputs, "context"), inputs.turn_numbers())
        return *turns, *self.read(inputs, "response")


def average_turns(
    tokens: np.ndarray, lengths: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each turn's mean token, rows end to end, and each row's count of turns."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    starts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(numbers, prepend=-1))
    every, table = torch.arange(len(tokens)), torch.from_numpy(tokens).float()
    means = functional.embedding_bag(every, table, torch.from_numpy(starts), mode="mean")
    return means.numpy(), np.bincount(rows[starts], minlength=len(lengths))


HEAD = AttentionHead
