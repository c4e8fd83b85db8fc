"""Where runs may lie: inside the factors' ranges and the user's constraints.

Each equation is solved for one factor, which then follows the others. The rest are `free`.
"""

from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy.stats import qmc

from annlab.constraints.expression import Relation, parse_relations
from annlab.design.planning.factors import Factor, decimals_for
from annlab.io.columns import as_list
from annlab.settings.errors import UserError

CLOUD = 4096  # points that stand for the region
WALK = 50  # steps for each factor, that spread them evenly over it
TOLERANCE = 1e-10


class Region:
    """Points are (points, factors), in real units."""

    def __init__(self, factors: list[Factor], constraints: Any = None) -> None:
        self.factors = factors
        self.low, self.high = np.array([(each.low, each.high) for each in factors]).T
        self.numeric = [place for place, each in enumerate(factors) if not each.labels]
        names = [factors[place].name for place in self.numeric]
        self.relations = [
            relation
            for text in as_list(constraints)
            for relation in parse_relations(text, names, "constraints")
        ]
        self.equations = [each for each in self.relations if each.sign == "="]
        self.limits = [each for each in self.relations if each.sign != "="]
        self.solved = self._solvable()
        self.free = [place for place in range(len(factors)) if place not in self.solved]
        self.continuous = [place for place in self.free if not factors[place].levels]
        self._scale = self._sizes(self.limits)

    def broken(self, points: np.ndarray) -> list[Relation]:
        """The constraints that any of these points break. The ranges are not among them."""
        sides = self._sides(self.relations, points) / self._sizes(self.relations)
        return [
            relation
            for relation, side in zip(self.relations, sides.T)
            if not all((-abs(side) if relation.sign == "=" else side) >= -10 * TOLERANCE)
        ]

    def places(self, points: np.ndarray) -> np.ndarray:
        """Shares of each range, which are equal for runs that differ only by rounding."""
        return ((points - self.low) / (self.high - self.low)).round(3) + 0.0

    def allowed(self, points: np.ndarray) -> np.ndarray:
        """Those that lie in the region, once they are rounded to what can be set."""
        points = self.rounded(points)
        return points[self.violation(points) == 0]

    def rounded(self, points: np.ndarray, finer: int = 0) -> np.ndarray:
        return self._rounded(points, self.decimals + finer)

    def violation(self, points: np.ndarray) -> np.ndarray:
        """(points,) zero inside the region, and growing with the distance from it."""
        if not self.relations:
            return np.zeros(len(points))
        total = np.maximum(-self.slack(points), 0).sum(axis=1)
        for place in self.solved:
            factor, values = self.factors[place], points[:, place]
            total += np.abs(factor.nearest(values) - values) / (factor.high - factor.low)
        return np.where(total <= TOLERANCE, 0, np.nan_to_num(total, nan=np.inf))

    @cached_property
    def decimals(self) -> np.ndarray:
        """Of each factor's settings. A constrained region needs more, and a thin one more again."""
        spans = np.minimum(self.high - self.low, 2 * np.ptp(self.cloud, axis=0))
        spans = np.maximum(spans, 1e-6 * (self.high - self.low)) / (3 if self.relations else 1)
        for finer in range(5):
            decimals = np.array([decimals_for(span) for span in spans]) + finer
            if np.mean(self.violation(self._rounded(self.cloud, decimals)) == 0) > 0.9:
                break
        return decimals

    @cached_property
    def cloud(self) -> np.ndarray:
        """Points spread evenly over the region, however thin it is.

        Each steps by the difference of two others (differential evolution), unless that takes it
        further outside, and may give way to one that is less so. So they find the region, and then
        walk about in it at random.
        """
        random = np.random.default_rng(0)
        points = self._settled(self._anywhere(CLOUD))
        outside = self.violation(points)
        count = len(self.factors)
        for step in range(WALK * count if outside.any() else 0):
            size = 10 ** random.uniform(-1.5, 0, (CLOUD, 1))
            if step % 4:  # a long step in one factor
                size = 1.5 * (np.arange(count) == random.choice(self.free, (CLOUD, 1)))
            tried = points + size * (random.permutation(points) - random.permutation(points))
            for place, factor in enumerate(self.factors):
                if factor.levels:
                    drawn = factor.at(random.random(CLOUD))
                    tried[:, place] = np.where(random.random(CLOUD) < 0.1, drawn, points[:, place])
            inside = ((tried >= self.low) & (tried <= self.high))[:, self.free].all(axis=1)
            tried = self._settled(tried)
            now = self.violation(tried)
            moved = inside & (now <= outside)
            points[moved], outside[moved] = tried[moved], now[moved]
            rivals = random.permutation(CLOUD)
            beaten = (outside[rivals] < outside) & (random.random(CLOUD) < 0.3)
            points[beaten], outside[beaten] = points[rivals[beaten]], outside[rivals[beaten]]
        shares = (points / (self.high - self.low))[:, self.continuous]
        widths = np.linalg.svd(shares - shares.mean(axis=0), compute_uv=False) / np.sqrt(CLOUD)
        if (outside == 0).sum() < CLOUD / 2 or any(widths < 1e-7):
            raise UserError(
                f"The constraints ({'; '.join(map(str, self.relations))}) leave no room inside the "
                "factors' ranges. Loosen one, or widen a range. A fixed total is written with =."
            )
        return points[outside == 0]

    @cached_property
    def centre(self) -> np.ndarray:
        """The middle of the ranges. Under constraints, the allowed point nearest the centroid."""
        if not self.relations:
            return np.array([factor.middle for factor in self.factors])
        if self.simplex:
            return self.blends(np.full((1, len(self.factors)), 1 / len(self.factors)))[0]
        mean = self.cloud.mean(axis=0)
        if self.violation(coarse := self.rounded(mean[None], finer=-1)) == 0:
            return coarse[0]
        points = self.allowed(self.cloud)
        return points[np.linalg.norm((points - mean) / (self.high - self.low), axis=1).argmin()]

    @cached_property
    def simplex(self) -> float:
        """What a mixture's lower bounds leave of its total, if they alone shape it; else 0."""
        if len(self.relations) != 1 or self.limits or any(each.levels for each in self.factors):
            return 0.0
        rest = (self.cloud - self.low).sum(axis=1)
        whole = np.ptp(rest) < 1e-9 * rest[0] and all(self.high - self.low > 0.999999 * rest[0])
        return float(rest[0] * whole)

    def blends(self, shares: np.ndarray) -> np.ndarray:
        """The points of a simplex, from their pseudo-components."""
        return self.rounded(self.low + self.simplex * shares, finer=1)

    def _sizes(self, relations: list[Relation]) -> np.ndarray:
        """By how much the sides of each usually differ."""
        sides = self._sides(relations, self._anywhere(256))
        return np.nan_to_num(np.abs(sides), posinf=0).mean(axis=0).clip(1e-300)

    def _anywhere(self, count: int) -> np.ndarray:
        """Points in the ranges, spread more evenly than by chance."""
        quantiles = qmc.Sobol(len(self.factors), rng=0).random(count)
        return np.column_stack([each.at(column) for each, column in zip(self.factors, quantiles.T)])

    def _rounded(self, points: np.ndarray, decimals: np.ndarray) -> np.ndarray:
        """The ends and the middle of a range are kept as they are."""
        points = points.copy()
        for place in self.continuous:
            factor, values = self.factors[place], points[:, place]
            kept = np.isin(values, (factor.low, factor.middle, factor.high))
            points[:, place] = np.where(kept, values, values.round(decimals[place]))
        return self._settled(points)

    def _settled(self, points: np.ndarray) -> np.ndarray:
        columns = [factor.nearest(values) for factor, values in zip(self.factors, points.T)]
        return self.solve(np.column_stack(columns), self.solved)

    def slack(self, points: np.ndarray) -> np.ndarray:
        """(points, inequalities) negative where one is broken."""
        return self._sides(self.limits, points) / self._scale

    def _sides(self, relations: list[Relation], points: np.ndarray) -> np.ndarray:
        """(points, relations) the greater side less the smaller."""
        columns = {factor.name: values for factor, values in zip(self.factors, points.T)}
        sides = np.empty((len(points), len(relations)))
        with np.errstate(all="ignore"):
            for place, (left, sign, right) in enumerate(relations):
                sides[:, place] = left.value(columns) - right.value(columns)
                sides[:, place] *= -1 if sign == "<=" else 1
        return sides

    def solve(self, points: np.ndarray, places: list[int]) -> np.ndarray:
        """One secant step, which is exact if the equations are linear in these factors."""
        if not places:
            return points
        points, span = points.copy(), self.high - self.low
        points[:, places] = self.high[places]
        at = self._sides(self.equations, points)
        steps = np.diag(span)[places]
        with np.errstate(all="ignore"):
            slopes = np.stack([self._sides(self.equations, points + s) - at for s in steps], axis=2)
            slopes[~(np.abs(np.linalg.det(slopes)) > 0)] = np.nan
            points[:, places] -= span[places] * np.linalg.solve(slopes, at[..., None])[..., 0]
        return points

    def _solvable(self) -> list[int]:
        """A factor for each equation: one that stands alone on its side, else the widest."""
        if not self.equations:
            return []
        sides = [side for each in self.equations for side in (each.left, each.right)]
        named, alone = {n for side in sides for n in side.names}, {side.name for side in sides}
        order = sorted(
            (bool(each.levels), each.name not in alone, each.low - each.high, -place)
            for place, each in enumerate(self.factors)
            if each.name in named
        )
        points = self._anywhere(64)
        size = self._sizes(self.equations)
        choices = combinations([-each[-1] for each in order], len(self.equations))
        for places in map(list, islice(choices, 2000 * (len(self.equations) < len(self.factors)))):
            solution = self.solve(points, places)
            exact = (np.abs(self._sides(self.equations, solution)) < 1e-9 * size).all(axis=1)
            modest = (np.abs(solution - points) < 1e6 * (self.high - self.low)).all(axis=1)
            if (exact & modest).mean() > 0.5:
                return places
        raise UserError(
            f"constraints: cannot solve {'; '.join(map(str, self.equations))}. Each equation must "
            "fix one more factor, and leave some free. Write it as FACTOR = FORMULA, and leave out "
            "any that follows from the others."
        )
