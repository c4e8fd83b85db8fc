"""The least-squares problem of any torch module, differentiated by `torch.func`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from annlab.nn.matrices import gram_of
from annlab.optim.members import PerMember
from annlab.optim.problem import Evaluation, Problem, in_chunks


class ModuleProblem(PerMember):
    """One member, whose Jacobian comes from `torch.func`, row by row."""

    def __init__(
        self, outputs: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor, scale: Tensor
    ) -> None:
        self.outputs, self.x, self.y, self.scale = outputs, x, y, scale
        self.count = np.array([int(scale.count_nonzero())])

    def residuals(self, weights: Tensor) -> Tensor:
        return ((self.outputs(weights[0], self.x) - self.y) * self.scale).reshape(1, -1)

    def evaluate(self, weights: Tensor) -> Evaluation:
        return self.residuals(weights), lambda: ModuleJacobian(self, weights[0])

    def by_row(self, values: Tensor) -> Tensor:
        return values.view(1, *self.y.shape)


class ModuleJacobian:
    """J exists only while J'J is formed; products with it take one more pass."""

    def __init__(self, problem: ModuleProblem, weights: Tensor) -> None:
        self.problem, self.weights = problem, weights
        self.values, self.pull_back = torch.func.vjp(
            lambda w: problem.residuals(w[None])[0], weights
        )[:2]

    def times(self, v: Tensor) -> Tensor:
        push_forward = torch.func.vjp(lambda u: self.pull_back(u)[0], self.values)[1]
        return push_forward(v[0])[0][None]

    def transposed_times(self, u: Tensor) -> Tensor:
        return self.pull_back(u[0])[0][None]

    def transposed(self, dtype: torch.dtype = torch.float64) -> Tensor:
        """J' itself: (1, weights, residuals)"""
        one_row = torch.func.jacrev(lambda w, row: self.problem.outputs(w, row[None]))
        rows = torch.func.vmap(one_row, (None, 0))(self.weights, self.problem.x)
        rows = rows.reshape(-1, len(self.weights)) * self.problem.scale.reshape(-1, 1)
        return rows[None].mT.to(dtype)

    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor:
        """Always from every row: a module's weights may each matter to few."""
        return gram_of(self.transposed(dtype))


def module_problem(
    outputs: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor, scale: Tensor, size: int
) -> Problem:
    """A `ModuleProblem` of any number of rows, in bounded memory."""
    return in_chunks(lambda r: ModuleProblem(outputs, x[r], y[r], scale[r]), y[None], size)
