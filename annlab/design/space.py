"""The inputs that a search may choose from. Points are rows of features, in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.constraints.constraint import Constraint
from annlab.constraints.domain import Domain
from annlab.constraints.inequalities import Inequality
from annlab.constraints.projection import Polyhedron
from annlab.constraints.recipe import Constraints
from annlab.data.encoding import Encoding
from annlab.model.scaling import Scaling

GAP = 0.1  # two points are distinct if some input differs by this share of its span


@dataclass(frozen=True)
class Choice:
    """An input that takes one of a few values: a category, or a number with levels."""

    name: str
    place: slice  # among the features
    options: np.ndarray  # (options, its features)
    numeric: bool

    def allows(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each has one of the options."""
        if self.numeric:
            return np.isin(points[:, self.place.start], self.options)
        return points[:, self.place] @ self.options.any(axis=0) > 0


@dataclass(frozen=True)
class SearchSpace:
    low: np.ndarray  # (features,) equal to `high` where an input is fixed
    high: np.ndarray
    span: np.ndarray  # (features,) high - low, but never zero
    knees: np.ndarray  # (features,) above which an input counts by ratio; zero if it never does
    decimals: np.ndarray  # (features,) that a recipe is written to
    choices: tuple[Choice, ...]
    constraints: Constraints
    rows: np.ndarray  # (rows, features) that the model learned from; there may be none
    domain: Domain | None  # the one to stay in, if any
    encoding: Encoding

    def movable(self, levels: bool = False) -> np.ndarray:
        """(features,) those that vary smoothly; with `levels`, also numbers that have levels."""
        movable = self.high > self.low
        for choice in self.choices:
            movable[choice.place] &= levels and choice.numeric
        return movable

    @cached_property
    def ruler(self) -> Scaling:
        """Onto 0..1, where steps and differences are measured."""
        return Scaling.onto(np.array([self.low, self.low + self.span]), self.knees, 0, 1)

    def spans_at(self, points: np.ndarray) -> np.ndarray:
        """(points, features) the span, or less where the ruler's marks are closer."""
        return np.minimum(self.span, self.ruler.slope(torch.tensor(points)).numpy())

    def shares(self, points: np.ndarray) -> np.ndarray:
        """The points on the ruler."""
        return self.ruler.apply(torch.tensor(points)).numpy()

    def distinct(self, points: np.ndarray, count: int, gap: float = GAP) -> list[int]:
        """The places of the first `count` points that differ by `gap` from all before them."""
        indices: list[int] = []
        shares, open_ = self.shares(points), np.ones(len(points), bool)
        while open_.any() and len(indices) < count:
            indices.append(int(open_.argmax()))
            open_ &= differences(shares, indices[-1]) >= gap
        return indices

    def nearest_first(self, points: np.ndarray) -> np.ndarray:
        """The points, by how far they lie outside the limits."""
        outside = np.abs(points - points.clip(self.low, self.high)) / self.span
        return points[np.argsort(outside.sum(axis=1), kind="stable")]

    def sample(self, count: int, seed: np.random.Generator | int = 0) -> np.ndarray:
        """Up to `count` of the rows nearest the limits, and `count` random points; `settled`."""
        shape, rng = (count, len(self.low)), np.random.default_rng(seed)
        # Optima and unknown ground both tend to lie on the faces of the box.
        overshoot = rng.choice([0.0, 0.3], (count, 1))
        shares = torch.tensor(rng.uniform(-overshoot, 1 + overshoot, shape))
        rows = self.nearest_first(rng.permutation(self.rows))[:count]
        points = np.vstack([rows, self.ruler.invert(shares).numpy()])
        for choice in self.choices:
            drawn = choice.options[rng.integers(len(choice.options), size=len(points))]
            redrawn = ~choice.allows(points) | (np.arange(len(points)) >= len(rows))
            points[redrawn, choice.place] = drawn[redrawn]
        return np.unique(self.settled(np.clip(points, self.low, self.high)), axis=0)

    def settled(self, points: np.ndarray) -> np.ndarray:
        """The points on their levels and constraints, and rounded as a recipe would be written.

        Constrained inputs are rounded one at a time, and those still free make up the difference.
        """
        levels = {c.place.start: c.options[:, 0] for c in self.choices if c.numeric}
        computed = [formula.subject for formula in self.constraints.formulas]
        free = self.movable(levels=True)
        points = self._projected(points, free)
        for place in sorted(np.flatnonzero(free), key=lambda p: (p not in levels, p in computed)):
            column = points[:, place]
            if place in levels:
                column = levels[place][np.abs(column[:, None] - levels[place]).argmin(axis=1)]
            else:
                column = column.round(self.decimals[place]) + 0.0  # never -0.0
            points[:, place] = column.clip(self.low[place], self.high[place])
            free[place] = False
            if self.constraints.equated[place] or place in levels:
                points = self._projected(points, free)
        for equality in self.constraints.equalities:
            if equality.total is not None:
                self._close(points, equality)
        idle = self.encoding.typical.clip(self.low, self.high)  # where a number does not apply
        return np.where(self.encoding.absent(points), idle, points)

    def allows(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each is within the limits and on the levels."""
        within = ((points >= self.low) & (points <= self.high)).all(axis=1)
        return np.all([within, *(choice.allows(points) for choice in self.choices)], axis=0)

    def contains(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each settled point keeps the constraints and the domain."""
        return self.constraints.hold(points) & (
            self.domain.contains(points) if self.domain else True
        )

    def repeats(self, points: np.ndarray, gap: float) -> np.ndarray:
        """(points,) whether each is within `gap` of one of the rows, on the ruler."""
        gaps = gaps_to_nearest(*(torch.tensor(self.shares(x)) for x in (points, self.rows)))
        return gaps.norm(dim=1).numpy() < gap

    def linearised(self, points: np.ndarray) -> Polyhedron:
        """The constraints as they are near each point, and the domain's bands."""
        return self.constraints.linearised(points, self._bands)

    def remoteness(self, points: Tensor) -> list[Tensor]:
        """How far each point lies beyond the domain's radius, in radii, if there is a domain."""
        if not self.domain:
            return []
        scale = torch.tensor(self.domain.scale)
        gaps = gaps_to_nearest(points / scale, torch.tensor(self.domain.anchors) / scale)
        beyond = gaps.norm(dim=1) / self.domain.radius
        if self.domain.sphere:
            beyond = beyond.maximum(self.domain.from_middle(points) / self.domain.sphere)
        return [beyond - 1]

    def crowding(self, points: Tensor, others: np.ndarray) -> Tensor:
        """How far each point is from being distinct from all the others, in gaps."""
        gaps = self.ruler.apply(points)[:, None] - torch.tensor(self.shares(others))
        return 1 - gaps.abs().max(dim=2).values.min(dim=1).values / (1.01 * GAP)

    @cached_property
    def _bands(self) -> tuple[Inequality, ...]:
        """Narrowed, so that a point is still within them once it is rounded."""
        if not self.domain:
            return ()
        across, (least, greatest) = self.domain.bands.T, self.domain.band_limits
        room = np.abs(across) @ self.constraints.rounding
        return tuple(map(Inequality, across, least + room, greatest - room))

    def _close(self, points: np.ndarray, equality: Constraint) -> None:
        """Give what rounding left of a sum to the input that is furthest from its limits."""
        parts = equality.coefficients != 0
        rest = equality.total - points @ parts
        room = np.minimum(points - self.low, self.high - points) * self.movable() * parts
        rows = np.flatnonzero(room.max(axis=1) > np.abs(rest))
        takers = rows, room[rows].argmax(axis=1)
        points[takers] = (points[takers] + rest[rows]).round(self.decimals[parts].max() + 6)

    def _projected(self, points: np.ndarray, free: np.ndarray) -> np.ndarray:
        low, high = (np.where(free, end, points) for end in (self.low, self.high))
        return self.constraints.nearest(points, low, high) if free.any() else points.copy()


def differences(shares: np.ndarray, place: int) -> np.ndarray:
    """(points,) how much each differs from the one at `place`: by its most different feature."""
    return np.abs(shares - shares[place]).max(axis=1)


def gaps_to_nearest(points: Tensor, anchors: Tensor) -> Tensor:
    return points - anchors[torch.cdist(points.detach(), anchors).argmin(dim=1)]
