"""The nearest point of a box that obeys some linear constraints, for many points at once."""

from dataclasses import dataclass

import numpy as np

ITERATIONS = 10
LENGTHS = 0.2 ** np.arange(6)  # of a Newton step, tried in turn
PRECISION = 1e-10


@dataclass(frozen=True)
class Polyhedron:
    """normals @ x <= limits, or = where `equal`, for each point.

    A constraint that costs more than its `ceiling` for each unit gives way, so that a point that
    cannot obey them all still has an answer.
    """

    normals: np.ndarray  # (points, constraints, features)
    limits: np.ndarray  # (points, constraints)
    equal: np.ndarray  # (constraints,)
    ceiling: np.ndarray  # (constraints,)


def project(
    points: np.ndarray,
    ease: np.ndarray,
    box: tuple[np.ndarray, np.ndarray],
    constraints: Polyhedron,
    prices: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The x in the box with the least sum of (x - point)^2 / ease / 2, and the multipliers.

    `points`, `ease` and the box's ends are (points, features). For multipliers p the best x is
    clip(point - ease * normals' p), so only p is sought: by damped Newton steps up the dual
    function, from `prices`.
    """
    normals, limits, ceiling = constraints.normals, constraints.limits, constraints.ceiling
    floor = np.where(constraints.equal, -ceiling, 0.0)
    prices = np.zeros(limits.shape) if prices is None else prices.copy()
    stiffness = (normals**2 @ ease[:, :, None])[:, :, 0] + 1e-30

    def respond(rows: np.ndarray, prices: np.ndarray) -> list[np.ndarray]:
        """x, each constraint's excess, and the dual function."""
        pull = (prices[:, None] @ normals[rows])[:, 0]
        x = np.clip(points[rows] - ease[rows] * pull, box[0][rows], box[1][rows])
        excess = (normals[rows] @ x[:, :, None])[:, :, 0] - limits[rows]
        cost = ((x - points[rows]) ** 2 / ease[rows]).sum(axis=1) / 2
        return [x, excess, cost + (prices * excess).sum(axis=1)]

    x, excess, dual = respond(np.arange(len(points)), prices)
    stuck = np.zeros(len(points), bool)
    for _ in range(ITERATIONS):
        active = np.where(excess > 0, prices < ceiling, prices > floor)
        error = np.abs(excess * active).max(axis=1, initial=0)
        rows = np.flatnonzero((error > PRECISION) & ~stuck)
        if not len(rows):
            break
        used = np.flatnonzero(active[rows].any(axis=0))
        block = np.ix_(rows, used)
        sides = normals[block] * active[block][:, :, None]
        loose = ease[rows] * ((x[rows] > box[0][rows]) & (x[rows] < box[1][rows]))
        # At a corner of the box nothing is loose, and the damping alone sets the step.
        damping = stiffness[block] * np.clip(0.1 * error[rows, None], 1e-9, 0.1)
        curvature = (sides * loose[:, None]) @ sides.mT + damping[:, :, None] * np.eye(len(used))
        step = np.zeros(prices.shape)
        step[block] = np.linalg.solve(curvature, (excess * active)[block][:, :, None])[:, :, 0]
        for length in LENGTHS:
            tried = np.clip(prices[rows] + length * step[rows], floor, ceiling)
            response = respond(rows, tried)
            better = response[2] >= dual[rows] - 1e-14 * np.abs(dual[rows])
            for kept, new in zip((prices, x, excess, dual), (tried, *response)):
                kept[rows[better]] = new[better]
            rows = rows[~better]
            if not len(rows):
                break
        stuck[rows] = True
    return x, prices
