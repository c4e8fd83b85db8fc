"""A response surface written out, in coded units and in the table's own."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from annlab.constraints.expression import quoted
from annlab.surface.coding import Coding
from annlab.surface.fitted import Surface
from annlab.surface.terms import ONE

LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # I is the identity in a defining relation
ACCURACY = 1e-3  # of the equation as it is printed, in standard deviations of the response

# For each product of none, one or two features: its coefficient's weights on the fit's own.
Polynomial = dict[tuple[int, ...], np.ndarray]


class Variable(NamedTuple):
    name: str  # an input's, or its letter in coded units
    level: str | None = None  # of a category: the variable is 1 at this level, and else 0

    def written(self, name: Callable[[str], str] = quoted) -> str:
        return name(self.name) if self.level is None else f"[{name(self.name)} = {self.level}]"


class Monomial(NamedTuple):
    coefficient: float
    variables: tuple[Variable, ...]  # none for the constant; the same one twice for a square
    standard_error: float

    def written(
        self, name: Callable[[str], str] = quoted, times: str = " * ", squared: str = "^2"
    ) -> str:
        """Without the coefficient."""
        words = [variable.written(name) for variable in self.variables]
        return words[0] + squared if words[1:] == words[:1] != [] else times.join(words)


@dataclass(frozen=True)
class Equation:
    target: str
    terms: tuple[Monomial, ...]
    digits: int  # that the coefficients need, since they may nearly cancel

    def __str__(self) -> str:
        def size(term: Monomial) -> str:
            product = f" * {term.written()}" * bool(term.variables)
            return f"{abs(term.coefficient):.{self.digits}g}{product}"

        return f"{quoted(self.target)} = {self.right_side(size)}"

    def right_side(self, size: Callable[[Monomial], str], minus: str = "-", gap: str = " ") -> str:
        """`size` writes a term without its sign, and `gap` stands between the two."""
        signed = (f"{minus if t.coefficient < 0 else '+'}{gap}{size(t)}" for t in self.terms)
        return " ".join(signed).replace(gap, "", 1).removeprefix("+")


def symbols(coding: Coding) -> dict[str, str]:
    """Each input's letter in the coded equation, or X1 and so on if a letter is a name already."""
    names = coding.encoding.names
    numbered = len(names) > len(LETTERS) or not {*names}.isdisjoint(LETTERS[: len(names)])
    return {name: f"X{i + 1}" if numbered else LETTERS[i] for i, name in enumerate(names)}


def polynomial(surface: Surface) -> Polynomial:
    """In coded units."""
    columns = surface.columns
    found: Polynomial = defaultdict(lambda: np.zeros(len(columns)))
    for place, column in enumerate(columns):
        for pair, weight in column.items():
            found[tuple(i for i in pair if i != ONE)][place] += weight
    return found


def equation(surface: Surface, target: str, features: np.ndarray, coded: bool) -> Equation:
    """It is accurate as printed at the rows' `features`."""
    coding, fit, found = surface.coding, surface.fit, polynomial(surface)
    names = symbols(coding) if coded else {name: name for name in coding.encoding.names}
    variables = [Variable(names[name], level) for name, level in coding.encoding.features]
    if coded:
        found, values = _scheffe(found, coding.mixture, 1.0), coding.coded(features)
    else:
        found, values = _scheffe(_real(found, coding), coding.mixture, coding.total), features
    keys = sorted(found, key=lambda key: (len(key), len(set(key)) < len(key), key))
    weights = np.array([found[key] for key in keys])
    errors = np.sqrt(fit.variance * ((weights @ fit.inverse) ** 2).sum(axis=1))
    reach = np.array([np.abs(values[:, list(key)].prod(axis=1)).max() for key in keys])
    spread, coefficients = np.sqrt(fit.total / fit.rows), weights @ fit.coefficients
    coefficients[np.abs(coefficients) * reach < 1e-10 * spread] = 0
    for digits in range(4, 16):
        rounded = np.array([float(f"{value:.{digits}g}") for value in coefficients])
        if np.abs(rounded - coefficients) @ reach <= ACCURACY * spread * (10 if coded else 1):
            break
    terms = (
        Monomial(float(value), tuple(variables[i] for i in key), float(error))
        for key, value, error in zip(keys, coefficients, errors)
    )
    return Equation(target, tuple(terms), digits)


def _real(coded: Polynomial, coding: Coding) -> Polynomial:
    found: Polynomial = defaultdict(lambda: np.zeros_like(coded[()]))
    for key, weights in coded.items():
        for parts in product(*([((i,), 1.0), ((), -coding.origin[i])] for i in key)):
            if factor := np.prod([value for _, value in parts]) / coding.step[list(key)].prod():
                found[tuple(i for own, _ in parts for i in own)] += factor * weights
    return found


def _scheffe(found: Polynomial, mixture: tuple[int, ...], total: float) -> Polynomial:
    """The components sum to `total`, so they absorb the constant and what is crossed with them."""
    for key in [key for key in found if mixture and len(key) < 2 and not {*key} & {*mixture}]:
        crossed = [tuple(sorted((*key, part))) for part in mixture]
        if any(each in found for each in crossed):
            share = found.pop(key) / total
            for each in crossed:
                found[each] = found.get(each, 0) + share
    return found
