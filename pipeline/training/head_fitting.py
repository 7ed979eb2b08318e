"""One head, fitted on every fold, and what the encoding that it reads costs."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...features.corpora.corpus import EXTRA
from ...features.states.hdf5 import States, find_places
from ..heads.contract import HeadOptions, parse_head
from ..heads.folded import FoldedHead
from ..heads.inputs import Inputs
from ..params import Params
from .data import TrainingData


def count_flop(states: States, n_own_layers: int = 0) -> int:
    """Estimate the operations that encode a thread: two for each token and weight."""
    sides = [name.removesuffix("/mean") for name in states.shapes if name.endswith("/mean")]
    _, n_states, width = states.shapes[f"{sides[0]}/mean"]
    is_own = np.array(states.splits) != EXTRA
    n_tokens = sum(np.diff(states.offsets(side))[is_own].mean() for side in sides)
    # A file without this attribute is taken to come from layers that are shaped as BERT's.
    n_weights = states.about.get("weights_per_layer", 12 * width**2)
    return round(2 * n_weights * (n_states - 1 + n_own_layers) * n_tokens)


@dataclass(frozen=True)
class FittedHead:
    """What a head learned, and what it makes of the corpus."""

    weights: bytes
    """The content of a safetensors file."""
    probabilities: np.ndarray
    """Of the training rows, out of fold, and then of the test rows."""
    about: dict[str, Any]
    """Its options, its states' attributes, its costs and what it shows of itself."""
    seconds: float = 0


def parse_heads(params: Params, where: str) -> dict[str, HeadOptions]:
    """Validate every head's params, naming `where` they came from in an error."""
    return {
        name: parse_head(values, params.states, f"{where}, heads.{name}")
        for name, values in params.heads.items()
    }


def check_heads(params: Params, where: str) -> dict[str, HeadOptions]:
    """Parse the heads, and refuse one that its encoder or the device can't train."""
    heads = parse_heads(params, where)
    for options in heads.values():
        options.check_trainable(params.states[options.states], params.compute.device)
    return heads


def fit_head(
    options: HeadOptions,
    states: States,
    training_data: TrainingData,
    params: Params,
    *,
    may_fork: bool = False,
) -> FittedHead:
    """Fit a head to the training and extra rows."""
    start, corpus = time.perf_counter(), training_data.corpus
    # The project may have moved since a local encoder's states were made.
    states.about["encoder"] = params.states[options.states].encoder
    responses = [row.response for row in corpus.threads]
    inputs = Inputs(states, training_data.features, responses, find_places(states, corpus))
    rows = np.arange(len(inputs))
    test = rows[len(corpus.train) :][: len(corpus.test)]
    learned = inputs.take(np.delete(rows, test))
    head, probabilities = FoldedHead.fit(
        options, learned, training_data.folds, params.seed, params.compute.device, may_fork=may_fork
    )
    if len(test):
        probabilities = np.concatenate([probabilities, head.predict(inputs.take(test))])
    about = {
        "options": options.model_dump(),
        "states": states.about,
        "parameters": head.count_parameters(),
        "encoder_flop": count_flop(states, options.n_own_layers),
        **head.describe(),
    }
    return FittedHead(head.dump(), probabilities, about, time.perf_counter() - start)
