"""The inputs that best meet the goals."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from annlab.design.answer import answer
from annlab.design.front import front
from annlab.design.obstacle import feasible_search
from annlab.design.question import Question
from annlab.io.wording import counted, listed
from annlab.optim.cores import own_threads
from annlab.settings.design import CANDIDATES, DesignSettings, check_count
from annlab.settings.errors import UserError

HIT = 0.02  # a value is hit within this share of the predictions' standard deviation
MORE_CLIMBS = 2


def optimize(model: Any, candidates: int = CANDIDATES, **settings: Any) -> pd.DataFrame:
    """Up to `candidates` distinct sets of inputs, best first, as `predict_table` gives them.

    `model` is a fitted Regressor, what `annlab.load` returns, or a run's folder. The settings are
    those of `DesignSettings`; with `pareto` the rows are the front. Raises UserError if nothing
    is feasible.

        optimize(model, maximize="fibre", at_least={"strength": 45}, fix={"age": 28})
    """
    check_count("candidates", candidates)
    question = Question.of(model, DesignSettings(**settings), exploring=False)
    if not question.goals:
        name = question.model.targets[0]
        raise UserError(
            f"Give a goal: maximize={name}, minimize={name} or hit.{name}=VALUE. Without one, "
            "suggest=5 proposes experiments where the model knows least."
        )
    with own_threads():
        table = answer(question, best_points(question, question.settings.pareto or candidates))
    if len(table) < (question.settings.pareto or 0):
        table.attrs["notes"].append(f"The front has only {counted(len(table), 'point')}.")
    return table


def best_points(question: Question, count: int) -> np.ndarray:
    if question.settings.pareto:
        return front(question, count)
    search = feasible_search(question, question.score)
    summits = search.climb()
    if question.trades:
        search.climb_corners(summits)

    def distinct(points: np.ndarray) -> np.ndarray:
        recipes = question.recipes(torch.tensor(points)).numpy()
        return points[question.space.distinct(recipes, count)]

    # Many starts end on one summit, and then the runners-up must be looked for.
    for _ in range(MORE_CLIMBS):
        taken = distinct(np.vstack([search.points[:1], summits]))
        if len(taken) < count:
            summits = np.vstack([taken, search.climb_apart(taken)])
    points = search.points
    if question.hits:
        points = _surest(question, _hits(question, points, search.scores))
    elif question.trades:
        points = _desirable(question, points, search.scores)
    return distinct(points)


def _desirable(question: Question, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of equals, such as those that meet every goal in full, the furthest beyond its best first."""
    if scores[0] > 0:
        points, scores = points[scores > 0], scores[scores > 0]
        merits = question.merits_at(points).sum(axis=1)
        return points[np.lexsort((-merits, -scores.round(9)))]
    values = question.values_at(points[:1])
    missed = [goal for goal in question.goals if min(map(float, goal.ramps(values))) <= 0]
    reached = [f"{goal.name} is {float(values[goal.name]):.5g}" for goal in missed]
    raise UserError(
        f"Nothing is feasible: the desirability is 0 everywhere"
        f"{question.conditions(question.demands)}. At the nearest point {listed(reached)}. "
        f"Widen {listed([goal.desired for goal in missed])}."
    )


def _hits(question: Question, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores[0] >= -(HIT**2):
        return points[scores >= max(-(HIT**2), 4 * scores[0] - (HIT / 10) ** 2)]
    nearest = question.values_at(points[:1])
    asked = " ".join(f"hit.{goal.name}={goal.value:g}" for goal in question.goals)
    reached = " ".join(f"hit.{g.name}={float(nearest[g.name]):.5g}" for g in question.goals)
    raise UserError(
        f"Nothing is feasible: {asked} is out of reach{question.conditions(question.demands)}. "
        f"The nearest that can be had is {reached}."
    )


def _surest(question: Question, points: np.ndarray) -> np.ndarray:
    """The points by the width of their intervals, narrowest first."""
    band = tuple(map(torch.tensor, question.model.interval(points, question.settings.level)))
    widths = np.zeros(len(points))
    for goal in question.goals:
        _, lower, upper = question.quantities.ends(goal.name, torch.tensor(points), band)
        widths += (upper - lower).numpy() / question.spreads[goal.name]
    return points[np.argsort(widths, kind="stable")]
