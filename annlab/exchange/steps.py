"""A model's prediction as a list of steps, which every export and the profiler render.

Steps read and write variables that hold a vector for each row. `features` holds the inputs, with
each category one-hot and each blank as its code, and `inputs` their expansion, if the model has
one. `total` starts at zero and ends as the prediction.

A `Map`'s formula uses + - * /, the FUNCTIONS, the value `x`, named constants and other variables.
That is valid in each of the languages once its names are replaced.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from annlab.constraints.expression import Expression
from annlab.constraints.knowledge import base_and_gate
from annlab.exchange.blanks import blank_steps, mark_steps
from annlab.exchange.operations import Column, Layer, Map, Share, Step, mapped
from annlab.exchange.process import process_steps
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.nn.gaussian_process import GaussianProcess
from annlab.settings.errors import UserError

ACTIVATION_FORMULAS = {
    "tanh": "tanh(x)",
    "sigmoid": "(1 + tanh(x / 2)) / 2",  # 1 / (1 + exp(-x)), which overflows in a spreadsheet
    "linear": "x",
    "relu": "max(x, 0)",
    "satlin": "min(max(x, 0), 1)",
    "satlins": "min(max(x, -1), 1)",
    "gaussian": "exp(-x * x)",
    "square": "x * x",
}


def steps_of(model: Model) -> list[Step]:
    steps, inputs = average_steps(model)
    return [*steps, *known_steps(model, inputs), *bound_steps(model)]


def average_steps(
    model: Model, after: Callable[[Ensemble, int, str], Iterable[Step]] = lambda *_: ()
) -> tuple[list[Step], str]:
    """Up to the members' average, and the variable that holds the ensembles' inputs.

    A member leaves its scaled output in `signal`, and in `value` that in the user's units. More
    steps may come `after` it, given its ensemble, its place there and its name.
    """
    if not model.scaled:
        raise UserError(
            "These weights came without their scaling, so they cannot predict. Import them again "
            "with the ranges of the inputs and the target, or export them with format=weights."
        )
    steps: list[Step] = [*expansion_steps(model)]
    source = steps[-1].result if steps else "features"
    count = 0
    for ensemble in model.ensembles:
        members = np.flatnonzero(ensemble.ensemble_weights).tolist()
        steps += input_steps(ensemble, source) if members else []
        for member in members:
            count += 1
            name = f"{'Network' if ensemble.is_network else 'Member'} {count}"
            weight = float(ensemble.ensemble_weights[member])
            is_process = isinstance(ensemble.family, GaussianProcess)
            steps += (process_steps if is_process else layer_steps)(ensemble, member, name)
            steps += output_steps(ensemble, name)
            columns = np.array(ensemble.targets)
            steps.append(Share(f"{name}: add its share", "total", "value", columns, weight))
            steps += after(ensemble, member, name)
    return steps, source


def known_steps(model: Model, inputs: str = "features") -> Iterator[Column]:
    for place, target in enumerate(model.targets):
        if known := [each for each in model.known if each.target == target]:
            base, gate = base_and_gate(known)
            fitted = Expression("name", name=target)
            formula = Expression("+", (base, Expression("*", (gate, fitted))))
            reads = {name: (inputs, s.start) for name, s in model.expanded.slices.items()}
            reads = {name: reads.get(name, ("total", place)) for name in formula.names}
            title = "Pass through the known values"
            yield Column(title, "total", "total", place, target, formula, reads)


def expansion_steps(model: Model) -> Iterator[Step]:
    yield from (filling := [*blank_steps(model)])
    source, places = filling[-1].result if filling else "features", model.expanded.slices
    for number, (name, formula) in enumerate(model.expansion.derived.items(), 1):
        reads = {each: (source, places[each].start) for each in formula.names}
        title = f"Compute derived input {number}"
        yield Column(title, "inputs", source, places[name].start, name, formula, reads)
        source = "inputs"
    yield from mark_steps(model)


def input_steps(ensemble: Ensemble, source: str = "features") -> Iterator[Map]:
    scaling = ensemble.inputs
    if (warped := scaling.knee > 0).any():
        title = "Compress skewed inputs"
        yield mapped(title, "scaled", source, "asinh(x / knee)", warped, knee=scaling.knee)
        source = "scaled"
    constants = {"offset": scaling.offset, "unit": scaling.scale}
    every = np.ones_like(warped)
    yield mapped("Scale the inputs", "scaled", source, "(x - offset) / unit", every, **constants)


def layer_steps(
    ensemble: Ensemble, member: int, name: str, result: str = "signal"
) -> Iterator[Layer | Map]:
    source = "scaled"
    for number, (weights, biases, activation) in enumerate(ensemble.layers(member), 1):
        title = f"{name}, layer {number}"
        yield Layer(title, result, source, weights, biases)
        source = result
        if (formula := ACTIVATION_FORMULAS[activation]) != "x":
            every = np.ones(len(biases), bool)
            yield mapped(f"{title}: {activation}", source, source, formula, every)


def output_steps(ensemble: Ensemble, name: str) -> Iterator[Map]:
    scaling = ensemble.outputs
    warped = scaling.knee > 0
    constants = {"offset": scaling.offset, "unit": scaling.scale}
    title, every = f"{name}: undo the target's", np.ones_like(warped)
    yield mapped(f"{title} scaling", "value", "signal", "x * unit + offset", every, **constants)
    if warped.any():
        formula = "knee * sinh(x)"
        yield mapped(f"{title} compression", "value", "value", formula, warped, knee=scaling.knee)


def bound_steps(model: Model, variable: str = "total") -> Iterator[Map]:
    for name, function, bound in zip(("lowest", "highest"), ("max", "min"), model.bounds):
        if (finite := np.isfinite(bound)).any():
            title, formula = f"Keep to the {name} possible value", f"{function}(x, {name})"
            yield mapped(title, variable, variable, formula, finite, **{name: bound})
