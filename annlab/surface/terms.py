"""The terms that a response surface may have. Each is one line of its analysis of variance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

import numpy as np

from annlab.surface.coding import Coding

ONE = -1  # the place of the constant among the coded features
Pair = tuple[int, int]  # the product of two coded features; (i, ONE) is feature i itself
Column = dict[Pair, float]  # a weighted sum of such products
Kind = Literal["linear", "blend", "blocks", "product", "by category", "square", "curvature"]
FIRST_ORDER = ("linear", "blend", "blocks")
MIXTURE = "linear mixture"


@dataclass(frozen=True, eq=False)
class Term:
    """A category, or a mixture, of k levels or components has k - 1 columns."""

    name: str
    kind: Kind
    columns: tuple[Column, ...]
    parents: tuple[str, ...] = ()  # the terms that must stay as long as this one does


def first_order(coding: Coding, coded: np.ndarray) -> list[Term]:
    """With the constant, a mixture's term spans Scheffé's linear blending."""
    terms = []
    if coding.mixture:
        terms.append(Term(MIXTURE, "blend", _differences(coding.mixture)))
    for column, place in zip(coding.encoding.inputs, coding.encoding.slices.values()):
        if column.levels:
            terms.append(Term(column.name, "linear", contrasts(coded, place)))
        elif place.start not in coding.mixture and column.name not in coding.idle:
            terms.append(Term(column.name, "linear", ({(place.start, ONE): 1.0},)))
    return [term for term in terms if term.columns]


def contrasts(coded: np.ndarray, place: slice) -> tuple[Column, ...]:
    """Effects that sum to zero over the levels that occur, so the constant is their average."""
    return _differences((place.start + np.flatnonzero(coded[:, place].any(axis=0))).tolist())


def _differences(places: Sequence[int]) -> tuple[Column, ...]:
    return tuple({(place, ONE): 1.0, (places[-1], ONE): -1.0} for place in places[:-1])


def second_order(
    factors: Sequence[Term], coding: Coding, coded: np.ndarray, categories: bool
) -> Iterator[Term]:
    """Products, with `categories` too if asked, and the square of each number with three levels."""
    names, numeric = coding.encoding.owners, coding.encoding.numeric
    for i, j in combinations(coding.mixture, 2):
        yield Term(f"{names[i]} * {names[j]}", "product", ({(i, j): 1.0},))
    places = {term: next(iter(term.columns[0]))[0] for term in factors}
    for a, b in combinations(factors, 2):
        if (numbers := numeric[[places[a], places[b]]].all()) or categories:
            columns = tuple(_times(*both) for both in product(a.columns, b.columns))
            kind: Kind = "product" if numbers else "by category"
            yield Term(f"{a.name} * {b.name}", kind, columns, (a.name, b.name))
    for term, i in places.items():
        if term.kind == "linear" and len(np.unique(coded[:, i])) > 2:
            yield Term(f"{term.name}^2", "square", ({(i, i): 1.0},), (term.name,))


def _times(a: Column, b: Column) -> Column:
    return {(min(i, j), max(i, j)): u * v for (i, _), u in a.items() for (j, _), v in b.items()}


def curvature(squares: Sequence[Term]) -> Term:
    """Centre points show only the sum of the squares' coefficients, so each gets an equal part."""
    column = {pair: 1 / len(squares) for term in squares for pair in term.columns[0]}
    return Term("curvature", "curvature", (column,))


def model_matrix(terms: Sequence[Term], coded: np.ndarray) -> np.ndarray:
    """(rows, 1 + columns): the constant, then each term's columns."""
    columns = [
        sum(weight * coded[:, i] * coded[:, j] for (i, j), weight in column.items())
        for term in terms
        for column in term.columns
    ]
    return np.column_stack([np.ones(len(coded)), *map(np.asarray, columns)])


def owners(terms: Sequence[Term]) -> np.ndarray:
    """(1 + columns,) the index of each column's term; -1 for the constant."""
    return np.repeat(np.arange(-1, len(terms)), [1, *(len(term.columns) for term in terms)])
