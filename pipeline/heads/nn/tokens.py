"""What the heads that read token states share, and the networks that pool a row's tokens."""

from typing import Self, TypeVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ....features.encoding.state_set import StateSet
from ....features.errors import DeadpanError
from ..contract import HeadOptions
from ..inputs import Inputs
from .layers import AttentionPool, Dense, Standardizer, mask, pad
from .neural import NeuralHead, NeuralOptions

# Enough tokens for a mean and a spread.
_SCALER_ROWS = 512


class SequenceOptions(NeuralOptions):
    """Tokens cost more than means, so they are narrowed first and seen fewer times."""

    projection: PositiveInt | None = 256
    token_dropout: float = Field(default=0.25, ge=0, lt=1)
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-4


class TokenOptions(SequenceOptions):
    """For a head that reads one layer."""

    layer: NonNegativeInt | None = None

    def bind(self, state_set: StateSet) -> Self:
        """Default to the state set's highest token layer."""
        layer = max(state_set.token_layers, default=None) if self.layer is None else self.layer
        require_tokens(self, layer, state_set)
        return super().bind(state_set).model_copy(update={"layer": layer})


def require_tokens(options: HeadOptions, layer: int | None, state_set: StateSet) -> None:
    """Refuse a state set that doesn't keep the layer's token states."""
    if layer not in state_set.token_layers:
        wanted = "a layer" if layer is None else f"layer {layer}"
        raise DeadpanError(
            f'{options.kind} reads the token states of {wanted}, but "{options.states}" keeps '
            f"{list(state_set.token_layers)}. Add the layer to its token_layers."
        )


def sample_rows(inputs: Inputs, n_rows: int = _SCALER_ROWS) -> Inputs:
    """Take rows to fit a scaler to: evenly spaced, since a corpus may be sorted by label."""
    return inputs.take(np.arange(0, len(inputs), len(inputs) // n_rows + 1))


class TokenNetwork(nn.Module):
    """A network that begins by standardising each token and projecting it to `width`."""

    def __init__(self, options: SequenceOptions, *shape: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(*shape)
        self.width = options.projection or shape[-1]
        self.project = nn.Linear(shape[-1], self.width) if options.projection else nn.Identity()
        self.token_dropout = nn.Dropout(options.token_dropout)

    def embed(self, tokens: Tensor) -> Tensor:
        """(tokens, the encoder's width) -> (tokens, width)."""
        return self.project(self.standardizer(tokens))


Options = TypeVar("Options", bound=SequenceOptions)


class TokenHead(NeuralHead[Options]):
    """Unless `batch` is replaced, its network takes the tokens end to end and each row's count."""

    def read(self, inputs: Inputs, *sides: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the sides' tokens and each row's count of them."""
        assert isinstance(self.options, TokenOptions) and self.options.layer is not None
        return inputs.tokens(self.options.layer, sides), inputs.lengths(sides)

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        return self.read(inputs.take(np.arange(1)), *self.options.sides)[0].shape[1:]

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        return self.read(inputs, *self.options.sides)

    def standardize(self, inputs: Inputs) -> None:
        self.network.standardizer.fit(self.read(sample_rows(inputs), *self.options.sides)[0])


class MeanNetwork(nn.Module):
    """Standardise, average, one linear layer, which starts at zero."""

    def __init__(self, _: TokenOptions, width: int, n_features: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(width)
        self.weights = nn.Parameter(torch.zeros(width + n_features + 1))

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        means = pad(self.standardizer(tokens), mask(lengths)).sum(dim=1) / lengths[:, None]
        return torch.cat([means, features], dim=1) @ self.weights[1:] + self.weights[0]

    def score_tokens(self, tokens: Tensor) -> Tensor:
        """(tokens, width) -> (tokens,), whose mean is a row's log-odds but for a constant."""
        return self.standardizer(tokens) @ self.weights[1 : 1 + tokens.shape[1]]


class SidesNetwork(nn.Module):
    """Average each side apart, standardise, one linear layer, which starts at zero.

    A prompt's mask is a side of one token, so here it counts as much as the whole response.
    """

    def __init__(self, options: TokenOptions, width: int, n_features: int) -> None:
        super().__init__()
        width *= len(options.sides)
        self.standardizer = Standardizer(width)
        self.weights = nn.Parameter(torch.zeros(width + n_features + 1))

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows, sides), (rows, features) -> log-odds (rows,)."""
        means = self.standardizer(average_spans(tokens, lengths))
        return torch.cat([means, features], dim=1) @ self.weights[1:] + self.weights[0]


def average_spans(tokens: Tensor, lengths: Tensor) -> Tensor:
    """(tokens, width) end to end, (rows,) or (rows, sides) -> (rows, sides * width)."""
    counts = lengths.flatten()
    means = pad(tokens, mask(counts)).sum(dim=1) / counts[:, None]
    return means.view(len(lengths), -1)


class AttentionNetwork(TokenNetwork):
    """Standardise, project, pool by attention, two dense layers."""

    def __init__(self, options: TokenOptions, width: int, n_features: int) -> None:
        super().__init__(options, width)
        self.pool = AttentionPool(self.width)
        self.dense = Dense(self.width, n_features, options.hidden, options.dropout)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        tokens = self.token_dropout(self.embed(tokens))
        return self.dense(self.pool(tokens, mask(lengths)), features)
