"""Rows with blanks are completed so that they obey what the measured cells do."""

from collections.abc import Sequence

import numpy as np

from annlab.constraints.domain import Domain
from annlab.constraints.formula import Equality
from annlab.constraints.formula_search import find_formulas
from annlab.constraints.linear import find_linear
from annlab.data.encoding import Encoding

FEWEST_ROWS = 12  # that are complete, for equalities to be looked for among them
ROUNDS = 8


def completed(lent: np.ndarray, gaps: np.ndarray, encoding: Encoding) -> np.ndarray:
    """The training rows, from which a domain can be found.

    `lent` has another row's value in each of the `gaps`, which would hide a sum or a ratio. Those
    are found in the complete rows, checked wherever else they can be, and solved for the gaps.
    """
    if not gaps.any() or len(whole := np.unique(lent[~gaps.any(axis=1)], axis=0)) < FEWEST_ROWS:
        return lent
    linear = tuple(find_linear(whole, encoding))
    found: list[Equality] = [*linear, *find_formulas(whole, encoding, linear)]
    true = [e for e in found if e.holds(lent[~gaps[:, e.indices].any(axis=1)]).mean() > 0.9]
    rows = _solved(lent, gaps, true, lent.min(axis=0), lent.max(axis=0))
    broken = [~each.holds(rows) & gaps[:, each.indices].any(axis=1) for each in true]
    return rows[~np.any(broken, axis=0)] if true else rows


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
        features[rows] = _solved(lent, ~known, domain.equalities, domain.low, domain.high)
    return features


def _solved(
    rows: np.ndarray,
    gaps: np.ndarray,
    equalities: Sequence[Equality],
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """By Gauss-Newton steps of least length, in which only the gaps move, and within the limits."""
    rows, free = rows.copy(), gaps * (high - low)
    for _ in range(ROUNDS if equalities else 0):
        open_ = [~each.holds(rows) & gaps[:, each.indices].any(axis=1) for each in equalities]
        some = np.flatnonzero(np.any(open_, axis=0))
        slopes = np.stack([each.slopes(rows[some]) for each in equalities], axis=1)
        misfits = np.stack([each.misfit(rows[some]) for each in equalities], axis=1)
        slopes = np.nan_to_num(slopes * free[some, None], posinf=0, neginf=0)
        sizes = np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-300
        misfits = np.nan_to_num(misfits[..., None] * slopes.any(axis=2, keepdims=True)) / sizes
        moved = rows[some] - (np.linalg.pinv(slopes / sizes, 1e-3) @ misfits)[..., 0] * free[some]
        rows[some] = np.where(gaps[some], moved.clip(low, high), rows[some])
        free[some] *= rows[some] == moved
    return rows
