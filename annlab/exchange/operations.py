"""The five kinds of step that an export must be able to write."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from annlab.constraints.expression import Expression, parse

FUNCTIONS = ("tanh", "exp", "sqrt", "asinh", "sinh", "sign", "min", "max")
NAME = r"\b[a-z]+\b"


@dataclass(frozen=True)
class Map:
    """result = source, with `formula` applied to the `columns`.

    A map of all columns may read `others`, which are variables of the same width.
    """

    title: str
    result: str
    source: str
    width: int
    formula: str
    columns: np.ndarray
    constants: dict[str, np.ndarray] = field(default_factory=dict)  # each is (columns,)
    others: tuple[str, ...] = ()

    @property
    def whole(self) -> bool:
        return len(self.columns) == self.width

    @property
    def chosen(self) -> np.ndarray:
        """(width,) true for the `columns`."""
        return np.isin(np.arange(self.width), self.columns)

    @property
    def padded(self) -> dict[str, np.ndarray]:
        """The constants, each (width,), for a language that works out all columns and chooses."""
        found = {name: np.ones(self.width) for name in self.constants}
        for name, values in self.constants.items():
            found[name][self.columns] = values
        return found


@dataclass(frozen=True)
class Layer:
    """result = source @ weights + biases"""

    title: str
    result: str
    source: str
    weights: np.ndarray  # (inputs, units)
    biases: np.ndarray  # (units,)


@dataclass(frozen=True)
class Distance:
    """result[j] = the norm of (source - centres[:, j]) * stretch"""

    title: str
    result: str
    source: str
    centres: np.ndarray  # (inputs, units)
    stretch: np.ndarray  # (inputs,)


@dataclass(frozen=True)
class Share:
    """result[columns] += share * source, where the result has a column for each target."""

    title: str
    result: str
    source: str
    columns: np.ndarray
    share: float


@dataclass(frozen=True)
class Column:
    """result = source, with one column computed from columns of any variables.

    The column may be the one after the source's last. A value that is not finite is an error.
    """

    title: str  # none of the user's text
    result: str
    source: str
    column: int
    name: str  # the user's name for the column
    formula: Expression
    reads: dict[str, tuple[str, int]]  # the variable and the column of each name in the formula

    def written(self, cell: Callable[[str, int], str], forms: Mapping[str, str]) -> str:
        """The formula in a language that writes a variable's column as `cell` does."""
        return self.formula.written(lambda name: cell(*self.reads[name]), forms)


Step = Map | Layer | Distance | Share | Column


def mapped(
    title: str, result: str, source: str, formula: str, where: np.ndarray, **constants: np.ndarray
) -> Map:
    chosen = {name: values[where].astype(float) for name, values in constants.items()}
    return Map(title, result, source, len(where), formula, np.flatnonzero(where), chosen)


def each(title: str, result: str, source: str, width: int, formula: str, **constants: Any) -> Map:
    """A map of all columns. Any other name in its formula is a variable."""
    names = dict.fromkeys(re.findall(NAME, formula))
    others = tuple(name for name in names if name not in ("x", *FUNCTIONS, *constants))
    own = {name: np.broadcast_to(values, width).astype(float) for name, values in constants.items()}
    return Map(title, result, source, width, formula, np.arange(width), own, others)


def summed(title: str, result: str, source: str, weights: np.ndarray) -> Layer:
    return Layer(title, result, source, weights.astype(float), np.zeros(weights.shape[1]))


def spell(formula: str, names: Mapping[str, str]) -> str:
    """`formula` in another language. Names that `names` lacks stay as they are."""
    return re.sub(NAME, lambda found: names.get(found[0], found[0]), formula)


def computed(
    title: str,
    result: str,
    source: str,
    column: int,
    name: str,
    text: str,
    **reads: tuple[str, int],
) -> Column:
    formula = parse(text, list(reads), title)
    return Column(
        title, result, source, column, name, formula, {n: reads[n] for n in formula.names}
    )
