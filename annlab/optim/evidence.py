"""Weight penalties that the data set, by MacKay's evidence approximation (1992).

The objective is |residuals|^2 + sum(penalty * weights^2), where a penalty is the noise variance
over the prior variance of its weight. With gamma the number of weights that the data determine,

    noise variance = |residuals|^2 / (values - gamma)      prior variance = |weights|^2 / gamma
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from annlab.nn.mlp import Architecture
from annlab.optim.members import PerMember
from annlab.optim.systems import System


@dataclass(frozen=True)
class Prior:
    """Which weights share a prior variance."""

    # How many weights' worth of belief ties each input's variance to the common one; None for
    # no variance of their own. The lower it is, the more readily an idle input is switched off.
    input_pooling: float | None = None
    layer_pooling: float | None = None  # the same for each layer's weights, and for its biases
    first_noise: float = 0.05  # the noise variance assumed at first, of a standardised target
    first_variance: float = 0.3
    warm_up: int = 4  # steps before the first update
    interval: int = 3  # steps between updates


class Evidence(PerMember):
    per_member = ("penalty", "noise", "effective")

    def __init__(self, architecture: Architecture, prior: Prior, weights: Tensor) -> None:
        self.prior = prior
        labels = torch.empty(1, architecture.size, dtype=torch.long)
        layers = architecture.layers(labels)
        for index, layer in enumerate(layers):
            layer[:, :-1], layer[:, -1] = 2 * index, 2 * index + 1
        self.layers = torch.nn.functional.one_hot(labels[0]).to(weights)  # (weights, groups)
        self.inputs, self.units = architecture.sizes[:2]
        self.noise = weights.new_full((len(weights), 1), prior.first_noise)
        self.penalty = torch.full_like(weights, prior.first_noise / prior.first_variance)
        self.effective = np.full(len(weights), np.nan)

    def due(self, step: int) -> bool:
        return step >= self.prior.warm_up and (step - self.prior.warm_up) % self.prior.interval == 0

    def update(self, system: System, weights: Tensor, count: np.ndarray, moved: np.ndarray) -> None:
        determined, squares = system.determined(self.penalty).clamp_min_(0), weights.square()
        gamma = determined.sum(1, keepdim=True)
        variance = ((squares.sum(1, keepdim=True) + 1e-3) / (gamma + 1e-2)).expand_as(weights)
        if (pooling := self.prior.layer_pooling) is not None:
            pooled = (squares @ self.layers + pooling * variance[:, :1]) / (
                determined @ self.layers + pooling
            )
            variance = pooled @ self.layers.T
        if (pooling := self.prior.input_pooling) is not None:
            first = self.inputs * self.units
            mass, dof = (
                t[:, :first].view(-1, self.inputs, self.units).sum(2) for t in (squares, determined)
            )
            pooled = (mass + pooling * variance[:, :1]) / (dof + pooling)
            variance = torch.cat((pooled.repeat_interleave(self.units, 1), variance[:, first:]), 1)
        spare = (weights.new_tensor(count).unsqueeze(1) - gamma).clamp_min(0.5)
        noise = (system.residuals.square().sum(1, keepdim=True) / spare).clamp_min(1e-10)
        sound = gamma.isfinite()
        self.noise = torch.where(sound, noise, self.noise)
        self.penalty = torch.where(sound, noise / variance, 10 * self.penalty)
        self.effective = gamma[:, 0].cpu().numpy()


class MatlabEvidence(Evidence):
    """`trainbr`: one penalty, updated after every epoch, on beta * MSE + alpha * |weights|^2."""

    per_member = ("penalty", "noise", "effective")

    def __init__(self, weights: Tensor) -> None:
        self.penalty = torch.zeros_like(weights)
        self.noise = weights.new_zeros((len(weights), 1))  # values / beta
        self.effective = np.full(len(weights), np.nan)

    def due(self, step: int) -> bool:
        return True

    def update(self, system: System, weights: Tensor, count: np.ndarray, moved: np.ndarray) -> None:
        if not moved.any():
            return
        first = np.isnan(self.effective).all()
        determined = torch.ones_like(weights) if first else system.determined(self.penalty)
        gamma = determined.sum(1, keepdim=True)
        values = weights.new_tensor(count).unsqueeze(1)
        alpha = gamma / (2 * weights.square().sum(1, keepdim=True))
        beta = (values - gamma) * values / (2 * system.residuals.square().sum(1, keepdim=True))
        changed = torch.as_tensor(moved, device=weights.device).unsqueeze(1) & gamma.isfinite()
        self.noise = torch.where(changed, values / torch.where(beta > 0, beta, 1), self.noise)
        self.penalty = torch.where(changed, alpha * self.noise, self.penalty)
        self.effective = np.where(changed[:, 0].cpu(), gamma[:, 0].cpu(), self.effective)
