"""A network's tables as one sheet, which `weights_import` reads back."""

import pandas as pd

from annlab.exchange.sheet import KNOWN_ROW
from annlab.exchange.tables import Table, layer_numbers, networks_of, variables_table
from annlab.model.model import Model

HOW_TO_READ = (
    "A unit is its activation of (its bias + the sum of each row's value times its weight).",
    "An input enters as (x - offset) / unit, where x is first asinh(x / knee) if it has a knee. "
    "A category's row is 1 for its label, else 0.",
    "A target is y * unit + offset, then knee * sinh(y) if it has a knee, and is kept between "
    "lowest and highest.",
)
KNOWN = (
    "Before it is kept between those, a target with a known value becomes that value + gate * the "
    "target. The gate is tanh((the input - where it is known) / the number beside it). Several "
    "values are averaged with the weights 1 / gate^2, and their gates are multiplied."
)


def weights_table(model: Model, notes: list[str]) -> pd.DataFrame:
    """The sheet, with its first row as the columns' names."""
    rows: Table = [["note", note] for note in (*notes, *HOW_TO_READ[: 3 if model.scaled else 1])]
    if model.expansion.derived:
        rows.append(["note", "An input that has a formula is first computed from those above it."])
    if model.known:
        rows += [["note", KNOWN], *([KNOWN_ROW, str(each), each.reach] for each in model.known)]
    for network in networks_of(model):
        rows += [[], *variables_table(network)]
        # The symbol keeps an input that is called "bias" from being read as one.
        sources = [
            f"x{number}: {name}" + (f" = {level}" if level else "")
            for number, (name, level) in enumerate(network.expanded.features, 1)
        ]
        layers = layer_numbers(network)
        activations = [name for *_, name in network.ensembles[0].layers(0)]
        for number, (layer, activation) in enumerate(zip(layers, activations), 1):
            units = [f"N{unit + 1}" for unit in range(len(layer[0]))]
            rows += [[], [f"layer {number}", *(units if number < len(layers) else network.targets)]]
            rows += [[label, *values] for label, values in zip([*sources, "bias"], layer)]
            rows.append(["activation", activation])
            sources = units
    width = max(map(len, rows))
    return pd.DataFrame(
        [row + [None] * (width - len(row)) for row in rows[1:]],
        columns=rows[0] + [""] * (width - len(rows[0])),
        dtype=object,
    )
