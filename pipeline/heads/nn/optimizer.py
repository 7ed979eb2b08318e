"""AdamW with a short warm-up and a linear decay to zero.

It calls torch's function, since torch's class imports the whole compiler, which takes longer
than training a head on a small corpus.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_WARM_UP = 0.1


class Optimizer:
    """Each group has `params`, `lr` and `weight_decay`."""

    def __init__(self, groups: Iterable[Mapping[str, Any]], n_steps: int) -> None:
        self._groups = [{**group, "params": list(group["params"])} for group in groups]
        self._n_steps, self._n_taken = n_steps, 0
        self._states: dict[Tensor, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def step(self) -> None:
        """Move the parameters that have a gradient, and clear it."""
        rise = (self._n_taken + 1) / (_WARM_UP * self._n_steps)
        fall = (1 - self._n_taken / self._n_steps) / (1 - _WARM_UP)
        self._n_taken += 1
        for group in self._groups:
            if moved := [parameter for parameter in group["params"] if parameter.grad is not None]:
                self._move(moved, group["lr"] * min(rise, fall, 1), group["weight_decay"])

    def _move(self, parameters: list[Any], rate: float, decay: float) -> None:
        means, squares, counts = map(list, zip(*map(self._recall, parameters), strict=True))
        adamw(
            parameters,
            [parameter.grad for parameter in parameters],
            means,
            squares,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )
        for parameter in parameters:
            parameter.grad = None

    def _recall(self, parameter: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the running means of its gradient and of the square, and its count of steps."""
        if parameter not in self._states:
            count = torch.zeros((), dtype=torch.float32, device=parameter.device)
            means = torch.zeros_like(parameter), torch.zeros_like(parameter)
            self._states[parameter] = (*means, count)
        return self._states[parameter]
