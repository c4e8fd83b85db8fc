"""The least-squares problem of any torch module, differentiated by `torch.func`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from annlab.nn.jacobian import gram_of
from annlab.optim.members import PerMember
from annlab.optim.problem import Evaluation


class ModuleProblem(PerMember):
    """One member, whose Jacobian comes from `torch.func`, row by row."""

    def __init__(self, outputs: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor) -> None:
        self.outputs, self.x, self.y = outputs, x, y
        self.count = np.array([y.numel()])

    def residuals(self, weights: Tensor) -> Tensor:
        return (self.outputs(weights[0], self.x) - self.y).reshape(1, -1)

    def evaluate(self, weights: Tensor) -> Evaluation:
        return self.residuals(weights), lambda: ModuleJacobian(self, weights[0])

    def by_row(self, values: Tensor) -> Tensor:
        return values.view(1, *self.y.shape)


class ModuleJacobian:
    """J exists only while J'J is formed; products with it take one more pass."""

    def __init__(self, problem: ModuleProblem, weights: Tensor) -> None:
        self.problem, self.weights = problem, weights
        self.values, self.pull_back = torch.func.vjp(
            lambda w: problem.outputs(w, problem.x).flatten(), weights
        )[:2]

    def times(self, v: Tensor) -> Tensor:
        push_forward = torch.func.vjp(lambda u: self.pull_back(u)[0], self.values)[1]
        return push_forward(v[0])[0][None]

    def transposed_times(self, u: Tensor) -> Tensor:
        return self.pull_back(u[0])[0][None]

    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor:
        """Always from every row: a module's weights may each matter to few."""
        one_row = torch.func.jacrev(lambda w, row: self.problem.outputs(w, row[None]))
        rows = torch.func.vmap(one_row, (None, 0))(self.weights, self.problem.x)
        return gram_of(rows.reshape(1, -1, len(self.weights)).mT.to(dtype))
