"""The damped normal equations (J'J + diag(d)) v = J'u + c, in the smaller of two spaces.

d is (members, weights), or (members, 1) if it is the same for all weights.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.nn.jacobian import LayerJacobian
from annlab.nn.matrices import cholesky, gram_of, inverse_of, substitute
from annlab.optim.method import dot
from annlab.optim.problem import Jacobian, chunks_of

SINGLE_ROUNDING = 1e-6  # added to a float32 J'J's diagonal, in proportion, to keep it definite

# solve(u, c) gives v. A `u` of None stands for the residuals, and a `c` of None for zero.
Solve = Callable[[Tensor | None, Tensor | None], Tensor]


@dataclass
class Cholesky:
    lower: Tensor

    @cached_property
    def inverse(self) -> Tensor:
        return inverse_of(self.lower)


class System:
    """A problem linearised at some weights. This one solves for the weights directly."""

    def __init__(
        self, residuals: Tensor, jacobian: Jacobian, dtype: torch.dtype, sample: slice | None = None
    ) -> None:
        self.residuals, self.jacobian, self.dtype, self.sample = residuals, jacobian, dtype, sample
        self.gradient = jacobian.transposed_times(residuals)
        self._latest: tuple[Tensor, Cholesky] | None = None

    @cached_property
    def gram(self) -> Tensor:
        return self.jacobian.gram(self.dtype, self.sample)

    def curvature(self) -> Tensor:
        """(members,) the trace of J'J."""
        return self.gram.diagonal(0, 1, 2).sum(1).double()

    def _matrix(self, diagonal: Tensor) -> Tensor:
        matrix = self.gram + diagonal if diagonal.ndim == 3 else self.gram.clone()
        if self.dtype == torch.float32:
            matrix.diagonal(0, 1, 2).mul_(1 + SINGLE_ROUNDING)
        if diagonal.ndim == 2:
            matrix.diagonal(0, 1, 2).add_(diagonal)
        return matrix

    def _factor(self, diagonal: Tensor) -> Cholesky:
        """The latest is kept, since the posterior asks several things under one penalty."""
        if self._latest is None or self._latest[0] is not diagonal:
            self._latest = diagonal, Cholesky(cholesky(self._matrix(diagonal)))
        return self._latest[1]

    def solver(self, diagonal: Tensor) -> Solve:
        """In this space, a whole matrix (members, weights, weights) may stand for the diagonal."""
        factor = self._factor(diagonal).lower

        def solve(u: Tensor | None, c: Tensor | None) -> Tensor:
            b = self.gradient if u is None else self.jacobian.transposed_times(u)
            return substitute(factor, b if c is None else b + c)

        return solve

    def determined(self, penalty: Tensor) -> Tensor:
        """(members, weights): how far the data, not the penalty, settle each weight, in 0..1."""
        return 1 - penalty * self._factor(penalty).inverse.square().sum(1)

    def leverages(self, penalty: Tensor) -> Tensor:
        """(members, residuals): the diagonal of J (J'J + diag(penalty))^-1 J'."""
        inverse = self._factor(penalty).inverse
        chunks: list[LayerJacobian] = chunks_of(self.jacobian)
        parts = [torch.bmm(inverse, c.transposed(self.dtype)).square_().sum(1) for c in chunks]
        return torch.cat(parts, 1).double()

    def held_out(self, penalty: Tensor, blocks: Sequence[list[np.ndarray]]) -> Tensor:
        """(members, residuals) had each block been left out whole: (I - H_bb)^-1 r_b.

        For each member, `blocks` has arrays (blocks, size) of residuals' indices. H = Z'Z.
        """
        inverse = self._factor(penalty).inverse
        chunks: list[LayerJacobian] = chunks_of(self.jacobian)
        roots = torch.cat([torch.bmm(inverse, c.transposed(self.dtype)) for c in chunks], 2)
        found = self.residuals.clone()
        for root, residuals, sets in zip(roots.mT, found, blocks):
            for indices in sets:
                z, r = root[indices], residuals[indices].unsqueeze(2)
                if z.shape[1] > z.shape[2]:  # by Woodbury's identity, in the smaller space
                    residuals[indices] = (r + z @ complement_solve(z.mT @ z, z.mT @ r))[..., 0]
                else:
                    residuals[indices] = complement_solve(z @ z.mT, r)[..., 0]
        return found


class RowSystem(System):
    """With fewer residuals than weights, solves with K = I + J diag(1/d) J'."""

    jacobian: LayerJacobian

    @cached_property
    def kernel(self) -> Tensor:
        return self.jacobian.kernel()

    @cached_property
    def transposed(self) -> Tensor:
        return self.jacobian.transposed()

    def curvature(self) -> Tensor:
        layers = zip(self.jacobian.inputs, self.jacobian.deltas)
        return torch.stack([dot(a.square().sum(1), d.square().sum(1)) for a, d in layers]).sum(0)

    def _matrix(self, diagonal: Tensor) -> Tensor:
        if diagonal.shape[1] == 1:  # one value for all weights, so J itself is not needed
            matrix = self.kernel / diagonal.unsqueeze(2)
        else:
            matrix = gram_of((self.transposed * diagonal.rsqrt().unsqueeze(2)).mT)
        matrix.diagonal(0, 1, 2).add_(1)
        return matrix

    def solver(self, diagonal: Tensor) -> Solve:
        factor = self._factor(diagonal).lower

        def solve(u: Tensor | None, c: Tensor | None) -> Tensor:
            # v = (c + J' K^-1 (u - J c/d)) / d, a form that does not cancel when d is tiny.
            u = self.residuals if u is None else u
            u = u if c is None else u - self.jacobian.times(c / diagonal)
            v = self.jacobian.transposed_times(substitute(factor, u))
            return (v if c is None else v + c) / diagonal

        return solve

    def determined(self, penalty: Tensor) -> Tensor:
        factor = self._factor(penalty).lower
        half = torch.linalg.solve_triangular(factor, self.transposed.mT, upper=False)
        return half.square_().sum(1) / penalty

    def leverages(self, penalty: Tensor) -> Tensor:
        return 1 - self._factor(penalty).inverse.square().sum(1)

    def held_out(self, penalty: Tensor, blocks: Sequence[list[np.ndarray]]) -> Tensor:
        """Here I - H = K^-1."""
        found = self.residuals.clone()
        for root, residuals, sets in zip(self._factor(penalty).inverse.mT, found, blocks):
            for indices in sets:
                z, r = root[indices], residuals[indices].unsqueeze(2)
                residuals[indices] = torch.linalg.solve_ex(z @ z.mT, r)[0][..., 0]
        return found


def complement_solve(h: Tensor, r: Tensor) -> Tensor:
    """(I - h)^-1 r"""
    return torch.linalg.solve_ex((1 + 1e-10) * torch.eye(h.shape[1]).to(h) - h, r)[0]


def linearise(
    residuals: Tensor,
    jacobian: Jacobian,
    dtype: torch.dtype = torch.float64,
    sample: slice | None = None,
) -> System:
    """The smaller system. `dtype` and `sample` cheapen J'J alone: the gradient stays exact."""
    if isinstance(jacobian, LayerJacobian) and residuals.shape[1] < jacobian.architecture.size:
        return RowSystem(residuals, jacobian, torch.float64)
    return System(residuals, jacobian, dtype, sample)
