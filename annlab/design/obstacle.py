"""Why nothing is feasible, in words that say what to change."""

from dataclasses import replace

import numpy as np
import torch

from annlab.design.limits import LIFT
from annlab.design.question import Question, Score
from annlab.design.search import Search
from annlab.settings.errors import UserError


def feasible_search(question: Question, score: Score) -> tuple[Search, np.ndarray]:
    """A search that has climbed and found something, and its summits; or else the obstacle."""
    search = Search(question, score)
    summits = search.climb()
    if not len(search.points):
        summits = search.climb(_footholds(question))
    return search, summits


def _footholds(question: Question) -> np.ndarray:
    """Feasible points, found by pushing each demand as far as those before it allow."""
    points = _any_inputs(question)
    if not len(points):
        raise UserError(f"Nothing is feasible: {_input_obstacle(question)}")
    for count, demand in enumerate(question.demands):
        alone = replace(question, demands=(demand,))
        search = Search(replace(question, demands=question.demands[:count]), _slack(alone))
        search.climb(np.vstack([points[: len(search.pool)], search.pool]))
        if search.scores[0] < 0:
            raise UserError(f"Nothing is feasible: {_demand_obstacle(question, count, search)}")
        points = search.points[search.scores >= 0]
    return points


def _slack(question: Question) -> Score:
    return lambda points: -question.shortfalls(points)[0]


def _any_inputs(question: Question) -> np.ndarray:
    search = Search(replace(question, demands=()), lambda points: 0 * points[:, 0])
    if not len(search.points):
        search.climb()
    return search.points


def _input_obstacle(question: Question) -> str:
    space, others = question.space, question.limits.each()
    points = space.sample(100)
    for equality in space.constraints.equalities:
        if not space.constraints.kept(equality, points).any():
            typed = [t for t in others if any(f".{name}=" in t for name in equality.inputs)]
            levelled = set(equality.inputs) & {choice.name for choice in question.levelled}
            return (
                f"in the data, {equality.description}, which {' '.join(typed)} does not allow. "
                f"Change a limit; {'add continuous=all; ' if levelled else ''}or fix all of these "
                f"inputs and {LIFT}."
            )
    culprits = (t for t, rest in others.items() if len(_any_inputs(replace(question, limits=rest))))
    culprit = next(culprits, None)
    remedy = f"Without {culprit} something is. Change it" if culprit else "Drop some of them"
    rule = "is close to the model's rows" if space.domain else "keeps the data's constraints"
    lift = f", or {LIFT}" if space.domain or space.constraints.inequalities else ""
    return f"nothing with {' '.join(others)} {rule}. {remedy}{lift}."


def _demand_obstacle(question: Question, count: int, search: Search) -> str:
    """Demand number `count` fails even at the search's best point."""
    demand, level = question.demands[count], question.settings.level
    ends = question.band(torch.tensor(search.points[:1]))
    predicted, lower, upper = (float(end[0, demand.target]) for end in ends)
    side, end = ("lower", lower) if demand.sign > 0 else ("upper", upper)
    text = f"{demand} is out of reach{question.conditions(count)}"
    if not question.settings.cautious or np.isnan(end):
        return f"{text}. The best prediction is {predicted:.5g}. Relax it."
    lenient = demand.sign * (predicted - demand.value) >= 0
    return (
        f"{text}. At best the {side} end of its {100 * level:g}% interval is {end:.5g}, where the "
        f"prediction is {predicted:.5g}. Relax it"
        + (", lower level=, or add cautious=false to limit the prediction." if lenient else ".")
    )
