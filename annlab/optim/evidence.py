"""Weight penalties that the data set, by MacKay's evidence approximation (1992).

The objective is |residuals|^2 + sum(penalty * weights^2), where a penalty is the noise variance
over the prior variance of its weight. With gamma the number of weights that the data determine,

    noise variance = |residuals|^2 / (values - gamma)      prior variance = |weights|^2 / gamma
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from annlab.optim.members import PerMember
from annlab.optim.systems import System

WARM_UP = 7  # steps before the first update: the evidence means little far from an optimum
INTERVAL = 3  # steps between updates, each of which costs a factorisation and an inverse


@dataclass(frozen=True)
class Prior:
    """A hierarchy of variances: of the network, of each input's weights, of each weight.

    A hyperprior's strength is the number of weights' worth of belief that pulls a variance towards
    the one above it. A weak one lets the data switch an input or a connection off; None shares the
    variance.
    """

    input_strength: float = 0.2
    first_layer_strength: float | None = None
    later_strength: float | None = None
    later_variance: float | None = None  # if fixed and large, the units stay in their linear range
    # The evidence trusts a linear model of the network, and so overfits. These two correct that:
    smoothing: float = 2.0  # multiplies the penalty on the inputs' weights
    caution: float = 1.0  # the degrees of freedom that a determined weight is charged


class Evidence(PerMember):
    per_member: tuple[str, ...] = ("penalty", "effective")

    def __init__(self, first_layer: tuple[int, ...], prior: Prior, weights: Tensor) -> None:
        self.prior, self.first_layer = prior, first_layer  # its inputs and units
        self.penalty = torch.full_like(weights, 0.15)  # suits a standardised target with R2 of 0.95
        self.effective = np.full(len(weights), np.nan)

    def due(self, step: int) -> bool:
        return step >= WARM_UP and (step - WARM_UP) % INTERVAL == 0

    def update(self, system: System, weights: Tensor, count: np.ndarray, moved: np.ndarray) -> None:
        prior, (inputs, units) = self.prior, self.first_layer
        # (2, members, weights): the numerators and denominators of the prior variances
        sums = torch.stack((weights.square(), system.determined(self.penalty).clamp_min(0)))
        first, later = sums.tensor_split([inputs * units], 2)
        first = first.unflatten(2, (inputs, units))
        gamma = sums[1].sum(1, keepdim=True)
        if prior.later_variance:
            common = _pooled(first.sum((2, 3)).unsqueeze(2), 0.01, 0.01)
            later_variance = torch.full_like(common, prior.later_variance)
        else:
            common = later_variance = _pooled(sums.sum(2, keepdim=True), 0.1, 0.01)
        by_input = _pooled(first.sum(3, keepdim=True), common.unsqueeze(2), prior.input_strength)
        variance = torch.cat(
            (
                _pooled(first, by_input, prior.first_layer_strength).flatten(1) / prior.smoothing,
                _pooled(later, later_variance, prior.later_strength),
            ),
            1,
        )
        spare = (weights.new_tensor(count).unsqueeze(1) - prior.caution * gamma).clamp_min(0.5)
        noise = (system.residuals.square().sum(1, keepdim=True) / spare).clamp_min(1e-10)
        self.penalty = torch.where(gamma.isfinite(), noise / variance, 10 * self.penalty)
        self.effective = gamma[:, 0].cpu().numpy()


def _pooled(sums: Tensor, above: Tensor | float, strength: float | None) -> Tensor:
    """|weights|^2 / gamma, under an inverse-gamma hyperprior centred on the variance above."""
    if strength is None:
        return torch.as_tensor(above).expand_as(sums[0])
    return (sums[0] + strength * above) / (sums[1] + strength)


class FixedPenalty(Evidence):
    def __init__(self, penalty: Tensor) -> None:
        self.penalty, self.effective = penalty, np.full(len(penalty), np.nan)

    def due(self, step: int) -> bool:
        return False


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
