"""The heads that an export carries. Each function mirrors a network's `forward` in ONNX.

They lie here, and not with the heads, so that a change to exporting retrains nothing.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....features.encoding.state_set import StateSet
from ...heads.contract import SCORED_TOKENS
from .encoder_layers import write_linear
from .graph import FLOAT, FLOAT16, Graph
from .token_ids import Packed


class GraphStates:
    """`layers` holds each frozen layer's (tokens, width)."""

    def __init__(
        self, graph: Graph, state_set: StateSet, packed: Packed, layers: list[str]
    ) -> None:
        self.graph, self.state_set, self.packed, self.layers = graph, state_set, packed, layers
        self._means = cache(lambda layer: self._round(self._average_sides(layers[layer])))

    def tokens(self, layer: int) -> str:
        """Return a layer's (tokens, width), rounded as the heads learned them."""
        return self._round(self.layers[layer])

    def means(self, layer: int, sides: Sequence[str]) -> str:
        """Return a layer's rounded token means, the sides side by side: (posts, sides * width)."""
        return self._pick(self._means(layer), sides)

    def average_apart(self, tokens: str, sides: Sequence[str]) -> str:
        """(tokens, width) -> (posts, sides * width), with the sides in the passage's order."""
        return self._pick(
            self._average_sides(tokens), sorted(sides, key=self.state_set.sides.index)
        )

    def average_together(self, tokens: str, sides: Sequence[str]) -> str:
        """(tokens, width) -> (posts, width)."""
        return self._average(*self.keep(tokens, sides))

    def keep(self, tokens: str, sides: Sequence[str]) -> tuple[str, str]:
        """Return the tokens of some sides, and each post's count of them."""
        g, is_kept = self.graph, np.isin(self.state_set.sides, sides)
        counts = g.ReduceSum(g.Mul(self.packed.counts, is_kept.astype(np.int64)), [1], keepdims=0)
        return g.Compress(tokens, g.Gather(is_kept, self.packed.side_numbers), axis=0), counts

    def _average_sides(self, tokens: str) -> str:
        """(tokens, width) -> (posts, sides, width)."""
        g = self.graph
        means = self._average(tokens, g.Reshape(self.packed.counts, [-1]))
        return g.Reshape(means, g.join([g.Shape(self.packed.counts), g.add_constant([-1])], 0))

    def _average(self, tokens: str, counts: str) -> str:
        g = self.graph
        sums = g.map_spans(tokens, counts, lambda body, span: body.ReduceSum(span, [0]))
        return g.Div(sums, g.Unsqueeze(g.Max(g.Cast(counts, to=FLOAT), 1.0), [1]))

    def _pick(self, means: str, sides: Sequence[str]) -> str:
        numbers = [self.state_set.sides.index(side) for side in sides]
        return self.graph.Flatten(self.graph.Gather(means, numbers, axis=1))

    def _round(self, states: str) -> str:
        if self.state_set.storage == "float32":
            return states
        return self.graph.Cast(self.graph.Cast(states, to=FLOAT16), to=FLOAT)


class ModelInputs(NamedTuple):
    """What one model of a head is given."""

    states: GraphStates
    features: str | None
    """(posts, features), if the model reads them."""
    tuned: str | None
    """The (tokens, width) that its own layers gave, if it has any."""


def write_head(g: Graph, model: Any, reading: ModelInputs) -> str:
    """Return one fold's model's log-odds: (posts,)."""
    return _WRITERS[model.options.kind](g, model, reading)


def write_token_scores(g: Graph, model: Any, reading: ModelInputs) -> str:
    """Return a tuned head's, as `predict_in_full` gives them: (posts, SCORED_TOKENS)."""
    assert reading.tuned
    top, (tokens, counts) = model.network.top, reading.states.keep(reading.tuned, ["response"])
    weights = top.weights[1 : 1 + len(top.standardizer.center)]
    scores = g.MatMul(_standardize(g, top.standardizer, tokens), weights)

    def fill_up(body: Graph, span: str) -> str:
        return body.Slice(body.Pad(span, [0, SCORED_TOKENS]), [0], [SCORED_TOKENS])

    return g.Reshape(g.map_spans(scores, counts, fill_up), [-1, SCORED_TOKENS])


def _write_ridge(g: Graph, model: Any, reading: ModelInputs) -> str:
    states, arrays = reading.states, model.arrays
    layers = _stack_means(g, states, range(len(states.layers)), model.options.sides)
    layers = g.Mul(g.Sub(layers, arrays["center"]), arrays["scale"])
    return g.Add(g.MatMul(g.ReduceMean(layers, [1], keepdims=0), arrays["weights"]), arrays["bias"])


def _write_layer_weights(g: Graph, model: Any, reading: ModelInputs) -> str:
    network, numbers = model.network, range(len(reading.states.layers))[-model.shape[0] :]
    layers = _stack_means(g, reading.states, numbers, model.options.sides)
    layers = _standardize(g, network.standardizer, layers)
    if network.mix is not None:
        vectors = g.ReduceSum(g.Mul(layers, network.mix.weights()[:, None]), [1], keepdims=0)
    else:
        vectors = (
            g.Flatten(layers) if network.concatenates else g.ReduceMean(layers, [1], keepdims=0)
        )
    return g.Add(_classify(g, network.dense, vectors, reading), network.prior)


def _write_attention_pool(g: Graph, model: Any, reading: ModelInputs) -> str:
    tokens = reading.states.tokens(model.options.layer)
    logits = _pool_by_attention(g, model.network, tokens, model.options.sides, reading)
    return g.Add(logits, model.network.prior)


def _write_tuned(g: Graph, model: Any, reading: ModelInputs) -> str:
    assert reading.tuned
    pool, options = _POOLINGS[model.options.pooling], model.options
    logits = pool(g, model.network.top, reading.tuned, options.sides, reading)
    return g.Add(logits, model.network.prior)


def _pool_mean(g: Graph, network: Any, tokens: str, sides: Any, reading: ModelInputs) -> str:
    return _weigh(g, network, reading.states.average_together(tokens, sides), reading)


def _pool_sides(g: Graph, network: Any, tokens: str, sides: Any, reading: ModelInputs) -> str:
    return _weigh(g, network, reading.states.average_apart(tokens, sides), reading)


def _pool_by_attention(
    g: Graph, network: Any, tokens: str, sides: Any, reading: ModelInputs
) -> str:
    tokens, counts = reading.states.keep(tokens, sides)
    tokens = _standardize(g, network.standardizer, tokens)
    if hasattr(network.project, "weight"):
        tokens = write_linear(g, network.project, tokens)
    first, _, second = network.pool.score
    scores = write_linear(g, second, g.Tanh(write_linear(g, first, tokens)))
    shares = g.map_spans(scores, counts, lambda body, span: body.Softmax(span, axis=0))
    pooled = g.map_spans(
        g.Mul(tokens, shares), counts, lambda body, span: body.ReduceSum(span, [0])
    )
    return _classify(g, network.dense, pooled, reading)


def _stack_means(g: Graph, states: GraphStates, layers: range, sides: Any) -> str:
    """Return (posts, layers, sides * width)."""
    return g.join([g.Unsqueeze(states.means(layer, sides), [1]) for layer in layers], 1)


def _standardize(g: Graph, standardizer: Any, states: str) -> str:
    return g.Mul(g.Sub(states, standardizer.center), standardizer.scale)


def _weigh(g: Graph, network: Any, means: str, reading: ModelInputs) -> str:
    joined = _add_features(g, _standardize(g, network.standardizer, means), reading)
    return g.Add(g.MatMul(joined, network.weights[1:]), network.weights[0])


def _classify(g: Graph, dense: Any, vectors: str, reading: ModelInputs) -> str:
    hidden = g.Relu(write_linear(g, dense.first, _add_features(g, vectors, reading)))
    return g.Squeeze(write_linear(g, dense.second, hidden), [1])


def _add_features(g: Graph, vectors: str, reading: ModelInputs) -> str:
    return g.join([vectors, reading.features], 1) if reading.features else vectors


_WRITERS: dict[str, Callable[[Graph, Any, ModelInputs], str]] = {
    "attention_pool": _write_attention_pool,
    "layer_weights": _write_layer_weights,
    "ridge": _write_ridge,
    "tuned": _write_tuned,
}
_POOLINGS = {"mean": _pool_mean, "sides": _pool_sides, "attention": _pool_by_attention}
