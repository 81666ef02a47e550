"""Orthogonalised momentum (Muon) for convolutions, which learns in fewer steps than Adam.

PyTorch's own Muon takes matrices only and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05


class ConvMuon(torch.optim.Optimizer):
    def __init__(self, filters: Iterable[Tensor], rate: float) -> None:
        by_shape = defaultdict(list)  # those of one shape take their step as one batch
        for weight in filters:
            by_shape[weight.shape].append(weight)
        super().__init__([{"params": weights} for weights in by_shape.values()], {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
            velocity = self.state[weights[0]].setdefault("velocity", torch.zeros_like(gradients))
            velocity.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp(velocity, _MOMENTUM))
            # This factor gives the update the size of Adam's, so that both take one rate.
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - rate * _WEIGHT_DECAY).sub_(
                    update.reshape_as(weight), alpha=rate * size
                )


def _orthogonal(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        blend = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, blend, matrices, beta=3.4445)
    return matrices


def muon_with_adam(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden convolutions; Adam for the first, the last and the norms."""
    hidden = [
        layer.weight
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d) and layer.bias is None and layer.in_channels > 2
    ]
    taken = set(hidden)
    rest = [weight for weight in network.parameters() if weight not in taken]
    return [ConvMuon(hidden, rate), torch.optim.AdamW(rest, rate, weight_decay=0.0, fused=True)]
