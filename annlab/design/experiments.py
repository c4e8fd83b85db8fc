"""The experiments to run next: by expected improvement, or where the model knows least."""

from math import log, pi, sqrt
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.design.answer import answer
from annlab.design.best import best_points
from annlab.design.obstacle import feasible_search
from annlab.design.question import Question
from annlab.design.space import GAP, differences
from annlab.model.model import Model
from annlab.optim.cores import own_threads
from annlab.settings.design import DesignSettings, check_count
from annlab.settings.errors import UserError

REPEAT = 0.01  # an experiment this close to a row, in spans, would only repeat it


def suggest(model: Model, count: int, **settings: Any) -> pd.DataFrame:
    """`count` different experiments, the most useful first, as `predict_table` gives them.

    The settings are those of `DesignSettings`; a goal is optional. Experiments are how a domain
    grows, so they need not be near the rows, unless `extrapolate=False`. Constraints hold.
    """
    check_count("suggest", count)
    question = Question.of(model, DesignSettings(**settings), exploring=True)
    if any(ensemble.draws is None for ensemble in model.ensembles):
        raise UserError(
            "An imported model does not know how sure it is, so it cannot choose experiments. "
            "Train one with annlab train, or leave out suggest= to find its optimum."
        )
    with own_threads():
        # An input is known exactly, so its expected improvement is simply its improvement.
        choose = best_points if question.goal.inputs.any() else _most_useful
        table = answer(question, choose(question, count))
    if len(table) < count:
        table.attrs["notes"].append(f"Only {len(table)} different experiments were found.")
    return table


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


def _most_useful(question: Question, count: int) -> np.ndarray:
    """One at a time, each as if those before it had been run and had come out as predicted."""
    model, space, best = question.model, question.space, _best_so_far(question)

    def score(points: Tensor) -> Tensor:
        predicted, epistemic, _ = model.moments(points)
        return _use(question, _promise(question, points, predicted) - best, epistemic)

    search, _ = feasible_search(question, score)
    gap = min(GAP, 0.5 / count)
    if count > 1:
        search.climb_apart(search.points[:1])
    points = search.points
    predicted, noise, errors = _beliefs(model, points)
    promise = _promise(question, torch.tensor(points), predicted)
    new = ~space.repeats(points, REPEAT)
    shares, open_ = space.shares(points), np.ones(len(points), bool)
    chosen: list[int] = []
    while open_.any() and len(chosen) < count:
        use = _use(question, promise - best, errors.square().sum(dim=2).T).numpy()
        allowed = np.flatnonzero(open_ & new if (open_ & new).any() else open_)
        chosen.append(pick := allowed[use[allowed].argmax()])
        open_ &= differences(shares, pick) >= gap
        best = max(best, float(promise[pick]))
        errors = after_measuring(errors, pick, noise[pick])
    return points[chosen]


def after_measuring(errors: Tensor, point: int, noise: Tensor) -> Tensor:
    """`errors` (targets, points, draws) once the point is measured with these variances.

    errors @ errors' is the predictions' covariance; this is Potter's square-root Kalman update.
    """
    there = errors[:, point, :, None]
    noise = noise[:, None, None]
    total = (there.square().sum(dim=1, keepdim=True) + noise).clamp_min(1e-300)
    return errors - (errors @ there) * there.mT / (total + (noise * total).sqrt())


def _promise(question: Question, points: Tensor, predicted: Tensor) -> Tensor:
    """(points,) the goal's worth, in spreads of the target."""
    worth = question.worth(points, predicted)
    return -(1e-12 - worth).sqrt() if question.goal.hit else worth


def _use(question: Question, gain: Tensor, epistemic: Tensor) -> Tensor:
    """(points,) the logarithm of the expected improvement; without a goal, of the doubt."""
    goal = question.goal
    targets = list(goal.hit) or np.flatnonzero(goal.targets).tolist()
    deviation = (
        (epistemic / question.spreads**2)[:, targets or slice(None)].sum(dim=1) + 1e-18
    ).sqrt()
    return log_improvement(gain, deviation) if targets else deviation.log()


def _best_so_far(question: Question) -> float:
    """The best prediction among the rows, since measurements would reward lucky noise.

    Only rows within the limits count. If there are none, any typical result is an improvement.
    """
    space, rows = question.space, question.space.rows
    allowed = space.allows(rows)
    for shortfall in question.shortfalls(torch.tensor(rows)):
        allowed &= shortfall.numpy() <= 0
    points = rows[allowed] if allowed.any() else space.sample(100)
    predicted = torch.tensor(question.model.evaluate(points))
    promise = _promise(question, torch.tensor(points), predicted)
    return float(promise.max() if allowed.any() else promise.median())


def _beliefs(model: Model, points: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    """Predictions and noise variances (points, targets), and errors (targets, points, draws).

    The errors' squares sum to the doubt of `Model.moments`.
    """

    def work(rows: slice) -> list[Tensor]:
        features = torch.tensor(points[rows])
        predicted, _, noise = model.moments(features)
        parts = []
        for ensemble in model.ensembles:
            values, changes = ensemble.linearised(features)
            apart = (values - predicted[:, ensemble.targets]).unsqueeze(1)
            own = torch.cat([apart, changes / sqrt(changes.shape[1])], dim=1)
            own = (own * torch.tensor(ensemble.ensemble_weights).sqrt().view(-1, 1, 1, 1)).flatten(
                0, 1
            )
            parts.append(own.new_zeros((*own.shape[:2], len(model.targets))))
            parts[-1][:, :, ensemble.targets] = own
        return [predicted, noise, torch.cat(parts).permute(1, 2, 0)]

    predicted, noise, errors = map(torch.tensor, model.in_blocks(work, points))
    return predicted, noise, errors.transpose(0, 1)
