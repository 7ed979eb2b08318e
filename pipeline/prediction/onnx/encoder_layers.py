"""An encoder's layers in ONNX, on tokens laid end to end as in features/encoding/forward."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from torch import Tensor, nn

from ....features.encoding.forward.block import Block, Gelu
from ....features.encoding.forward.int8 import split_weight
from ....features.encoding.forward.weights import Embeddings
from .graph import FLOAT, UINT8, Graph


def write_linear(graph: Graph, linear: nn.Linear, rows: str) -> str:
    """(rows, in) -> (rows, out), in float32."""
    bias = [] if linear.bias is None else [linear.bias]
    return graph.Gemm(rows, linear.weight, *bias, transB=1)


class LayerWriter:
    """Writes layers for posts of these `lengths`. The products in `magnitudes` are in int8."""

    def __init__(
        self, graph: Graph, lengths: str, n_heads: int, magnitudes: Mapping[nn.Module, Tensor]
    ) -> None:
        self.graph, self.lengths, self.n_heads = graph, lengths, n_heads
        self.magnitudes = magnitudes
        # ALBERT's layers are all one, whose weights are written once.
        self._product = cache(self._keep_product)

    def embed(self, embeddings: Embeddings, ids: str, types: str | None, places: str) -> str:
        """Ids, segment types and places, each (tokens,) -> (tokens, width)."""
        g, words = self.graph, embeddings.words
        # RoBERTa's were trained in float16, so halving its largest table loses nothing.
        is_halved = bool(self.magnitudes) or words.half().float().equal(words)
        states = (
            g.Cast(g.Gather(words.half(), ids), to=FLOAT) if is_halved else g.Gather(words, ids)
        )
        states = g.Add(states, g.Gather(embeddings.kinds, types) if types else embeddings.kinds[0])
        states = self._norm(embeddings.norm, g.Add(states, g.Gather(embeddings.positions, places)))
        return write_linear(g, embeddings.widen, states) if embeddings.widen else states

    def run(self, block: Block, states: str) -> str:
        """(tokens, width) -> (tokens, width)."""
        g = self.graph
        assert isinstance(block.qkv, nn.Linear) and isinstance(block.activate, Gelu)
        mixed = self._attend(self._product(block.qkv)(states), block.qkv.in_features)
        states = self._norm(block.attention_norm, g.Add(self._product(block.merge)(mixed), states))
        inner = g.Gelu(
            self._product(block.expand)(states), approximate=block.activate.approximation
        )
        return self._norm(block.output_norm, g.Add(self._product(block.shrink)(inner), states))

    def _attend(self, qkv: str, width: int) -> str:
        head_width = width // self.n_heads

        def attend(g: Graph, post: str) -> str:
            parts = g.Reshape(post, [-1, 3, self.n_heads, head_width])
            parts = g.Transpose(parts, perm=[1, 2, 0, 3])
            query, key, value = (g.Gather(parts, n) for n in range(3))
            scores = g.Mul(g.MatMul(query, g.Transpose(key, perm=[0, 2, 1])), head_width**-0.5)
            mixed = g.MatMul(g.Softmax(scores), value)
            return g.Reshape(g.Transpose(mixed, perm=[1, 0, 2]), [-1, width])

        return self.graph.map_spans(qkv, self.lengths, attend)

    def _norm(self, norm: nn.Module, states: str) -> str:
        return self.graph.LayerNormalization(states, norm.weight, norm.bias, epsilon=norm.eps)

    def _keep_product(self, linear: nn.Linear) -> Callable[[str], str]:
        if linear in self.magnitudes:
            return self._keep_int8(linear)
        weight, bias = map(self.graph.add_constant, (linear.weight, linear.bias))
        return lambda states: self.graph.Gemm(states, weight, bias, transB=1)

    def _keep_int8(self, linear: nn.Linear) -> Callable[[str], str]:
        """Compute as `Int8Linear` does: outliers in float32, and the rest with a scale a token.

        Its weights keep to seven bits, so that sums of pairs fit 16 on AVX2 without VNNI.
        """
        g = self.graph
        outliers, levels, scales, rest = split_weight(linear, self.magnitudes[linear])
        is_ordinary = np.ones(linear.in_features, np.float32)
        is_ordinary[outliers.numpy()] = 0
        constants = is_ordinary, outliers, levels.T, scales, rest
        is_ordinary, outliers, levels, scales, rest = map(g.add_constant, constants)

        def multiply(states: str) -> str:
            # The outliers' zeros keep 0 between low and high, so that `zero` is a valid level.
            ordinary = g.Mul(states, is_ordinary)
            low, high = g.ReduceMin(ordinary, [1]), g.ReduceMax(ordinary, [1])
            step = g.Div(g.Max(g.Sub(high, low), 1e-12), 255.0)
            zero = g.Round(g.Div(g.Neg(low), step))
            by_token = g.Squeeze(step, [1]), g.Cast(g.Squeeze(zero, [1]), to=UINT8)
            product = g.MatMulInteger(g.QuantizeLinear(ordinary, *by_token, axis=0), levels)
            product = g.Mul(g.Mul(g.Cast(product, to=FLOAT), scales), step)
            offset = g.Neg(g.Mul(zero, step))
            exact = g.Pad(
                g.join([g.Gather(states, outliers, axis=1), offset], 1), [0, 0, 0, 1], 1.0
            )
            return g.Gemm(exact, rest, product)

        return multiply
