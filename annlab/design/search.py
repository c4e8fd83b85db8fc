"""The search for feasible points with a high score: sample, then switch choices and climb."""

import numpy as np
import torch
from torch import Tensor

from annlab.design.ascent import Measure, ascend
from annlab.design.goals import on_ramps
from annlab.design.question import Question, Score
from annlab.design.space import GAP

SAMPLE = 600
ROUNDS = ((48, 14), (20, 16), (10, 20))  # starts and steps: the best go on to the next round
APART = ((16, 14), (8, 10))  # likewise, in a search for alternatives
CORNER_STEPS = 12
PENALTY = 10.0  # on a missed constraint, in spreads of the score
SWITCHES = 1000  # points tried for one input; with many options, only the best starts switch


class Search:
    """`points` and `scores` hold each feasible point met so far, as it is written, best first."""

    def __init__(self, question: Question, score: Score) -> None:
        self.question, self.score, self.space = question, score, question.space
        self.rng = np.random.default_rng(self.question.settings.seed)
        self.points, self.scores, self._worst = self.space.rows[:0], np.zeros(0), np.zeros(0)
        self.pool = self.space.sample(SAMPLE, self.rng)
        self.values = self._visit(self.pool)
        # The upper half sets the unit, since a logarithm's lower tail is endless.
        scores = self.values[np.isfinite(self.values[:, 0]), 0]
        self.unit = np.ptp(np.quantile(scores if len(scores) else 0, [0.5, 0.99])) or 1.0

    def add(self, starts: np.ndarray) -> None:
        """Put these among the sample."""
        self.pool = np.vstack([starts, self.pool])
        self.values = np.vstack([self._visit(starts), self.values])

    def climb(self) -> np.ndarray:
        """Go up from the best of the sample. Returns the summits, best first."""
        return self._rounds(self._measure, self.pool, self.values, ROUNDS)

    def climb_corners(self, summits: np.ndarray) -> None:
        """Finish a climb of the desirability.

        Its best point is often where a goal reaches its best value. The slope jumps there, so
        steps overshoot and are thrown back. As a constraint, that corner is met exactly.
        """
        question, movable = self.question, self.space.movable(levels=False)
        if not (len(summits) and movable.any()):
            return
        start = question.values_at(summits)

        def measure(points: Tensor) -> list[Tensor]:
            smooth = on_ramps(question.goals, question.values(points), start)
            return [*smooth, *question.constraints(points)]

        points = ascend(measure, self.space, summits, movable, CORNER_STEPS)[0]
        self._visit(self.space.settled(points))

    def climb_apart(self, taken: np.ndarray) -> np.ndarray:
        """Go up to the best points that are distinct from those `taken`."""
        recipes = self.question.recipes
        avoided = recipes(torch.tensor(taken)).numpy()

        def measure(points: Tensor) -> list[Tensor]:
            return [*self._measure(points), self.space.crowding(recipes(points), avoided)]

        near = self.varied(taken[np.arange(4 * APART[0][0]) % len(taken)])
        starts = np.vstack([self.space.settled(near), self.points[:200]])
        return self._rounds(measure, starts, self._evaluate(measure, starts), APART)

    def varied(self, points: np.ndarray) -> np.ndarray:
        """Each with a few inputs from a random point."""
        points = points.copy()
        others = self.pool[self.rng.integers(len(self.pool), size=len(points))]
        for place in self.question.model.encoding.slices.values():
            changed = self.rng.random(len(points)) < min(0.6, 2 / points.shape[1])
            points[changed, place] = others[changed, place]
        return points

    def allows(self, points: np.ndarray) -> np.ndarray:
        """(points,) whether each settled point is feasible."""

        def measure(points: Tensor) -> list[Tensor]:
            return [0 * points[:, 0], *self.question.constraints(points)]

        return self._feasible(points, self._evaluate(measure, points))

    def _rounds(
        self,
        measure: Measure,
        points: np.ndarray,
        values: np.ndarray,
        rounds: tuple[tuple[int, int], ...],
    ) -> np.ndarray:
        space = self.space
        costs = np.zeros(values[:, 1:].shape)
        for number, (count, steps) in enumerate(rounds):
            order = np.argsort(-self._merit(values, 0 * costs), kind="stable")
            kept = order[space.distinct(points[order], count, GAP / 4 if number else 2 * GAP)]
            points, costs = points[kept], costs[kept]
            if number:
                points = self._switch(measure, points, costs)
            # At first levels are ignored, which lets inputs that share a constraint move together.
            movable = space.movable(levels=not number)
            if movable.any():
                points, costs = ascend(measure, space, points, movable, steps)
            points = space.settled(points)
            self._visit(points)
            values = self._evaluate(measure, points)
        feasible = self._feasible(points, values)
        return points[feasible][np.argsort(-values[feasible, 0], kind="stable")]

    def _switch(self, measure: Measure, points: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Each category or levelled input in turn takes its best option, given the others."""
        space, width = self.space, points.shape[1]
        for choice in space.choices:
            if len(choice.options) > 1 and not space.constraints.equated[choice.place].any():
                count = min(max(SWITCHES // len(choice.options), 3), len(points))
                tried = np.tile(points[:count], (len(choice.options), 1, 1))
                tried[:, :, choice.place] = choice.options[:, None]
                flat = tried.reshape(-1, width)
                broken = ~space.constraints.hold(flat)  # as where a material brings its own density
                if broken.any():
                    flat[broken] = space.settled(flat[broken])
                values = self._evaluate(measure, flat)
                merit = self._merit(values.reshape(*tried.shape[:2], -1), costs[:count])
                points[:count] = tried[merit.argmax(axis=0), np.arange(count)]
        return points

    def _merit(self, values: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """The augmented Lagrangian: room to spare in a constraint is worth what it can buy."""
        penalty = PENALTY * self.unit
        charged = np.maximum(costs + penalty * values[..., 1:], 0) ** 2 - costs**2
        if not self.space.movable().any():  # nothing could make up for a miss
            charged = 1e6 * penalty**2 * np.maximum(values[..., 1:], 0)
        return values[..., 0] - charged.sum(axis=-1) / (2 * penalty)

    def _measure(self, points: Tensor) -> list[Tensor]:
        return [self.score(points), *self.question.constraints(points)]

    def _evaluate(self, measure: Measure, points: np.ndarray) -> np.ndarray:
        """(points, measures). A point at which a formula is undefined is the worst of all."""

        def work(rows: slice) -> list[Tensor]:
            return [torch.stack(measure(torch.tensor(points[rows])), 1)]

        values = self.question.model.in_blocks(work, points)[0]
        undefined = np.isnan(values).any(axis=1) | np.isinf(values[:, 0])
        values[undefined, 0], values[undefined, 1:] = -np.inf, 1.0
        return values

    def _feasible(self, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        met = (values[:, 1:] <= 0).all(axis=1) & np.isfinite(values[:, 0])
        return met & self.space.contains(points)

    def _visit(self, points: np.ndarray) -> np.ndarray:
        """Their measures. Those that are feasible are remembered."""
        values = self._evaluate(self._measure, points)
        worst = values[:, 1 : 1 + len(self.question.demands)].max(axis=1, initial=-np.inf)
        feasible = self._feasible(points, values)
        self.points = np.vstack([self.points, points[feasible]])
        self.scores = np.concatenate([self.scores, values[feasible, 0]])
        self._worst = np.concatenate([self._worst, worst[feasible]])
        order = np.lexsort((self._worst, -self.scores))  # of equals, the one with most to spare
        self.points, self.scores, self._worst = (
            kept[order] for kept in (self.points, self.scores, self._worst)
        )
        return values
