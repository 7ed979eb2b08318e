"""The states of some threads, arranged by side: how they are read, and held in memory."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..encoding.state_set import StateSet
from ..encoding.views import Passage


class StatesSource(ABC):
    """What heads read, whether it comes from a file or from a live encoder."""

    about: Any
    """The state set that they were made by: encoder, revision, view and so on."""

    @abstractmethod
    def _read(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        """Return some rows of the array that has this name in a states file."""

    def mean(self, side: str = "response", rows: slice = slice(None)) -> np.ndarray:
        """Return each layer's token mean: (rows, layers + 1, width). Layer 0 is the embeddings."""
        return self._read(f"{side}/mean", rows)

    def tokens(self, layer: int, side: str = "response") -> np.ndarray:
        """Return one layer's token states, all rows end to end: (tokens, width)."""
        return self._read(f"{side}/tokens/{layer}")

    def tokens_between(self, layer: int, side: str, start: int, stop: int) -> np.ndarray:
        """Return a stretch of `tokens`, and read no more than that."""
        return self._read(f"{side}/tokens/{layer}", slice(start, stop))

    def token_ids(self, side: str = "response") -> np.ndarray:
        """Return the tokenizer's ids, all rows end to end: (tokens,)."""
        return self._read(f"{side}/token_ids")

    def offsets(self, side: str = "response") -> np.ndarray:
        """Return (rows + 1,): row i's tokens are offsets[i] up to offsets[i + 1]."""
        return self._read(f"{side}/offsets")

    def turn_numbers(self) -> np.ndarray:
        """Return each context token's turn, from 0 in every row; kept only with token layers."""
        return self._read("context/turn_numbers")


@dataclass(frozen=True)
class HeldStates(StatesSource):
    """Arrays named as in a states file, but with `<side>/lengths` in place of offsets."""

    arrays: Mapping[str, np.ndarray]
    about: Any = field(default_factory=dict)

    def offsets(self, side: str = "response") -> np.ndarray:
        return np.concatenate([[0], self.arrays[f"{side}/lengths"].cumsum()])

    def _read(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        return self.arrays[name][rows]


def arrange(
    state_set: StateSet, passages: Sequence[Passage], entries: Sequence[Mapping[str, np.ndarray]]
) -> HeldStates:
    """Arrange passages' entries by side. Each thread's passages follow one another."""
    assert state_set.layers is not None
    arrays, views = {}, state_set.passages
    for first, sides in enumerate(views):
        rows = list(zip(passages[first :: len(views)], entries[first :: len(views)], strict=True))
        layers = [np.array([e[f"mean/{n}"] for _, e in rows]) for n in range(state_set.layers + 1)]
        for span, side in enumerate(sides):
            cuts = [slice(sum(p.spans[:span]), sum(p.spans[: span + 1])) for p, _ in rows]
            pairs = list(zip(rows, cuts, strict=True))
            arrays[f"{side}/mean"] = np.stack([layer[:, span] for layer in layers], axis=1)
            arrays[f"{side}/lengths"] = np.array([passage.spans[span] for passage, _ in rows])
            arrays[f"{side}/token_ids"] = np.concatenate([p.tokens[0, c] for (p, _), c in pairs])
            for name in (f"tokens/{layer}" for layer in state_set.token_layers):
                arrays[f"{side}/{name}"] = np.concatenate([e[name][c] for (_, e), c in pairs])
            if side == "context" and state_set.token_layers:
                arrays["context/turn_numbers"] = np.concatenate([_number_turns(p) for p, _ in rows])
    return HeldStates(arrays, state_set.model_dump())


def _number_turns(passage: Passage) -> np.ndarray:
    places = np.arange(passage.spans[0])
    return np.searchsorted(passage.turn_starts, places, side="right").astype(np.int32)
