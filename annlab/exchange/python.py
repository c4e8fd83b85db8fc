"""A model as one Python file that needs only NumPy."""

import textwrap
from collections.abc import Iterator
from pprint import pformat
from string import Template

import numpy as np

from annlab.constraints import expression
from annlab.exchange.interval import interval_steps
from annlab.exchange.operations import FUNCTIONS, Column, Distance, Layer, Share, Step, spell
from annlab.exchange.source import (
    NO_INTERVAL,
    about,
    blank_of,
    number_lines,
    palette,
    ranges,
    repeats,
    template,
)
from annlab.model.model import Model

NAMES = {name: f"np.{name}" for name in FUNCTIONS} | {
    "asinh": "np.arcsinh",
    "min": "np.minimum",
    "max": "np.maximum",
}
FORMS = {name: f"np.{own}({{}})" for name, own in expression.FUNCTIONS.items()}
FORMS |= {"^": "{} ** {}", "min": "np.minimum({}, {})", "max": "np.maximum({}, {})"}


def python_source(model: Model) -> str:
    steps = repeats(interval_steps(model, named=True))
    lines = [line for step, again in steps for line in (f"\n# {step.title}", *_lines(step, again))]
    seen = model.calibration and model.calibration.experiments
    experiments = seen and seen.column and (seen.column, seen.salt, seen.hashes)
    inputs = [
        f"    {column.name!r}: {list(map(str, column.levels)) or limits!r},"
        for column, limits in zip(model.encoding.inputs, ranges(model))
    ]
    return Template(template("python.txt")).substitute(
        no_interval=NO_INTERVAL,
        about=textwrap.fill(" ".join(about(model)), 96),
        inputs="\n".join(inputs),
        blanks=repr(
            {c.name: blank_of(c) for c in model.encoding.inputs if blank_of(c) is not None}
        ),
        targets=repr(list(map(str, model.targets))),
        experiments=pformat(experiments or None, width=96, compact=True),
        width=len(model.encoding.numeric),
        steps=textwrap.indent("\n".join(lines), "    "),
    )


def _lines(step: Step, again: bool) -> Iterator[str]:
    if isinstance(step, Layer):
        yield f"weights = {_matrix(step.weights)}"
        yield f"biases = np.array({_list(step.biases)})"
        yield f"{step.result} = {step.source} @ weights + biases"
    elif isinstance(step, Distance):
        if not again:
            distinct, places = palette(step.centres)
            yield f"centres = np.array({_list(distinct)})[{_matrix(places)}]"
        yield f"stretch = np.array({_list(step.stretch)})"
        yield f"{step.result} = _distances({step.source}, centres, stretch)"
    elif isinstance(step, Column):
        yield 'with np.errstate(all="ignore"):'
        yield f"    values = np.zeros(len(features)) + ({step.written('{}[:, {}]'.format, FORMS)})"
        yield "if not np.isfinite(values).all():"
        yield "    place = first + np.isfinite(values).argmin()"
        yield f'    raise ValueError("Row %d: %r is undefined." % (place, {step.name!r}))'
        parts = f"{step.source}[:, :{step.column}], values, {step.source}[:, {step.column + 1}:]"
        yield f"{step.result} = np.column_stack([{parts}])"
    elif isinstance(step, Share):
        yield f"{step.result}[:, {_list(step.columns)}] += {step.share!r} * {step.source}"
    else:
        yield from (f"{name} = np.array({_list(each)})" for name, each in step.constants.items())
        part = "" if step.whole else "[:, columns]"
        if part:
            yield f"columns = {_list(step.columns)}"
        if part and step.result != step.source:
            yield f"{step.result} = {step.source}.copy()"
        yield f"{step.result}{part} = {spell(step.formula, NAMES | {'x': step.source + part})}"


def _matrix(values: np.ndarray) -> str:
    """A tall one is written by its columns, which takes fewer lines."""
    tall = len(values) > 4 * values.shape[1]
    rows = (textwrap.indent(f"{_list(row)},\n", " ") for row in (values.T if tall else values))
    return f"np.array([\n{''.join(rows)}])" + ".T" * tall


def _list(values: np.ndarray) -> str:
    return "[" + "\n ".join(number_lines(values)) + "]"
