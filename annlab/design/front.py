"""The Pareto front: inputs at which no goal can gain unless another loses.

In each round some points of the front so far climb together, each by its own weighing of the goals,
and each under the constraint that no goal falls by more than a slack. So they also reach the parts
of a front that bend inwards, which weights alone cannot. Blends of neighbours fill the gaps.
"""

import numpy as np
import torch
from torch import Tensor

from annlab.design.ascent import ascend
from annlab.design.hypervolume import covering, undominated
from annlab.design.obstacle import feasible_search
from annlab.design.question import Question
from annlab.design.search import Search
from annlab.design.space import GAP

ROUNDS = ((0.3, 14), (0.1, 12), (0.03, 10))  # the slack, in ranges of the front, and the steps
CLIMBERS = 48
ENDS = 4  # of those, for each goal, pursue it alone
BLENDS = 800
ROOM = 0.2  # in the logarithm of the deviation: with this much, a climb can ignore its limit


def front(question: Question, count: int) -> np.ndarray:
    """Up to `count` points of it, from the best in the first goal to the worst."""
    search = feasible_search(question, question.score)
    points = search.points
    merits = question.merits_at(points)
    # Points that are beaten stay among the starts, since they may stand on other hills.
    tops = [points[np.argsort(-merit, kind="stable")] for merit in merits.T]
    ends = [top[np.resize(search.space.distinct(top, ENDS, 2 * GAP), ENDS)] for top in tops]
    others = points[search.space.distinct(points, CLIMBERS, 2 * GAP)]
    found = Front(search)
    found.add(points)
    for slack, steps in ROUNDS:
        starts = found.points[covering(found.merits, CLIMBERS)]
        starts = np.resize(np.vstack([starts, others]), (CLIMBERS, points.shape[1]))
        climbed = found.climb(np.vstack([*ends, starts]), slack, steps)
        found.add(climbed)
        found.add(found.blends())
        ends = np.split(climbed[:-CLIMBERS], len(ends))
        for own, best in zip(ends, found.points[found.merits.argmax(axis=0)]):
            own[0] = best
        others = climbed[-CLIMBERS:]
    found.add(found.blends())
    chosen = covering(found.merits, count)
    return found.points[chosen][np.argsort(-found.merits[chosen, 0], kind="stable")]


class Front:
    """The feasible `points` that none met so far dominates, and their `merits`."""

    def __init__(self, search: Search) -> None:
        self.search, self.question, self.space = search, search.question, search.space
        self.points, self.merits = search.points[:0], np.zeros((0, len(self.question.goals)))

    def add(self, points: np.ndarray) -> None:
        """Merits are cheaper than constraints, so only points that would count are checked."""
        points = np.unique(points, axis=0)
        merits = self.question.merits_at(points)
        useful = ~(self.merits.T[:, None] >= merits.T[:, :, None] - 1e-9).all(axis=0).any(axis=1)
        useful &= np.isfinite(merits).all(axis=1)
        if useful.any():
            useful[useful] = self.search.allows(points[useful])
        points = np.vstack([self.points, points[useful]])
        merits = np.vstack([self.merits, merits[useful]])
        kept = undominated(merits)
        self.points, self.merits = points[kept], merits[kept]

    def climb(self, starts: np.ndarray, slack: float, steps: int) -> np.ndarray:
        """The first `starts` pursue one goal each."""
        question, goals = self.question, self.merits.shape[1]
        if all(each.max() < -ROOM for each in question.guesswork(torch.tensor(starts))):
            question = question.but(sure=False)  # it is costly, and `add` checks it all the same
        ranges = np.maximum(np.ptp(self.merits, axis=0), slack)
        weights = self.search.rng.dirichlet(np.ones(goals), len(starts))
        floors = question.merits_at(starts) - slack * ranges
        weights[: ENDS * goals] = np.eye(goals).repeat(ENDS, axis=0) + 1e-3
        floors[: ENDS * goals] -= 100 * ranges

        def measure(points: Tensor) -> list[Tensor]:
            merits = question.merits(question.values(points))
            score = (merits * torch.tensor(weights / ranges)).sum(dim=1)
            return [score, *(torch.tensor(floors) - merits).T, *question.constraints(points)]

        if (movable := self.space.movable(levels=slack == ROUNDS[0][0])).any():
            starts = ascend(measure, self.space, starts, movable, steps)[0]
        return self.space.settled(starts)

    def blends(self) -> np.ndarray:
        """On the lines through neighbours on the front. A quarter have a few inputs changed."""
        rng, merits = self.search.rng, torch.tensor(self.merits)
        scaled = merits / (merits.amax(0) - merits.amin(0) + 1e-12)
        distances = torch.cdist(scaled, scaled)
        gaps, nearest = distances.topk(min(4 * merits.shape[1], len(merits)), largest=False)
        room = gaps[:, -1].numpy() + 1e-12
        first = rng.choice(len(merits), BLENDS, p=room / room.sum())
        second = nearest.numpy()[first, rng.integers(nearest.shape[1], size=BLENDS)]
        shares = rng.uniform(-0.5, 1, (BLENDS, 1)) * self.space.movable(levels=True)
        points = self.points[first] + shares * (self.points[second] - self.points[first])
        points[::4] = self.search.varied(points[::4])
        return self.space.settled(points.clip(self.space.low, self.space.high))
