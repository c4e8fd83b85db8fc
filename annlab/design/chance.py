"""The chance that a new measurement meets all the limits."""

import numpy as np
import torch
from torch import Tensor

from annlab.design.question import Question
from annlab.design.request import Demand

DRAWS = 4096
DEVIATES = np.array([0, 0.25, 0.5, 0.75, 1, 1.3, 1.6, 1.96, 2.3, 2.7, 3.2, 4])  # of the intervals


def limits_with_desires(question: Question) -> list[Demand]:
    """The limits that were typed, and the worst values of any `desire` that was."""
    limits = [demand for demand in question.demands if demand.hit is None]
    for goal in question.goals:
        if goal.typed and goal.name not in question.quantities.inputs:
            limits.append(Demand(goal.name, goal.sign or 1, goal.desire[0]))
            limits += [Demand(goal.name, -1, high) for high in goal.desire[2:]]
    return limits


def chance(question: Question, points: np.ndarray) -> np.ndarray | None:
    """(points,) None without limits, or without intervals.

    The intervals at a dozen levels give each target's distribution, so the chance agrees with
    them. The targets' errors are taken as independent.
    """
    limits, features = limits_with_desires(question), torch.tensor(points)
    if not (limits and question.model.calibration):
        return None
    levels = torch.special.erf(torch.tensor(DEVIATES[1:]) / 2**0.5).tolist()
    predicted, lower, upper = zip(*(question.band(features, level) for level in levels))
    quantiles = torch.stack([*lower[::-1], predicted[0], *upper])  # (deviates, points, targets)
    deviates, draws = np.r_[-DEVIATES[:0:-1], DEVIATES], normal_draws(DRAWS, quantiles.shape[2])
    places = torch.tensor(np.interp(draws, deviates, np.arange(len(deviates))))[:, None]
    below = places.long().clamp_max(len(deviates) - 2).expand(-1, len(points), -1)
    measured = quantiles.gather(0, below).lerp(quantiles.gather(0, below + 1), places - below)
    values = question.quantities.values(features, measured)
    met = torch.stack([each.sign * (values[each.name] - each.value) >= 0 for each in limits])
    used = [place for each in limits for place in question.quantities.targets_in(each.name)]
    unknown = lower[0][:, used].isnan().any(dim=1).numpy()
    return np.where(unknown, np.nan, met.all(dim=0).numpy().mean(axis=0).round(3))


def normal_draws(count: int, width: int) -> Tensor:
    """(count, width) standard normal, and more evenly spread than random ones."""
    shares = torch.quasirandom.SobolEngine(width, scramble=True, seed=0).draw(count).double()
    return torch.special.ndtri(shares.clamp(1e-7, 1 - 1e-7))
