"""Networks are trained on until they rise from the first row of each pair to the second.

A pair adds the residual max(0, its fall). Of a large pool of pairs, each round takes those that
fall most, and weighs them more than the last round did.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from annlab.nn.architecture import Architecture
from annlab.nn.jacobian import LayerJacobian
from annlab.nn.matrices import gram_of
from annlab.optim.damping import GainRatio
from annlab.optim.evidence import FixedPenalty
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.members import PerMember
from annlab.optim.problem import ChunkedProblem, Evaluation, NetworkProblem, Problem
from annlab.optim.training import Stopping, train

WEIGHTS = (0.1, 0.2, 0.4, 0.8)  # in each round, of a fall over an input's whole range
EPOCHS = 5  # of a round
CHOSEN = 100  # pairs in a round


class Falls(NamedTuple):
    """A pair falls by (outputs * factors) summed over its two rows, plus its offset."""

    x: Tensor  # ([members,] 2, pairs, inputs)
    factors: Tensor  # ([members,] 2, pairs, outputs)
    offsets: Tensor  # ([members,] pairs, outputs)

    def taken(self, pairs: Tensor, weight: float) -> "Falls":
        """For `pairs` (members, count)."""
        x, factors = (each.take_along_dim(pairs[:, None, :, None], 2) for each in self[:2])
        return Falls(x, weight * factors, weight * self.offsets.take_along_dim(pairs[..., None], 1))


class HingeProblem(PerMember):
    per_member = ("rows", "offsets", "count")

    def __init__(self, architecture: Architecture, falls: Falls) -> None:
        x, factors = falls.x.flatten(1, 2), falls.factors.flatten(1, 2)
        self.rows = NetworkProblem(architecture, x, torch.zeros_like(factors), factors)
        self.offsets, self.count = falls.offsets.mT, np.zeros(len(x), int)

    def falls(self, residuals: Tensor) -> Tensor:
        """(members, outputs, pairs), from the residuals of the `rows`."""
        return residuals.unflatten(1, (self.offsets.shape[1], 2, -1)).sum(2) + self.offsets

    def residuals(self, weights: Tensor) -> Tensor:
        return self.falls(self.rows.residuals(weights)).relu().flatten(1)

    def evaluate(self, weights: Tensor) -> Evaluation:
        residuals, jacobian = self.rows.evaluate(weights)
        falls = self.falls(residuals)
        return falls.relu().flatten(1), lambda: HingeJacobian(jacobian(), falls > 0)

    def by_row(self, values: Tensor) -> Tensor:
        return values.view(self.offsets.shape).mT


class HingeJacobian:
    def __init__(self, rows: LayerJacobian, falling: Tensor) -> None:
        both = rows.transposed(rows.inputs[0].dtype).unflatten(2, (falling.shape[1], 2, -1))
        self.transposed = (both.sum(3) * falling[:, None]).flatten(2)

    def times(self, v: Tensor) -> Tensor:
        return torch.bmm(v.to(self.transposed)[:, None], self.transposed)[:, 0]

    def transposed_times(self, u: Tensor) -> Tensor:
        return torch.bmm(self.transposed, u.to(self.transposed)[..., None])[..., 0].to(u)

    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor:
        return gram_of(self.transposed.to(dtype))


def straightened(
    problem: Problem, architecture: Architecture, weights: Tensor, penalty: Tensor, pool: Falls
) -> Tensor:
    """(members, size) the weights after those rounds. A member that never falls keeps its own."""
    whole, length = HingeProblem(architecture, pool), problem.residuals(weights).shape[1]
    weights, worst = weights.clone(), torch.tensor(-torch.inf)
    for weight in WEIGHTS:
        falls = whole.falls(whole.rows.residuals(weights))
        falls = falls.where(pool.factors.any(1).mT, -torch.inf).amax(1)  # (members, pairs)
        if not len(members := np.flatnonzero((falls > 0).any(1))):
            break
        worst = torch.maximum(falls, worst / 10)  # those that were cured are still watched
        chosen = pool.taken(worst.topk(min(CHOSEN, worst.shape[1])).indices, weight)
        both = [problem, HingeProblem(architecture, chosen)]
        joined = ChunkedProblem(both, [length, chosen.offsets[0].numel()])[members]
        fixed = FixedPenalty(penalty[members])
        method = LevenbergMarquardt(joined, weights[members], GainRatio(1e-3), fixed)
        weights[members] = train(method, Stopping(EPOCHS)).weights
    return weights
