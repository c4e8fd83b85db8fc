"""How the length of a step is measured: a step v is damped by damping * v'Mv."""

import torch
from torch import Tensor

from annlab.nn.architecture import Architecture
from annlab.optim.members import PerMember
from annlab.optim.method import dot
from annlab.optim.systems import System

RIDGE = 1e-3  # keeps M definite where inputs are tied


def squared_length(v: Tensor, matrix: Tensor) -> Tensor:
    """v'Mv, for M given whole or as its diagonal."""
    if matrix.ndim == 2:
        return dot(matrix * v, v)
    return dot(torch.bmm(v.to(matrix.dtype).unsqueeze(1), matrix).squeeze(1).to(v.dtype), v)


class Metric(PerMember):
    def at(self, weights: Tensor, system: System) -> Tensor:
        """M: (members, weights, weights)"""
        raise NotImplementedError


class LargestCurvature(Metric):
    """Each weight counts by the largest curvature that it has had (Moré, 1978)."""

    per_member = ("largest",)

    def __init__(self, weights: Tensor) -> None:
        self.largest = torch.zeros_like(weights)

    def at(self, weights: Tensor, system: System) -> Tensor:
        self.largest = torch.maximum(self.largest, system.gram.diagonal(0, 1, 2))
        return torch.where(self.largest > 0, self.largest, 1).diag_embed()


class RelativeChange(Metric):
    """A step counts by the share of each weight's largest size so far that it changes."""

    per_member = ("largest",)

    def __init__(self, weights: Tensor) -> None:
        self.largest = torch.zeros_like(weights)

    def at(self, weights: Tensor, system: System) -> Tensor:
        self.largest = torch.maximum(self.largest, weights.square())
        return torch.where(self.largest > 0, self.largest, 1).reciprocal().diag_embed()


class UnitChange(Metric):
    """A step counts by how far it moves each hidden unit's pre-activations.

    With C the second moments of a layer's inputs, a change v of a unit's weights w moves them by
    v'Cv. So correlated inputs and their units of measure do not slow the descent. A steep unit can
    be made steeper almost freely, since its rows are mostly saturated, so that part is let off:

        M = C - Cw (Cw)' / (1 + w'Cw)

    C is taken as the identity in the later layers, whose inputs are bounded and keep changing.
    """

    per_member = ("moments",)

    def __init__(self, architecture: Architecture, moments: Tensor) -> None:
        """`moments` is C of the first layer: (members, inputs + 1, inputs + 1)."""
        (inputs, units), size = architecture.shapes[0], architecture.size
        squares = moments.diagonal(0, 1, 2)
        moments = moments + torch.where(squares > 0, RIDGE * squares, 1).diag_embed()
        self.moments = moments.new_ones((len(moments), size)).diag_embed()
        first = self.moments[:, : inputs * units, : inputs * units]
        first.view(-1, inputs, units, inputs, units).diagonal(0, 2, 4).copy_(moments.unsqueeze(3))

        owner = moments.new_full((1, size), torch.nan)  # the hidden unit that each weight feeds
        for index, layer in enumerate(architecture.layers(owner)[:-1]):
            layer.copy_(torch.arange(layer.shape[2]) + index * size)
        self.same_unit = (owner == owner.T).to(moments)

    def at(self, weights: Tensor, system: System) -> Tensor:
        self.moments, self.same_unit = (
            self.moments.to(system.dtype),
            self.same_unit.to(system.dtype),
        )
        w = weights.to(system.dtype).unsqueeze(1)
        q = torch.bmm(w, self.moments)
        q = q * ((q * w) @ self.same_unit).add_(1).rsqrt_()
        return torch.addcmul(self.moments, self.same_unit * q, q.mT, value=-1)
