"""D- and I-optimal designs, by exchanging runs (Fedorov, 1972).

Runs are first exchanged for candidates: a grid, and a constrained region's corners and edges. A
design that no exchange improves is partly drawn anew, again and again. The best few are then
polished, by moving each run along lines through it. The effort is counted in operations, not
seconds, so that a seed gives one design.
"""

from collections.abc import Iterable
from itertools import product
from math import prod

import numpy as np

from annlab.design.planning.region import Region
from annlab.design.planning.terms import Terms

MOST_CANDIDATES = 2500
EFFORT = 6e9  # multiplications, of which each exchange counts for at least OVERHEAD
OVERHEAD = 1e6
RIDGE = 1e-6  # lets a singular design be compared, and improved
POLISHED = 4
WORTHWHILE = 0.002  # a smaller gain in efficiency does not pay for irregular levels
STEPS = np.array([1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01])  # along a line, as shares of its length


class Criterion:
    """The worth of runs that join those already fixed."""

    def __init__(self, terms: Terms, letter: str, fixed: np.ndarray) -> None:
        """`fixed` is the model matrix of those runs."""
        self.terms, self.letter, self.basis = terms, letter, terms.orthonormal()
        known = fixed @ self.basis
        self.prior = known.T @ known + RIDGE * np.eye(known.shape[1])

    def rows(self, points: np.ndarray) -> np.ndarray:
        return self.terms(points) @ self.basis

    def worth(self, rows: np.ndarray) -> float:
        """The logarithm of the efficiency, but for a constant."""
        sizes = np.linalg.eigvalsh(self.prior + rows.T @ rows).clip(RIDGE / 2)
        return float(np.log(sizes).mean() if self.letter == "D" else -np.log((1 / sizes).sum()))

    def gains(self, rows: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """(old, new) the relative gain, if one of the design's `rows` gives way to a new one.

        With V the inverse information and d(a, b) = a'Vb, the determinant is multiplied by
        (1 + d(new, new)) (1 - d(old, old)) + d(old, new)^2. The trace follows by Woodbury's rule.
        """
        inverse = np.linalg.inv(self.prior + rows.T @ rows)
        leaving, coming = old @ inverse, new @ inverse
        stays, grows = 1 - _dots(leaving, old)[:, None], 1 + _dots(coming, new)
        cross = leaving @ new.T
        ratio = stays * grows + cross**2
        if self.letter == "D":
            return ratio - 1
        fall = stays * _dots(coming, coming) + 2 * cross * (leaving @ coming.T)
        fall -= _dots(leaving, leaving)[:, None] * grows
        return np.where(ratio > 1e-6, fall / ratio.clip(1e-6) / inverse.trace(), -1)


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def optimal_runs(
    criterion: Criterion, count: int, random: np.random.Generator, starts: Iterable[np.ndarray] = ()
) -> np.ndarray:
    """(count, factors). The result is no worse than any of the `starts`."""
    pool = _candidates(criterion.terms, random)
    found = [*starts, *(pool[chosen] for chosen in _searched(criterion, pool, count, random))]

    def worth(points: np.ndarray) -> float:
        return criterion.worth(criterion.rows(points))

    found = sorted(found, key=lambda points: -round(worth(points), 9))[:POLISHED]
    polished = max((_polished(criterion, points, random) for points in found), key=worth)
    return polished if worth(polished) > worth(found[0]) + WORTHWHILE else found[0]


def _candidates(terms: Terms, random: np.random.Generator) -> np.ndarray:
    region = terms.region
    curved = terms.model == "quadratic"
    levels = [
        each.levels or (each.low, *[each.middle] * curved, each.high) for each in region.factors
    ]
    levels = [each[:1] if place in region.solved else each for place, each in enumerate(levels)]
    if prod(map(len, levels)) <= MOST_CANDIDATES:
        points = np.array(list(product(*levels)))
    else:
        points = np.column_stack([random.choice(each, MOST_CANDIDATES) for each in levels])
    if region.relations:
        corners = region.corners
        edges = (random.choice(corners, 1200) + random.choice(corners, 1200)) / 2
        points = np.vstack([points, corners, edges, region.cloud[: 4 * len(terms)]])
    return np.unique(region.allowed(points), axis=0)


def _searched(
    criterion: Criterion, pool: np.ndarray, count: int, random: np.random.Generator
) -> list[np.ndarray]:
    """The best choices from the pool, each of another worth."""
    rows = criterion.rows(pool)
    batch = min(count, 50)  # of a large design, only so many runs are weighed at a time
    cost = OVERHEAD + len(rows) * (rows.shape[1] + batch) * (rows.shape[1] + 30)
    found: dict[float, np.ndarray] = {}
    spent, failures, best, kept = 0.0, 0, -np.inf, random.integers(len(rows), size=count)
    while spent < EFFORT:
        chosen = kept.copy()
        anew = random.permutation(count)[: count if best == -np.inf else random.integers(2, 7)]
        chosen[anew] = random.integers(len(rows), size=len(anew))
        for _ in range(4 * count):
            spent += cost
            places = random.permutation(count)[:batch]
            gains = criterion.gains(rows[chosen], rows[chosen[places]], rows)
            place, candidate = divmod(int(gains.argmax()), len(rows))
            if gains[place, candidate] < 1e-6:
                break
            chosen[places[place]] = candidate
        worth = round(criterion.worth(rows[chosen]), 8)
        found.setdefault(worth, chosen)
        failures = 0 if worth > best else failures + 1
        if worth >= best:
            best, kept = worth, chosen
        if failures > 25:
            best = -np.inf
    return [found[worth] for worth in sorted(found, reverse=True)[:POLISHED]]


def _polished(criterion: Criterion, points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    points, rows, spent = points.copy(), criterion.rows(points), 0.0
    while spent < EFFORT:
        before = criterion.worth(rows)
        for place in range(len(points)):
            near = _neighbours(criterion.terms.region, points[place], random)
            new = criterion.rows(near)
            spent += 10 * OVERHEAD + (2 * len(new) + len(rows)) * new.shape[1] ** 2
            gains = criterion.gains(rows, rows[[place]], new)[0]
            if gains.max() > 1e-7:
                points[place], rows[place] = near[gains.argmax()], new[gains.argmax()]
        if criterion.worth(rows) < before + 2e-5:
            break
    return points


def _neighbours(region: Region, point: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The point, and others on the way to each factor's ends or levels, and to some corners."""
    ends = []
    for place in region.free:
        factor = region.factors[place]
        for value in factor.levels or (factor.low, factor.middle, factor.high):
            ends.append(np.where(np.arange(len(point)) == place, value, point))
    if region.relations:
        ends.extend(random.permutation(region.corners)[:40])
    lines = np.array(ends) - (1 - STEPS[:, None, None]) * (np.array(ends) - point)
    return np.vstack([point, region.allowed(lines.reshape(-1, len(point)))])
