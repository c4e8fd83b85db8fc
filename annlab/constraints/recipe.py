"""What makes a set of inputs a recipe: it meets the data's equalities and inequalities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annlab.constraints.formula import Equality, Formula
from annlab.constraints.inequalities import Inequality
from annlab.constraints.linear import LinearEquality
from annlab.constraints.projection import Polyhedron, project

FIRM = 1e5  # the ceiling of a constraint that must not give way to any other
NEWTON_STEPS = 6


@dataclass(frozen=True)
class Constraints:
    equalities: tuple[Equality, ...]
    inequalities: tuple[Inequality, ...]
    span: np.ndarray  # (features,) the unit in which moves compare
    rounding: np.ndarray  # (features,) the last place that a recipe is written to

    @cached_property
    def formulas(self) -> list[Formula]:
        return [equality for equality in self.equalities if isinstance(equality, Formula)]

    @cached_property
    def equated(self) -> np.ndarray:
        """(features,) those that take part in an equality."""
        equated = np.zeros(len(self.span), bool)
        for equality in self.equalities:
            equated[equality.indices] = True
        return equated

    def kept(self, one: Equality | Inequality, points: np.ndarray) -> np.ndarray:
        """(points,) A formula or an inequality must hold but for the recipe's own rounding."""
        if isinstance(one, LinearEquality):  # inputs with levels may not be able to do better
            return one.holds(points)
        if isinstance(one, Inequality):
            return one.meets(points - self.rounding, points + self.rounding)
        return np.abs(one.misfit(points)) <= np.abs(one.slopes(points)) @ self.rounding

    def hold(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each keeps them all."""
        kept = [self.kept(one, points) for one in self.equalities + self.inequalities]
        return np.all([np.ones(len(points), bool), *kept], axis=0)

    def kept_by(self, points: np.ndarray) -> "Constraints":
        """Only those that all these points keep."""
        equalities = tuple(each for each in self.equalities if self.kept(each, points).all())
        inequalities = tuple(each for each in self.inequalities if self.kept(each, points).all())
        return replace(self, equalities=equalities, inequalities=inequalities)

    def linearised(self, points: np.ndarray, bands: tuple[Inequality, ...] = ()) -> Polyhedron:
        """The equalities near each point; then the sides of inequalities and `bands`."""
        sides = [
            (sign * inequality.direction, sign * end)
            for inequality in (*self.inequalities, *bands)
            for sign, end in ((1, inequality.greatest), (-1, inequality.least))
            if np.isfinite(end)
        ]
        count = len(self.equalities) + len(sides)
        normals = np.empty((len(points), count, len(self.span)))
        limits = np.empty(normals.shape[:2])
        for place, equality in enumerate(self.equalities):
            normals[:, place] = equality.slopes(points)
            limits[:, place] = (normals[:, place] * points).sum(axis=1) - equality.misfit(points)
        for place, side in enumerate(sides, len(self.equalities)):
            normals[:, place], limits[:, place] = side
        size = np.linalg.norm(normals * self.span, axis=2)
        equal = np.arange(count) < len(self.equalities)
        return Polyhedron(normals / size[:, :, None], limits / size, equal, np.full(count, FIRM))

    def nearest(self, points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Points close to these that keep the constraints, if any do between `low` and `high`.

        All are (points, features). A computed input is first simply computed.
        """
        points, rows = points.copy(), np.arange(len(points))
        for formula in self.formulas:
            at = formula.subject
            points[:, at] = formula.value(points).clip(low[:, at], high[:, at])
        ease = np.where(high > low, 1, 1e-9) * self.span**2
        constrained = bool(self.equalities or self.inequalities)
        for _ in range(NEWTON_STEPS if self.formulas else constrained):
            box, constraints = (low[rows], high[rows]), self.linearised(points[rows])
            new = project(points[rows], ease[rows], box, constraints)[0]
            moved = (np.abs(new - points[rows]) > self.rounding / 10).any(axis=1)
            points[rows], rows = new, rows[moved]
        return points
