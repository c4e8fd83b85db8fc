"""What makes a set of inputs a recipe: the data's equations hold, and its balances are usual."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annlab.constraints.formula import Formula
from annlab.constraints.inequalities import Balance
from annlab.constraints.linear import Relation
from annlab.constraints.projection import Constraints, project

FIRM = 1e5  # the ceiling of a constraint that must not give way to any other
NEWTON_STEPS = 6

Tie = Relation | Formula | Balance


@dataclass(frozen=True)
class Ties:
    equations: tuple[Relation | Formula, ...]
    balances: tuple[Balance, ...]
    span: np.ndarray  # (features,) the unit in which moves compare
    rounding: np.ndarray  # (features,) the last place that a recipe is written to

    @cached_property
    def formulas(self) -> list[Formula]:
        return [equation for equation in self.equations if isinstance(equation, Formula)]

    @cached_property
    def equated(self) -> np.ndarray:
        """(features,) those that take part in an equation."""
        equated = np.zeros(len(self.span), bool)
        for equation in self.equations:
            equated[equation.indices] = True
        return equated

    def kept(self, tie: Tie, points: np.ndarray) -> np.ndarray:
        """(points,) A formula or a balance must hold but for the recipe's own rounding."""
        if isinstance(tie, Relation):  # inputs with levels may not be able to do better
            return tie.holds(points)
        return np.abs(tie.misfit(points)) <= np.abs(tie.slopes(points)) @ self.rounding

    def hold(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each keeps them all."""
        ties: list[Tie] = [*self.equations, *self.balances]
        return np.all([np.ones(len(points), bool), *(self.kept(tie, points) for tie in ties)], 0)

    def kept_by(self, points: np.ndarray) -> "Ties":
        """Only those that all these points keep."""
        equations = tuple(tie for tie in self.equations if self.kept(tie, points).all())
        balances = tuple(tie for tie in self.balances if self.kept(tie, points).all())
        return replace(self, equations=equations, balances=balances)

    def constraints(self, points: np.ndarray, bands: tuple[Balance, ...] = ()) -> Constraints:
        """The equations, linearised at each point; then the sides of the balances and `bands`."""
        sides = [
            (sign * balance.direction, sign * end)
            for balance in (*self.balances, *bands)
            for sign, end in ((1, balance.greatest), (-1, balance.least))
            if np.isfinite(end)
        ]
        count = len(self.equations) + len(sides)
        normals = np.empty((len(points), count, len(self.span)))
        limits = np.empty(normals.shape[:2])
        for place, equation in enumerate(self.equations):
            normals[:, place] = equation.slopes(points)
            limits[:, place] = (normals[:, place] * points).sum(axis=1) - equation.misfit(points)
        for place, side in enumerate(sides, len(self.equations)):
            normals[:, place], limits[:, place] = side
        size = np.linalg.norm(normals * self.span, axis=2)
        equal = np.arange(count) < len(self.equations)
        return Constraints(normals / size[:, :, None], limits / size, equal, np.full(count, FIRM))

    def nearest(self, points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Points close to these that keep the ties, if any do between `low` and `high`.

        All are (points, features). A computed input is first simply computed.
        """
        points, rows = points.copy(), np.arange(len(points))
        for formula in self.formulas:
            at = formula.subject
            points[:, at] = formula.value(points).clip(low[:, at], high[:, at])
        ease = np.where(high > low, 1, 1e-9) * self.span**2
        for _ in range(NEWTON_STEPS if self.formulas else bool(self.equations or self.balances)):
            box, constraints = (low[rows], high[rows]), self.constraints(points[rows])
            new = project(points[rows], ease[rows], box, constraints)[0]
            moved = (np.abs(new - points[rows]) > self.rounding / 10).any(axis=1)
            points[rows], rows = new, rows[moved]
        return points
