"""The experiments to run next: by expected improvement, or where the model knows least."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.design.answer import answer
from annlab.design.best import best_points
from annlab.design.improvement import Improvement
from annlab.design.obstacle import feasible_search
from annlab.design.question import Question
from annlab.design.space import GAP, SearchSpace, differences, gaps_to_nearest
from annlab.io.wording import counted
from annlab.model.model import Model
from annlab.optim.cores import own_threads
from annlab.settings.design import DesignSettings, check_count
from annlab.settings.errors import UserError

NEARBY = 0.2  # spans, within which an experiment speaks for its surroundings
REPEAT = 0.01  # an experiment this close to a row, in spans, would only repeat it
MOST_WAITING = 100  # failed and pending experiments that are taken as run


def suggest(model: Any, count: int, **settings: Any) -> pd.DataFrame:
    """`count` different experiments, the most useful first, as `predict_table` gives them.

    The model and the settings are as for `optimize`; a goal is optional. Experiments are how a
    domain grows, so they need not be near the rows, unless `extrapolate=False`. Constraints hold.
    Failed and pending experiments, which are training rows with no target, are not offered again.
    """
    check_count("suggest", count)
    question = Question.of(model, DesignSettings(**settings), exploring=True)
    if not question.model.has_moments:
        raise UserError(
            "An imported model does not know how sure it is, so it cannot choose experiments. "
            "Train one with annlab train, or leave out suggest= to find its optimum."
        )
    with own_threads():
        # An input is known exactly, so its expected improvement is simply its improvement.
        unsure = any(question.quantities.targets_in(goal.name) for goal in question.goals)
        choose = _most_useful if unsure or not question.goals else _best_untried
        if not len(points := choose(question, count)):
            raise UserError(
                "Every experiment that these limits allow is in the table, as failed or pending. "
                "Widen the limits, or take a row out of the table to have it offered again."
            )
        table = answer(question, points)
    if waiting := len(_unmeasured(question)):
        rows = counted(waiting, "failed or pending experiment")
        table.attrs["notes"].append(f"These keep away from the table's {rows}.")
    if len(table) < count:
        table.attrs["notes"].append(f"Only {len(table)} different experiments were found.")
    return table


def _unmeasured(question: Question) -> np.ndarray:
    """(rows, features) of the failed and pending experiments."""
    model = question.model
    return question.space.rows[:0] if model.unmeasured is None else model.filled(model.unmeasured)


def _unlike(space: SearchSpace, points: np.ndarray, others: np.ndarray, gap: float) -> np.ndarray:
    """(points,) those that differ by `gap` from all the others or, if none does, repeat none."""
    shares, apart = space.shares(points), np.full(len(points), np.inf)
    for other in space.shares(others):
        apart = np.minimum(apart, np.abs(shares - other).max(axis=1))
    return apart >= (gap if (apart >= gap).any() else REPEAT)


def _best_untried(question: Question, count: int) -> np.ndarray:
    waiting = _unmeasured(question)
    points = best_points(question, count + min(2 * len(waiting), MOST_WAITING))
    return points[_unlike(question.space, points, waiting, GAP)][:count]


def _most_useful(question: Question, count: int) -> np.ndarray:
    """One at a time, each as if those before it had been run and had come out as predicted.

    So are the failed and pending experiments taken.
    """
    model, space, improvement = question.model, question.space, Improvement(question)
    best, waiting = improvement.best_so_far(), _unmeasured(question)
    tried = np.vstack([space.rows, waiting])

    def score(points: Tensor) -> Tensor:
        predicted, epistemic, noise = question.moments(points)
        variance = epistemic + noise * _untried(space, points, tried)
        return improvement.expected(points, predicted, variance, best)

    search = feasible_search(question, score)
    search.climb()
    gap = min(GAP, 0.5 / count)
    if count > 1 or len(waiting):
        search.climb_apart(np.vstack([search.points[:1], waiting[-MOST_WAITING:]]))
    points = np.vstack([search.points, waiting[-MOST_WAITING:]])
    predicted, noise, errors = _beliefs(model, points)
    features, new = torch.tensor(points), ~space.repeats(points, REPEAT)
    promise = improvement.promise(features, predicted)
    shares, open_ = space.shares(points), _unlike(space, points, waiting, gap)
    for place in range(len(search.points), len(points)):
        errors = after_measuring(errors, place, noise[place])
    chosen: list[int] = []
    while open_.any() and len(chosen) < count:
        untried = _untried(space, features, np.vstack([tried, points[chosen]]))
        variance = errors.square().sum(dim=2).T + noise * untried
        use = improvement.expected(features, predicted, variance, best).numpy()
        allowed = np.flatnonzero(open_ & new if (open_ & new).any() else open_)
        chosen.append(pick := allowed[use[allowed].argmax()])
        open_ &= differences(shares, pick) >= gap
        best = torch.maximum(best, promise[pick])
        errors = after_measuring(errors, pick, noise[pick])
    return points[chosen]


def _untried(space: SearchSpace, points: Tensor, tried: np.ndarray) -> Tensor:
    """(points, 1) from 0 at an experiment to 1 far from all.

    From few rows a model cannot tell noise from a feature that lies between them. So away from
    them, what it takes for noise counts as epistemic variance.
    """
    gaps = gaps_to_nearest(space.ruler.apply(points), torch.tensor(space.shares(tried)))
    return -(-gaps.square().sum(dim=1, keepdim=True) / NEARBY**2).expm1()


def after_measuring(errors: Tensor, point: int, noise: Tensor) -> Tensor:
    """`errors` (targets, points, draws) once the point is measured with these variances.

    errors @ errors' is the predictions' covariance; this is Potter's square-root Kalman update.
    """
    there = errors[:, point, :, None]
    noise = noise[:, None, None]
    total = (there.square().sum(dim=1, keepdim=True) + noise).clamp_min(1e-300)
    return errors - (errors @ there) * there.mT / (total + (noise * total).sqrt())


def _beliefs(model: Model, points: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    """Predictions and noise variances (points, targets), and errors (targets, points, draws)."""

    def work(rows: slice) -> list[Tensor]:
        features = torch.tensor(points[rows])
        predicted, _, noise = model.moments(features)
        return [predicted, noise, model.errors(features)]

    predicted, noise, errors = map(torch.tensor, model.in_blocks(work, points))
    return predicted, noise, errors.transpose(0, 1)
