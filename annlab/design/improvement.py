"""What an experiment can be expected to add to the best result, or to the front, so far."""

from functools import cached_property
from math import log, pi, sqrt

import numpy as np
import torch
from torch import Tensor

from annlab.design.chance import normal_draws
from annlab.design.hypervolume import BEYOND, rays, reaches
from annlab.design.question import Question

OUTCOMES = 32  # of an experiment, from which the mean and the deviation of its promise are taken
RAYS = 24


class Improvement:
    """A front is judged along each of some rays, and anything else as if along one."""

    def __init__(self, question: Question) -> None:
        self.question = question
        draws = normal_draws(OUTCOMES // 2, len(question.model.targets))
        self.draws = (torch.cat([draws, -draws]) / draws.square().mean(dim=0).sqrt())[:, None]

    def promise(self, points: Tensor, targets: Tensor) -> Tensor:
        """(..., points, rays) how good these results would be."""
        question = self.question
        if not question.goals:
            return 0 * targets[..., :1]
        values = question.quantities.values(points, targets)
        if question.settings.pareto:
            shares = [
                goal.ramps(values)[0] if goal.sign else torch.minimum(*goal.ramps(values))
                for goal in question.goals
            ]
            return reaches(torch.stack(shares, -1) + BEYOND, self._rays)
        worth = question.worth(values)[..., None]
        return -(1e-12 - worth).sqrt() if question.hits else worth

    def expected(
        self, points: Tensor, predicted: Tensor, epistemic: Tensor, best: Tensor
    ) -> Tensor:
        """(points,) the logarithm of the expected improvement; without a goal, of the deviation."""
        if not self.question.goals:
            return ((epistemic / self.question.target_spreads**2).sum(dim=1) + 1e-18).log() / 2
        outcomes = self.promise(points, predicted + self.draws * (epistemic + 1e-300).sqrt())
        outcomes = torch.where(outcomes.isfinite(), outcomes, self.promise(points, predicted))
        deviation = (outcomes.var(dim=0, correction=0) + 1e-18).sqrt()
        return log_improvement(outcomes.mean(dim=0) - best, deviation).logsumexp(dim=1)

    def best_so_far(self) -> Tensor:
        """(rays,) the best prediction among the rows, since measurements would reward lucky noise.

        Only rows within the limits count. If there are none, any typical result is an improvement.
        """
        question, rows = self.question, self.question.space.rows
        allowed = question.space.allows(rows)
        for shortfall in question.shortfalls(torch.tensor(rows)):
            allowed &= shortfall.numpy() <= 0
        points = rows[allowed] if allowed.any() else question.space.sample(100)
        promise = self.promise(*map(torch.tensor, (points, question.model.evaluate(points))))
        defined = np.where(promise.isfinite(), promise, np.nan)
        return torch.tensor(np.nanquantile(defined, 1 if allowed.any() else 0.5, axis=0))

    @cached_property
    def _rays(self) -> Tensor:
        return rays(RAYS, len(self.question.goals))


def log_improvement(gain: Tensor, deviation: Tensor) -> Tensor:
    """log E[max(0, normal(gain, deviation))] = log(deviation (pdf(z) + z cdf(z))), z = gain / it.

    The logarithm keeps a slope where the improvement underflows (Ament and others, 2023).
    """
    z = gain / deviation
    above, below = z.clamp_min(-1), z.clamp(-1e4, -1)
    direct = torch.exp(-(above**2) / 2) / sqrt(2 * pi) + above * torch.special.ndtr(above)
    ratio = sqrt(pi / 2) * torch.special.erfcx(-below / sqrt(2))  # cdf / pdf
    tail = -(z**2) / 2 - log(2 * pi) / 2 + torch.log1p(below * ratio)
    return deviation.log() + torch.where(z > -1, direct.log(), tail)
