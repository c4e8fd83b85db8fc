"""Rows with blanks are completed so that they obey what the measured cells do."""

from collections.abc import Sequence

import numpy as np

from annlab.constraints.constraint import Constraint, precision
from annlab.constraints.domain import Domain
from annlab.constraints.formula_search import find_formulas
from annlab.constraints.linear import find_linear
from annlab.constraints.plan import Restore
from annlab.constraints.setting import Declared
from annlab.data.encoding import Encoding

FEWEST_ROWS = 12  # that are complete, for equalities to be looked for among them


def completed(
    lent: np.ndarray, gaps: np.ndarray, encoding: Encoding, declared: Declared
) -> np.ndarray:
    """The training rows, from which a domain can be found.

    `lent` has another row's value in each of the `gaps`, which would hide a sum or a ratio. Those
    are found in the complete rows, checked wherever else they can be, and solved for the gaps.
    """
    if not gaps.any():
        return lent
    true = [each for each in declared.on(lent, encoding) if not each.usual]
    if len(whole := np.unique(lent[~gaps.any(axis=1)], axis=0)) >= FEWEST_ROWS:
        linear = find_linear(whole, encoding)
        found = [*linear, *find_formulas(whole, encoding, linear)]
        true += [e for e in found if e.holds(lent[~gaps[:, e.indices].any(axis=1)]).mean() > 0.9]
    true = list({str(each): each for each in true}.values())
    rows = _solved(lent, gaps, true, lent.min(axis=0), lent.max(axis=0))
    steps = np.column_stack([*map(precision, lent.T)]).clip(1e-300)
    rounded = ((rows / steps).round() * steps).clip(lent.min(axis=0), lent.max(axis=0))
    rows = np.where(rows == lent, lent, rounded)  # or the measured cells would not seem rounded
    broken = _open(rows, gaps, true)
    return rows if broken.all() else rows[~broken]


def nearest_completion(domain: Domain, features: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The rows, with the gaps filled as favours them most: from the nearest training row."""
    if not gaps.any():
        return features
    features, anchors = features.copy(), (domain.anchors - domain.low) / domain.scale
    lacking = np.flatnonzero(gaps.any(axis=1) & np.isfinite(features).all(axis=1))
    for rows in np.array_split(lacking, len(lacking) // 500 + 1):
        known, points = ~gaps[rows], (features[rows] - domain.low) / domain.scale
        nearest = (known @ (anchors**2).T - 2 * (known * points) @ anchors.T).argmin(axis=1)
        lent = np.where(known, features[rows], domain.anchors[nearest])
        features[rows] = _solved(lent, ~known, domain.binding, domain.low, domain.high)
    return features


def _solved(
    rows: np.ndarray,
    gaps: np.ndarray,
    constraints: Sequence[Constraint],
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Only the gaps move, by the shortest way and within the limits."""
    rows, some = rows.copy(), gaps[:, [at for each in constraints for at in each.indices]].any(1)
    if len(moved := rows[some]):
        restore = Restore(tuple(constraints), gaps[some], np.array([low, high]))
        restore.towards([np.zeros(len(moved))] * len(constraints), moved)
        rows[some] = moved
    return rows


def _open(rows: np.ndarray, gaps: np.ndarray, constraints: Sequence[Constraint]) -> np.ndarray:
    """(rows,) those that break a constraint in which they have a gap."""
    broken = (~each.holds(rows) & gaps[:, each.indices].any(axis=1) for each in constraints)
    return np.any([np.zeros(len(rows), bool), *broken], axis=0)
