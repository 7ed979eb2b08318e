"""Running a detector's encoders and heads with torch, through the same code as in training."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ...features.encoding.engine import Engine
from ...features.encoding.state_set import Compute, StateSet
from ...features.states.arrays import StatesSource
from ...features.states.live import encode_rows, fetch_rows
from ...features.states.store import Store
from ...features.threads import Thread
from ..heads.inputs import Inputs
from .folder import Contents
from .runner import Framed, Outputs, restore_heads


class TorchRunner:
    """The heads load at once, and the encoders at first use."""

    keeps = False

    def __init__(self, contents: Contents, folder: Path, device: str) -> None:
        self.manifest, self.device = contents.manifest, device
        self.heads = restore_heads(contents, folder, device)

    def start(self) -> None:
        _ = self.engines

    def frame(self, threads: Sequence[Thread]) -> Framed:
        return {name: engine.frame(threads) for name, engine in self.engines.items()}

    def run(
        self, framed: Framed, features: np.ndarray, responses: Sequence[str], *, with_vectors: bool
    ) -> Outputs:
        states = {}
        for name, rows in framed.items():
            engine, store = self.engines[name], self.keeps and self._stores[name]
            states[name] = fetch_rows(engine, rows, store) if store else encode_rows(engine, rows)
        places = np.arange(len(responses))
        return self.run_heads(states, features, responses, places, with_vectors=with_vectors)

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
        predicted = {n: h.predict_in_full(inputs[h.options.states]) for n, h in self.heads.items()}
        heads = {name: probabilities for name, (probabilities, _, _) in predicted.items()}
        scores = predicted[name][2] if (name := self.manifest.screening_head) else None
        if not with_vectors:
            return Outputs(heads, None, scores)
        frozen = [summarize_states(inputs[n], s) for n, s in self.manifest.states.items()]
        vectors = np.hstack([*frozen, *(own for _, own, _ in predicted.values())])
        return Outputs(heads, vectors, scores)

    @cached_property
    def engines(self) -> dict[str, Engine]:
        """Each state set's encoder."""
        return {name: self._start_engine(name) for name in self.manifest.states}

    @cached_property
    def _stores(self) -> dict[str, Store]:
        return {
            name: Store(engine.state_set, engine.entries, engine.code_version)
            for name, engine in self.engines.items()
        }

    def _start_engine(self, name: str) -> Engine:
        precision = self.manifest.pick_precision(name)
        state_set = self.manifest.states[name].model_copy(update={"precision": precision})
        engine = Engine(state_set, Compute(device=self.device), any_int8=True)
        _ = engine.framer
        return engine


def summarize_states(inputs: Inputs, state_set: StateSet) -> np.ndarray:
    """Return the response's mean at the top layer, beside its mean over all: (rows, 2 * width)."""
    side = "response" if "response" in state_set.sides else "context"
    means = inputs.means([side]).astype(np.float32)
    return np.hstack([means[:, -1], means.mean(axis=1)])
