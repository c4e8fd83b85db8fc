"""Optimizers that need only the gradient of the mean squared error."""

import numpy as np
import torch
from torch import Tensor

from annlab.optim.method import Method, dot, to_host
from annlab.optim.problem import Problem


class GradientMethod(Method):
    """Every attempt counts as an epoch. Scalars of a member are (members, 1)."""

    per_member = (*Method.per_member, "values", "error", "gradient")

    def __init__(self, problem: Problem, weights: Tensor) -> None:
        super().__init__(problem, weights)
        self.values = weights.new_tensor(problem.count[:, None])
        self.error, self.gradient = self.at(weights)
        self.steps = 0

    def at(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        residuals, jacobian = self.problem.evaluate(weights)
        gradient = 2 * jacobian().transposed_times(residuals) / self.values
        return inner(residuals, residuals) / self.values, gradient

    def observe(self) -> dict[str, np.ndarray]:
        error, slope = to_host(self.error[:, 0], dot(self.gradient, self.gradient))
        return {"train": error, "gradient": slope**0.5}


def inner(a: Tensor, b: Tensor) -> Tensor:
    return dot(a, b).unsqueeze(1)


class ScaledConjugateGradient(GradientMethod):
    """Møller (1993), Neural Networks 6: conjugate directions, with damping for a line search."""

    per_member = (*GradientMethod.per_member, "direction", "damping")

    def __init__(self, problem: Problem, weights: Tensor) -> None:
        super().__init__(problem, weights)
        self.direction = -self.gradient
        self.damping = torch.full_like(self.error, 5e-7)

    def observe(self) -> dict[str, np.ndarray]:
        return super().observe() | {"damping": self.damping[:, 0].cpu().numpy()}

    def attempt(self) -> None:
        direction, gradient = self.direction, self.gradient
        norm = inner(direction, direction)
        sigma = 5e-5 / norm.sqrt()
        bend = inner(direction, self.at(self.weights + sigma * direction)[1] - gradient) / sigma
        # Where the damped curvature is not positive, raise the damping until it is.
        damping = torch.where(bend + self.damping * norm > 0, self.damping, -2 * bend / norm)
        curvature = bend + damping * norm
        slope = -inner(direction, gradient)
        trial = self.weights + slope / curvature * direction
        error, new = self.at(trial)
        ratio = 2 * curvature * (self.error - error) / slope**2
        better = ratio >= 0

        self.steps += 1
        restart = self.steps % direction.shape[1] == 0
        conjugate = -new if restart else inner(new, new - gradient) / slope * direction - new
        self.direction = torch.where(better, conjugate, direction)
        self.weights = torch.where(better, trial, self.weights)
        self.error = torch.where(better, error, self.error)
        self.gradient = torch.where(better, new, gradient)
        raised = damping + curvature * (1 - ratio) / norm
        damping = torch.where(
            ratio >= 0.75, damping / 4, torch.where(ratio < 0.25, raised, damping)
        )
        self.damping = torch.where(damping.isfinite() & ~ratio.isnan(), damping, 10 * self.damping)

    def stalled(self) -> np.ndarray:
        return (self.damping[:, 0] > 1e50).cpu().numpy()


class Adam(GradientMethod):
    """Kingma and Ba (2015), on all rows at once."""

    per_member = (*GradientMethod.per_member, "mean", "square")

    def __init__(self, problem: Problem, weights: Tensor, rate: float) -> None:
        super().__init__(problem, weights)
        self.rate = rate
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)

    def attempt(self) -> None:
        self.steps += 1
        self.mean = self.mean.lerp(self.gradient, 1 - 0.9)
        self.square = self.square.lerp(self.gradient.square(), 1 - 0.999)
        spread = (self.square / (1 - 0.999**self.steps)).sqrt() + 1e-8
        self.weights = self.weights - self.rate / (1 - 0.9**self.steps) * self.mean / spread
        self.error, self.gradient = self.at(self.weights)
