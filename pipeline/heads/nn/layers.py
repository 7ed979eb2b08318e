"""Network parts that several heads use. None of them lets padding change a result."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from ..inputs import fit_scaler

Cell = Literal["lstm", "gru"]


def random_parameter(*shape: int, spread: int) -> nn.Parameter:
    """Draw normal weights with a variance of 1 / spread."""
    weights = torch.empty(shape)
    # On the meta device, where heads are restored, arithmetic imports torch's whole compiler.
    return nn.Parameter(weights if weights.is_meta else weights.normal_().div_(spread**0.5))


class Standardizer(nn.Module):
    """(x - center) * scale, with both fitted once and never trained."""

    center: Tensor
    scale: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(shape))
        self.register_buffer("scale", torch.ones(shape))

    def fit(self, states: np.ndarray) -> None:
        """Fit to (rows, *shape)."""
        self.center, self.scale = map(torch.from_numpy, fit_scaler(states))

    def forward(self, states: Tensor) -> Tensor:
        """(..., *shape) -> float32 (..., *shape)."""
        return states.to(torch.float32, copy=True).sub_(self.center).mul_(self.scale)


class LayerMix(nn.Module):
    """mix = sum over layers l of softmax(logits)[l] * states[l]."""

    def __init__(self, n_layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(n_layers))

    def weights(self) -> Tensor:
        """Return the layers' weights, which sum to one."""
        return self.logits.softmax(dim=0)

    def describe(self, layers: Iterable[int]) -> dict[str, dict[str, float]]:
        """Give the weights by their layers' numbers."""
        return {"layer_weights": dict(zip(map(str, layers), self.weights().tolist(), strict=True))}

    def forward(self, states: Tensor) -> Tensor:
        """(rows, layers, width) -> (rows, width)."""
        return torch.bmm(self.weights().expand(len(states), 1, -1), states).squeeze(1)


class Dense(nn.Module):
    """Two dense layers over a thread's vector joined with its handcrafted features."""

    def __init__(self, width: int, n_features: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.first = nn.Linear(width + n_features, hidden)
        self.second = nn.Linear(hidden, 1)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        """(rows, width), (rows, features) -> log-odds (rows,)."""
        joined = torch.cat([self.dropout(vectors), features], dim=1)
        return self.second(self.dropout(self.first(joined).relu())).squeeze(1)


def mask(lengths: Tensor) -> Tensor:
    """(rows,) -> (rows, longest), true where a row has a token."""
    return torch.arange(max(int(lengths.max()), 1), device=lengths.device) < lengths[:, None]


def pad(tokens: Tensor, keep: Tensor) -> Tensor:
    """(tokens, ...) end to end -> (rows, longest, ...), with zeros where `keep` is false."""
    padded = tokens.new_zeros(keep.numel(), *tokens.shape[1:])
    return padded.index_copy_(0, keep.flatten().nonzero()[:, 0], tokens).unflatten(0, keep.shape)


class BiRNN(nn.Module):
    """A recurrent layer in each direction.

    Each row is reversed within its own length, because packed sequences miss the CPU's fused
    kernels.
    """

    def __init__(self, width: int, units: int, cell: Cell = "lstm") -> None:
        super().__init__()
        layer = {"lstm": nn.LSTM, "gru": nn.GRU}[cell]
        self.onward = layer(width, units, batch_first=True)
        self.backward = layer(width, units, batch_first=True)

    def forward(self, tokens: Tensor, keep: Tensor) -> Tensor:
        """(tokens, width) end to end, mask (rows, longest) -> (tokens, 2 * units)."""
        lengths = keep.sum(dim=1)
        mirrors = (2 * lengths.cumsum(0) - lengths - 1).repeat_interleave(lengths)
        reverse = mirrors - torch.arange(len(tokens), device=tokens.device)
        places = keep.flatten().nonzero()[:, 0]
        onward = self.onward(pad(tokens, keep))[0].flatten(0, 1)
        backward = self.backward(pad(tokens.index_select(0, reverse), keep))[0].flatten(0, 1)
        parts = [onward.index_select(0, places), backward.index_select(0, places[reverse])]
        return torch.cat(parts, dim=1)

    def final(self, tokens: Tensor, keep: Tensor) -> Tensor:
        """Return each direction's last state, (rows, 2 * units); zeros for an empty row."""
        onward, backward = pad(self(tokens, keep), keep).chunk(2, dim=2)
        rows = torch.arange(len(keep), device=keep.device)
        return torch.cat([onward[rows, keep.sum(dim=1) - 1], backward[:, 0]], dim=1)


class AttentionPool(nn.Module):
    """Yang et al.'s pooling: sum over t of softmax(u . tanh(W h[t] + b))[t] * h[t]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, False))

    def forward(self, tokens: Tensor, keep: Tensor) -> Tensor:
        """(tokens, width) end to end, mask (rows, longest) -> (rows, width)."""
        scores = pad(self.score(tokens)[:, 0], keep).masked_fill(~keep, -1e30)
        return (scores.softmax(dim=1)[:, None] @ pad(tokens, keep))[:, 0]
