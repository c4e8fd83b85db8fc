"""Laplace's approximation: near its optimum, a network is a linear model with normal errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from annlab.optim.levels import LevelSystem, many_levels
from annlab.optim.problem import Problem
from annlab.optim.systems import linearise


@dataclass
class Posterior:
    left_out: list[Tensor]  # (members, residuals) had each been left out, and then each block
    leverages: Tensor  # (members, residuals)
    noise: Tensor  # (members,) the deviation of a residual
    draws: Tensor  # (members, draws, size) errors of the weights, distributed as the posterior's
    penalty: Tensor  # (members, size)


def posterior(
    problem: Problem,
    weights: Tensor,
    penalty: Tensor | None,
    seeds: list[int],
    draws: int,
    blocks: Sequence[list[np.ndarray]] = (),
) -> Posterior:
    """The weights' covariance is noise^2 (J'J + penalty)^-1.

    Solving with J'u + sqrt(penalty) z on the right, for standard normal u and z, draws from it
    without forming it. Weights trained with no penalty get the one that their size implies.
    """
    residuals, jacobian = problem.evaluate(weights)
    levels = many_levels(problem)
    system = (
        LevelSystem(residuals, jacobian(), levels) if levels else linearise(residuals, jacobian())
    )
    error, count = residuals.square().sum(1), weights.new_tensor(problem.count)
    if penalty is None:
        penalty = (error / count / weights.square().mean(1)).unsqueeze(1).expand_as(weights)
    penalty = torch.maximum(penalty, 1e-13 * system.curvature().unsqueeze(1)).contiguous()
    leverages = system.leverages(penalty).nan_to_num(1).clamp(0, 1 - 1e-9)
    noise = (error / (count - leverages.sum(1)).clamp_min(0.5)).sqrt()

    solve, size = system.solver(penalty), weights.shape[1]
    generators = [np.random.default_rng(seed) for seed in seeds]
    errors = []
    for _ in range(draws):
        normal = np.stack([g.standard_normal(size + residuals.shape[1]) for g in generators])
        z, u = weights.new_tensor(normal).tensor_split([size], 1)
        errors.append(solve(u, penalty.sqrt() * z) * noise.unsqueeze(1))
    left_out = [residuals / (1 - leverages)]
    if blocks:
        left_out.append(system.held_out(penalty, blocks))
    return Posterior(left_out, leverages, noise, torch.stack(errors, 1).nan_to_num(0), penalty)
