"""Pairs of rows that test a declared direction: the prediction may not fall along them."""

from dataclasses import dataclass

import numpy as np

from annlab.constraints.knowledge import Direction
from annlab.model.model import Model

SHORTEST, LONGEST = 0.003, 0.1  # steps, as shares of their input's range


@dataclass(frozen=True)
class Pairs:
    features: np.ndarray  # (2, pairs, features)
    directions: np.ndarray  # (pairs,) which one each tests
    steps: np.ndarray  # (pairs,)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.features[:, chosen], self.directions[chosen], self.steps[chosen])

    def __add__(self, other: "Pairs") -> "Pairs":
        features = np.concatenate([self.features, other.features], axis=1)
        directions = np.append(self.directions, other.directions)
        return Pairs(features, directions, np.append(self.steps, other.steps))

    @property
    def rows(self) -> np.ndarray:
        """(2 x pairs, features)"""
        return self.features.reshape(-1, self.features.shape[2])


class Sampler:
    """Draws them from the whole box that the table's rows span, and more often near those rows."""

    def __init__(
        self, model: Model, directions: list[Direction], features: np.ndarray, seed: int
    ) -> None:
        self.model, self.features, self.rng = model, features, np.random.default_rng(seed)
        self.low, self.high = features.min(axis=0), features.max(axis=0)
        self.axes = np.array([model.encoding.slices[each.input].start for each in directions])
        self.signs = np.array([each.sign for each in directions])
        self.targets = np.array([model.targets.index(each.target) for each in directions])

    def anywhere(self, count: int) -> Pairs:
        """Each input is that of one row, or of another, or anything in its range."""
        rng, encoding = self.rng, self.model.encoding
        own, other = (rng.choice(self.features, count) for _ in range(2))
        widths = [each.width for each in encoding.inputs]
        crossed, free = rng.random((2, count, len(widths))).repeat(widths, axis=2)
        points = np.where(crossed < rng.random((count, 1)), other, own)
        free = (free < rng.uniform(-0.3, 1.3, (count, 1))) & encoding.numeric
        box = self.low + rng.uniform(-0.1, 1.1, points.shape) * (self.high - self.low)
        return self.at(np.where(free, box, points), rng.integers(len(self.axes), size=count))

    def near(self, pairs: Pairs, count: int) -> Pairs:
        rng = self.rng
        parents = pairs[rng.integers(len(pairs), size=count)]
        sizes = np.exp(rng.uniform(np.log(0.01), np.log(0.4), (count, 1))) * (self.high - self.low)
        moved = (rng.random(sizes.shape) < 0.6) & self.model.encoding.numeric
        points = parents.features[0] + moved * sizes * rng.normal(size=sizes.shape)
        return self.at(points, parents.directions)

    def at(self, points: np.ndarray, directions: np.ndarray) -> Pairs:
        """A step about each point, unless a derived input is undefined there."""
        count, axes = len(points), self.axes[directions]
        steps = np.exp(self.rng.uniform(np.log(SHORTEST), np.log(LONGEST), count))
        low, high = self.low[axes], self.high[axes]
        half = steps * (high - low) / 2
        middles = points[range(count), axes].clip(low + half, high - half)
        features = np.stack([points.clip(self.low, self.high)] * 2)
        features[:, range(count), axes] = middles + np.outer([-1, 1], half * self.signs[directions])
        pairs = Pairs(features, directions, steps)
        inputs = self.model.expansion.array(pairs.rows, self.model.encoding)
        return pairs[np.isfinite(inputs).all(axis=1).reshape(2, -1).all(axis=0)]

    def ends(self, model: Model, pairs: Pairs) -> np.ndarray:
        """(2, pairs) a model's predictions of the target that each pair tests."""
        both = model.evaluate(pairs.rows).reshape(2, len(pairs), len(model.targets))
        return both[:, range(len(pairs)), self.targets[pairs.directions]]
