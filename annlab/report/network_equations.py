"""The equations and tables from which a reader can compute a network by hand."""

from collections.abc import Iterator
from typing import Any

from annlab.exchange.latex import equation_steps, significant_digits
from annlab.exchange.tables import layer_numbers, printed_variables
from annlab.model.model import Model
from annlab.report.document import Math
from annlab.report.labels import label, number
from annlab.report.tables import Table

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def network_equations(network: Model) -> Iterator[str | Math | Table]:
    """`network` has one member."""
    digits, rounding = significant_digits(network)
    yield "The inputs x give the prediction y by these steps." + (
        "" if network.encoding.numeric.all() else " A category's x is 1 for its label, else 0."
    )
    for formula, words in equation_steps(network):
        yield Math(f"{words.capitalize()}:", [formula])
    yield rounding

    def cells(values: list[Any]) -> list[str]:
        """`number` would print a large value with all its digits."""
        return ["" if v is None else number(float(f"{v:.{digits}g}"), digits) for v in values]

    names, (header, *variables) = printed_variables(network)
    symbols = [f"x{k + 1}" for k in range(len(network.expanded.numeric))]
    symbols += [f"y{k + 1}" for k in range(len(network.targets))]
    rows = [
        [f"{symbol.translate(SUBSCRIPTS)}: {' = '.join(map(label, words))}", *cells(row)]
        for symbol, words, row in zip(symbols, names, variables)
    ]
    caption = "Training ranges, and the scaling of the inputs and of the targets."
    yield Table(["Variable", *header], rows, caption)
    for depth, layer in enumerate(layer_numbers(network), 1):
        sources = [*(f"i = {k}" for k in range(1, len(layer))), "b"]
        units = [f"j = {unit + 1}" for unit in range(len(layer[0]))]
        rows = [[name, *cells(row)] for name, row in zip(sources, layer)]
        yield Table(["", *units], rows, f"Weights w and biases b of layer {depth}.")
