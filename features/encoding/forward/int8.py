"""Eight-bit matrix products that survive outlier dimensions.

A few dimensions of RoBERTa's states are some fifty times larger than the rest, so one scale a
tensor leaves the others a level or two. Here those columns stay in float32, as in Dettmers et
al.'s LLM.int8(), and the rest get one scale a token. No number depends on the batch.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn

from ..tokenizer import Tokenizer
from ..views import Passage
from .block import PRODUCTS
from .packed import PackedPass

_N_OUTLIERS = 16
# Without VNNI, x86 adds pairs of products in 16 bits: 2 * 255 * 63 is the most that fits.
_WEIGHT_LEVELS = 63
_CALIBRATION_TOKENS = 32
# Outlier dimensions belong to the model, so any ordinary text reveals them. Changing these texts
# changes the states, and so needs a new version in engine.py.
_CALIBRATION = (
    "The council will publish its report on Tuesday, after 14 months of hearings.",
    "oh WOW, another delay!!! just what i needed today 🙄 #blessed",
    'She asked, "Have you tried turning it off?" I had not; it worked.',
    "Thanks so much for coming. We loved having you, and the kids still talk about it :)",
)


class Int8Linear:
    """A linear layer in eight bits, given each input column's typical magnitude."""

    def __init__(self, linear: nn.Linear, magnitudes: Tensor) -> None:
        self.outliers = magnitudes.topk(min(_N_OUTLIERS, len(magnitudes) // 4)).indices
        weight = linear.weight.clone()
        exact = weight[:, self.outliers].T
        weight[:, self.outliers] = 0
        self.scales = weight.abs().amax(dim=1).clamp_min(1e-12) / _WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round().to(torch.int8)
        # One small float product then adds the outliers, each token's offset, and the bias.
        self.rest = torch.cat([exact, (levels.sum(dim=1) * self.scales)[None], linear.bias[None]])
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.zero_points = torch.zeros(len(levels), dtype=torch.long)
        self.is_ordinary = torch.ones(len(magnitudes)).index_fill_(0, self.outliers, 0)

    def __call__(self, states: Tensor) -> Tensor:
        """(tokens, in) -> (tokens, out)."""
        ordinary = states * self.is_ordinary
        low, high = ordinary.amin(dim=1, keepdim=True), ordinary.amax(dim=1, keepdim=True)
        step = (high - low).clamp_min(1e-12) / 255
        # By way of int16, for which torch has vector instructions.
        levels = ordinary.sub_(low - step / 2).div_(step).to(torch.int16).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, 0, self.packed, self.scales, self.zero_points),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )
        rest = torch.cat([states.index_select(1, self.outliers), low, torch.ones_like(low)], dim=1)
        return product.mul_(step).addmm_(rest, self.rest)


@torch.inference_mode()
def quantize(forward: PackedPass, tokenizer: Tokenizer) -> None:
    """Replace the products in a pass's layers by eight-bit ones."""
    sample = [_frame(tokenizer, text) for text in _CALIBRATION]
    squares = measure_inputs(forward, sample, lambda inputs: inputs.square().sum(dim=0))
    # In place, so that each float32 weight is freed as it is replaced.
    for block in dict.fromkeys(forward.blocks):
        for name in PRODUCTS:
            linear = getattr(block, name)
            setattr(block, name, Int8Linear(linear, reduce(torch.add, squares.pop(linear))))


def measure_inputs(
    forward: PackedPass, sample: Sequence[Passage], measure: Callable[[Tensor], Tensor]
) -> dict[nn.Module, list[Tensor]]:
    """Run the sample, and measure each product's inputs: in ALBERT, once for each layer."""
    seen = {getattr(block, name): [] for block in forward.blocks for name in PRODUCTS}

    def observe(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen[linear].append(measure(inputs[0]))

    hooks = [linear.register_forward_pre_hook(observe) for linear in seen]
    list(forward(sample))
    for hook in hooks:
        hook.remove()
    return seen


def _frame(tokenizer: Tokenizer, text: str) -> Passage:
    ids, _, is_special = tokenizer.wrap(text)
    words = [place for place, special in enumerate(is_special) if not special]
    ids = np.delete(ids, words[_CALIBRATION_TOKENS - sum(is_special) :])
    return Passage(np.array([ids, np.zeros_like(ids)]), (len(ids),))
