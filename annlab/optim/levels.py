"""The normal equations of a network that is fed a category of many levels.

A level's input is low + step * (1 if the row has that level). Let the first layer's biases absorb
the lows. A row has one level, so the weights of two levels then never meet in J'J. With those
weights first, it is an arrow, whose Cholesky factor F takes time in proportion to the levels:

    [A   B]   [L   0] [L'  W ]      A has a block (units, units) for each level, LL' = A,
    [B'  C] = [W'  S] [0   S']      W = L^-1 B, and SS' = C - W'W

The penalty d is on the true biases, (bias - low'weights)^2. That adds V M V' to the arrow, with
V = [low, bias] and M = [[d, -d], [-d, 0]]. By Woodbury's identity, with Y = F^-1 V, the inverse is

    F^-T (I - Y K Y') F^-1,      K = (I + M Y'Y)^-1 M
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import torch
from torch import Tensor

from annlab.nn.jacobian import LayerJacobian
from annlab.nn.matrices import cholesky, inverse_of
from annlab.optim.members import PerMember
from annlab.optim.problem import Jacobian, NetworkProblem, Problem, chunks_of
from annlab.optim.systems import Solve, System, complement_solve

FEWEST_LEVELS = 64  # with fewer, the whole matrix is quick enough
LARGEST_GROUP = 1000  # residuals; a larger one is left out more cheaply by the whole matrix


@dataclass
class Levels(PerMember):
    per_member = ("low", "level", "step")

    inputs: slice
    low: Tensor  # (members, levels) each input's value at the other levels
    level: Tensor  # (members, residuals)
    step: Tensor  # (members, residuals) how far that level's input is above its low


def many_levels(problem: Problem) -> Levels | None:
    """The longest run of inputs of which no row has two above their lowest, if it is long."""
    chunks: list[NetworkProblem] = chunks_of(problem)
    if {*map(type, chunks)} != {NetworkProblem} or chunks[0].columns.shape[1] <= FEWEST_LEVELS:
        return None
    x = torch.cat([chunk.columns[:, :-1] for chunk in chunks], 2)
    scales = [torch.ones_like(c.y) if c.scale is None else c.scale for c in chunks]
    padding = ~torch.cat(scales, 2).any(1, True)
    low = x.masked_fill_(padding, torch.inf).amin(2, True).nan_to_num(0, 0)
    above = x.sub_(low).masked_fill_(padding, 0)
    marks = (above != 0).transpose(0, 1).flatten(1).cpu().numpy()
    best, start, taken = slice(0, 0), 0, np.zeros(marks.shape[1], bool)
    for place, rows in enumerate(marks):
        if (taken & rows).any():
            start, taken = place, np.zeros_like(taken)
        taken |= rows
        best = max(best, slice(start, place + 1), key=lambda run: run.stop - run.start)
    if best.stop - best.start < FEWEST_LEVELS:
        return None
    outputs, lengths = chunks[0].y.shape[1], [chunk.y.shape[2] for chunk in chunks]
    step, level = (
        torch.cat([part.repeat(1, outputs) for part in each.split_with_sizes(lengths, 1)], 1)
        for each in above[:, best].max(1)
    )
    return Levels(best, low[:, best, 0], level, step)


class ArrowFactor:
    """F^-1 in parts, Y and K. Vectors are (members, weights, count), the levels' weights first."""

    def __init__(self, system: "LevelSystem", diagonal: Tensor) -> None:
        (a, b, c), diagonal = system.arrow, diagonal.expand_as(system.gradient)[:, system.order]
        own, rest = diagonal.tensor_split([system.count], 1)
        blocks = (a + own.view(a.shape[:3]).diag_embed()).flatten(0, 1)
        self.blocks = inverse_of(cholesky(blocks)).reshape(a.shape)  # L^-1
        self.w = (self.blocks @ b).flatten(1, 2)
        self.corner = inverse_of(cholesky(c + rest.diag_embed() - self.w.mT @ self.w))  # S^-1
        self.y, d = self.forward(system.v), diagonal[:, system.biases].diag_embed()
        m = torch.cat([torch.cat([d, -d], 2), torch.cat([-d, 0 * d], 2)], 1)
        self.k = torch.linalg.solve_ex(torch.eye(m.shape[1]).to(m) + m @ (self.y.mT @ self.y), m)[0]

    def forward(self, vectors: Tensor) -> Tensor:
        """F^-1 vectors"""
        own, rest = vectors.tensor_split([self.w.shape[1]], 1)
        own = (self.blocks @ own.unflatten(1, self.blocks.shape[1:3])).flatten(1, 2)
        return torch.cat([own, self.corner @ (rest - self.w.mT @ own)], 1)

    def backward(self, vectors: Tensor) -> Tensor:
        """F^-T vectors"""
        own, rest = vectors.tensor_split([self.w.shape[1]], 1)
        rest = self.corner.mT @ rest
        own = (own - self.w @ rest).unflatten(1, self.blocks.shape[1:3])
        return torch.cat([(self.blocks.mT @ own).flatten(1, 2), rest], 1)

    def corrected(self, vectors: Tensor) -> Tensor:
        """(I - Y K Y') vectors"""
        return vectors - self.y @ (self.k @ (self.y.mT @ vectors))


class LevelSystem(System):
    """`System`'s answers, without its matrix."""

    def __init__(self, residuals: Tensor, jacobian: Jacobian, levels: Levels) -> None:
        super().__init__(residuals, jacobian, torch.float64)
        chunks: list[LayerJacobian] = chunks_of(jacobian)
        (inputs, units), (members, size) = chunks[0].architecture.shapes[0], self.gradient.shape
        start, stop = levels.inputs.start * units, levels.inputs.stop * units
        self.levels, self.units, self.count = levels, units, stop - start
        self.order = np.r_[start:stop, :start, stop:size]
        self.biases = slice((inputs - 1) * units, inputs * units)  # in either order
        # Each residual's block among all members', and its derivatives by those weights and others.
        first = torch.arange(members).to(levels.level) * levels.low.shape[1]
        self.places = (levels.level + first.unsqueeze(1)).flatten()
        self.own = torch.cat([chunk.deltas[0].mT for chunk in chunks], 1) * levels.step.unsqueeze(2)
        self.rest = torch.cat([_others(chunk, levels.inputs) for chunk in chunks], 1)
        self.v, identity = residuals.new_zeros((members, size, 2 * units)), torch.eye(units)
        self.v[:, : self.count, :units] = torch.kron(levels.low[..., None], identity.to(self.v))
        self.v[:, self.biases, units:] = identity

    @cached_property
    def arrow(self) -> tuple[Tensor, Tensor, Tensor]:
        """A (members, levels, units, units), B (members, levels, units, rest) and C."""
        rows = torch.cat([self.own, self.rest], 2)
        sums = rows.new_zeros((self.units, self.levels.low.numel(), rows.shape[2]))
        for total, delta in zip(sums, self.own.unbind(2)):
            total.index_add_(0, self.places, (rows * delta.unsqueeze(2)).flatten(0, 1))
        sums = sums.transpose(0, 1).unflatten(0, self.levels.low.shape)
        return sums[..., : self.units], sums[..., self.units :], self.rest.mT @ self.rest

    def curvature(self) -> Tensor:
        low, level, step = self.levels.low, self.levels.level, self.levels.step
        lengths = low.square().sum(1, True) + step * (step + 2 * low.gather(1, level))
        deltas = self.rest[..., self.biases.start - self.count :][..., : self.units]
        return (lengths * deltas.square().sum(2)).sum(1) + self.rest.square().sum((1, 2))

    def solver(self, diagonal: Tensor) -> Solve:
        factor, lows = ArrowFactor(self, diagonal), self.v[..., : self.units]

        def solve(u: Tensor | None, c: Tensor | None) -> Tensor:
            b = self.gradient if u is None else self.jacobian.transposed_times(u)
            b = (b if c is None else b + c)[:, self.order].unsqueeze(2)
            step = factor.backward(factor.corrected(factor.forward(b - lows @ b[:, self.biases])))
            step[:, self.biases] -= lows.mT @ step
            return step[:, self.order.argsort(), 0]

        return solve

    def determined(self, penalty: Tensor) -> Tensor:
        f = ArrowFactor(self, penalty)
        through = f.blocks.mT @ (f.w @ f.corner.mT).unflatten(1, f.blocks.shape[1:3])
        own = (f.blocks.square().sum(2) + through.square().sum(3)).flatten(1)
        z = f.backward(f.y)
        variances = torch.cat([own, f.corner.square().sum(1)], 1) - (z @ f.k * z).sum(2)
        biases = f.y[..., self.units :] - f.y[..., : self.units]
        variances[:, self.biases] = (biases * f.corrected(biases)).sum(1)
        return 1 - penalty * variances[:, self.order.argsort()]

    def _hat(self, penalty: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """own, left and right: J (J'J + penalty)^-1 J' is left right', + own own' within levels."""
        f = ArrowFactor(self, penalty)
        own = f.blocks.flatten(0, 1)[self.places] @ self.own.flatten(0, 1).unsqueeze(2)
        blocks = (
            torch.cat([f.w, f.y[:, : self.count]], 2).flatten(0, 1).unflatten(0, (-1, self.units))
        )
        sums = reduce(
            torch.add,
            (part[self.places] * each for part, each in zip(blocks.unbind(1), own.unbind(1))),
        )
        by_w, by_y = sums.unflatten(0, self.own.shape[:2]).tensor_split([f.w.shape[2]], 2)
        rest = (self.rest - by_w) @ f.corner.mT
        y = by_y + rest @ f.y[:, self.count :]
        return own.view(self.own.shape), torch.cat([rest, -y @ f.k], 2), torch.cat([rest, y], 2)

    def leverages(self, penalty: Tensor) -> Tensor:
        own, left, right = self._hat(penalty)
        return own.square().sum(2) + (left * right).sum(2)

    def held_out(self, penalty: Tensor, blocks: Sequence[list[np.ndarray]]) -> Tensor:
        if any(indices.shape[1] > LARGEST_GROUP for sets in blocks for indices in sets):
            return super().held_out(penalty, blocks)
        found = self.residuals.clone()
        for *parts, residuals, sets in zip(*self._hat(penalty), self.levels.level, found, blocks):
            for indices in sets:
                own, left, right, level = (part[indices] for part in parts)
                hat = own @ own.mT * (level.unsqueeze(1) == level.unsqueeze(2)) + left @ right.mT
                residuals[indices] = complement_solve(hat, residuals[indices].unsqueeze(2))[..., 0]
        return found


def _others(jacobian: LayerJacobian, levels: slice) -> Tensor:
    """(members, residuals, weights) J without the levels' weights."""
    before, _, after = jacobian.inputs[0].tensor_split((levels.start, levels.stop), 1)
    layers = zip([torch.cat([before, after], 1), *jacobian.inputs[1:]], jacobian.deltas)
    return torch.cat([(a.unsqueeze(2) * d.unsqueeze(1)).flatten(1, 2) for a, d in layers], 1).mT
