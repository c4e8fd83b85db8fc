"""Steps as a spreadsheet's array formulas, in bands that have a row for each case.

A variable is a formula until it is read twice or grows long, and only then takes cells. So a
network is one cell, and an edit to a row works out that row alone.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from annlab.exchange.operations import Column, Distance, Layer, Map, Share, Step
from annlab.settings.errors import UserError

COLUMNS = 16384  # of a sheet
LONGEST = 600  # letters of a formula that is not yet given cells
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


class Cell(NamedTuple):
    band: int
    column: int

    def __str__(self) -> str:
        """`for_case` puts a row in place of the band."""
        return f"{xl_col_to_name(self.column)}[{self.band}]"


class Band(NamedTuple):
    title: str
    parts: list[tuple[str, int]]  # array formulas side by side, and the cells that each fills


def for_case(formula: str, case: int, cases: int, sheet: str = "") -> str:
    """A band is a row for its title, and then one for each of the `cases`."""

    def placed(found: re.Match[str]) -> str:
        return f"{found[1] or sheet}{found[2]}{int(found[3]) * (cases + 1) + 2 + case}"

    return re.sub(r"(:?)([A-Z]+)\[(\d+)\]", placed, formula)


class Formulas:
    def __init__(self) -> None:
        self.bands: list[Band] = []
        self.tables: dict[tuple[Any, ...], tuple[str, int, np.ndarray]] = {}  # title, row, values
        self.top = 0  # the row of the sheet of weights for the next table's title
        self.stored: dict[str, list[Cell]] = {}  # each variable is in one of these two
        self.pending: dict[str, tuple[str, int, str]] = {}  # formula, width and title
        self.title = ""

    def run(self, steps: Sequence[Step], wanted: Sequence[str]) -> None:
        """Then `cells` finds the variables that are `wanted`."""
        for step, readers in zip(steps, _readers(steps, wanted)):
            self.title = step.title
            if isinstance(step, Column):
                formula = step.written(lambda name, k: str(self.cells(name)[k]), {})
                cells = self.cells(step.source)
                own = self.place(f"{step.title}: {step.name}", formula.replace(" ", "").upper(), 1)
                self.pending.pop(step.result, None)
                self.stored[step.result] = cells[: step.column] + own + cells[step.column + 1 :]
                continue
            formula, width = self._formula(step)
            self.let(step.result, formula, width, step.title)
            if readers > 1 or len(formula) > LONGEST:
                self.cells(step.result)

    def let(self, name: str, formula: str, width: int, title: str) -> None:
        self.stored.pop(name, None)
        self.pending[name] = formula, width, title

    def cells(self, name: str) -> list[Cell]:
        if name in self.pending:
            formula, width, title = self.pending.pop(name)
            self.stored[name] = self.place(title, formula, width)
        return self.stored[name]

    def read(self, name: str) -> str:
        """A variable as one operand. Cells that lie apart are first copied side by side."""
        if name in self.pending:
            return f"({self.pending[name][0]})"
        cells = self.stored[name]
        runs = groupby(enumerate(cells), lambda pair: (pair[1].band, pair[1].column - pair[0]))
        if len(parts := [[cell for _, cell in run] for _, run in runs]) > 1:
            self.stored[name] = self.gathered("Gather", [(_range(p), len(p)) for p in parts])
        return _range(self.stored[name])

    def gathered(self, title: str, parts: list[tuple[str, int]]) -> list[Cell]:
        """Formulas of these widths, side by side."""
        self.bands.append(Band(title, parts))
        return [Cell(len(self.bands) - 1, k) for k in range(sum(width for _, width in parts))]

    def place(self, title: str, formula: str, width: int) -> list[Cell]:
        return self.gathered(title, [(formula, width)])

    def table(self, values: np.ndarray, name: str) -> str:
        """The range on the sheet of weights that holds these values, a row or a matrix."""
        values = np.atleast_2d(values).astype(float)
        if values.shape[1] > COLUMNS:
            raise UserError("This model is wider than a spreadsheet. Try format=python.")
        if (key := (values.shape, values.tobytes())) not in self.tables:
            self.tables[key] = f"{self.title}: {name}", self.top, values
            self.top += len(values) + 1
        top, last = self.tables[key][1] + 2, xl_col_to_name(values.shape[1] - 1)
        return f"Weights!$A${top}" + f":${last}${top + len(values) - 1}" * (values.size > 1)

    def squares(self, source: str, centres: np.ndarray, factors: str) -> str:
        """The squared differences from each centre, summed with a row of factors."""
        return f"MMULT({factors},(TRANSPOSE({source})-{self.table(centres, 'centres')})^2)"

    def _formula(self, step: Map | Layer | Distance | Share) -> tuple[str, int]:
        if isinstance(step, Map):
            return self._map(step), step.width
        source = self.read(step.source)
        if isinstance(step, Layer):
            product = f"MMULT({source},{self.table(step.weights, 'weights')})"
            biases = f"+{self.table(step.biases, 'biases')}" if step.biases.any() else ""
            return product + biases, len(step.biases)
        if isinstance(step, Distance):
            factors = self.table(step.stretch**2, "squared stretches")
            return f"SQRT({self.squares(source, step.centres, factors)})", step.centres.shape[1]
        known = self.pending.get(step.result)
        width = known[1] if known else len(self.stored[step.result])
        shares = self.table(step.share * np.eye(width)[step.columns], "share")
        return f"{self.read(step.result)}+MMULT({source},{shares})", width

    def _map(self, step: Map) -> str:
        names = {name: self.table(values, name) for name, values in step.padded.items()}
        names |= {name: self.read(name) for name in step.others} | {"x": self.read(step.source)}
        formula = _written(ast.parse(step.formula, mode="eval").body, names)
        if step.whole:
            return formula
        chosen = self.table(step.chosen, "where")
        return f"IF({chosen}>0,{formula},{names['x']})"


def _written(node: Any, names: dict[str, str]) -> str:
    """MIN and MAX would reduce a row to one number."""
    match node:
        case ast.Name(id=name):
            return names[name]
        case ast.Constant(value=value):
            return repr(value).upper()
        case ast.Call(func=ast.Name(id="min" | "max" as name)):
            a, b = (_written(each, names) for each in node.args)
            return f"IF({a}{'<' if name == 'min' else '>'}{b},{a},{b})"
        case ast.Call(func=ast.Name(id=name), args=[only]):
            return f"{name.upper()}({_written(only, names)})"
        case ast.BinOp():
            sides = (_written(side, names) for side in (node.left, node.right))
            return f"({SIGNS[type(node.op)].join(sides)})"
        case _:
            return f"(-{_written(node.operand, names)})"


def _reads(step: Step) -> Iterator[str]:
    """The variables that a step reads, as often as its formula names them."""
    if isinstance(step, Map):
        names = {name: f"<{name}>" for name in (*step.constants, *step.others, "x")}
        text = _written(ast.parse(step.formula, mode="eval").body, names)
        yield from [step.source] * (text.count("<x>") + (not step.whole))
        yield from (name for name in step.others for _ in range(text.count(f"<{name}>")))
    else:
        yield step.source
        yield from [step.result] * isinstance(step, Share)
        yield from (name for name, _ in step.reads.values()) if isinstance(step, Column) else ()


def _readers(steps: Sequence[Step], wanted: Sequence[str]) -> list[int]:
    """How often each step's result is read, before it is written again."""
    counts, found = dict.fromkeys(wanted, 2), []
    for step in reversed(steps):
        found.append(counts.pop(step.result, 0))
        for name in _reads(step):
            counts[name] = counts.get(name, 0) + 1
    return found[::-1]


def _range(cells: list[Cell]) -> str:
    return str(cells[0]) + f":{cells[-1]}" * (len(cells) > 1)
