"""An equality or an inequality among the inputs, whether a user declared it or annlab found it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annlab.constraints.expression import Expression, Relation
from annlab.data.resolution import rounding_step

TYPED = 0.011  # three thirds typed as 0.33 miss their total by a hundredth
ARITHMETIC = 1e-9  # the share of a value that its calculation may lose
LARGEST = 1e100  # stands for a division by zero


@dataclass(frozen=True)
class Constraint:
    """left = right, left <= right or left >= right. Features are (rows, features).

    A `usual` one only describes most rows, so it gives way where a user asks for something else.
    """

    left: Expression
    sign: str
    right: Expression
    places: dict[str, int]  # of its inputs among the features, in their order
    spans: np.ndarray  # (features,) the size of a change in each
    usual: bool = False
    subject: int | None = None  # the place of `left`, if it is an input that `right` computes
    typical: float = 0.0  # the subject's size
    limits: tuple[float, ...] = (0.0, 0.0)  # of the departure of a row that obeys it

    @classmethod
    def of(cls, relation: Relation, names: list[str], rows: np.ndarray) -> "Constraint":
        """Among features of these `names`. It has no tolerance yet; see `fitted`."""
        used = {*relation.left.names, *relation.right.names}
        places = {name: place for place, name in enumerate(names) if name in used}
        spans = np.ptp(rows, axis=0)
        return cls(*relation, places, np.where(spans > 0, spans, 1.0))

    def __str__(self) -> str:
        return str(Relation(self.left, self.sign, self.right))

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.places)

    @cached_property
    def indices(self) -> np.ndarray:
        return np.array(list(self.places.values()))

    @property
    def is_equality(self) -> bool:
        return self.sign == "="

    @cached_property
    def is_linear(self) -> bool:
        return self.left.is_linear and self.right.is_linear

    @cached_property
    def constant(self) -> float:
        """A linear one's misfit is features @ coefficients - constant."""
        return -float(self._difference(np.zeros((1, len(self.spans))))[0])

    @cached_property
    def coefficients(self) -> np.ndarray:
        slopes = self._difference(np.diag(self.spans)) + self.constant
        return np.array([float(f"{slope:.12g}") for slope in slopes / self.spans])

    @cached_property
    def total(self) -> float | None:
        """What its inputs sum to, if it says just that."""
        own = self.coefficients[self.indices]
        is_sum = self.is_equality and self.is_linear and own[0] and not np.ptp(own)
        return self.constant / own[0] if is_sum else None

    def side(self, side: Expression, features: np.ndarray) -> np.ndarray:
        """(rows,) a side's value. A share of nothing is zero."""
        values = side.value({name: features[:, place] for name, place in self.places.items()})
        largest = 0 if self.is_equality else LARGEST
        return np.nan_to_num(values, posinf=largest, neginf=-largest)

    def value(self, features: np.ndarray) -> np.ndarray:
        """(rows,) what the subject should be."""
        return self.side(self.right, features)

    def _difference(self, features: np.ndarray) -> np.ndarray:
        difference = self.side(self.left, features) - self.value(features)
        return -difference if self.sign == ">=" else difference

    def misfit(self, features: np.ndarray) -> np.ndarray:
        """(rows,) zero on an equality, and no more than zero within an inequality."""
        if self.is_linear:
            return features[:, self.indices] @ self.coefficients[self.indices] - self.constant
        return self._difference(features)

    def slopes(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) of the misfit. The steps go up, since many formulas end at zero."""
        if self.is_linear:
            return np.broadcast_to(self.coefficients, features.shape)
        slopes, misfit = np.zeros(features.shape), self.misfit(features)
        for place in self.indices:
            moved, span = features.copy(), self.spans[place]
            step = 1e-7 * np.abs(features[:, place]).clip(1e-3 * span, span)
            moved[:, place] += step
            slopes[:, place] = (self.misfit(moved) - misfit) / step
        return slopes

    def departure(self, features: np.ndarray) -> np.ndarray:
        """(rows,) the misfit; a subject's is relative for large values, and absolute for small."""
        unit = np.abs(self.value(features)) + self.typical if self.typical else 1.0
        return self.misfit(features) / unit

    def holds(self, features: np.ndarray) -> np.ndarray:
        """(rows,) whether each obeys it, to within rounding. A blank contradicts nothing."""
        departure, blank = self.departure(features), np.isnan(features[:, self.indices])
        return (departure >= self.limits[0]) & (departure <= self.limits[1]) | blank.any(axis=1)

    def fitted(self, rows: np.ndarray) -> "Constraint":
        """With the tolerance that the rounding of these rows needs.

        A usual equality tolerates every one of them, and a usual inequality any row at all.
        """
        misfit, slopes = self.misfit(rows), np.abs(self.slopes(rows)[:, self.indices])
        columns = rows[:, self.indices]
        rounding = 0.6 * (slopes * np.column_stack([*map(precision, columns.T)])).sum(axis=1)
        size = float(np.median((slopes * np.abs(columns)).sum(axis=1)))
        spread = float(np.max(np.median(slopes, axis=0) * columns.std(axis=0)))
        if not self.is_equality:
            forgiven = misfit[misfit <= np.minimum(rounding, TYPED / 2 * size)].max(initial=0)
            greatest = np.inf if self.usual else forgiven + ARITHMETIC * size
            return replace(self, limits=(-np.inf, greatest))
        typical, least = 0.0, TYPED * max(spread * 12**0.5, ARITHMETIC * size)
        if self.subject is not None:
            own = np.abs(rows[:, self.subject])
            typical, least = float(np.median(own[own > 0])), TYPED
        elif self.is_linear and abs(self.constant) in (1, 100):
            least = max(least, TYPED * min(abs(self.constant), size))
        departure = replace(self, typical=typical).departure(rows)
        rounded = np.abs(misfit) <= np.minimum(rounding, 0.3 * spread)
        obeyed = departure[rounded | (np.abs(departure) <= least) | self.usual]
        if self.subject is None:
            obeyed = np.append(obeyed, -obeyed)
        ends = obeyed * (1.5 + 10 / len(rows) * bool(typical))  # with room for fresh rows
        limits = ends.min(initial=-least), ends.max(initial=least)
        return replace(self, typical=typical, limits=limits)


def obeyed(constraints: Iterable[Constraint], features: np.ndarray) -> np.ndarray:
    """(rows,) whether each holds them all."""
    return np.all([np.ones(len(features), bool), *(c.holds(features) for c in constraints)], axis=0)


def precision(column: np.ndarray) -> np.ndarray:
    """(rows,) an input's rounding step. Round numbers such as 200 and 300 were set, not rounded."""
    return np.minimum(rounding_step(column), np.maximum(1, np.abs(column) / 100))
