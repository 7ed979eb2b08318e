"""A layer's matrix products in eight bits, with as little rounding error as that allows.

RoBERTa's lower layers turn a post's first full stop into a token with huge states. Where a stop is
on the verge of that, they magnify rounding some twenty times, so every bit counts. Each token has
its own scale, and so no number depends on the batch.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from ....features.encoding.forward.int8 import measure_inputs
from ....features.encoding.forward.packed import PackedPass
from ....features.encoding.views import Passage
from .graph import FLOAT, Graph

Product = Callable[[str], str]
"""Writes (tokens, in) -> (tokens, out)."""
_N_OUTLIERS, _ROTATION_WIDTH = 16, 32
_LEVELS, _ZERO = 127.0, np.uint8(128)


class Moments(NamedTuple):
    """The mean and the mean square of each of a product's input columns."""

    mean: Tensor
    square: Tensor


def measure_moments(forward: PackedPass, sample: Sequence[Passage]) -> dict[nn.Module, Moments]:
    """Run a few ordinary posts, and measure what each product reads."""
    seen = measure_inputs(
        forward, sample, lambda rows: torch.stack([rows.mean(dim=0), rows.square().mean(dim=0)])
    )
    return {linear: Moments(*torch.stack(each).mean(dim=0)) for linear, each in seen.items()}


def keep_with_outliers(g: Graph, linear: nn.Linear, moments: Moments) -> Product:
    """Keep a product of a norm's output, in which the same few columns are always huge.

    Those stay in float32, as in Dettmers et al.'s LLM.int8(). The others are evened out between
    the inputs and the weights, as in Xiao et al.'s SmoothQuant.
    """
    weight, variance = linear.weight, (moments.square - moments.mean.square()).clamp_min(1e-12)
    outliers = moments.square.topk(min(_N_OUTLIERS, linear.in_features // 4)).indices
    sizes = ((variance + variance.median()) / weight.abs().amax(dim=0).clamp_min(1e-6)) ** 0.25
    factors = (1 / sizes).index_fill(0, outliers, 0)
    evened = (weight * sizes).index_fill(1, outliers, 0)
    multiply, drift = _keep_rounded(g, evened, moments.mean * factors)
    rest = torch.cat([weight[:, outliers].T, (linear.bias - drift)[None]])
    factors, outliers, rest = map(g.add_constant, (factors, outliers, rest))

    def write(states: str) -> str:
        exact = g.Pad(g.Gather(states, outliers, axis=1), [0, 0, 0, 1], 1.0)
        return g.Gemm(exact, rest, multiply(g.Mul(states, factors)))

    return write


def keep_rotated(g: Graph, linear: nn.Linear, moments: Moments) -> Product:
    """Keep a product whose inputs peak in other columns for every token, as GELU's outputs do.

    A rotation spreads each peak over its neighbours, as in Ashkboos et al.'s QuaRot.
    """
    width = math.gcd(linear.in_features, _ROTATION_WIDTH)
    rotation = torch.tensor(hadamard(width) / math.sqrt(width), dtype=torch.float32)
    weight, mean = (
        (values.reshape(-1, width) @ rotation).reshape(values.shape)
        for values in (linear.weight, moments.mean)
    )
    multiply, drift = _keep_rounded(g, weight, mean)
    turn, excess = g.add_constant(rotation), g.add_constant(drift - linear.bias)

    def write(states: str) -> str:
        rotated = g.MatMul(g.Reshape(states, [-1, width]), turn)
        # ONNX Runtime would move an Add into the product, before each token's step is applied.
        return g.Sub(multiply(g.Reshape(rotated, [-1, linear.in_features])), excess)

    return write


def _keep_rounded(g: Graph, weight: Tensor, mean: Tensor) -> tuple[Product, Tensor]:
    """Return the product without a bias, and what rounding the weights adds to a mean input's."""
    # Without VNNI, x86 adds two neighbours' products in 16 bits, of which 255 * 128 fits.
    largest = torch.maximum(
        weight.abs().amax(dim=1), (weight[:, 1:] + weight[:, :-1]).abs().amax(1)
    )
    scales = largest.clamp_min(1e-12) / _LEVELS
    rounded = (weight / scales[:, None]).round()
    drift = scales * (rounded @ mean) - weight @ mean
    levels, kept_scales = g.add_constant(rounded.to(torch.int8).T), g.add_constant(scales)

    def write(states: str) -> str:
        high, low = g.ReduceMax(states, [1], keepdims=0), g.ReduceMin(states, [1], keepdims=0)
        steps = g.Div(g.Max(high, g.Neg(low), 1e-12), _LEVELS)
        inputs = g.QuantizeLinear(states, steps, g.Expand(_ZERO, g.Shape(steps)), axis=0)
        product = g.Cast(g.MatMulInteger(inputs, levels, _ZERO), to=FLOAT)
        # In this order ONNX Runtime makes one operator of all from the product on.
        return g.Mul(product, g.Mul(g.Unsqueeze(steps, [1]), kept_scales))

    return write, drift
