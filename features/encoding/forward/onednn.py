"""Float32 products through oneDNN. On AMD's AVX-512, torch's default can be half as fast."""

import os
import platform
from functools import partial

import torch
from torch import Tensor, nn


def has_onednn(device: torch.device) -> bool:
    """Say whether the device is an x86 CPU for which torch has oneDNN."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def is_onednn_faster(device: torch.device) -> bool:
    """Go by the instruction set, since a timing could differ from one run to the next.

    With AVX2 alone, oneDNN's products are no quicker than torch's, and its GELU is far slower.
    """
    return has_onednn(device) and bool(torch.cpu.get_capabilities().get("avx512_f"))


def limit_kernel_cache() -> None:
    """oneDNN keeps kernels for a thousand shapes, and nearly every packed batch has new ones."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")


class Prepacked:
    """A float32 product whose weight is laid out for the CPU's kernels once, not in every call."""

    def __init__(self, linear: nn.Linear) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, 1024)
        self.bias = linear.bias.clone()

    def __call__(self, states: Tensor) -> Tensor:
        """(tokens, in) -> (tokens, out)."""
        return _multiply(self.weight, self.bias, states)

    def with_gelu(self, states: Tensor, approximation: str) -> Tensor:
        """Apply GELU to each piece of the product while that is still in the registers."""
        return torch.ops.mkldnn._linear_pointwise(
            states, self.weight, self.bias, "gelu", [], approximation
        )


def reroute_linears(model: nn.Module) -> None:
    """Send any model's linear layers through oneDNN.

    The weights keep their layout: some models read them, and a second copy would double memory.
    """
    for module in model.modules():
        # A subclass may compute something else.
        if type(module) is nn.Linear:
            module.forward = partial(_multiply, module.weight, module.bias)


def _multiply(weight: Tensor, bias: Tensor | None, input: Tensor) -> Tensor:
    # This is the operator that torch.compile would choose, without its warm-up.
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
