"""Least squares that are linear in the weights are solved by one Gauss-Newton step from zero."""

import numpy as np
import torch
from torch import Tensor

from annlab.optim.method import Method
from annlab.optim.problem import Problem
from annlab.optim.systems import linearise
from annlab.optim.training import mean_squared_error


class Direct(Method):
    per_member = (*Method.per_member, "ridge")

    def __init__(self, problem: Problem, weights: Tensor, penalty: float) -> None:
        residuals, jacobian = problem.evaluate(torch.zeros_like(weights))
        system = linearise(residuals, jacobian())
        self.ridge = (1e-13 * system.curvature()).clamp_min(penalty)[:, None].expand_as(weights)
        super().__init__(problem, -system.solver(self.ridge)(None, None))

    @property
    def penalty(self) -> Tensor:
        return self.ridge

    def observe(self) -> dict[str, np.ndarray]:
        error = mean_squared_error(self.problem, self.weights)
        return {"train": error, "gradient": np.zeros_like(error)}
