"""Levenberg-Marquardt for any torch module."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import overload

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from annlab.nn.architecture import Architecture
from annlab.nn.sequential import Recognised, read_weights, recognise, write_weights
from annlab.optim.autodiff import module_problem
from annlab.optim.cores import one_thread, own_threads, spread
from annlab.optim.damping import GainRatio
from annlab.optim.lm import LevenbergMarquardt
from annlab.optim.metric import RelativeChange
from annlab.optim.optimizers import Start, plain_lm
from annlab.optim.population import batch_slices
from annlab.optim.problem import Problem, network_problem
from annlab.optim.training import Outcome, Stopping, train
from annlab.settings.errors import UserError

MOST_CONSTANTS = 50  # of a law; a module with more, or with a linear layer, is a network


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
    alone. The work is done on the module's device, and frozen parameters stay as they are.
    """
    alone = isinstance(module, nn.Module) and not isinstance(module, nn.ModuleList)
    modules: list[nn.Module] = [module] if alone else list(module)  # type: ignore[list-item, arg-type]
    if not modules or not _trainable(modules[0]):
        raise UserError("fit_least_squares needs modules with parameters that require a gradient.")
    device = _trainable(modules[0])[0].device
    x, y = (torch.as_tensor(values, device=device).detach() for values in (x, y))
    if len(x) != len(y) or not len(y) or not (x.isfinite().all() and y.isfinite().all()):
        raise UserError(
            f"x and y need the same number of rows, all finite. They have {len(x)} and {len(y)}."
        )
    y, stopping = y.double().reshape(len(y), -1), Stopping(max_epochs, goal=goal)

    shapes: dict[tuple[Architecture, torch.dtype], dict[int, Recognised]] = {}
    fits: dict[int, Fit] = {}
    with own_threads(), one_thread(x.is_cuda), torch.enable_grad():
        for place, each in enumerate(modules):
            if x.ndim == 2 and (network := recognise(each)):
                key = network.architecture, network.parameters[0].dtype
                shapes.setdefault(key, {})[place] = network
            else:
                fits[place] = _fits(_fit_any(each, x, y, stopping))[0]
        for networks in shapes.values():
            fits.update(zip(networks, _fit_networks(list(networks.values()), x, y, stopping)))
    return fits[0] if alone else [fits[place] for place in range(len(modules))]


def _fits(outcome: Outcome) -> list[Fit]:
    found = zip(outcome.errors.tolist(), outcome.epochs.tolist(), outcome.stops)
    return [Fit(mse, epochs, f"It stopped because {stop.value}.") for mse, epochs, stop in found]


def _trainable(module: nn.Module) -> list[Tensor]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def _fit_networks(
    networks: list[Recognised], x: Tensor, y: Tensor, stopping: Stopping
) -> list[Fit]:
    architecture = networks[0].architecture
    if (x.shape[1], y.shape[1]) != (architecture.sizes[0], architecture.sizes[-1]):
        raise UserError(
            f"The network is {architecture}, but x has {x.shape[1]} columns and y has {y.shape[1]}."
        )
    outcomes = train_population(architecture, read_weights(networks), x, y, stopping)
    write_weights(networks, torch.cat([outcome.weights for outcome in outcomes]))
    return [fit for outcome in outcomes for fit in _fits(outcome)]


def train_population(
    architecture: Architecture, weights: Tensor, x: Tensor, y: Tensor, stopping: Stopping
) -> list[Outcome]:
    """LM for weights (members, size) on the same rows; an outcome for each batch in turn."""

    def work(part: slice) -> Outcome:
        start = weights[part]
        problem = network_problem(architecture, x.double(), y.expand(len(start), -1, -1))
        return train(plain_lm(Start(problem, start, architecture), uphill=10), stopping)

    return list(spread(work, batch_slices(architecture, len(weights), y.numel(), x.device, True)))


def _relative_descent(problem: Problem, start: Tensor, stopping: Stopping) -> Outcome:
    """A second way down for a law, whose constants may be far off and of very different sizes.

    Damping by curvature lets a constant that hardly matters yet, such as a rate in an exponent,
    leap to where it never matters again. Damping relative changes does not, but is slow to change
    a sign. They fail from different starts.
    """
    metric = RelativeChange(start)
    method = LevenbergMarquardt(problem, start, GainRatio(), metric=metric, exact=True)
    return train(method, stopping)


def _fit_any(module: nn.Module, x: Tensor, y: Tensor, stopping: Stopping) -> Outcome:
    twin = deepcopy(module).double().eval()
    free = {name: p for name, p in twin.named_parameters() if p.requires_grad}
    if not free:
        raise UserError("fit_least_squares got a module whose parameters are all frozen.")
    sizes = [parameter.numel() for parameter in free.values()]
    x = x.double() if x.is_floating_point() or x.dtype == torch.bool else x

    def outputs(weights: Tensor, rows: Tensor) -> Tensor:
        parts = {name: v.view_as(free[name]) for name, v in zip(free, weights.split(sizes))}
        return torch.func.functional_call(twin, parts, (rows,)).reshape(len(rows), -1)

    start = parameters_to_vector(free.values()).detach()
    if (width := outputs(start, x[:2]).shape[1]) != y.shape[1]:
        raise UserError(f"The module gives {width} values for each row, but y has {y.shape[1]}.")
    problem = module_problem(outputs, x, y, torch.ones_like(y), len(start))
    with one_thread():  # `functional_call` changes the module while it runs
        outcome = train(plain_lm(Start(problem, start[None])), stopping)
        layered = any(isinstance(part, nn.Linear) for part in twin.modules())
        if len(start) <= MOST_CONSTANTS and not layered and outcome.errors[0] > stopping.goal:
            other = _relative_descent(problem, start[None], stopping)
            outcome = other if other.errors[0] < (1 - 1e-9) * outcome.errors[0] else outcome
    for parameter, values in zip(_trainable(module), outcome.weights[0].split(sizes)):
        parameter.detach().copy_(values.view_as(parameter))
    return outcome
