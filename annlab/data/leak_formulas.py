"""Short formulas that may give a target from other columns, by sparse regression.

The target, its logarithm or its reciprocal is fitted by a sum of terms, each of one column or two.
In logarithms such a sum is a product of powers, as (C0 - Ce) V / m is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import log

import numpy as np

ROWS = 100  # that the search looks at
MOST_COLUMNS = 24  # of which every pair is tried
MOST_TERMS = 8
BEAM = 24  # formulas that are grown further
RIVALS = 3  # of one length that are proposed, if they fit about equally well


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.abs(values))


SCALES: tuple[Callable[..., np.ndarray], ...] = (np.positive, _log, np.reciprocal)
PAIRS: tuple[Callable[..., np.ndarray], ...] = (
    np.add,
    np.subtract,
    np.multiply,
    np.divide,
    lambda a, b: b / a,
    lambda a, b: _log(a + b),
    lambda a, b: _log(a - b),
    lambda a, b: _log(a * b),
    lambda a, b: _log(a / b),
    lambda a, b: _log(_log(a / b)),
)
Term = tuple[Callable[..., np.ndarray], list[int]]  # a function, and the columns that it takes


@dataclass(frozen=True)
class Proposal:
    """scale(target) is a constant plus a weighted sum of the terms."""

    scale: Callable[..., np.ndarray]
    terms: list[Term]
    rows: np.ndarray  # those that it was fitted to
    length: float  # the logarithm of the number of such formulas

    @property
    def places(self) -> list[int]:
        return sorted({place for _, places in self.terms for place in places})

    def design(self, columns: dict[int, np.ndarray]) -> np.ndarray:
        """(rows, terms)"""
        return np.column_stack([term(*map(columns.get, places)) for term, places in self.terms])


def propose(values: np.ndarray, target: np.ndarray) -> Iterator[Proposal]:
    """From shuffled rows: each formula that describes the target better than all shorter ones."""
    values, target, columns = values[:ROWS], target[:ROWS], np.arange(values.shape[1])
    if len(columns) > MOST_COLUMNS:
        # Each column is paired with its closest alone, as a gross mass with its tare.
        low, high = np.quantile(values, [0.05, 0.95], axis=0)
        unit = _unit(values.clip(low, high).T, np.ones(len(target)))
        closest = np.abs(unit @ unit.T - np.eye(len(columns))).argmax(axis=1)
        found = _search(values, target, columns, np.array([columns, closest]), BEAM // 4)
        short = (each for each, best in found if best or len(each.terms) < 5)
        columns = np.unique([0, *(place for each in short for place in each.places)])
    pairs = columns[np.array(np.triu_indices(len(columns), 1))]
    yield from (each for each, best in _search(values, target, columns, pairs, BEAM) if best)


def _search(
    values: np.ndarray, target: np.ndarray, columns: np.ndarray, pairs: np.ndarray, beam: int
) -> Iterator[tuple[Proposal, bool]]:
    """The best formula of each scale and length, and whether it beats the shorter ones."""
    rows = _ordinary(np.column_stack([values[:, columns], target]))
    kinds = [(term, columns[None]) for term in SCALES] + [(term, pairs) for term in PAIRS]
    terms = [(term, places) for term, each in kinds for places in each.T.tolist()]
    library = np.vstack([term(*values[rows].T[each]) for term, each in kinds])
    lengths = np.array([len(places) for _, places in terms]) * log(values.shape[1]) + log(10)
    # A term that is 1 in one row alone takes that row out of the fit, as an outlier.
    library = np.vstack([np.nan_to_num(library, posinf=0, neginf=0), np.eye(len(rows))])
    lengths = np.append(lengths, np.full(len(rows), log(2 * len(rows))))
    size = np.abs(target[rows])
    for power, scale in enumerate(SCALES):
        # Rounding blurs the logarithm and the reciprocal of a small value.
        weights = np.minimum(size / np.median(size[size > 0]), 1) ** power
        goal = _unit(np.nan_to_num(scale(target[None, rows]), posinf=0, neginf=0), weights)
        for chosen, best in _grow(_unit(library, weights), goal, lengths, weights, beam):
            own, outliers = chosen[chosen < len(terms)], chosen[chosen >= len(terms)] - len(terms)
            if len(own):
                kept = np.delete(rows, outliers)
                yield Proposal(scale, [terms[t] for t in own], kept, lengths[own].sum()), best


def _ordinary(table: np.ndarray) -> np.ndarray:
    """The rows less a few with a wild value, which would hide its column from least squares."""
    low, middle, high = np.quantile(table, [0.15, 0.5, 0.85], axis=0)
    wildness = (np.abs(table - middle) / np.where(high > low, high - low, np.inf)).max(axis=1)
    return np.flatnonzero(wildness <= max(2, np.sort(wildness)[-3 - len(table) // 20]))


def _unit(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(terms, rows) weighted, centred and of length 1; or zero for a constant."""
    centred = (terms - (terms @ weights**2 / (weights @ weights))[:, None]) * weights
    norms = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(norms > 1e-9 * np.abs(terms[:, :1]), norms, np.inf)


def _grow(
    library: np.ndarray, goal: np.ndarray, lengths: np.ndarray, weights: np.ndarray, beam: int
) -> Iterator[tuple[np.ndarray, bool]]:
    """A beam search for the shortest description (Rissanen, 1978), one term at a time."""
    chosen, basis, misfits = np.zeros((1, 0), int), np.zeros((1, 0, len(weights))), goal
    left, least = np.ones((1, len(library))), 0.0  # of each term's square, beside those chosen
    for spare in range(np.count_nonzero(weights) - 2, 3, -1)[:MOST_TERMS]:
        gains = (misfits @ library.T) ** 2 / np.where(left > 1e-9, left, np.inf)
        squares = np.maximum((misfits**2).sum(axis=1, keepdims=True) - gains, 1e-12)
        costs = spare / 2 * np.log(squares) + lengths + lengths[chosen].sum(axis=1, keepdims=True)
        best = np.argpartition(costs, min(4 * beam, costs.size - 1), axis=None)[: 4 * beam]
        best = best[np.unique(costs.flat[best].round(4), return_index=True)[1][:beam]]
        parents, terms = np.unravel_index(best, costs.shape)
        basis, new = basis[parents], library[terms]
        new -= np.einsum("bk,bkr->br", np.einsum("bkr,br->bk", basis, new), basis)
        new /= np.maximum(np.linalg.norm(new, axis=1, keepdims=True), 1e-9)
        basis = np.concatenate([basis, new[:, None]], axis=1)
        misfits = misfits[parents] - new * (misfits[parents] * new).sum(axis=1, keepdims=True)
        left = left[parents] - (new @ library.T) ** 2
        chosen = np.column_stack([chosen[parents], terms])
        better, least = costs.min() < least, min(least, costs.min())
        rivals = np.count_nonzero(costs.flat[best[:RIVALS]] < least + log(100)) if better else 1
        for each in chosen[:rivals]:
            yield _pruned(library, goal, each, lengths, spare) if better else each, better


def _pruned(
    library: np.ndarray, goal: np.ndarray, chosen: np.ndarray, lengths: np.ndarray, spare: int
) -> np.ndarray:
    """The chosen terms, less those that later ones have made needless."""
    while len(chosen) > 1:
        inverse = np.linalg.pinv(library[chosen])
        slopes = goal[0] @ inverse
        squares = max(((goal - slopes @ library[chosen]) ** 2).sum(), 1e-12)
        losses = spare / 2 * np.log1p(slopes**2 / (inverse**2).sum(axis=0) / squares)
        if not (losses < lengths[chosen]).any():
            break
        chosen = np.delete(chosen, np.argmin(losses - lengths[chosen]))
    return chosen
