"""The live profiler: the model in JavaScript, with a control and a profile for each input."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.domain import Domain
from annlab.exchange.source import central_row, template
from annlab.exchange.steps import FUNCTIONS, Layer, Map, Step, spell, steps_of
from annlab.model.model import Model
from annlab.settings.errors import UserError

SCRIPTS = ("compute.js", "chart.js", "profiler.js")


def profiler_html(model: Model, start: Mapping[str, Any]) -> str:
    """A self-contained HTML fragment. `start` holds inputs' values by name.

    An input that `start` lacks takes its value in the most central training row.
    """
    steps, domain = steps_of(model), model.domain
    if domain is None:
        raise UserError("This model does not know its inputs' ranges, which a profiler needs.")
    central = central_row(model)
    usual, given = model.encoding.encode(pd.DataFrame([central, {**central, **start}]))
    seen = model.evaluate(domain.anchors[:: len(domain.anchors) // 500 + 1])
    formulas = list(dict.fromkeys(_function(step) for step in steps if isinstance(step, Map)))
    data = {
        "inputs": [
            {"name": column.name, "levels": column.levels, "place": place.start}
            for column, place in zip(model.encoding.inputs, model.encoding.slices.values())
        ],
        "targets": model.targets,
        "start": [new if np.isfinite(new) else old for new, old in zip(given, usual)],
        "low": domain.low.tolist(),
        "high": domain.high.tolist(),
        "axes": np.column_stack([seen.min(0), seen.max(0)]).tolist(),
        "simulated": model.simulated,
        "outliers": [
            {"at": o.features.tolist(), "reach": o.reach.clip(max=1e300).tolist(), "text": str(o)}
            for o in model.outliers
        ],
        "steps": [_packed(step, formulas) for step in steps],
        **_couplings(domain),
    }
    # Without "<" no text can close the script or open a comment in it.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    style, code = template("profiler.css"), "\n".join(map(template, SCRIPTS))
    call = f"profiler(document.currentScript.parentElement, {text}, [{', '.join(formulas)}]);"
    return (
        f'<div class="profiler"><style>{style}</style>'
        "<noscript>The profiler needs JavaScript.</noscript>"
        f'<script>(() => {{\n"use strict";\n{code}\n{call}\n}})();</script></div>'
    )


def _function(step: Map) -> str:
    """The step's formula, of a value, the step's constants and a place among them."""
    names = {name: f"Math.{name}" for name in FUNCTIONS}
    names |= {name: f"constants[{place}][k]" for place, name in enumerate(step.constants)}
    return f"(x, constants, k) => {spell(step.formula, names)}"


def _packed(step: Step, formulas: list[str]) -> dict[str, Any]:
    packed = {"result": step.result, "source": step.source}
    if isinstance(step, Layer):
        return packed | {"weights": _bytes(step.weights.T), "biases": _bytes(step.biases)}
    columns = {"columns": step.columns.tolist()}
    if isinstance(step, Map):
        constants = [_bytes(values) for values in step.constants.values()]
        return {**packed, **columns, "formula": formulas.index(_function(step)), "with": constants}
    return {**packed, **columns, "share": step.share}


def _bytes(values: np.ndarray) -> str:
    return base64.b64encode(values.astype("<f8").tobytes()).decode()


def _couplings(domain: Domain) -> dict[str, Any]:
    """How other inputs follow the one that moves, so that the data's relations keep holding.

    The other parts of a mixture keep their proportions. Under any other relation the inputs take
    the shortest way, in units of their ranges. A computed input is computed again.
    """
    uses = sum((relation.coefficients != 0).astype(int) for relation in domain.relations)
    mixtures, equations = [], []
    for relation in domain.relations:
        parts = np.flatnonzero(relation.coefficients)
        if (
            relation.kind == "sum"
            and np.all(np.take(uses, parts) == 1)
            and domain.low[parts].min() >= 0
        ):
            mixtures.append(
                {"parts": parts.tolist(), "total": relation.constant, "slack": relation.tolerance}
            )
        else:
            equations.append(relation.coefficients * domain.scale)
    directions = {}
    if equations:
        matrix = np.array(equations)
        free = np.eye(matrix.shape[1]) - np.linalg.pinv(matrix) @ matrix  # projects onto them
        free[np.abs(free) < 1e-12] = 0
        for place in np.flatnonzero(matrix.any(0) & (np.diag(free) > 0)):
            change = free[place] * domain.scale
            directions[int(place)] = (change / change[place]).tolist()
    computed = [
        vars(formula) | {"sums": formula.sums.T.tolist(), "powers": formula.powers.tolist()}
        for formula in domain.formulas
    ]
    notes = [equation.description for equation in domain.equations]
    return {
        "mixtures": mixtures,
        "directions": directions,
        "computed": computed,
        "relations": notes,
    }
