"""The inputs that a search may choose from. Points are rows of features, in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.data.relations import Relation
from annlab.design.projection import Constraints, project
from annlab.model.domain import Domain
from annlab.model.scaling import Scaling

FIRM = 1e5  # the ceiling of a constraint that must not give way to any other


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
class Space:
    low: np.ndarray  # (features,) equal to `high` where an input is fixed
    high: np.ndarray
    span: np.ndarray  # (features,) high - low, but never zero
    knees: np.ndarray  # (features,) above which an input counts by ratio; zero if it never does
    decimals: np.ndarray  # (features,) that a recipe is written to
    choices: tuple[Choice, ...]
    relations: tuple[Relation, ...]
    rows: np.ndarray  # (rows, features) that the model learned from; there may be none
    domain: Domain | None  # the one to stay in, if any

    def movable(self, levels: bool = False) -> np.ndarray:
        """(features,) those that vary smoothly; with `levels`, also numbers that have levels."""
        movable = self.high > self.low
        for choice in self.choices:
            movable[choice.place] &= levels and choice.numeric
        return movable

    @cached_property
    def related(self) -> np.ndarray:
        """(features,) those that take part in a relation."""
        return np.any(self._planes[0] != 0, axis=0)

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

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` of the model's rows and `count` random points, all `settled`."""
        shape = (count, len(self.low))
        # Optima and unknown ground both tend to lie on the faces of the box.
        overshoot = rng.choice([0.0, 0.3], (count, 1))
        shares = torch.tensor(rng.uniform(-overshoot, 1 + overshoot, shape))
        rows = rng.permutation(self.rows)[:count]
        points = np.vstack([rows, self.ruler.invert(shares).numpy()])
        for choice in self.choices:
            drawn = choice.options[rng.integers(len(choice.options), size=len(points))]
            redrawn = ~choice.allows(points) | (np.arange(len(points)) >= len(rows))
            points[redrawn, choice.place] = drawn[redrawn]
        return np.unique(self.settled(np.clip(points, self.low, self.high)), axis=0)

    def settled(self, points: np.ndarray) -> np.ndarray:
        """The points on their levels and relations, and rounded as a recipe would be written.

        A relation's inputs are rounded one at a time, and those still free make up the difference.
        """
        levels = {c.place.start: c.options[:, 0] for c in self.choices if c.numeric}
        free = self.movable(levels=True)
        points = self._on_relations(points, free)
        for place in sorted(np.flatnonzero(free), key=lambda place: place not in levels):
            column = points[:, place]
            if place in levels:
                column = levels[place][np.abs(column[:, None] - levels[place]).argmin(axis=1)]
            else:
                column = column.round(self.decimals[place]) + 0.0  # never -0.0
            points[:, place] = column.clip(self.low[place], self.high[place])
            free[place] = False
            if self.related[place]:
                points = self._on_relations(points, free)
        for relation in self.relations:
            if relation.kind == "sum":
                self._close(points, relation)
        return points

    def contains(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each settled point is allowed."""
        if self.domain:
            return self.domain.contains(points)
        return np.all([np.ones(len(points), bool), *(r.holds(points) for r in self.relations)], 0)

    def repeats(self, points: np.ndarray, gap: float) -> np.ndarray:
        """(points,) whether each is within `gap` of one of the rows, on the ruler."""
        gaps = _gaps_to_nearest(*(torch.tensor(self.shares(x)) for x in (points, self.rows)))
        return gaps.norm(dim=1).numpy() < gap

    def linear(self, count: int, bands: bool = True) -> Constraints:
        """The relations, and the domain's bands, for `count` points."""
        normals, limits = self._planes
        if bands and self.domain:
            across, (least, greatest) = self.domain.bands.T, self.domain.band_limits
            room = np.abs(across) @ 10.0**-self.decimals  # for rounding
            normals = np.vstack([normals, across, -across])
            limits = np.concatenate([limits, greatest - room, -least - room])
        size = np.linalg.norm(normals * self.span, axis=1)
        return Constraints(
            np.broadcast_to(normals / size[:, None], (count, *normals.shape)),
            np.broadcast_to(limits / size, (count, len(limits))),
            np.arange(len(limits)) < len(self.relations),
            np.full(len(limits), FIRM),
        )

    def remoteness(self, points: Tensor) -> list[Tensor]:
        """How far each point lies beyond the domain's radius, in radii, if there is a domain."""
        if not self.domain:
            return []
        scale = torch.tensor(self.domain.scale)
        gaps = _gaps_to_nearest(points / scale, torch.tensor(self.domain.anchors) / scale)
        return [gaps.norm(dim=1) / self.domain.radius - 1]

    def crowding(self, points: Tensor, others: np.ndarray, gap: float) -> Tensor:
        """How far each point's least difference from the others falls short of `gap`, in gaps."""
        gaps = self.ruler.apply(points)[:, None] - torch.tensor(self.shares(others))
        return 1 - gaps.abs().max(dim=2).values.min(dim=1).values / gap

    @cached_property
    def _planes(self) -> tuple[np.ndarray, np.ndarray]:
        normals = np.reshape([r.coefficients for r in self.relations], (-1, len(self.low)))
        return normals, np.array([r.constant for r in self.relations])

    def _close(self, points: np.ndarray, total: Relation) -> None:
        """Give what rounding left of a sum to the input that is furthest from its limits."""
        rest = total.constant - points @ total.coefficients
        room = (
            np.minimum(points - self.low, self.high - points) * self.movable() * total.coefficients
        )
        rows = np.flatnonzero(room.max(axis=1) > np.abs(rest))
        takers = rows, room[rows].argmax(axis=1)
        points[takers] = (points[takers] + rest[rows]).round(self.decimals[self.related].max() + 6)

    def _on_relations(self, points: np.ndarray, free: np.ndarray) -> np.ndarray:
        if not (free & self.related).any():
            return points.copy()
        box = np.where(free, self.low, points), np.where(free, self.high, points)
        ease = np.broadcast_to(np.where(free, 1, 1e-9) * self.span**2, points.shape)
        return project(points, ease, box, self.linear(len(points), bands=False))[0]


def differences(shares: np.ndarray, place: int) -> np.ndarray:
    """(points,) how much each differs from the one at `place`: by its most different feature."""
    return np.abs(shares - shares[place]).max(axis=1)


def _gaps_to_nearest(points: Tensor, anchors: Tensor) -> Tensor:
    return points - anchors[torch.cdist(points.detach(), anchors).argmin(dim=1)]
