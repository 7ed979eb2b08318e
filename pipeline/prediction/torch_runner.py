"""Running a detector's encoders and heads with torch, through the same code as in training."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from ...features.encoding.engine import Engine
from ...features.encoding.state_set import Compute, StateSet
from ...features.errors import log
from ...features.states.arrays import StatesSource
from ...features.states.live import encode_rows, fetch_rows
from ...features.states.store import Store
from ...features.threads import Thread
from ..heads.inputs import Inputs
from .folder import Contents
from .runner import Framed, Outputs, restore_heads


class TorchRunner:
    """The heads load at once, and the encoders at first use."""

    def __init__(self, contents: Contents, folder: Path, device: str) -> None:
        self.manifest, self.device = contents.manifest, device
        self.heads = restore_heads(contents, folder, device)
        self._stores: dict[str, Store] = {}

    def start(self) -> None:
        _ = self.engines

    def frame(self, threads: Sequence[Thread]) -> Framed:
        return {name: engine.frame(threads) for name, engine in self.engines.items()}

    def run(
        self, framed: Framed, features: np.ndarray, responses: Sequence[str], *, with_vectors: bool
    ) -> Outputs:
        states = {}
        for name, rows in framed.items():
            engine, store = self.engines[name], self._stores.get(name)
            states[name] = fetch_rows(engine, rows, store) if store else encode_rows(engine, rows)
        places = np.arange(len(responses))
        return self.run_heads(states, features, responses, places, with_vectors=with_vectors)

    @contextmanager
    def keeping_states(self) -> Iterator[None]:
        """Go by way of the store within the block, for posts that will be judged again."""
        self._stores = {
            name: Store(engine.state_set, engine.entries, engine.code_version)
            for name, engine in self.engines.items()
        }
        try:
            yield
        finally:
            self._stores = {}

    def run_heads(
        self,
        states: Mapping[str, StatesSource],
        features: np.ndarray,
        responses: Sequence[str],
        places: np.ndarray,
        *,
        with_vectors: bool,
    ) -> Outputs:
        """Run the heads alone, on the rows at `places` in the states."""
        inputs = {name: Inputs(held, features, responses, places) for name, held in states.items()}
        predicted = {
            name: h.predict_with_vectors(inputs[h.options.states]) for name, h in self.heads.items()
        }
        heads = {name: probabilities for name, (probabilities, _) in predicted.items()}
        if not with_vectors:
            return Outputs(heads, None)
        frozen = [summarize_states(inputs[n], s) for n, s in self.manifest.states.items()]
        return Outputs(heads, np.hstack([*frozen, *(own for _, own in predicted.values())]))

    @cached_property
    def engines(self) -> dict[str, Engine]:
        """Each state set's encoder."""
        return {name: self._start_engine(name) for name in self.manifest.states}

    def _start_engine(self, name: str) -> Engine:
        """Compute as in training where this machine can, and say so where it can't."""
        state_set, trained = self.manifest.states[name], self.manifest.precisions.get(name)
        precision = trained or state_set.precision
        if trained == "int8":
            precision = "fastest"
        elif trained == "float16" and state_set.precision != trained:
            # A GPU chose it, so only a GPU is held to it.
            precision = "auto"
        state_set = state_set.model_copy(update={"precision": precision})
        engine = Engine(state_set, Compute(device=self.device), any_int8=True)
        if trained not in (None, used := engine.state_set.precision):
            log.warning(
                f'"{name}" was trained in {trained}, but runs in {used} on this {engine.device}, '
                "so probabilities may differ slightly."
            )
        _ = engine.framer
        return engine


def summarize_states(inputs: Inputs, state_set: StateSet) -> np.ndarray:
    """Return the response's mean at the top layer, beside its mean over all: (rows, 2 * width)."""
    side = "response" if "response" in state_set.sides else "context"
    means = inputs.means([side]).astype(np.float32)
    return np.hstack([means[:, -1], means.mean(axis=1)])
