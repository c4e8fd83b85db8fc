"""The extreme points of a constrained region, where an optimal design puts most of its runs."""

import numpy as np
from scipy.optimize import minimize

from annlab.design.planning.region import Region

SEARCHES = 200


def corners_of(region: Region, random: np.random.Generator) -> np.ndarray:
    """The furthest points in many directions, and the centre. Without constraints, only that."""
    found, places = [region.centre], region.continuous
    for start in region.cloud[: SEARCHES * bool(region.relations and places)]:
        corner = _furthest(region, start, random.normal(size=len(places)))
        near = np.tile(corner, (60, 1))  # rounding may take the corner itself outside
        shifts = random.normal(size=near.shape) * np.linspace(0, 2, len(near))[:, None]
        near[:, places] += (shifts / 10.0**region.decimals)[:, places]
        found.extend(region.allowed(near)[:1])
    return np.unique(found, axis=0)


def _furthest(region: Region, start: np.ndarray, direction: np.ndarray) -> np.ndarray:
    places, low, span = region.continuous, region.low, region.high - region.low

    def real(shares: np.ndarray) -> np.ndarray:
        points = np.tile(start, (len(shares), 1))
        points[:, places] = low[places] + span[places] * shares
        return region.solve(points, region.solved)

    def slack(shares: np.ndarray) -> np.ndarray:
        points = real(np.atleast_2d(shares))
        within = ((points - low) / span)[:, region.solved]
        return np.nan_to_num(np.hstack([region.slack(points), within, 1 - within]), nan=-1)

    def slopes(shares: np.ndarray) -> np.ndarray:
        values = slack(shares + 1e-7 * np.eye(len(places) + 1, len(places)))
        return (values[:-1] - values[-1]).T / 1e-7

    found = minimize(
        lambda shares: (10 * direction @ shares, 10 * direction),
        ((start - low) / span)[places],
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(places),
        constraints={"type": "ineq", "fun": lambda shares: slack(shares)[0], "jac": slopes},
        options={"maxiter": 25},
    )
    return real(found.x[None])[0]
