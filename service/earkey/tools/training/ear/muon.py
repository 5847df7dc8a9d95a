"""Muon: momentum with an orthogonalized update for each weight matrix. It converges in fewer steps than AdamW here.

torch.optim.Muon accepts only 2-D weights and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
WEIGHT_DECAY = 0.1


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor]) -> None:
        super().__init__(matrices, {"lr": 1.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        batches = defaultdict(list)  # Matrices of equal shape are updated together, which saves kernel launches.
        for parameter in group["params"]:
            batches[parameter.shape].append(parameter)
        for parameters in batches.values():
            gradients = torch.stack([parameter.grad for parameter in parameters]).flatten(2)
            velocities = self.state[parameters[0]].setdefault("velocities", torch.zeros_like(gradients))
            velocities.lerp_(gradients, 1 - MOMENTUM)
            updates = _orthogonalize(gradients.lerp(velocities, MOMENTUM))
            # Scaled to the RMS of an AdamW update, so that both optimizers share one learning rate.
            step_size = group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5
            for parameter, update in zip(parameters, updates, strict=True):
                parameter.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(update.reshape(parameter.shape), alpha=step_size)


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Move all singular values of (batch, rows, columns) toward 1, by Keller Jordan's Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(4):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices
