"""The live profiler: the model in JavaScript, with a control and a profile for each input."""

import base64
import html
import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from annlab.constraints import expression
from annlab.constraints.constraint import Constraint
from annlab.constraints.moves import Moves
from annlab.constraints.plan import Fill
from annlab.data.encoding import Encoding, Input
from annlab.exchange.blanks import causes
from annlab.exchange.interval import has_interval, interval_steps
from annlab.exchange.operations import FUNCTIONS, Column, Distance, Layer, Map, Step, spell
from annlab.exchange.source import palette, template
from annlab.explain.held import held_row
from annlab.model.model import Model
from annlab.settings.errors import UserError

SCRIPTS = ("compute.js", "follow.js", "domain.js", "chart.js", "profiler.js")
MOST_NUMBERS = 300_000  # in steps that give intervals; each takes 11 bytes of the page
FORMS = {name: f"Math.{own}({{}})" for name, own in expression.FUNCTIONS.items()}
FORMS |= {name: f"Math.{name}({{}}, {{}})" for name in ("min", "max")} | {"^": "Math.pow({}, {})"}


def profiler_html(model: Model, start: dict[str, Any], labels: Mapping[str, str] = {}) -> str:
    """A self-contained HTML fragment. It opens at the `held_values` that have these by name.

    `labels` are shown in place of the inputs' and the targets' names.
    """
    steps, domain, arrays = interval_steps(model, MOST_NUMBERS), model.domain, Arrays()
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
        "inputs": [_input(model.encoding, column, labels) for column in model.encoding.inputs],
        "targets": [labels.get(name, name) for name in model.targets],
        "start": held_row(model, moves, domain.anchors, start)[0],
        "low": domain.low,
        "high": domain.high,
        "scale": domain.scale,
        "anchors": arrays.place(domain.anchors),
        "radius": domain.radius,
        "sphere": domain.sphere,
        "bands": [
            {"direction": direction, "limits": limits}
            for direction, limits in zip(domain.bands.T, domain.band_limits.T)
        ],
        "axes": np.column_stack([seen.min(0), seen.max(0)]),
        "simulated": model.simulated,
        "outliers": [
            {"at": o.features, "reach": o.reach.clip(max=1e300), "text": str(o)}
            for o in model.outliers
        ],
        "steps": [_packed(step, formulas, arrays) for step in steps],
        "interval": has_interval(steps),
        "arrays": list(arrays.places),
        "plans": plans,
        "constraints": list(map(str, domain.constraints)),
        "binding": domain.binding,
        "mixture": bool(moves.mixtures),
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
        f'<div class="profiler"><i data-presets="[]"></i><style>{style}</style>'
        "<noscript>The profiler needs JavaScript.</noscript>"
        f'<script>(() => {{\n"use strict";\n{code}\n{call}\n}})();</script></div>'
    )


def with_presets(page: str, presets: Mapping[str, np.ndarray]) -> str:
    """A page whose profiler can be set to these features, by name. Any earlier ones are dropped."""
    text = html.escape(json.dumps([[name, row.tolist()] for name, row in presets.items()]))
    return re.sub(r'(?<=<i data-presets=")[^"]*', lambda _: text, page, count=1)


class Arrays:
    """The page's arrays, each written once. `numbers` in compute.js reads them."""

    def __init__(self) -> None:
        self.places: dict[tuple[str, ...], int] = {}

    def place(self, values: np.ndarray) -> int:
        distinct, indices = palette(values)
        short = len(distinct) < min(0.7 * values.size, 2**16)
        parts = [distinct.astype("<f8"), indices.astype("<u2")] if short else [values.astype("<f8")]
        texts = tuple(base64.b64encode(part.tobytes()).decode() for part in parts)
        return self.places.setdefault(texts, len(self.places))


def _input(encoding: Encoding, column: Input, labels: Mapping[str, str]) -> dict[str, Any]:
    place, label = encoding.slices[column.name].start, labels.get(column.name, column.name)
    found = {"name": column.name, "label": label, "levels": column.levels, "place": place}
    if blank := column.blank:
        found |= {"blank": blank.code, "typical": blank.typical}
    if blank and blank.cause:
        found["causes"] = np.flatnonzero(causes(encoding)[:, place])
    return found


def _plain(constraints: Sequence[Constraint], value: Any) -> Any:
    """An array, a step of a plan, or one of the constraints, for JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Constraint):
        return next(place for place, each in enumerate(constraints) if each is value)
    if isinstance(value, Fill):
        totals = (each.total for each in constraints if set(each.indices) == set(value.parts))
        return {
            "kind": "Fill",
            "total": next(filter(None, totals), value.usual.sum()),
            **vars(value),
        }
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
    """A map's formula, of a value, the step's constants and a place among them, and the
    other variables and a place in those.

    A column's is of a function that reads a variable's column.
    """
    if isinstance(step, Column):
        return f"(read) => {step.written('read({!r}, {})'.format, FORMS)}"
    names = {name: f"Math.{name}" for name in FUNCTIONS}
    names |= {name: f"constants[{place}][k]" for place, name in enumerate(step.constants)}
    names |= {name: f"others[{place}][at]" for place, name in enumerate(step.others)}
    return f"(x, constants, k, others, at) => {spell(step.formula, names)}"


def _packed(step: Step, formulas: list[str], arrays: Arrays) -> dict[str, Any]:
    packed = {"kind": type(step).__name__.lower(), "result": step.result, "source": step.source}
    place = arrays.place
    if isinstance(step, Layer):
        return packed | {"weights": place(step.weights.T), "biases": place(step.biases)}
    if isinstance(step, Distance):
        return packed | {"centres": place(step.centres.T), "stretch": place(step.stretch)}
    if isinstance(step, Column):
        return packed | {"column": step.column, "formula": formulas.index(_function(step))}
    if isinstance(step, Map):
        return packed | {
            "columns": None if step.whole else step.columns,
            "formula": formulas.index(_function(step)),
            "with": list(map(place, step.constants.values())),
            "others": step.others,
        }
    return packed | {"columns": step.columns, "share": step.share}
