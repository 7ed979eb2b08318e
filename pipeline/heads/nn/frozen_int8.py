"""A frozen matrix product in eight bits, through which gradients flow in eight bits too."""

from typing import Any

import torch
from torch import Tensor, nn

from ....features.encoding.forward.int8 import Int8Linear


class FrozenInt8:
    """Each direction finds its outlier dimensions in the first batch that it meets."""

    def __init__(self, linear: nn.Linear) -> None:
        self.linear = linear
        self._forward: Int8Linear | None = None
        self._backward: Int8Linear | None = None

    def __call__(self, states: Tensor) -> Any:
        """(tokens, in) -> (tokens, out)."""
        return _Product.apply(states, self)

    def multiply(self, states: Tensor) -> Tensor:
        """Return the product, with no record for gradients."""
        self._forward = self._forward or Int8Linear(self.linear, states.square().sum(dim=0))
        return self._forward(states)

    def pass_back(self, gradient: Tensor) -> Tensor:
        """Turn the output's gradient into the input's."""
        if self._backward is None:
            # A pooling that starts at zero sends back zeros, which show no outliers.
            if not gradient.any():
                return gradient.new_zeros(len(gradient), self.linear.in_features)
            back = nn.Linear(self.linear.out_features, self.linear.in_features, device="meta")
            back.weight = nn.Parameter(self.linear.weight.T.contiguous(), requires_grad=False)
            back.bias = nn.Parameter(torch.zeros(back.out_features), requires_grad=False)
            self._backward = Int8Linear(back, gradient.square().sum(dim=0))
        return self._backward(gradient)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, product: FrozenInt8) -> Tensor:
        ctx.product = product
        return product.multiply(states)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.product.pass_back(gradients[0]), None
