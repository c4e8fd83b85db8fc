"""A search that finds something, with less caution if need be; or else what is in the way."""

from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from annlab.design.limits import LIFT
from annlab.design.question import Question, Score
from annlab.design.search import SAMPLE, Search
from annlab.settings.errors import UserError
from annlab.settings.shell import typed

CONCEDED = 0.9  # of the most margin that can be had: the rest is room to pursue the goals in
SHARP = 30.0  # of the smooth minimum over several demands' margins


def feasible_search(question: Question, score: Score) -> Search:
    """A search that has found something, and has climbed only if that was needed.

    Its own question is this one, or else is as near to it in caution as the limits allow.
    """
    search = Search(question, score)
    if len(search.points):
        return search
    # Predictions alone are cheap, so they tell first whether there is anything to look for.
    bold = question.but(margin=0.0, sure=False)
    starts, tries = _footholds(bold), [question, *[question.but(sure=False)] * question.sure]
    if question.margin and any(map(question.is_unsure, question.demands)):
        starts, margin = _surest(tries[-1], starts)
        tries = tries if margin >= 1 else [question.but(margin=CONCEDED * margin, sure=False)]
    for each in [*tries, bold]:
        search = search if each is question else Search(each, score)
        search.add(starts[:SAMPLE])
        if not len(search.points):
            search.climb()
        if len(search.points):
            return search
    raise UserError(f"Nothing is feasible: a goal has no value{bold.conditions(bold.demands)}.")


def _footholds(question: Question) -> np.ndarray:
    """Feasible points, found by pushing each demand as far as those before it allow."""
    points = _any_inputs(question)
    if not len(points):
        raise UserError(f"Nothing is feasible: {_input_obstacle(question)}")
    for count, demand in enumerate(question.demands):
        alone = question.but(demands=(demand,))
        search = Search(question.but(demands=question.demands[:count]), _slack(alone))
        search.add(points[:SAMPLE])
        if not (search.scores >= 0).any():
            search.climb()
        if not (search.scores >= 0).any():
            raise UserError(f"Nothing is feasible: {_demand_obstacle(question, count, search)}")
        points = search.points[search.scores >= 0]
    return points


def _surest(question: Question, starts: np.ndarray) -> tuple[np.ndarray, float]:
    """Points that meet the demands with the most of their intervals, and that share at best."""
    unsure = list(map(question.is_unsure, question.demands))

    def margin(points: Tensor) -> Tensor:
        slacks = compress(question.slacks(points), unsure)
        shares = torch.stack([slack / reach.clamp_min(1e-6) for slack, reach in slacks]).clamp(
            -9, 9
        )
        smooth = -torch.logsumexp(-SHARP * shares, 0) / SHARP
        return smooth + (shares.amin(0) - smooth).detach()

    exact = tuple(demand for demand in question.demands if not question.is_unsure(demand))
    search = Search(question.but(demands=exact), margin)
    search.add(starts[:SAMPLE])
    if search.scores[0] < 1:
        search.climb()
    return search.points, max(float(search.scores[0]), 0.0)


def _slack(question: Question) -> Score:
    return lambda points: -question.shortfalls(points)[0]


def _any_inputs(question: Question) -> np.ndarray:
    search = Search(question.but(demands=()), lambda points: 0 * points[:, 0])
    if not len(search.points):
        search.climb()
    return search.points


def _input_obstacle(question: Question) -> str:
    space, others = question.space, question.limits.each()
    points = space.sample(100)
    for equality in (*space.constraints.equalities, *space.constraints.firm):
        if not space.constraints.kept(equality, points).any():
            given = [t for t in others if any(f".{name}=" in t for name in equality.inputs)]
            levelled = set(equality.inputs) & {choice.name for choice in question.levelled}
            last = f"fix all of these inputs and {LIFT}"
            return (
                f"the inputs obey {equality}, which {' '.join(given) or 'the search'} does not "
                f"allow. Change a limit; {'add continuous=all; ' if levelled else ''}or "
                f"{last if equality.is_equality else 'train with other dataset.constraints'}."
            )
    culprits = (t for t, rest in others.items() if len(_any_inputs(replace(question, limits=rest))))
    culprit = next(culprits, None)
    remedy = f"Without {culprit} something is. Change it" if culprit else "Drop some of them"
    rule = "is close to the model's rows" if space.domain else "keeps the data's constraints"
    lift = f", or {LIFT}" if space.domain or space.constraints.inequalities else ""
    return f"nothing with {' '.join(others)} {rule}. {remedy}{lift}."


def _demand_obstacle(question: Question, count: int, search: Search) -> str:
    """Demand number `count` fails even at the search's best point."""
    demand = question.demands[count]
    others = tuple(each for each in question.demands[:count] if str(each) != str(demand))
    text = f"{demand} is out of reach{question.conditions(others)}."
    if len(search.points):
        best = float(question.values_at(search.points[:1])[demand.name])
        word = "prediction" if question.quantities.targets_in(demand.name) else "value"
        text += f" The {'best' if demand.hit is None else 'nearest'} {word} is {best:.5g}."
    if demand.hit is None:
        return f"{text} Relax it."
    desire = typed(f"desire.{demand.name}=[LOW,{demand.hit:g},HIGH]")
    return f"{text} Change it, or trade it against the other goals with {desire}."
