"""The tables that describe one network, for a paper or a spreadsheet."""

from dataclasses import replace
from typing import Any

import numpy as np

from annlab.exchange.operations import Layer
from annlab.exchange.steps import bound_steps, input_steps, layer_steps, output_steps
from annlab.model.model import Model

Table = list[list[Any]]  # a header, then rows; None is an empty cell


def networks_of(model: Model) -> list[Model]:
    """Each network of a model that averages none, as a model of its own targets."""
    networks = []
    for ensemble in model.ensembles:
        indices = list(ensemble.targets)
        for member in np.flatnonzero(ensemble.ensemble_weights):
            alone = replace(
                ensemble,
                weights=ensemble.weights[[member]],
                targets=tuple(range(len(indices))),
                ensemble_weights=np.ones(1),
            )
            names = tuple(model.targets[place] for place in indices)
            known = tuple(each for each in model.known if each.target in names)
            own = replace(model, targets=names, known=known, bounds=model.bounds[:, indices])
            networks.append(replace(own, ensembles=[alone]))
    return sorted(networks, key=lambda network: model.targets.index(network.targets[0]))


def variables_table(network: Model) -> Table:
    """A row for each feature and target, with the constants that its steps use."""
    ensemble, domain = network.ensembles[0], network.domain
    inputs: list[dict[str, Any]] = [
        {"role": "input", "name": name, "category": level}
        for name, level in network.expanded.features
    ]
    targets: list[dict[str, Any]] = [{"role": "target", "name": name} for name in network.targets]
    for name, formula in network.expansion.derived.items():
        inputs[network.expanded.slices[name].start]["formula"] = str(formula)
    if domain:
        for row, low, high in zip(inputs, domain.low.tolist(), domain.high.tolist()):
            row |= {"min": low, "max": high}
    steps = [(inputs, step) for step in input_steps(ensemble)]
    steps += [(targets, step) for step in (*output_steps(ensemble, ""), *bound_steps(network))]
    for rows, step in steps if network.scaled else []:
        for name, values in step.constants.items():
            for place, value in zip(step.columns, values.tolist()):
                rows[place][name] = value
    both = inputs + targets
    header = [
        key
        for key in dict.fromkeys(key for row in both for key in row)
        if any(row.get(key) is not None for row in both)
    ]
    header.sort(key=lambda key: key == "formula")
    return [header, *([row.get(key) for key in header] for row in both)]


def printed_variables(network: Model) -> tuple[list[list[str]], Table]:
    """`variables_table` for print: each one's name with any label, and the table of its numbers.

    A derived input's formula is among the equations.
    """
    header, *rows = variables_table(network)
    numbers = slice(3 if "category" in header else 2, -1 if header[-1] == "formula" else None)
    names = [[*filter(None, row[1 : numbers.start])] for row in rows]
    return names, [row[numbers] for row in (header, *rows)]


def layer_numbers(network: Model) -> list[list[list[float]]]:
    """For each layer, a row of weights from each of its inputs, then a row of biases."""
    steps = layer_steps(network.ensembles[0], 0, "")
    return [[*s.weights.tolist(), s.biases.tolist()] for s in steps if isinstance(s, Layer)]
