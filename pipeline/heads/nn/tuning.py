"""Trainable changes to an encoder's layers. The pretrained weights stay apart, and frozen.

PEFT wraps transformers' modules, and these layers run without those and without padding.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....features.encoding.forward.int8 import Int8Linear
from ....features.encoding.forward.onednn import Prepacked, is_onednn_faster
from ....features.encoding.forward.packed import Block
from ....features.errors import DeadpanError
from ....features.storage import read_json
from ...shipped import SHIPPED
from .layers import random_parameter

Product = Callable[[Tensor], Tensor]
_NORMS = ("attention_norm", "output_norm")
_HEAD = "tuned"
# Adapters fit only the layers, and the pooling only the vectors, that they were trained with.
_MUST_MATCH = ("encoder", "pooling", "sides", "features", "predicts_in_int8")


class LinearChange(nn.Module):
    """y = (W + up @ down) x + b + bias, as in Hu et al.'s LoRA. At rank 0, `up` is W's size.

    A layer's inputs share a large mean and a few huge dimensions, and those would be nearly all
    that `down` sees. So in training it reads them centred and evened out, by the first batch.
    """

    standard: tuple[Tensor, Tensor] | None = None
    magnitudes: Tensor | None
    """The inputs' mean squares, which name the outliers, if prediction may be in int8."""

    def __init__(self, n_in: int, n_out: int, rank: int, *, for_int8: bool = False) -> None:
        super().__init__()
        self.register_buffer("magnitudes", torch.zeros(n_in) if for_int8 else None)
        self.up = nn.Parameter(torch.zeros(n_out, rank or n_in))
        self.down = random_parameter(rank, n_in, spread=n_in) if rank else None
        self.bias = nn.Parameter(torch.zeros(n_out))

    def forward(self, base: nn.Linear, states: Tensor) -> Tensor:
        """(tokens, in) -> (tokens, out), in the states' precision."""
        if self.down is None:
            bias = (base.bias + self.bias).to(states.dtype)
            return functional.linear(states, (base.weight + self.up).to(states.dtype), bias)
        center, scale = self.standard or self._begin(self.down, states)
        down = (self.down * scale).to(states.dtype)
        narrow = functional.linear(states, down, -(down.float() @ center).to(down))
        # The bias rides in the product, which spares two passes over the output.
        up = torch.cat([self.up.T, self.bias[None]]).to(narrow)
        return base(states).addmm_(functional.pad(narrow, (0, 1), value=1), up)

    @torch.no_grad()
    def _begin(self, down: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """Fit the standardising. A change that was trained before keeps its effect."""
        variance, center = torch.var_mean(states.float(), dim=0, correction=0)
        if self.magnitudes is not None:
            self.magnitudes.copy_(variance + center.square())
        # A typical dimension keeps its size, so that one rate suits every matrix.
        typical = variance.median() + 1e-8
        scale = (2 * typical / (variance + typical)).sqrt()
        if self.up.any():
            self.bias.add_(self.up @ (down @ center))
            down.div_(scale)
        self.standard = center, scale
        return self.standard

    @torch.no_grad()
    def finish(self) -> None:
        """End training: fold the standardising into the weights."""
        if self.down is not None and self.standard:
            center, scale = self.standard
            self.down.mul_(scale)
            self.bias.sub_(self.up @ (self.down @ center))
            self.standard = torch.zeros_like(center), torch.ones_like(scale)

    def fold(self, base: nn.Linear) -> nn.Linear:
        """Return the changed product as a plain linear layer."""
        merged = nn.Linear(base.in_features, base.out_features, device="meta")
        if self.down is None:
            weight = base.weight + self.up
        else:
            weight = base.weight.addmm(self.up, self.down)
        merged.weight = nn.Parameter(weight, requires_grad=False)
        merged.bias = nn.Parameter(base.bias + self.bias, requires_grad=False)
        return merged

    def merge(self, base: nn.Linear, *, in_int8: bool = False) -> Product:
        """Fold the change into one product, which costs what the frozen one does."""
        merged = self.fold(base)
        if in_int8 and self.magnitudes is not None:
            return Int8Linear(merged, self.magnitudes)
        return Prepacked(merged) if is_onednn_faster(merged.weight.device) else merged


class NormChange(nn.Module):
    """A layer norm whose scale and shift are the pretrained ones plus these."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.zeros(width))

    def forward(self, base: nn.LayerNorm, states: Tensor) -> Tensor:
        """(tokens, width) -> (tokens, width)."""
        scale, shift = base.weight + self.scale, base.bias + self.shift
        normal = functional.layer_norm(states.float(), scale.shape, scale, shift, base.eps)
        return normal.to(states.dtype)

    def fold(self, base: nn.LayerNorm) -> nn.LayerNorm:
        """Return the changed norm as a plain one."""
        merged = nn.LayerNorm(len(self.scale), base.eps, device="meta")
        merged.weight = nn.Parameter(base.weight + self.scale, requires_grad=False)
        merged.bias = nn.Parameter(base.bias + self.shift, requires_grad=False)
        return merged


class BlockChange(nn.ModuleDict):
    """The changes to one layer, named as its parts are. All start at zero."""

    def __init__(self, width: int, inner: int, rank: int, *, for_int8: bool = False) -> None:
        sizes = {"qkv": (width, 3 * width), "merge": (width, width)}
        sizes |= {"expand": (width, inner), "shrink": (inner, width)}
        super().__init__(
            {name: LinearChange(*size, rank, for_int8=for_int8) for name, size in sizes.items()}
        )
        self.update({name: NormChange(width) for name in _NORMS})

    def attach(self, base: Block) -> Block:
        """Return the changed layer, through which gradients reach the changes."""
        parts: Any = {name: partial(change, getattr(base, name)) for name, change in self.items()}
        return replace(base, **parts)

    @torch.no_grad()
    def merge_into(self, base: Block, *, in_int8: bool = False) -> Block:
        """Return the changed layer, for prediction alone."""
        products: Any = {
            name: change.merge(getattr(base, name), in_int8=in_int8)
            for name, change in self.items()
            if isinstance(change, LinearChange)
        }
        return replace(self.attach(base), **products)


@torch.no_grad()
def shrink_changes(changes: nn.Module, share: float) -> None:
    """Keep a share of the way from the pretrained weights, as in Wortsman et al.'s WiSE-FT."""
    for name, parameter in changes.named_parameters():
        # A low-rank product shrinks with either of its factors.
        if not name.endswith(".down"):
            parameter.mul_(share)


def average_weights(networks: Sequence[nn.Module], *, is_exact: bool = True) -> dict[str, Tensor]:
    """Return the weights of the networks' average.

    The mean of low-rank products is not the product of the factors' means, so the factors are
    laid side by side: the rank grows, and the average is exact. Networks that went on from one
    start differ so little that the factors' means will do, which keeps the rank.
    """
    states, average = [network.state_dict() for network in networks], {}
    for name in states[0]:
        parts = [state[name] for state in states]
        if is_exact and name.endswith(".down"):
            average[name] = torch.cat(parts)
        elif is_exact and name.endswith(".up") and name.removesuffix("up") + "down" in states[0]:
            average[name] = torch.cat(parts, dim=1) / len(parts)
        else:
            average[name] = torch.stack(parts).mean(dim=0)
    return average


def check_start(name: str, params: Mapping[str, Any]) -> None:
    """Refuse a start that doesn't fit a head's params."""
    manifest = read_json(SHIPPED[name] / "detector.json") if name in SHIPPED else {"heads": {}}
    if _HEAD not in manifest["heads"]:
        raise DeadpanError(f"start is {name!r}, which has no tuned layers. Use small or large.")
    head = {"predicts_in_int8": False} | manifest["heads"][_HEAD]
    head["encoder"] = manifest["states"][head["states"]]["encoder"]
    if needed := [f"{key}: {head[key]}" for key in _MUST_MATCH if head[key] != params[key]]:
        raise DeadpanError(f"start: {name} needs {', '.join(needed)}. Set that, or remove start.")
    top = head["layer"] + head["depth"]
    if params["layer"] > head["layer"] or params["layer"] + params["depth"] != top:
        raise DeadpanError(
            f"start: {name} needs a layer of at most {head['layer']}, and a depth that ends at "
            f"layer {top}. Set that, or remove start."
        )


def load_start(name: str, depth: int) -> dict[str, np.ndarray]:
    """Read its one model's arrays. Layers below its own get changes that do nothing yet."""
    stored = safetensors.numpy.load_file(SHIPPED[name] / f"{_HEAD}.safetensors")
    arrays = {key.removeprefix("0/"): array for key, array in stored.items()}
    changes = [key.split(".", 2) for key in arrays if key.startswith("changes.")]
    n_new = depth - len({layer for _, layer, _ in changes})
    moved = {
        f"changes.{int(n) + n_new}.{part}": arrays.pop(f"changes.{n}.{part}")
        for _, n, part in changes
    }
    width, inner, rank, _ = arrays["shape"].tolist()
    for_int8 = any(key.endswith(".magnitudes") for key in moved)
    for layer in range(n_new):
        fresh = BlockChange(width, inner, rank, for_int8=for_int8).state_dict()
        arrays |= {f"changes.{layer}.{part}": array.numpy() for part, array in fresh.items()}
    return arrays | moved
