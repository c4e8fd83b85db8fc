"""A model as one function for MATLAB or Octave."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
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
from annlab.settings.errors import UserError

KEYWORDS = (
    "break|case|catch|classdef|continue|do|else|elseif|end|for|function|global|if|otherwise|parfor|"
    "persistent|return|spmd|switch|try|until|while|NaN|false"
)
FORMS = {"*": "{} .* {}", "/": "{} ./ {}", "^": "{} .^ {}", "ln": "log({})"}


def matlab_source(model: Model, name: str) -> str:
    """`name` is that of the file, less its .m."""
    source = template("matlab.txt")
    _check_name(name, source)
    steps = repeats(interval_steps(model))
    lines = [line for step, again in steps for line in (f"\n% {step.title}", *_lines(step, again))]
    inputs = model.encoding.inputs
    allowed = [
        f"{limits[0]:g} to {limits[1]:g}" if limits else " | ".join(column.levels) or "a number"
        for column, limits in zip(inputs, ranges(model))
    ]
    labels = ["{" + ", ".join(map(_text, column.levels)) + "}" for column in inputs]
    return Template(source).substitute(
        name=name,
        no_interval=NO_INTERVAL,
        about=textwrap.indent(textwrap.fill(" ".join(about(model)), 96), "% "),
        inputs=_numbered([f"{column.name}: {text}" for column, text in zip(inputs, allowed)]),
        targets=_numbered(list(model.targets)),
        names=", ...\n    ".join(_text(column.name) for column in inputs),
        labels=", ...\n    ".join(labels),
        blanks=", ".join(_blank(blank_of(column)) for column in inputs),
        count=len(model.targets),
        steps="\n".join(lines),
    )


def _blank(value: float | str | None) -> str:
    return _text(value) if isinstance(value, str) else "[]" if value is None else repr(value)


def _check_name(name: str, source: str) -> None:
    """MATLAB calls a function by its file's name, which would hide a function that it uses."""
    taken = {*FUNCTIONS, *expression.FUNCTIONS.values()}
    taken |= {*re.findall(r"(?<![$\w])\w+(?=\()", source)}
    if re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII):
        if name not in taken and not re.fullmatch(KEYWORDS, name):
            return
        problem, better = "that name already has a meaning there", f"{name}_model"
    else:
        problem = "a name is a letter and up to 62 more letters, digits or underscores"
        better = "_".join(["model", *re.findall(r"[A-Za-z0-9]+", name.removeprefix("model"))])[:63]
    raise UserError(f"MATLAB could not call {name}.m: {problem}. Try output={better}.m.")


def _lines(step: Step, again: bool) -> Iterator[str]:
    if isinstance(step, Layer):
        yield f"weights = {_matrix(step.weights)};"
        yield f"biases = {_matrix(step.biases)};"
        yield f"{step.result} = {step.source} * weights + biases;"
    elif isinstance(step, Distance):
        if not again:
            distinct, places = palette(step.centres)
            yield f"centres = {_matrix(distinct)};"
            yield f"centres = reshape(centres({_matrix(places + 1)}), {len(places)}, []);"
        yield f"stretch = {_matrix(step.stretch)};"
        yield f"{step.result} = centre_distances({step.source}, centres, stretch);"
    elif isinstance(step, Column):
        yield f"values = {step.written(lambda name, k: f'{name}(:, {k + 1})', FORMS)};"
        yield "wrong = find(~isfinite(values) | imag(values) ~= 0, 1);"
        yield "if ~isempty(wrong)"
        yield f"    error('annlab:input', 'Row %d: %s is undefined.', wrong, {_text(step.name)});"
        yield "end"
        if step.result != step.source:
            yield f"{step.result} = {step.source};"
        yield f"{step.result}(:, {step.column + 1}) = values;"
    elif isinstance(step, Share):
        part = f"{step.result}(:, {_matrix(step.columns + 1)})"
        yield f"{part} = {part} + {step.share!r} * {step.source};"
    else:
        yield from (f"{name} = {_matrix(values)};" for name, values in step.constants.items())
        part = "" if step.whole else "(:, chosen)"
        if part:
            yield f"chosen = {_matrix(step.columns + 1)};"
        if part and step.result != step.source:
            yield f"{step.result} = {step.source};"
        formula = re.sub(r"([*/])", r".\1", spell(step.formula, {"x": step.source + part}))
        yield f"{step.result}{part} = {formula};"


def _matrix(values: np.ndarray) -> str:
    if values.ndim > 1 and len(values) > 4 * values.shape[1]:  # to take fewer lines
        return f"{_matrix(values.T)}'"
    rows = (" ...\n  ".join(number_lines(row)) for row in np.atleast_2d(values))
    return "[" + ";\n ".join(rows) + "]"


def _text(text: str) -> str:
    """A literal. A line break cannot stand in one, so it is joined on by its code."""
    parts = []
    for control, letters in groupby(text, lambda letter: letter < " "):
        run = "".join(letters)
        parts.append(
            f"char({list(map(ord, run))})" if control else "'" + run.replace("'", "''") + "'"
        )
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"


def _numbered(items: list[str]) -> str:
    return "\n".join(f"% {k:3d}. {' '.join(item.split())}" for k, item in enumerate(items, 1))
