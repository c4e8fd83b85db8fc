"""A response surface for some rows: its terms are chosen, and then their coefficients."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annlab.surface.aliases import Estimable, Runs
from annlab.surface.coding import Coding
from annlab.surface.least_squares import LeastSquares, eliminated
from annlab.surface.terms import (
    ONE,
    Column,
    Term,
    contrasts,
    first_order,
    model_matrix,
    second_order,
)

MOST_TERMS, MOST_CELLS = 400, 2 * 10**7  # the latter are rows x terms
# A planned level such as 1.414 is rounded, which hides an alias. Measured inputs are as they are.
ALIASED_IF_PLANNED, ALIASED = 1e-4, 1e-10


class Terms(NamedTuple):
    """With z = [x, 1] @ coding, a surface's columns are (z[pairs[0]] * z[pairs[1]]) @ mixing."""

    coding: np.ndarray  # (inputs + 1, inputs + 1)
    pairs: np.ndarray  # (2, products)
    mixing: np.ndarray  # (products, columns)


@dataclass(frozen=True)
class Surface:
    coding: Coding
    fit: LeastSquares
    estimable: Estimable  # before any term was removed
    alpha: float | None  # the p above which terms were removed

    @property
    def columns(self) -> list[Column]:
        """The fit's, in order. The blocks' are empty, so that a prediction is for their average."""
        return [
            {(ONE, ONE): 1.0},
            *({} if t.kind == "blocks" else c for t in self.fit.terms for c in t.columns),
        ]

    def terms_of(self, offset: np.ndarray, scale: np.ndarray) -> Terms:
        """All but the constant, as functions of x = (features - offset) / scale."""
        unscaled = np.diag(np.append(scale, 1))
        unscaled[-1, :-1] = offset
        columns = [column for column in self.columns[1:] if column] or [{(ONE, ONE): 0.0}]
        places = {pair: i for i, pair in enumerate({pair: 0 for c in columns for pair in c})}
        mixing = np.zeros((len(places), len(columns)))
        for place, column in enumerate(columns):
            mixing[[places[pair] for pair in column], place] = [*column.values()]
        return Terms(unscaled @ self.coding.matrix, np.array([*places]).T, mixing)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """(rows,) for the average block."""
        terms = [term for term in self.fit.terms if term.kind != "blocks"]
        own = self.fit.coefficients[[bool(column) for column in self.columns]]
        return model_matrix(terms, self.coding.coded(features)) @ own

    def shifts(self, variables: np.ndarray) -> np.ndarray:
        """(rows,) the effect of each row's block, from `Experiment.variables`."""
        terms = [term for term in self.fit.terms if term.kind == "blocks"]
        own = self.fit.coefficients[[not column for column in self.columns]]
        return model_matrix(terms, variables)[:, 1:] @ own


@dataclass(frozen=True)
class Experiment:
    """What is known of all the rows before any response is measured."""

    coding: Coding
    variables: np.ndarray  # (rows, variables) the coded features, the blocks one-hot, and ones
    weights: np.ndarray  # (rows,)
    planned: bool  # see `Dataset.planned`; then categories interact with the other factors

    @classmethod
    def of(
        cls,
        coding: Coding,
        features: np.ndarray,
        weights: np.ndarray,
        blocks: np.ndarray | None,
        planned: bool,
    ) -> "Experiment":
        coded = coding.coded(features)
        marks = [] if blocks is None else [blocks == each for each in np.unique(blocks)]
        return cls(coding, np.column_stack([coded[:, :-1], *marks, coded[:, -1]]), weights, planned)

    def usable(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows[np.isfinite(y[rows]) & (self.weights[rows] > 0)]

    def surface(self, y: np.ndarray, rows: np.ndarray, alpha: float | None = None) -> Surface:
        """Fitted to those of `rows` that have a value of `y`, which is given for all."""
        rows, coding = self.usable(y, rows), self.coding
        runs = Runs(self.variables[rows], ALIASED_IF_PLANNED if self.planned else ALIASED)
        marks = contrasts(runs.coded, slice(len(coding.step), runs.coded.shape[1] - 1))
        blocks = [Term("blocks", "blocks", marks)] * bool(marks)
        linear = runs.independent([*first_order(coding, runs.coded), *blocks])

        def fitted(terms: list[Term]) -> LeastSquares:
            return LeastSquares.of(terms, runs.coded, y[rows], self.weights[rows])

        def estimable(first: list[Term], strength: dict[str, float]) -> Estimable:
            factors = [term for term in first if term.kind != "blocks"]
            second = [*second_order(factors, coding, runs.coded, self.planned)]
            second.sort(key=lambda term: -min(map(strength.get, term.parents, [0, 0]), default=0))
            found = runs.estimable(first, second)
            # The products of a derived input must not crowd out those of the design's own factors.
            own = [term for term in second if not {*term.parents} & {*coding.computed}]
            if len(own) < len(second) and any(term.name in found.omitted for term in own):
                found = runs.estimable(first, own)
                found.omitted.extend(term.name for term in second if term not in own)
            hosts = dict.fromkeys([*linear.aliases, *found.aliases])
            aliases = {k: linear.aliases.get(k, []) + found.aliases.get(k, []) for k in hosts}
            return Estimable(found.terms, aliases, linear.omitted + found.omitted)

        found = estimable(linear.terms, {})
        if alpha is None:
            return Surface(coding, fitted(found.terms), found, alpha)
        if found.aliases:  # of aliased interactions, that of the stronger factors is the likelier
            sums = fitted(linear.terms).sums
            found = estimable(linear.terms, {t.name: s for t, s in zip(linear.terms, sums)})
        fit = eliminated(fitted(found.terms), alpha)
        names = {term.name for term in fit.terms}
        active = [term for term in linear.terms if term.name in names]
        if found.omitted and len(active) < len(linear.terms):
            # In the few factors that matter, a screening design may bear the second order.
            gone = [term for term in linear.terms if term not in active]
            found = estimable(active, {})
            fit = eliminated(fitted(found.terms), alpha)
            found = replace(found, terms=gone + found.terms)
        return Surface(coding, fit, found, alpha)


def is_affordable(rows: int, features: int, multiplied: int) -> bool:
    """Whether a surface can be analysed, if `multiplied` of the features have products."""
    terms = features + multiplied * (multiplied + 1) // 2
    return min(terms, rows) <= MOST_TERMS and terms * max(rows, terms) <= MOST_CELLS
