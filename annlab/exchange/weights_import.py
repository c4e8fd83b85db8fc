"""A table of weights, with or without its scaling, becomes a model."""

from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np

from annlab.constraints.derived import read_derived
from annlab.constraints.knowledge import KnownValue, read_known
from annlab.data.encoding import Encoding, Input
from annlab.exchange.foreign import box, default_names, one_network
from annlab.exchange.sheet import HELP, Row, Typed, networks_in
from annlab.exchange.source import SIMULATED
from annlab.io.cells import Cells
from annlab.io.columns import as_list, name_key
from annlab.io.units import without_unit
from annlab.model.expansion import Expansion
from annlab.model.model import Model
from annlab.model.scaling import RANGES, Scaling
from annlab.settings.activations import activation_name
from annlab.settings.errors import UserError, unknown
from annlab.settings.exchange import ImportSettings

NUMBERS = ("min", "max", "knee", "offset", "unit", "lowest", "highest")
SCALINGS = "minmax (-1..1, as MATLAB does), unit (0..1), '[0.1,0.9]' or none"


class Variables:
    """A network's features or its targets: for each a name, a category, and NUMBERS or NaN."""

    def __init__(self, network: Typed, role: str, labels: list[str]) -> None:
        self.role = role
        self.rows = [row for row in network.variables if row.label.lower() == role]
        self.names, self.categories = labels, [""] * len(labels)
        self.formulas: dict[int, str] = {}  # of the derived inputs, by their places
        self.numbers = {key: np.full(len(labels), np.nan) for key in NUMBERS}
        if network.header and self.rows:
            if len(self.rows) != len(labels):
                raise UserError(
                    f"{network.header.place} lists {len(self.rows)} of role {role}, but the "
                    f"weights have {len(labels)}. Give each a row, in the weights' order."
                )
            self.names = list(labels)
            for place, row in enumerate(self.rows):
                self._read(place, network.header, row)

    def _read(self, place: int, header: Row, row: Row) -> None:
        if len(row.cells) > len(header.cells):
            raise UserError(f"{row.place} has more cells than its header. {HELP}")
        for key, cell, number in zip(map(str.lower, header.cells), row.cells, row.numbers):
            if not cell:
                continue
            if key in ("name", "category"):
                (self.names if key == "name" else self.categories)[place] = cell
            elif key == "formula" and self.role == "input":
                self.formulas[place] = cell
            elif key not in NUMBERS:
                raise unknown(f"column in {header.place}:", key, ("name", "category", *NUMBERS))
            elif np.isfinite(number):
                self.numbers[key][place] = number
            else:
                raise UserError(f"{row.place} has {cell!r} for {key}. Type a number there.")

    def scaling(self, key: str, choice: Any) -> Scaling | None:
        """None if nothing is known of it. `choice` is the setting `key`."""
        low, high, knee, offset, unit = (self.numbers[name] for name in NUMBERS[:5])
        none = np.zeros(len(low))
        if np.isfinite([offset, unit]).any():
            if choice is not None:
                raise UserError(
                    f"The table has each {self.role}'s offset and unit. Leave out {key}."
                )
            usable = np.isfinite(offset + unit) & ((unit != 0) | (self.role == "target"))
            self._require(
                usable & ~(knee < 0), "an offset, a unit other than 0, and no knee below 0"
            )
            return Scaling(np.nan_to_num(knee), offset, unit)
        if choice == "none":
            return Scaling(none, none, none + 1)
        if choice is None and not np.isfinite([low, high]).any():
            return None
        self._require(high > low, "a min and a larger max")
        ends = RANGES.get(choice, ()) if isinstance(choice, str) else as_list(choice)
        if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or ends[0] >= ends[1]:
            raise UserError(
                f"Say what each {self.role}'s min..max was scaled to. Give {key}={SCALINGS}."
            )
        return Scaling.onto(np.array([low, high]), none, *ends)

    def _require(self, holds: np.ndarray, what: str) -> None:
        if not holds.all():
            place = int(holds.argmin())
            where = f"{self.rows[place].place}: the" if self.rows else "The"
            raise UserError(f"{where} {self.role} {self.names[place]!r} needs {what}. {HELP}")


def read_weights(cells: Cells, settings: ImportSettings) -> Model:
    networks, notes = networks_in(cells)
    if not all(network.layers for network in networks):
        raise UserError(
            f"{cells.source} has no layer of weights that ends in a row called bias. {HELP}"
        )
    ensembles, names, bounds, encodings, scaled = [], list[str](), [], [], True
    for network in networks:
        layers, sources, units = _layers(network, _has_row_for_each_target(network, settings))
        inputs, targets = Variables(network, "input", sources), Variables(network, "target", units)
        _check_order(network.layers[0].rows, [*map(_key, inputs.names)], "inputs")
        scalings = [
            inputs.scaling("scaling", settings.scaling),
            targets.scaling(*_target_choice(settings)),
        ]
        scaled &= all(scalings)
        into, out = (s or v.scaling("", "none") for s, v in zip(scalings, (inputs, targets)))
        assert into and out
        ensembles.append(
            one_network(layers, _activations(network, settings), into, out, len(names))
        )
        names += targets.names
        lowest, highest = targets.numbers["lowest"], targets.numbers["highest"]
        bounds.append([np.fmax(lowest, -np.inf), np.fmin(highest, np.inf)])
        encodings.append(_encoding(inputs))
    if len(set(encodings)) > 1:
        raise UserError(
            f"The networks in {cells.source} have different inputs. Give each its own file."
        )
    count = len(inputs.names) - len(inputs.formulas)
    if min(inputs.formulas, default=count) < count:
        raise UserError(f"{cells.source}: list the inputs that have a formula after the others.")
    encoding = Encoding(encodings[0].inputs[: len(encodings[0].inputs) - len(inputs.formulas)])
    texts = {inputs.names[place]: text for place, text in inputs.formulas.items()}
    derived = read_derived(texts, encoding, names, f"{cells.source}, formula")
    domain = box(inputs.numbers["min"][:count], inputs.numbers["max"][:count], encoding)
    numbers = [column.name for column in encodings[0].inputs if not column.levels]
    return Model(
        encoding,
        tuple(names),
        ensembles,
        np.hstack(bounds),
        domain,
        simulated=SIMULATED in notes,
        scaled=scaled,
        expansion=Expansion(derived),
        known=tuple(_known(row, numbers, names) for each in networks for row in each.known),
    )


def _known(row: Row, inputs: list[str], targets: list[str]) -> KnownValue:
    if len(row.cells) != 2 or not 0 < row.numbers[1] < np.inf:
        raise UserError(
            f'{row.place} needs "TARGET = FORMULA where INPUT = VALUE", and beside it the '
            "distance over which its gate opens, above 0."
        )
    return read_known(row.cells[0], inputs, targets, row.place, float(row.numbers[1]))


def _target_choice(settings: ImportSettings) -> tuple[str, Any]:
    if settings.target_scaling is None and settings.scaling is not None:
        return "scaling", settings.scaling
    return "target_scaling", settings.target_scaling


def _has_row_for_each_target(network: Typed, settings: ImportSettings) -> bool:
    """By the names of the last layer's rows, since the shape of a square layer cannot show it."""
    rows, named = network.layers[-1].rows, as_list(settings.target)
    if network.header and "name" in (columns := [cell.lower() for cell in network.header.cells]):
        own = [row for row in network.variables if row.label.lower() == "target"]
        named = [cell for row in own for cell in row.cells[columns.index("name") :][:1]] or named
    keys, labels = [*map(_key, named)], [_key(row.label) for row in rows]
    if len(network.layers) == 1 or sorted(keys) != sorted(labels):
        return False
    _check_order(rows, keys, "targets")
    return True


def _layers(network: Typed, by_target: bool) -> tuple[list[np.ndarray], list[str], list[str]]:
    """Each layer as (inputs + 1, units), and the names in the sheet of inputs and targets."""
    layers: list[np.ndarray] = []
    for block in network.layers:
        weights = np.array([row.checked(len(block.rows[0].cells)) for row in block.rows])
        names, wanted = block.names, layers[-1].shape[1] if layers else len(weights)
        turned = len(weights) != wanted or (by_target and block is network.layers[-1])
        if turned and weights.shape[1] == wanted:  # a row for each output, as papers print
            weights, names = weights.T, [row.label for row in block.rows]
        if len(weights) != wanted:
            raise UserError(
                f"{block.rows[0].place} starts a layer of {len(weights)} by {weights.shape[1]} "
                f"weights, but the layer before it has {wanted} units. {HELP}"
            )
        layers.append(np.vstack([weights, block.bias.checked(weights.shape[1])]))
    labels = [row.label for row in network.layers[0].rows]
    count = layers[-1].shape[1]
    has_targets = any(row.label.lower() == "target" for row in network.variables)
    if len(layers) == 1 and count > 1 and not has_targets:
        raise UserError(
            f"{block.bias.place} ends the only layer. Add the output's weights and bias. {HELP}"
        )
    names = names if len(names) == count else [""] * count
    return (
        layers,
        [label or usual for label, usual in zip(labels, default_names("x", len(labels)))],
        [label or usual for label, usual in zip(names, default_names("y", count))],
    )


def _key(name: object) -> str:
    return name_key(without_unit(str(name)))


def _check_order(rows: list[Row], keys: list[str], what: str) -> None:
    """Ranges go with weights by their order, so a name in another place is a mistake."""
    for key, row in zip(keys, rows):
        label = _key(row.label)
        if label != key and label in keys:
            raise UserError(
                f"{row.place} has the weights of {row.label!r}, which has another place among the "
                f"{what}. List them in the same order everywhere."
            )


def _activations(network: Typed, settings: ImportSettings) -> list[str]:
    depth = len(network.layers) - 1
    hidden = as_list(settings.activation) or [None]
    if len(hidden) not in (1, depth):
        raise UserError(
            f"activation names {len(hidden)} layers, but there are {depth} hidden ones."
        )
    given = [*(hidden * depth)[:depth], settings.output_activation]
    return [
        activation_name(str(name or block.activation or usual).lower())
        for name, block, usual in zip(given, network.layers, ["tanh"] * depth + ["linear"])
    ]


def _encoding(inputs: Variables) -> Encoding:
    """Neighbouring rows of one name, each with a category, are one input."""
    columns = []
    for name, group in groupby(zip(inputs.names, inputs.categories), lambda pair: pair[0]):
        levels = tuple(level for _, level in group)
        columns += [Input(name, levels)] if all(levels) else [Input(name)] * len(levels)
    return Encoding(tuple(columns))
