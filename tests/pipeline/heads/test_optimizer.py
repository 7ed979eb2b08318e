from copy import deepcopy

import torch
from torch import nn

from deadpan.pipeline.heads.nn.optimizer import Optimizer


def test_the_steps_are_exactly_those_of_torchs_adamw():
    torch.manual_seed(0)
    own, rows = nn.ModuleList(nn.Linear(5, 5) for _ in range(3)), torch.randn(8, 5)
    other = deepcopy(own)

    def group(network):
        return [
            {"params": network[0].parameters(), "lr": 0.01, "weight_decay": 0.3},
            {"params": network[1:].parameters(), "lr": 0.1, "weight_decay": 0},
            {"params": [], "lr": 1, "weight_decay": 0},
        ]

    optimizer, reference = Optimizer(group(own), 30), torch.optim.AdamW(group(other), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        reference, lambda step: min((step + 1) / 3, (1 - step / 30) / 0.9, 1)
    )
    for step in range(30):
        reference.zero_grad()
        for network in (own, other):
            # Every other step leaves a layer without a gradient.
            network[1 + step % 2](network[0](rows)).square().mean().backward()
        optimizer.step()
        reference.step()
        schedule.step()
    assert all(map(torch.equal, own.parameters(), other.parameters()))
