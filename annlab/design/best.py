"""The inputs that best meet a goal."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from annlab.design.answer import answer
from annlab.design.obstacle import feasible_search
from annlab.design.question import Question
from annlab.model.model import Model
from annlab.optim.cores import own_threads
from annlab.settings.design import CANDIDATES, DesignSettings, check_count
from annlab.settings.errors import UserError

HIT = 0.02  # a value is hit within this share of the predictions' standard deviation
MORE_CLIMBS = 2


def optimize(model: Model, candidates: int = CANDIDATES, **settings: Any) -> pd.DataFrame:
    """Up to `candidates` distinct sets of inputs, best first, as `predict_table` gives them.

    The settings are those of `DesignSettings`. Raises UserError if nothing is feasible.

        optimize(model, maximize="fibre", at_least={"strength": 45}, fix={"age": 28})
    """
    check_count("candidates", candidates)
    question = Question.of(model, DesignSettings(**settings), exploring=False)
    if not question.settings.goals:
        name = model.targets[0]
        raise UserError(
            f"Give a goal: maximize={name}, minimize={name} or hit.{name}=VALUE. Without one, "
            "suggest=5 proposes experiments where the model knows least."
        )
    with own_threads():
        # Among many inputs a point can be near the rows, and the model still be guessing there.
        sure = bool(model.calibration and question.settings.cautious and question.space.domain)
        asked = replace(question, sure=sure)
        if sure:
            with suppress(UserError):  # the limits leave only such points, or none at all
                return answer(asked, best_points(asked, candidates))
        return answer(asked, best_points(question, candidates))


def best_points(question: Question, count: int) -> np.ndarray:
    search, summits = feasible_search(question, question.score)

    def distinct(points: np.ndarray) -> np.ndarray:
        recipes = question.recipes(torch.tensor(points)).numpy()
        return points[question.space.distinct(recipes, count)]

    # Many starts end on one summit, and then the runners-up must be looked for.
    for _ in range(MORE_CLIMBS):
        taken = distinct(np.vstack([search.points[:1], summits]))
        if len(taken) < count:
            summits = np.vstack([taken, search.climb_apart(taken)])
    points = search.points
    if question.goal.hit:
        points = _surest(question, _hits(question, points, search.scores))
    return distinct(points)


def _hits(question: Question, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores[0] >= -(HIT**2):
        return points[scores >= max(-(HIT**2), 4 * scores[0] - (HIT / 10) ** 2)]
    names, nearest = question.model.targets, question.model.evaluate(points[:1])[0]
    asked = [f"hit.{names[target]}={value:g}" for target, value in question.goal.hit.items()]
    reached = [f"hit.{names[target]}={nearest[target]:.5g}" for target in question.goal.hit]
    raise UserError(
        f"Nothing is feasible: {' '.join(asked)} is out of reach{question.conditions()}. "
        f"The nearest that can be had is {' '.join(reached)}."
    )


def _surest(question: Question, points: np.ndarray) -> np.ndarray:
    """The points by the width of their intervals, narrowest first."""
    _, lower, upper = question.model.interval(points, question.settings.level)
    widths = ((upper - lower) / question.spreads.numpy())[:, list(question.goal.hit)]
    return points[np.argsort(widths.sum(axis=1), kind="stable")]
