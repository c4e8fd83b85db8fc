"""A network as a LaTeX document: its equations, then its tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from annlab.exchange.distil import points_in
from annlab.exchange.latex_text import escaped
from annlab.exchange.steps import FUNCTIONS, Layer, Share, spell, steps_of
from annlab.exchange.tables import Table, layer_numbers, networks_of, variables_table
from annlab.model.model import Model
from annlab.model.scaling import Scaling

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,booktabs,longtable}
\allowdisplaybreaks
\begin{document}"""
LETTERS = 84  # of numbers that fit across the page


def latex_source(model: Model, notes: list[str]) -> str:
    parts = [PREAMBLE, *map(escaped, notes)]
    for network in networks_of(model):
        digits, rounding = _digits(network)
        parts.append(rf"\section*{{{escaped(', '.join(network.targets))}}}")
        parts += [*_equations(network), rounding, *_tables(network, digits)]
    return "\n\n".join([*parts, "\\end{document}\n"])


def _digits(network: Model) -> tuple[int, str]:
    """The fewest significant digits that keep the predictions, and a sentence that says so."""
    if network.domain is None:
        return 8, "Numbers have up to 8 significant digits."
    points = points_in(network.domain, network.encoding, 500, np.random.default_rng(0))
    exact = network.evaluate(points)
    for digits in range(4, 18):
        change = np.abs(_rounded(network, digits).evaluate(points) - exact).max(axis=0)
        if (change <= 1e-3 * exact.std(axis=0)).all():
            break
    return digits, (
        f"Numbers have {digits} significant digits. On {len(points)} points in the model's domain, "
        f"that rounding changed a prediction by at most {change.max():.2g}."
    )


def _rounded(network: Model, digits: int) -> Model:
    cut = np.vectorize(lambda value: float(f"{value:.{digits}g}"))
    whole = network.ensembles[0]
    inputs, outputs = (
        Scaling(cut(s.knee), cut(s.offset), cut(s.unit)) for s in (whole.inputs, whole.outputs)
    )
    ensemble = replace(whole, weights=cut(whole.weights), inputs=inputs, outputs=outputs)
    return replace(network, ensembles=[ensemble], bounds=cut(network.bounds))


def _equations(network: Model) -> Iterator[str]:
    steps = [step for step in steps_of(network) if not isinstance(step, Share)]
    depth = len(network.ensembles[0].architecture.activations)
    lines, symbol, layer, spare = [], "x", 0, iter("uvpqrst")
    for step in steps:
        words = step.title.removeprefix("Network 1").lstrip(",: ").lower()
        source = symbol
        if isinstance(step, Layer):
            layer += 1
            symbol = f"n^{{({layer})}}"
            terms = rf"\sum_{{i=1}}^{{{len(step.weights)}}} w^{{({layer})}}_{{ij}} \, {source}_i"
            right = f"b^{{({layer})}}_j + {terms}"
        else:
            symbol = f"h^{{({layer})}}" if 0 < layer < depth else next(spare)
            names = {name: rf"\operatorname{{{name}}}" for name in FUNCTIONS}
            names |= {name: rf"\mathrm{{{name}}}_j" for name in step.constants}
            right = spell(step.formula, names | {"x": f"{source}_j"}).replace("*", r"\cdot")
            if not step.whole:
                given = next(iter(step.constants))
                right = rf"{right} \text{{ if {given} is given, else }} {source}_j"
        symbol = "y" if step is steps[-1] else symbol
        lines.append(rf"{symbol}_j &= {right} && \text{{{words}}}")
    yield "The inputs $x_j$ give the prediction $y_j$ by these steps." + (
        "" if network.encoding.numeric.all() else " A category's $x_j$ is 1 for its label, else 0."
    )
    yield "\\begin{align}\n" + " \\\\\n".join(lines) + "\n\\end{align}"


def _tables(network: Model, digits: int) -> Iterator[str]:
    header, *rows = variables_table(network)
    count = len(network.encoding.numeric)
    symbols = [f"$x_{{{k + 1}}}$" for k in range(count)]
    symbols += [f"$y_{{{k + 1}}}$" for k in range(len(network.targets))]
    texts = 3 if "category" in header else 2
    named = [
        [symbol, escaped(": ".join(filter(None, row[1:texts])))]
        for symbol, row in zip(symbols, rows)
    ]
    yield _table("Inputs and targets.", r"lp{0.8\textwidth}", [["", "name"], *named])
    numbers = [
        ["", *header[texts:]],
        *([symbol, *row[texts:]] for symbol, row in zip(symbols, rows)),
    ]
    yield from _number_tables("Training ranges and scaling", numbers, digits)
    for number, layer in enumerate(layer_numbers(network), 1):
        labels = [*(f"$i = {k}$" for k in range(1, len(layer))), f"$b^{{({number})}}_j$"]
        head = ["", *(f"$j = {unit + 1}$" for unit in range(len(layer[0])))]
        table = [head, *([label, *values] for label, values in zip(labels, layer))]
        yield from _number_tables(
            f"Weights $w^{{({number})}}_{{ij}}$ and biases of layer {number}", table, digits
        )


def _number_tables(caption: str, table: Table, digits: int) -> Iterator[str]:
    """A table that is wider than the page is cut into several."""
    columns, width = len(table[0]) - 1, max(LETTERS // (digits + 9), 1)
    for first in range(1, columns + 1, width):
        rows = [
            [row[0], *(_number(v, digits) for v in row[first : first + width])] for row in table
        ]
        title = caption + (", continued." if first > 1 else ".")
        yield _table(title, "l" + "r" * (len(rows[0]) - 1), rows)


def _number(value: Any, digits: int) -> str:
    if not isinstance(value, float):
        return value or ""
    return "$" + re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", f"{value:.{digits}g}") + "$"


def _table(caption: str, columns: str, rows: Table) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    head = rf"\toprule {header} \midrule"
    opening = rf"\begin{{longtable}}{{{columns}}}" + "\n" + rf"\caption{{{caption}}} \\"
    lines = [opening, rf"{head} \endfirsthead", rf"{head} \endhead", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}"])
