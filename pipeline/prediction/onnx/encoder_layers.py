"""An encoder's layers in ONNX, on tokens laid end to end as in features/encoding/forward."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from torch import nn

from ....features.encoding.forward.block import PRODUCTS, Block, Gelu
from ....features.encoding.forward.weights import Embeddings
from .graph import FLOAT, Graph
from .int8_products import Moments, Product, keep_rotated, keep_with_outliers


def write_linear(graph: Graph, linear: nn.Linear, rows: str) -> str:
    """(rows, in) -> (rows, out), in float32."""
    bias = [] if linear.bias is None else [linear.bias]
    return graph.Gemm(rows, linear.weight, *bias, transB=1)


class LayerWriter:
    """Writes layers for posts of these `lengths`. The products in `moments` are in int8."""

    def __init__(
        self, graph: Graph, lengths: str, n_heads: int, moments: Mapping[Any, Moments]
    ) -> None:
        self.graph, self.lengths, self.n_heads = graph, lengths, n_heads
        self.moments = moments
        # ALBERT's layers are all one, whose weights are written once.
        self._products = cache(self._keep_products)

    def embed(self, embeddings: Embeddings, ids: str, types: str | None, places: str) -> str:
        """Ids, segment types and places, each (tokens,) -> (tokens, width)."""
        g, words = self.graph, embeddings.words
        # RoBERTa's were trained in float16, so halving its largest table loses nothing.
        is_halved = bool(self.moments) or words.half().float().equal(words)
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
        qkv, merge, expand, shrink = self._products(block)
        mixed = self._attend(qkv(states), block.qkv.in_features)
        states = self._norm(block.attention_norm, g.Add(merge(mixed), states))
        inner = g.Gelu(expand(states), approximate=block.activate.approximation)
        return self._norm(block.output_norm, g.Add(shrink(inner), states))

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

    def _keep_products(self, block: Block) -> list[Product]:
        linears: list[Any] = [getattr(block, name) for name in PRODUCTS]
        if block.qkv not in self.moments:
            return [self._keep_exact(linear) for linear in linears]
        ways = keep_with_outliers, keep_rotated, keep_with_outliers, keep_rotated
        return [
            keep(self.graph, linear, self.moments[linear])
            for keep, linear in zip(ways, linears, strict=True)
        ]

    def _keep_exact(self, linear: nn.Linear) -> Product:
        weight, bias = map(self.graph.add_constant, (linear.weight, linear.bias))
        return lambda states: self.graph.Gemm(states, weight, bias, transB=1)
