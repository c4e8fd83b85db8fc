"""A network as a LaTeX document: its equations, then its tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product

import numpy as np

from annlab.constraints.expression import Expression
from annlab.exchange.distil import points_in
from annlab.exchange.latex_text import escaped
from annlab.exchange.operations import FUNCTIONS, Column, Layer, Map, spell
from annlab.exchange.steps import steps_of
from annlab.exchange.tables import Table, layer_numbers, networks_of, printed_variables
from annlab.model.model import Model
from annlab.model.scaling import Scaling

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,booktabs,float}
\allowdisplaybreaks
\begin{document}"""
LETTERS, LINES = 86, 36  # of a table that fit on a page
FORMS = {name: rf"\{name}\left({{}}\right)" for name in ("exp", "ln", "sin", "cos", "tan", "tanh")}
FORMS |= {name: rf"\{name}\left({{}}, {{}}\right)" for name in ("min", "max")}
FORMS |= {"*": r"{} \cdot {}", "^": "{}^{{{}}}", "sqrt": r"\sqrt{{{}}}"}
FORMS |= {"abs": r"\left|{}\right|", "log10": r"\log_{{10}}\left({}\right)"}


def latex_source(model: Model, notes: list[str]) -> str:
    parts = [PREAMBLE, *map(escaped, notes)]
    for network in networks_of(model):
        digits, rounding = significant_digits(network)
        parts.append(rf"\section*{{{escaped(', '.join(network.targets))}}}")
        parts += [*_equations(network), rounding, *_tables(network, digits)]
    return "\n\n".join([*parts, "\\end{document}\n"])


def significant_digits(network: Model) -> tuple[int, str]:
    """The fewest significant digits that keep the predictions, and a sentence that says so."""
    if network.domain is None:
        return 8, "Numbers have up to 8 significant digits."
    points = points_in(network, 500, np.random.default_rng(0))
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
        Scaling(cut(s.knee), cut(s.offset), cut(s.scale)) for s in (whole.inputs, whole.outputs)
    )
    ensemble = replace(whole, weights=cut(whole.weights), inputs=inputs, outputs=outputs)
    return replace(network, ensembles=[ensemble], bounds=cut(network.bounds))


def equation_steps(network: Model) -> list[tuple[str, str]]:
    """Each step's equation, and what it does in words."""
    steps = [step for step in steps_of(network) if isinstance(step, Map | Layer | Column)]
    depth = len(network.ensembles[0].layers(0))
    lines, symbol, layer, spare = [], "x", 0, cycle("uvpqrstz")
    for step in steps:
        words = step.title.removeprefix("Network 1").lstrip(",: ").lower()
        source = symbol
        if isinstance(step, Column):
            symbol = "y" if step is steps[-1] else symbol
            lines += _column(step, network, source, symbol, words)
            continue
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
        lines.append((f"{symbol}_j &= {right}", words))
    return lines


def _equations(network: Model) -> Iterator[str]:
    lines = [rf"{formula} && \text{{{words}}}" for formula, words in equation_steps(network)]
    yield "The inputs $x_j$ give the prediction $y_j$ by these steps." + (
        "" if network.encoding.numeric.all() else " A category's $x_j$ is 1 for its label, else 0."
    )
    yield "\\begin{align}\n" + " \\\\\n".join(lines) + "\n\\end{align}"


def _column(
    step: Column, network: Model, source: str, result: str, words: str
) -> list[tuple[str, str]]:
    """`source` and `result` are the letters of the total before and after the step.

    The gates of known values get lines of their own, or the equation would outgrow the page.
    """

    def written(formula: Expression) -> str:
        return _with_powers(replace(step, formula=formula).written(cell, FORMS))

    def cell(variable: str, place: int) -> str:
        return f"{source if variable == 'total' else 'x'}_{{{place + 1}}}"

    if step.result != "total":
        return [(f"{cell(step.result, step.column)} &= {written(step.formula)}", words)]
    known, lines = [each for each in network.known if each.target == step.name], []
    right = written(step.formula)
    for number, each in enumerate(known, 1):
        lines.append((f"g_{{{number}}} &= {written(each.gate)}", "a gate"))
        right = right.replace(written(each.gate), f"g_{{{number}}}")
    if len(known) > 1:
        weights = [f"g_{{{number}}}^{{-2}}" for number in range(1, len(known) + 1)]
        terms = [rf"{w} \cdot ({written(each.value)})" for w, each in zip(weights, known)]
        lines.append((f"k &= ({' + '.join(terms)}) / ({' + '.join(weights)})", "or its limit"))
        right = "k + " + right.rpartition(" + ")[2]
    sign = r"\leftarrow" if source == result else "="
    others = rf"\text{{ if }} j = {step.column + 1} \text{{, else }} {source}_j"
    return [*lines, (f"{result}_j &{sign} {right} {others * (len(network.targets) > 1)}", words)]


def _tables(network: Model, digits: int) -> Iterator[str]:
    words, (header, *rows) = printed_variables(network)
    symbols = [f"$x_{{{k + 1}}}$" for k in range(len(network.expanded.numeric))]
    symbols += [f"$y_{{{k + 1}}}$" for k in range(len(network.targets))]
    names = [escaped(": ".join(each)) for each in words]
    kind = rf"p{{{min(0.8, max(map(len, names)) / 80 + 0.1):.2f}\textwidth}}"
    yield from _pages("Inputs and targets", ["name"], symbols, [[name] for name in names], kind)
    caption = "Training ranges, and the scaling of the inputs and of the targets"
    yield from _pages(caption, header, symbols, _cells(rows, digits))
    for number, layer in enumerate(layer_numbers(network), 1):
        caption = f"Weights $w^{{({number})}}_{{ij}}$ and biases of layer {number}"
        units = [f"$j = {unit + 1}$" for unit in range(len(layer[0]))]
        labels = [*(f"$i = {k}$" for k in range(1, len(layer))), f"$b^{{({number})}}_j$"]
        yield from _pages(caption, units, labels, _cells(layer, digits))


def _cells(rows: Table, digits: int) -> Table:
    return [["" if v is None else _with_powers(f"${v:.{digits}g}$") for v in row] for row in rows]


def _with_powers(text: str) -> str:
    """Each number such as 1e-05, with its power of ten."""
    return re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r"{\\cdot}10^{\1\2}", text)


def _pages(
    caption: str, header: list[str], labels: list[str], cells: Table, kind: str = "r"
) -> Iterator[str]:
    """A table, cut into several if it is wider or longer than a page."""
    widest = max(len(re.sub(r"\\cdot|[${}^]", "", cell)) for row in cells for cell in row)
    width = max(LETTERS // (max(widest, 6) + 2), 1)
    for left, top in product(range(0, len(header), width), range(0, len(labels), LINES)):
        across = slice(left, left + width)
        rows = [[label, *row[across]] for label, row in zip(labels, cells)][top : top + LINES]
        first, *body = (" & ".join(row) + r" \\" for row in [["", *header[across]], *rows])
        title = caption + (", continued." if left or top else ".")
        lines = [rf"\begin{{table}}[H] \centering \caption{{{title}}} \smallskip"]
        lines += [rf"\begin{{tabular}}{{l{kind * len(header[across])}}}", r"\toprule", first]
        yield "\n".join([*lines, r"\midrule", *body, r"\bottomrule", r"\end{tabular} \end{table}"])
