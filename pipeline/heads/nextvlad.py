"""NeXtVLAD over token states, as in section 4 of Saravani et al."""

from typing import Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from ...features.errors import DeadpanError
from ...features.state_set import StateSet
from ..inputs import Inputs
from ..layers import Dense, Standardizer
from ..neural import NeuralHead, NeuralOptions

# Enough tokens for a mean and a spread.
_SCALER_ROWS = 512


class Options(NeuralOptions):
    """The defaults suit a CPU. The paper has clusters 128, expansion 4 and a BiLSTM."""

    layer: NonNegativeInt | None = None
    projection: PositiveInt | None = 256
    bilstm: PositiveInt | None = None
    expansion: PositiveInt = 2
    groups: PositiveInt = 8
    clusters: PositiveInt = 32
    token_dropout: float = Field(default=0.25, ge=0, lt=1)
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-4

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if width := 2 * self.bilstm if self.bilstm else self.projection:
            _check_divisible(width, self.expansion, self.groups)
        return self

    def bind(self, state_set: StateSet) -> Self:
        """Default to the state set's highest token layer."""
        layer = max(state_set.token_layers, default=None) if self.layer is None else self.layer
        if layer not in state_set.token_layers:
            wanted = "a layer" if layer is None else f"layer {layer}"
            raise DeadpanError(
                f'nextvlad reads the token states of {wanted}, but "{self.states}" keeps '
                f"{list(state_set.token_layers)}. Add the layer to its token_layers."
            )
        return super().bind(state_set).model_copy(update={"layer": layer})


def _check_divisible(width: int, expansion: int, groups: int) -> None:
    if width * expansion % groups:
        raise DeadpanError(
            f"groups is {groups}, but must divide expansion × width, {expansion} × {width}."
        )


class NeXtVLAD(nn.Module):
    """r[k] = sum over tokens t and groups g of a[t, g] * a[t, g, k] * (x[t, g] - c[k]).

    x[t] is the expanded token, cut into groups. a[t, g] is a sigmoid and a[t, g, k] a softmax
    over one group's clusters. Each r[k] is then L2-normalised.
    """

    def __init__(self, width: int, expansion: int, n_groups: int, n_clusters: int) -> None:
        super().__init__()
        _check_divisible(width, expansion, n_groups)
        self.n_groups, self.n_clusters = n_groups, n_clusters
        expanded = expansion * width
        self.expand = nn.Linear(width, expanded)
        self.attend = nn.Linear(expanded, n_groups)
        self.assign = nn.Linear(expanded, n_groups * n_clusters)
        self.centers = nn.Parameter(torch.randn(n_clusters, expanded // n_groups) / expanded**0.5)

    def forward(self, tokens: Tensor, keep: Tensor) -> Tensor:
        """Aggregate the kept tokens, given end to end.

        (tokens, width), mask (rows, longest) -> (rows, clusters, expansion * width / groups).
        """
        expanded = self.expand(tokens)
        assignment = self.assign(expanded).unflatten(1, (self.n_groups, -1)).softmax(dim=2)
        weights = assignment * self.attend(expanded).sigmoid()[:, :, None]
        # Padding has zero weight. Tokens and groups are summed over alike, so they share an axis.
        weights = _pad(weights, keep).flatten(1, 2)
        parts = _pad(expanded.unflatten(1, (self.n_groups, -1)), keep).flatten(1, 2)
        residuals = weights.mT @ parts - weights.sum(dim=1)[:, :, None] * self.centers
        return functional.normalize(residuals, dim=2)


def _pad(tokens: Tensor, keep: Tensor) -> Tensor:
    """(tokens, ...) -> (rows, longest, ...), with zeros where `keep` is false."""
    padded = tokens.new_zeros(keep.numel(), *tokens.shape[1:])
    return padded.index_copy_(0, keep.flatten().nonzero()[:, 0], tokens).unflatten(0, keep.shape)


class Network(nn.Module):
    """Standardise, project, BiLSTM, NeXtVLAD, context gating, two dense layers."""

    def __init__(self, options: Options, width: int, n_features: int) -> None:
        super().__init__()
        self.standardizer = Standardizer(width)
        self.project = nn.Linear(width, options.projection) if options.projection else nn.Identity()
        width = options.projection or width
        self.bilstm = None
        if options.bilstm:
            self.bilstm = nn.LSTM(width, options.bilstm, batch_first=True, bidirectional=True)
            width = 2 * options.bilstm
        self.token_dropout = nn.Dropout(options.token_dropout)
        self.vlad = NeXtVLAD(width, options.expansion, options.groups, options.clusters)
        self.dropout = nn.Dropout(options.dropout)
        self.reduce = nn.Linear(self.vlad.centers.numel(), options.hidden)
        self.norm = nn.LayerNorm(options.hidden)
        self.gate = nn.Linear(options.hidden, options.hidden)
        self.dense = Dense(options.hidden, n_features, options.hidden, options.dropout / 2)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """(tokens, width) end to end, (rows,), (rows, features) -> log-odds (rows,)."""
        keep = torch.arange(max(int(lengths.max()), 1), device=lengths.device) < lengths[:, None]
        tokens = self.project(self.standardizer(tokens))
        if self.bilstm is not None:
            packed = nn.utils.rnn.pack_padded_sequence(
                _pad(tokens, keep), lengths.clamp_min(1).cpu(), True, enforce_sorted=False
            )
            tokens = nn.utils.rnn.pad_packed_sequence(self.bilstm(packed)[0], True)[0][keep]
        described = self.vlad(self.token_dropout(tokens), keep).flatten(1)
        hidden = self.norm(self.reduce(self.dropout(described)))
        return self.dense(hidden * self.gate(hidden).sigmoid(), features)


class NeXtVLADHead(NeuralHead[Options, Network]):
    """Reads one layer's token states, and the handcrafted features."""

    options_type = Options

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        tokens, _, features = self.batch(inputs.take(np.arange(1)))
        return tokens.shape[1], features.shape[1]

    def build(self, *shape: int) -> Network:
        return Network(self.options, *shape)

    def batch(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        layer, sides = self.options.layer, self.options.sides
        assert layer is not None
        return inputs.tokens(layer, sides), inputs.lengths(sides), inputs.features

    def standardize(self, inputs: Inputs) -> None:
        # Evenly spaced, since a corpus may be sorted by label.
        rows = np.arange(0, len(inputs), len(inputs) // _SCALER_ROWS + 1)
        self.network.standardizer.fit(self.batch(inputs.take(rows))[0])


HEAD = NeXtVLADHead
