"""The steps by which other inputs follow those that were set. `Moves.plan` chooses them.

Each step changes `after` in place, knowing the rows `before`; both are (rows, features). Steps are
plain data, so that the profiler's page can carry them: templates/follow.js evaluates them there.
"""

from dataclasses import dataclass

import numpy as np

from annlab.constraints.constraint import Constraint

SWEEPS = 100
PAST = 1 + 1e-9  # so that the arithmetic leaves no row just outside an inequality


@dataclass(frozen=True)
class Shift:
    """The targets change in proportion to the sources' change."""

    sources: np.ndarray
    targets: np.ndarray
    rates: np.ndarray  # (sources, targets)

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        after[:, self.targets] += (after - before)[:, self.sources] @ self.rates


@dataclass(frozen=True)
class Interpolate:
    """The targets are read off a curve, which is level beyond its ends."""

    source: int
    targets: np.ndarray
    x: np.ndarray  # (points,) rising
    y: np.ndarray  # (targets, points)

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        for target, y in zip(self.targets, self.y):
            after[:, target] = np.interp(after[:, self.source], self.x, y)


@dataclass(frozen=True)
class Fill:
    """A mixture's other parts keep their proportions and fill the rest (Cox's direction)."""

    parts: np.ndarray
    fixed: np.ndarray  # (..., parts)
    usual: np.ndarray  # (parts,) the proportions where the others are all zero

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        old, new = before[..., self.parts], after[..., self.parts]
        rest = (old - new * self.fixed).sum(-1, keepdims=True).clip(0)
        shares = (old.clip(0) + 1e-12 * self.usual) * ~self.fixed
        filled = rest * shares / shares.sum(-1, keepdims=True).clip(1e-300)
        changed = self.fixed.any(-1, keepdims=True) & ~self.fixed
        after[..., self.parts] = np.where(changed, filled, new)


@dataclass(frozen=True)
class Compute:
    """A formula's subject is computed again, with the misfit that its row had."""

    formula: Constraint

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        after[:, self.formula.subject] = self.formula.value(after) + self.formula.misfit(before)


@dataclass(frozen=True)
class Solve:
    """One part of a formula moves until it gives the subject, or as far as its range allows."""

    formula: Constraint
    part: int
    ends: np.ndarray  # (2,) of the part's range
    steps: "list[Step]"  # by which others follow the part

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        gap = self.formula.misfit(before)
        unmet = np.abs(self.formula.misfit(after) - gap) > 1e-12 * self.formula.typical
        start, gap = after[unmet], gap[unmet]

        def moved(share: np.ndarray | float) -> np.ndarray:
            value = self.ends[0] + share * (self.ends[1] - self.ends[0])
            return follow(self.steps, start, {self.part: value})

        rising = np.sign(self.formula.value(moved(2 / 3)) - self.formula.value(moved(1 / 3)))
        share = np.full(len(start), 0.5)
        for halving in range(2, 52):  # bisection
            share += rising * np.sign(self.formula.misfit(moved(share)) - gap) / 2**halving
        after[unmet] = moved(share)


@dataclass(frozen=True)
class Restore:
    """The movable features change a little, until each constraint has the misfit that it had.

    They go onto one constraint after another, by the shortest way in ranges (Kaczmarz, 1937).
    """

    constraints: tuple[Constraint, ...]
    movable: np.ndarray  # (features,) or (rows, features)
    limits: np.ndarray  # (2, features)

    def apply(self, before: np.ndarray, after: np.ndarray) -> None:
        self.towards([each.misfit(before) for each in self.constraints], after)

    def towards(self, misfits: list[np.ndarray], after: np.ndarray) -> None:
        """Each of the `misfits` is (rows,). An inequality's may be less."""
        low, high = np.fmin(self.limits[0], after), np.fmax(self.limits[1], after)
        ease = np.broadcast_to(self.movable * self.constraints[0].spans ** 2, after.shape)
        rows = np.arange(len(after))
        for _ in range(SWEEPS):
            start = points = after[rows]
            for each, misfit in zip(self.constraints, misfits):
                excess = each.misfit(points) - misfit[rows]
                excess = excess if each.is_equality else excess.clip(0) * PAST
                excess = np.nan_to_num(excess)[:, None]
                slopes = np.nan_to_num(each.slopes(points))
                room = np.where(excess * slopes > 0, points > low[rows], points < high[rows])
                way = slopes * ease[rows] * room
                length = (way * slopes).sum(axis=1, keepdims=True)
                step = excess * way / np.where(length > 0, length, np.inf)
                points = np.clip(points - step, low[rows], high[rows])
            after[rows] = points
            rows = rows[(np.abs(points - start) > 1e-13 * self.constraints[0].spans).any(axis=1)]
            if not len(rows):
                return


Step = Shift | Interpolate | Fill | Compute | Solve | Restore


def follow(
    steps: list[Step], before: np.ndarray, values: dict[int, np.ndarray | float]
) -> np.ndarray:
    """The rows with the features at some places set, each to one value or one a row."""
    after = before.copy()
    for place, value in values.items():
        after[:, place] = value
    for step in steps:
        step.apply(before, after)
    return after
