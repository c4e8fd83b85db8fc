"""The live profiler: the model in JavaScript, with a control and a profile for each input."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from annlab.constraints import expression
from annlab.constraints.constraint import Constraint
from annlab.constraints.moves import Moves
from annlab.exchange.operations import Column, Layer, Map, Step
from annlab.exchange.source import template
from annlab.exchange.steps import FUNCTIONS, spell, steps_of
from annlab.explain.held import held_row
from annlab.model.model import Model
from annlab.settings.errors import UserError

SCRIPTS = ("compute.js", "follow.js", "chart.js", "profiler.js")
FORMS = {name: f"Math.{own}({{}})" for name, own in expression.FUNCTIONS.items()}
FORMS |= {name: f"Math.{name}({{}}, {{}})" for name in ("min", "max")} | {"^": "Math.pow({}, {})"}


def profiler_html(model: Model, start: dict[str, Any]) -> str:
    """A self-contained HTML fragment. It opens at the `held_values` that have these by name."""
    steps, domain = steps_of(model), model.domain
    if domain is None:
        raise UserError("This model does not know its inputs' ranges, which a profiler needs.")
    moves = Moves.of(model)
    plans = {
        int(place): moves.plan([place])
        for factor in moves.factors
        if len(factor.inputs) > 1 or not factor.levels
        for place in factor.indices
    }
    seen = model.evaluate(domain.anchors[:: len(domain.anchors) // 500 + 1])
    formulas = list(
        dict.fromkeys(_function(step) for step in steps if isinstance(step, Map | Column))
    )
    data = {
        "inputs": [
            {"name": column.name, "levels": column.levels, "place": place.start}
            | ({"blank": column.blank.code} if column.blank else {})
            for column, place in zip(model.encoding.inputs, model.encoding.slices.values())
        ],
        "targets": model.targets,
        "start": held_row(model, moves, domain.anchors, start)[0],
        "low": domain.low,
        "high": domain.high,
        "axes": np.column_stack([seen.min(0), seen.max(0)]),
        "simulated": model.simulated,
        "outliers": [
            {"at": o.features, "reach": o.reach.clip(max=1e300), "text": str(o)}
            for o in model.outliers
        ],
        "steps": [_packed(step, formulas) for step in steps],
        "plans": plans,
        "constraints": list(map(str, domain.constraints)),
        "kept": list(map(str, domain.equalities)),
        "together": [factor.name for factor in moves.factors if len(factor.inputs) > 1],
    }
    # Without "<" no text can close the script or open a comment in it.
    plain = partial(_plain, domain.constraints)
    text = json.dumps(data, separators=(",", ":"), default=plain).replace("<", "\\u003c")
    style, code = template("profiler.css"), "\n".join(map(template, SCRIPTS))
    code += f"\nconst CONSTRAINTS = [{', '.join(map(_constraint, domain.constraints))}];"
    call = f"profiler(document.currentScript.parentElement, {text}, [{', '.join(formulas)}]);"
    return (
        f'<div class="profiler"><style>{style}</style>'
        "<noscript>The profiler needs JavaScript.</noscript>"
        f'<script>(() => {{\n"use strict";\n{code}\n{call}\n}})();</script></div>'
    )


def _plain(constraints: Sequence[Constraint], value: Any) -> Any:
    """An array, a step of a plan, or one of the constraints, for JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Constraint):
        return next(place for place, each in enumerate(constraints) if each is value)
    return {"kind": type(value).__name__, **vars(value)}


def _constraint(constraint: Constraint) -> str:
    """For follow.js. Its sides are functions of a row, and it holds none of the user's text."""
    left, right = (
        side.written(lambda name: f"row[{constraint.places[name]}]", FORMS)
        for side in (constraint.left, constraint.right)
    )
    own = {key: getattr(constraint, key) for key in ("sign", "subject", "typical", "limits")}
    own |= {"places": constraint.indices.tolist(), "spans": constraint.spans.tolist()}
    return f"{{...{json.dumps(own)}, left: (row) => {left}, right: (row) => {right}}}"


def _function(step: Map | Column) -> str:
    """A map's formula, of a value, the step's constants and a place among them.

    A column's is of a function that reads a variable's column.
    """
    if isinstance(step, Column):
        return f"(read) => {step.written('read({!r}, {})'.format, FORMS)}"
    names = {name: f"Math.{name}" for name in FUNCTIONS}
    names |= {name: f"constants[{place}][k]" for place, name in enumerate(step.constants)}
    return f"(x, constants, k) => {spell(step.formula, names)}"


def _packed(step: Step, formulas: list[str]) -> dict[str, Any]:
    packed = {"result": step.result, "source": step.source}
    if isinstance(step, Layer):
        return packed | {"weights": _bytes(step.weights.T), "biases": _bytes(step.biases)}
    if isinstance(step, Column):
        return packed | {"column": step.column, "formula": formulas.index(_function(step))}
    columns = {"columns": step.columns}
    if isinstance(step, Map):
        constants = [_bytes(values) for values in step.constants.values()]
        return {**packed, **columns, "formula": formulas.index(_function(step)), "with": constants}
    return {**packed, **columns, "share": step.share}


def _bytes(values: np.ndarray) -> str:
    return base64.b64encode(values.astype("<f8").tobytes()).decode()
