"""D- and I-optimal designs, by exchanging runs (Fedorov, 1972).

Runs are first exchanged for candidates: a grid, and a constrained region's corners and edges. A
design that no exchange improves is partly drawn anew, again and again. Without constraints, the
best then walks on over the grid. The best few are polished, by moving each run along lines through
it. The effort is counted in operations, not seconds, so that a seed gives one design.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod

import numpy as np

from annlab.design.planning.corners import corners_of
from annlab.design.planning.criterion import Criterion
from annlab.design.planning.region import Region
from annlab.design.planning.terms import Terms

MOST_CANDIDATES = 2500
MOST_MOVES = 5000  # that a step of the walk weighs
TENURE = 25  # the most steps for which it may not undo a change
# Multiplications for each stage, of which a step counts for at least OVERHEAD.
EXCHANGE, WALK, POLISH = 8e9, 1e11, 6e9
OVERHEAD = 1e6
POLISHED = 10
WORTHWHILE = 0.002  # a smaller gain in efficiency does not pay for irregular levels
STEPS = np.array([1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01])  # along a line, as shares of its length


def optimal_runs(
    criterion: Criterion, count: int, random: np.random.Generator, starts: Iterable[np.ndarray] = ()
) -> np.ndarray:
    """(count, factors). The result is no worse than any of the `starts`."""

    def worth(points: np.ndarray) -> float:
        return round(criterion.worth(criterion.rows(points)), 8)

    region, levels = criterion.terms.region, _levels(criterion.terms)
    corners = corners_of(region, random)
    pool = _candidates(region, levels, corners, random)
    found = [*starts, *_exchanged(criterion, pool, count, random)]
    if not region.relations and count * sum(map(len, levels)) < MOST_MOVES:
        found += _walked(criterion, levels, max(found, key=worth), random)
    distinct = {worth(points): points for points in reversed(found)}
    best = [distinct[each] for each in sorted(distinct, reverse=True)[:POLISHED]]
    polished = max((_polished(criterion, points, corners, random) for points in best), key=worth)
    return polished if worth(polished) > worth(best[0]) + WORTHWHILE else best[0]


def _levels(terms: Terms) -> list[tuple[float, ...]]:
    """Of the grid. A factor that is solved for needs only one."""
    curved = terms.model == "quadratic"
    return [
        (each.low,)
        if place in terms.region.solved
        else each.levels or (each.low, *[each.middle] * curved, each.high)
        for place, each in enumerate(terms.region.factors)
    ]


def _candidates(
    region: Region,
    levels: list[tuple[float, ...]],
    corners: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    if prod(map(len, levels)) <= MOST_CANDIDATES:
        points = np.array(list(product(*levels)))
    else:
        points = np.column_stack([random.choice(each, MOST_CANDIDATES) for each in levels])
    if region.relations:
        edges = (random.choice(corners, 1200) + random.choice(corners, 1200)) / 2
        points = np.vstack([points, corners, edges, region.cloud[:300]])
    return np.unique(region.allowed(points), axis=0)


def _exchanged(
    criterion: Criterion, pool: np.ndarray, count: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Choices from the pool that no exchange improves."""
    rows = criterion.rows(pool)
    batch = min(count, 50)  # of a large design, only so many runs are weighed at a time
    cost = OVERHEAD + len(rows) * (rows.shape[1] + batch) * (rows.shape[1] + 30)
    spent, failures, best, kept = 0.0, 0, -np.inf, random.integers(len(rows), size=count)
    while spent < EXCHANGE:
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
        failures = 0 if worth > best else failures + 1
        if worth > best:
            yield pool[chosen]
        if worth >= best:
            best, kept = worth, chosen
        if failures > 25:
            best = -np.inf


def _walked(
    criterion: Criterion,
    levels: list[tuple[float, ...]],
    start: np.ndarray,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """The records of a tabu search, in which one factor of one run changes at a time.

    It takes the best change even if that is for the worse, and may not undo it for a while. So it
    leaves the local optima that hold an exchange, and reaches all of a grid too large to list.
    """
    factors, values = np.array([(f, value) for f, own in enumerate(levels) for value in own]).T
    factors = factors.astype(int)
    changes = factors[:, None] == np.arange(len(levels))  # (moves, factors)

    def moved(point: np.ndarray) -> np.ndarray:
        return criterion.rows(np.where(changes, values[:, None], point))

    points, rows = start.copy(), criterion.rows(start)
    near = np.stack([moved(point) for point in points])  # (runs, moves, terms)
    barred, records, lead = np.zeros(points.shape), list[np.ndarray](), 0.0
    cost = OVERHEAD + 3 * near.size * (near.shape[2] + 10)
    for step in range(min(int(WALK / cost), points.size**2 // 2)):
        gains = np.log1p(criterion.gains(rows, rows[:, None], near)[:, 0].clip(-0.999))
        usable = (barred <= step)[:, factors] | (lead + gains > 1e-7)
        usable &= (points[:, factors] != values) & (gains > -5)
        scores = np.where(usable, gains + 1e-9 * random.random(gains.shape), -np.inf)
        run, move = divmod(int(scores.argmax()), len(values))
        if not usable[run, move]:
            continue
        points[run, factors[move]], rows[run] = values[move], near[run, move]
        near[run] = moved(points[run])
        barred[run, factors[move]] = step + random.integers(2, TENURE)
        if (lead := lead + gains[run, move]) > 1e-7:
            records, lead = [*records[-POLISHED:], points.copy()], 0.0
    return records


def _polished(
    criterion: Criterion, points: np.ndarray, corners: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    points, rows, spent = points.copy(), criterion.rows(points), 0.0
    while spent < POLISH:
        before = criterion.worth(rows)
        for place in range(len(points)):
            near = _neighbours(
                criterion.terms.region, points[place], random.permutation(corners)[:40]
            )
            new = criterion.rows(near)
            spent += 10 * OVERHEAD + (2 * len(new) + len(rows)) * new.shape[1] ** 2
            gains = criterion.gains(rows, rows[[place]], new)[0]
            if gains.max() > 1e-7:
                points[place], rows[place] = near[gains.argmax()], new[gains.argmax()]
        if criterion.worth(rows) < before + 2e-5:
            break
    return points


def _neighbours(region: Region, point: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The point, and others on the way to each factor's ends or levels, and to the corners."""
    ends = list(corners)
    for place in region.free:
        factor = region.factors[place]
        for value in factor.levels or (factor.low, factor.middle, factor.high):
            ends.append(np.where(np.arange(len(point)) == place, value, point))
    lines = np.array(ends) - (1 - STEPS[:, None, None]) * (np.array(ends) - point)
    return np.vstack([point, region.allowed(lines.reshape(-1, len(point)))])
