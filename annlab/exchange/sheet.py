"""A sheet of weights, typed from a paper or exported, is cut into networks and their layers.

The first cell of a row says what the row is: `note`, `role` (the header of the inputs and targets
that follow), `bias` (the end of a layer), `activation`, or else the name of what a row of weights
comes from. Captions and headers may stand before a layer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest

import numpy as np
import pandas as pd

from annlab.io.cells import Cells
from annlab.io.labels import tidy
from annlab.io.numbers import to_floats
from annlab.settings.errors import UserError

KNOWN_ROW = "known value"
BIAS = re.compile(r"((hidden|output)( layer)? )?bias(es)?( ?\(.*\)| ?b?\d)?", re.IGNORECASE)
LAYER = re.compile(r"layer \d+")
CORNER = re.compile(r"|.*\b(neuron|node|unit|input|variable|parameter)s?\b.*")
NEXT_ROLES = {"role": ("input", "target"), "input": ("input", "target"), "target": ("target",)}
HELP = "See annlab import --help for the layout."


@dataclass(frozen=True)
class Row:
    place: str  # the file and the row's number, for messages
    label: str
    cells: list[str]  # after the label
    numbers: np.ndarray  # of the cells; NaN where there is none

    def checked(self, count: int | None = None) -> np.ndarray:
        """The numbers, if every cell holds one."""
        for cell, number in zip(self.cells, self.numbers):
            if not np.isfinite(number):
                found = repr(cell) if cell else "an empty cell"
                raise UserError(
                    f"{self.place} has {found} among its weights. Type one number a cell. {HELP}"
                )
        if count is not None and len(self.cells) != count:
            raise UserError(
                f"{self.place} has {len(self.cells)} numbers, where {count} are needed. {HELP}"
            )
        return self.numbers


@dataclass
class Block:
    """One layer."""

    names: list[str]  # of its units, if a header gave them
    rows: list[Row]
    bias: Row
    activation: str | None = None


@dataclass
class Typed:
    """One network."""

    header: Row | None = None  # of the variables
    variables: list[Row] = field(default_factory=list)
    known: list[Row] = field(default_factory=list)
    layers: list[Block] = field(default_factory=list)


def networks_in(cells: Cells) -> tuple[list[Typed], list[str]]:
    """The sheet's networks and its notes."""
    networks, notes, names = [Typed()], [], list[str]()
    waiting: list[Row] = []  # the weights of a layer whose biases have not come yet
    declaring = ""  # the role of the row above, while the variables go on
    for row in _upright(_rows(cells)):
        network, key = networks[-1], row.label.lower()
        if key in NEXT_ROLES.get(declaring, ()):
            network.variables.append(row)
            declaring = key
            continue
        declaring = ""
        if not row.cells and not (waiting and key):
            continue  # a blank row, or a caption
        if key == "note":
            notes.append(" ".join(row.cells))
        elif key == KNOWN_ROW:
            network.known.append(row)
        elif key == "role" and not waiting:
            networks += [Typed()] if network.header else []
            networks[-1].header, declaring = row, key
        elif key == "activation" and network.layers and not waiting:
            network.layers[-1].activation = row.cells[0]
        elif BIAS.fullmatch(key):
            if not waiting:
                raise UserError(f"{row.place} has biases, but no weights above them. {HELP}")
            if not any(row.cells[:-1]):  # a single bias may stand under any column
                row = Row(row.place, row.label, row.cells[-1:], row.numbers[-1:])
            network.layers.append(Block(names, waiting, row))
            names, waiting = [], []
        elif not waiting and _is_header(row):
            names = row.cells
        else:
            row.checked()
            waiting.append(row)
    if waiting:
        raise UserError(
            f"{waiting[-1].place} ends a layer, but no row called bias follows it. Add one, with "
            f"zeros if the layer has no biases. {HELP}"
        )
    return networks, notes


def _is_header(row: Row) -> bool:
    key = row.label.lower()
    counts = np.array_equal(row.numbers, np.arange(1, len(row.cells) + 1))
    return bool(
        np.isnan(row.numbers).all() or LAYER.fullmatch(key) or (counts and CORNER.fullmatch(key))
    )


def _rows(cells: Cells) -> list[Row]:
    texts = [[tidy(cell or "") for cell in cells.row(row)] for row in range(len(cells.sizes))]
    margin = min((next(k for k, c in enumerate(row) if c) for row in texts if any(row)), default=0)
    texts = [row[margin:] or [""] for row in texts]
    # All at once, since any number may be the one that shows which mark is the decimal one.
    numbers = to_floats(pd.Series([cell for row in texts for cell in row[1:]], dtype=object))
    parts = np.split(numbers, np.cumsum([len(row) - 1 for row in texts]))
    return [
        _trimmed(f"{cells.source}, row {number}", row[0], row[1:], part)
        for number, (row, part) in enumerate(zip(texts, parts), 1)
    ]


def _trimmed(place: str, label: str, cells: list[str], numbers: np.ndarray) -> Row:
    length = max((k + 1 for k, cell in enumerate(cells) if cell), default=0)
    return Row(place, label, cells[:length], numbers[:length])


def _upright(rows: list[Row]) -> Iterator[Row]:
    """The rows, but a table with a row for each unit and a column of biases is turned round."""
    at = 0
    while at < len(rows):
        row, body = rows[at], []
        # A sheet with a row of biases under each layer is upright, whatever its inputs are called.
        if (
            any(map(BIAS.fullmatch, row.cells))
            and sum(bool(BIAS.fullmatch(r.label)) for r in rows) < 2
        ):
            body = list(takewhile(_is_unit, rows[at + 1 :]))
        at += 1 + len(body)
        yield from _columns(row, body) if body else [row]


def _is_unit(row: Row) -> bool:
    return bool(np.isfinite(row.numbers[:1]).any()) and not BIAS.fullmatch(row.label)


def _columns(header: Row, units: list[Row]) -> Iterator[Row]:
    for unit in units:
        if len(unit.cells) > len(header.cells):
            unit.checked(len(header.cells))
    columns = zip_longest(*(zip(u.cells, u.numbers) for u in units), fillvalue=("", np.nan))
    for label, column in zip(header.cells, columns):
        texts, numbers = zip(*column)
        yield _trimmed(f"{header.place}, column {label!r}", label, list(texts), np.array(numbers))
