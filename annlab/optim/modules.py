"""Levenberg-Marquardt for any torch module."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import overload

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from annlab.nn.jacobian import gram_of
from annlab.nn.sequential import architecture_of, read_weights, write_weights
from annlab.optim.cores import one_thread, own_threads, spread
from annlab.optim.damping import GainRatio
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.members import PerMember
from annlab.optim.population import batch_slices
from annlab.optim.problem import Evaluation, in_chunks, network_problem
from annlab.optim.training import Limits, Outcome, train
from annlab.settings.errors import UserError


@dataclass(frozen=True)
class Fit:
    mse: float
    epochs: int
    reason: str


@overload
def fit_least_squares(
    module: nn.Module, x: Tensor, y: Tensor, max_epochs: int = 1000, goal: float = 0.0
) -> Fit: ...
@overload
def fit_least_squares(
    module: Sequence[nn.Module], x: Tensor, y: Tensor, max_epochs: int = 1000, goal: float = 0.0
) -> list[Fit]: ...
def fit_least_squares(
    module: nn.Module | Sequence[nn.Module],
    x: Tensor,
    y: Tensor,
    max_epochs: int = 1000,
    goal: float = 0.0,
) -> Fit | list[Fit]:
    """Train a module, or several together, in place until the mean squared error is at most `goal`.

    x and y have one row for each measurement, and each row's output must depend on that row
    alone. The work is done in float64 on the module's device; frozen parameters stay as they are.
    """
    alone = isinstance(module, nn.Module) and not isinstance(module, nn.ModuleList)
    modules: list[nn.Module] = [module] if alone else list(module)  # type: ignore[list-item, arg-type]
    if not modules or not all(_trainable(each) for each in modules):
        raise UserError("fit_least_squares needs modules with parameters that require a gradient.")
    device = _trainable(modules[0])[0].device
    x, y = (torch.as_tensor(values, device=device).detach() for values in (x, y))
    if len(x) != len(y) or not len(y) or not (x.isfinite().all() and y.isfinite().all()):
        raise UserError(
            f"x and y need the same number of rows, all finite. They have {len(x)} and {len(y)}."
        )
    y, limits = y.double().reshape(len(y), -1), Limits(max_epochs, goal=goal)

    by_shape: dict[object, list[int]] = {}
    for place, each in enumerate(modules):
        by_shape.setdefault(architecture_of(each) if x.ndim == 2 else None, []).append(place)
    fits: dict[int, Fit] = {}
    with own_threads(), torch.enable_grad():
        for shape, places in by_shape.items():
            group = [modules[place] for place in places]
            outcomes = (
                _fit_networks(group, x, y, limits)
                if shape
                else [_fit_any(m, x, y, limits) for m in group]
            )
            found = (zip(o.errors.tolist(), o.epochs.tolist(), o.stops) for o in outcomes)
            results = (
                Fit(mse, n, f"It stopped because {stop.value}.")
                for f in found
                for mse, n, stop in f
            )
            fits.update(zip(places, results))
    return fits[0] if alone else [fits[place] for place in range(len(modules))]


def _trainable(module: nn.Module) -> list[Tensor]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def _fit_networks(modules: list[nn.Module], x: Tensor, y: Tensor, limits: Limits) -> list[Outcome]:
    architecture = architecture_of(modules[0])
    assert architecture is not None
    if (x.shape[1], y.shape[1]) != (architecture.sizes[0], architecture.sizes[-1]):
        raise UserError(
            f"The network is {architecture}, but x has {x.shape[1]} columns and y has {y.shape[1]}."
        )
    weights = read_weights(modules)

    def work(part: slice) -> Outcome:
        start = weights[part]
        problem = network_problem(architecture, x.double(), y.expand(len(start), -1, -1))
        return train(LevenbergMarquardt(problem, start, GainRatio()), limits)

    outcomes = list(
        spread(work, batch_slices(architecture, len(modules), y.numel(), x.device, True))
    )
    write_weights(modules, architecture, torch.cat([outcome.weights for outcome in outcomes]))
    return outcomes


def _fit_any(module: nn.Module, x: Tensor, y: Tensor, limits: Limits) -> Outcome:
    twin = deepcopy(module).double().eval()
    free = {name: p for name, p in twin.named_parameters() if p.requires_grad}
    sizes = [parameter.numel() for parameter in free.values()]
    x = x.double() if x.is_floating_point() or x.dtype == torch.bool else x

    def outputs(weights: Tensor, rows: Tensor) -> Tensor:
        parts = {name: v.view_as(free[name]) for name, v in zip(free, weights.split(sizes))}
        return torch.func.functional_call(twin, parts, (rows,)).reshape(len(rows), -1)

    start = parameters_to_vector(free.values()).detach()
    if (width := outputs(start, x[:2]).shape[1]) != y.shape[1]:
        raise UserError(f"The module gives {width} values for each row, but y has {y.shape[1]}.")
    problem = in_chunks(lambda rows: ModuleProblem(outputs, x[rows], y[rows]), y[None], len(start))
    with one_thread():  # `functional_call` changes the module while it runs
        outcome = train(LevenbergMarquardt(problem, start[None], GainRatio(), rescale=True), limits)
    for parameter, values in zip(_trainable(module), outcome.weights[0].split(sizes)):
        parameter.detach().copy_(values.view_as(parameter))
    return outcome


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

    def gram(self, dtype: torch.dtype) -> Tensor:
        one_row = torch.func.jacrev(lambda w, row: self.problem.outputs(w, row[None]))
        rows = torch.func.vmap(one_row, (None, 0))(self.weights, self.problem.x)
        return gram_of(rows.reshape(1, -1, len(self.weights)).mT.to(dtype))
