"""What a head reads of some rows, in training and in prediction alike, and how it is scaled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...features.states.arrays import StatesSource

_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Inputs:
    """Rows' handcrafted `features`, cleaned `responses`, and `places` in `states`."""

    states: StatesSource
    features: np.ndarray
    responses: Sequence[str]
    places: np.ndarray
    # Shared with every `take`, so that each array is read from disk once.
    _arrays: dict[tuple[Any, ...], np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: np.ndarray) -> "Inputs":
        """Keep some rows."""
        responses = [self.responses[row] for row in rows]
        return replace(
            self, features=self.features[rows], responses=responses, places=self.places[rows]
        )

    def means(self, sides: Sequence[str], layers: slice = slice(None)) -> np.ndarray:
        """Return each layer's token mean, the sides side by side: (rows, layers, width)."""
        parts = [self._read(self.states.mean, side)[self.places, layers] for side in sides]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def lengths(self, sides: Sequence[str]) -> np.ndarray:
        """Count each row's tokens."""
        offsets = [self._read(self.states.offsets, side) for side in sides]
        return np.sum([o[self.places + 1] - o[self.places] for o in offsets], axis=0)

    def tokens(self, layer: int, sides: Sequence[str]) -> np.ndarray:
        """Return token states, rows end to end and each row's sides in order: (tokens, width)."""
        arrays = [
            (self._read(self.states.tokens, layer, side), self._read(self.states.offsets, side))
            for side in sides
        ]
        return np.concatenate(
            [flat[at[place] : at[place + 1]] for place in self.places for flat, at in arrays]
        )

    def stream_tokens(self, layer: int, sides: Sequence[str]) -> np.ndarray:
        """Return what `tokens` does, but keep nothing, so that memory doesn't grow with rows."""
        offsets = {side: self._read(self.states.offsets, side) for side in sides}
        return np.concatenate(
            [
                self.states.tokens_between(layer, side, *at[place : place + 2].tolist())
                for place in self.places
                for side, at in offsets.items()
            ]
        )

    def turn_numbers(self) -> np.ndarray:
        """Return the turn of each context token, rows end to end: (tokens,)."""
        flat, at = self._read(self.states.turn_numbers), self._read(self.states.offsets, "context")
        return np.concatenate([flat[at[place] : at[place + 1]] for place in self.places])

    def _read(self, reader: Callable[..., np.ndarray], *args: Any) -> np.ndarray:
        key = (reader.__name__, *args)
        if key not in self._arrays:
            self._arrays[key] = reader(*args)
        return self._arrays[key]


def fit_scaler(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return float32 `center` and `scale` over the first axis, for (states - center) * scale."""
    blocks = np.array_split(states, len(states) // _ROWS_AT_ONCE + 1)
    center = np.sum([block.sum(axis=0, dtype=float) for block in blocks], axis=0) / len(states)
    squares = sum(np.square(block - center).sum(axis=0) for block in blocks)
    spread = np.sqrt(squares / len(states))
    # A dimension that was constant in training says nothing, however it varies later.
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return center.astype(np.float32), scale.astype(np.float32)


def average_layers(states: np.ndarray, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Average the standardised layers: (rows, layers, width) -> float32 (rows, width)."""
    layers = range(states.shape[1])
    return np.asarray(sum((states[:, n] - center[n]) * scale[n] for n in layers)) / len(layers)
