"""What makes a set of inputs a recipe: it meets the equalities and inequalities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annlab.constraints.constraint import Constraint, obeyed
from annlab.constraints.inequalities import Inequality
from annlab.constraints.projection import Polyhedron, project
from annlab.constraints.setting import texts_of

FIRM = 1e5  # the ceiling of a constraint that must not give way to any other
NEWTON_STEPS = 6


@dataclass(frozen=True)
class Constraints:
    equalities: tuple[Constraint, ...]
    inequalities: tuple[Constraint | Inequality, ...]
    span: np.ndarray  # (features,) the unit in which moves compare
    rounding: np.ndarray  # (features,) the last place that a recipe is written to
    firm: tuple[Constraint, ...] = ()  # still hold as in a row, whatever gives way above

    @classmethod
    def within(
        cls,
        constraints: Sequence[Constraint],
        unnamed: Sequence[Inequality],
        usual: bool,
        low: np.ndarray,
        high: np.ndarray,
        span: np.ndarray,
        rounding: np.ndarray,
    ) -> "Constraints":
        """For recipes between `low` and `high`, with or without the `usual` inequalities.

        If the user's limits ask for an unusual mix, it is for the domain alone to refuse it.
        """

        def applies(each: Constraint) -> bool:
            if not each.usual or not each.is_linear:
                return usual or not each.usual
            side = Inequality(each.coefficients, -np.inf, each.constant)
            return usual and bool(side.meets(low, high))

        equalities = tuple(each for each in constraints if each.is_equality)
        named = [each for each in constraints if not each.is_equality and applies(each)]
        others = [each for each in unnamed if each.meets(low, high)]
        firm = tuple(each for each in constraints if not each.usual)
        return cls(equalities, (*named, *others), span, rounding, firm)

    @property
    def texts(self) -> list[str]:
        """The equalities, and the firm inequalities."""
        firm = [each for each in self.firm if not each.is_equality]
        return [*map(str, self.equalities), *texts_of(firm)]

    @property
    def has_firm_inequality(self) -> bool:
        return not all(each.usual for each in self.inequalities)

    def only_firm_inequalities(self) -> "Constraints":
        inequalities = tuple(each for each in self.inequalities if not each.usual)
        return replace(self, equalities=(), inequalities=inequalities)

    @cached_property
    def formulas(self) -> list[Constraint]:
        return [equality for equality in self.equalities if equality.subject is not None]

    @cached_property
    def equated(self) -> np.ndarray:
        """(features,) those that take part in an equality."""
        equated = np.zeros(len(self.span), bool)
        for equality in self.equalities:
            equated[equality.indices] = True
        return equated

    def kept(self, one: Constraint | Inequality, points: np.ndarray) -> np.ndarray:
        """(points,) A formula or a usual inequality must hold but for the recipe's own rounding."""
        if isinstance(one, Inequality):
            return one.meets(points - self.rounding, points + self.rounding)
        # Inputs with levels may not be able to do better on a linear equality.
        if one.is_linear if one.is_equality else not one.usual:
            return one.holds(points)
        misfit = np.abs(one.misfit(points)) if one.is_equality else one.misfit(points)
        return misfit <= np.abs(one.slopes(points)) @ self.rounding

    def hold(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each keeps them all."""
        kept = [self.kept(one, points) for one in self.equalities + self.inequalities]
        return np.all([obeyed(self.firm, points), *kept], axis=0)

    def kept_by(self, points: np.ndarray) -> "Constraints":
        """Only those that all these points keep."""
        equalities = tuple(each for each in self.equalities if self.kept(each, points).all())
        inequalities = tuple(each for each in self.inequalities if self.kept(each, points).all())
        return replace(self, equalities=equalities, inequalities=inequalities)

    def linearised(self, points: np.ndarray, bands: tuple[Inequality, ...] = ()) -> Polyhedron:
        """The equalities near each point; then the sides of inequalities and `bands`."""
        sides: list[tuple[np.ndarray, np.ndarray | float]] = []
        for each in (*self.equalities, *self.inequalities, *bands):
            if isinstance(each, Inequality):
                ends = (each.direction, each.greatest), (-each.direction, -each.least)
                sides += [side for side in ends if np.isfinite(side[1])]
                continue
            slopes = each.slopes(points)
            limit = (slopes * points).sum(axis=1) - each.misfit(points)
            if not (each.is_equality or each.usual):  # so that it holds after rounding too
                limit -= 0.49 * np.abs(slopes) @ self.rounding
            sides.append((slopes, limit))
        normals = np.empty((len(points), len(sides), len(self.span)))
        limits = np.empty(normals.shape[:2])
        for place, side in enumerate(sides):
            normals[:, place], limits[:, place] = side
        size = np.linalg.norm(normals * self.span, axis=2)
        size[size == 0] = np.inf
        equal, firm = np.arange(len(sides)) < len(self.equalities), np.full(len(sides), FIRM)
        return Polyhedron(normals / size[:, :, None], limits / size, equal, firm)

    def nearest(self, points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Points close to these that keep the constraints, if any do between `low` and `high`.

        All are (points, features). A computed input is first simply computed.
        """
        points, rows = points.copy(), np.arange(len(points))
        for formula in self.formulas:
            at = formula.subject
            points[:, at] = formula.value(points).clip(low[:, at], high[:, at])
        ease = np.where(high > low, 1, 1e-9) * self.span**2
        every = (*self.equalities, *self.inequalities)
        curved = any(isinstance(each, Constraint) and not each.is_linear for each in every)
        for _ in range(NEWTON_STEPS if curved else bool(every)):
            box, constraints = (low[rows], high[rows]), self.linearised(points[rows])
            new = project(points[rows], ease[rows], box, constraints)[0]
            moved = (np.abs(new - points[rows]) > self.rounding / 10).any(axis=1)
            points[rows], rows = new, rows[moved]
        return points
