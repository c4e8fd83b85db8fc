"""Many points climb a score at once, under constraints.

A step is the gradient, projected onto the box and the linearised constraints. Each input of each
point has its own step size, which grows while it moves one way and shrinks when it turns back, as
in Rprop (Riedmiller and Braun, 1993). The projection uses the same sizes, so that a point comes to
rest only at a constrained optimum.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from annlab.constraints.projection import Polyhedron, project
from annlab.design.space import SearchSpace

# (points, features) -> the score, then each constraint, which is met where it is 0 or less
Measure = Callable[[Tensor], list[Tensor]]

CEILING = 300.0  # a constraint that needs more than this many times the score's pull gives way
RESTORING = 3  # the last steps ignore the score: they are Newton's method for the constraints


def ascend(
    measure: Measure, space: SearchSpace, points: np.ndarray, movable: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points after the climb, and (points, constraints) the score that a unit of each costs."""
    rounding = movable * space.constraints.rounding
    sizes, moved = np.full(points.shape, 0.1), np.zeros(points.shape)
    steepest, prices = np.full((len(points), 1), 1e-30), None
    reaches = np.geomspace(0.3, 0.03, steps + RESTORING)
    for step, reach in enumerate(reaches):
        values, slopes = _differentiate(measure, points)
        slopes, span = slopes * movable, space.spans_at(points)
        pull, normals = slopes[:, 0] * span, slopes[:, 1:]
        steepest = np.maximum(steepest, np.abs(pull).max(axis=1, keepdims=True))
        excess = values[:, 1:] + np.abs(normals) @ rounding  # so that it holds after rounding too
        lengths = np.maximum(np.linalg.norm(normals * span[:, None], axis=2), 1e-6)
        limits = ((normals * points[:, None]).sum(axis=2) - excess) / lengths
        linear = space.linearised(points)
        constraints = Polyhedron(
            np.concatenate([normals / lengths[:, :, None], linear.normals], axis=1),
            np.hstack([limits, linear.limits]),
            np.concatenate([np.zeros(limits.shape[1], bool), linear.equal]),
            np.concatenate([np.full(limits.shape[1], CEILING), linear.ceiling]),
        )
        box = (
            np.maximum(space.low, points - reach * span * movable),
            np.minimum(space.high, points + reach * span * movable),
        )
        if step < steps:
            aim = points + sizes * span * pull / steepest
            ease = np.where(movable, sizes, 1e-9) * span**2
            new, prices = project(aim, ease, box, constraints, prices)
            costs = prices[:, : limits.shape[1]] * steepest / lengths
            turn, moved = (new - points) * moved, new - points
            sizes = np.minimum(sizes * np.select([turn > 0, turn < 0], [1.5, 0.45], 1), 30)
        else:
            ease = np.where(movable, 1, 1e-9) * span**2
            new = project(points, ease, box, constraints)[0]
        still = np.abs(new - points) <= rounding / 2
        points = new
        if step >= steps and still.all():
            break
    return points, costs


def _differentiate(measure: Measure, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values (points, measures) and slopes (points, measures, features).

    Points are independent, so one backward pass of a measure's sum gives every point's slope.
    """
    with torch.enable_grad():
        tracked = torch.tensor(points, requires_grad=True)
        values = measure(tracked)
        slopes = [torch.autograd.grad(v.sum(), tracked, retain_graph=True)[0] for v in values]
    stacked = (torch.stack(parts, 1).detach().nan_to_num(0, 0, 0) for parts in (values, slopes))
    return next(stacked).numpy(), next(stacked).numpy()
