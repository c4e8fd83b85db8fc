"""A model's domain and the user's limits on its inputs become a space to search."""

from dataclasses import replace
from math import inf

import numpy as np

from annlab.constraints.constraint import Constraint
from annlab.constraints.domain import Domain
from annlab.constraints.recipe import Constraints
from annlab.data.encoding import Encoding
from annlab.data.resolution import has_levels
from annlab.design.request import Limits, number_of, values_of
from annlab.design.space import Choice, SearchSpace
from annlab.fitting.samples import knees
from annlab.model.model import Model
from annlab.settings.errors import UserError

MOST_LEVELS = 20
TRIED = 100  # rows, to see whether the limits and the constraints leave any recipe
LIFT = "add extrapolate=true"


def space_of(model: Model, limits: Limits, beyond: bool, usual: bool) -> SearchSpace:
    """It may reach `beyond` the domain, and may still keep to the `usual` inequalities."""
    domain, width = model.domain, len(model.encoding.numeric)
    if domain is None:
        _require_bounds(model.encoding, limits)
    rows = domain.anchors if domain else np.zeros((0, width))
    low, high = (domain.low.copy(), domain.high.copy()) if domain else np.zeros((2, width))
    choices = []
    for column, place in zip(model.encoding.inputs, model.encoding.slices.values()):
        name, at, options = column.name, place.start, None
        if name in limits.fix:
            options = values_of("fix", column, limits.fix[name])
        if column.levels:
            if name in limits.at_least | limits.at_most:
                raise UserError(f"{name} is a category, so it has no limits. Use fix.{name}=.")
            if options is None:
                options = np.eye(column.width)[high[place] > 0 if domain else slice(None)]
        else:
            known = (low[at], high[at])
            low[at], high[at] = _ends(name, known, options, limits, beyond or not domain)
            if options is None and name not in limits.continuous:
                options = _levels(name, rows[:, at], low[at], high[at])
        if options is not None:
            low[place], high[place] = options.min(axis=0), options.max(axis=0)
            choices.append(Choice(name, place, options, not column.levels))

    span = np.where(high > low, high - low, domain.high - domain.low if domain else 0.0)
    span[span == 0] = 1.0
    bends = np.array([_knee(column) for column in np.abs(rows.T)])
    steps = np.minimum(span / 1e4, np.where(bends > 0, bends / 100, inf))
    decimals = -np.floor(np.log10(steps)).astype(int)
    every = domain.constraints if domain else ()
    kept = [each for each in every if not _overruled(each, limits, low, high, beyond)]
    unnamed = domain.inequalities if domain and usual else ()
    constraints = Constraints.within(kept, unnamed, usual, low, high, span, 10.0**-decimals)
    for formula in (each for each in constraints.equalities if not each.is_linear):
        choices = _with_one_free(formula, choices, limits)
    inside = None if beyond else domain
    space = SearchSpace(
        low, high, span, bends, decimals, tuple(choices), constraints, rows, inside, model.encoding
    )
    if domain and (limits.each() or constraints.has_firm_inequality):
        return _yielding(space, domain)
    return space


def _yielding(space: SearchSpace, domain: Domain) -> SearchSpace:
    """Constraints were found and rows were measured. So if they leave no recipe, while the limits
    leave a row, those that this row breaks give way."""
    rows = space.nearest_first(space.rows)[:TRIED].clip(space.low, space.high)
    rows = rows[domain.contains(rows)]
    every, none = space.constraints, space.constraints.only_firm_inequalities()
    for constraints in (every, every.kept_by(rows[:1]), none) if len(rows) else ():
        looser = replace(space, constraints=constraints)
        if looser.contains(looser.sample(TRIED)).any():
            return looser
    return space


def _overruled(
    equality: Constraint, limits: Limits, low: np.ndarray, high: np.ndarray, beyond: bool
) -> bool:
    """By fixing all its inputs: to values that the domain accepts, or to any if going `beyond`."""
    fixed = equality.is_equality and set(equality.inputs) <= set(limits.fix)
    return fixed and (beyond or bool(equality.holds(np.array([low, high])).all()))


def _with_one_free(formula: Constraint, choices: list[Choice], limits: Limits) -> list[Choice]:
    """A formula can hardly hold on levels alone, so the input with the most of them goes free."""
    own = [choice for choice in choices if choice.name in formula.inputs]
    levelled = [choice for choice in own if choice.name not in limits.fix]
    if len(own) < len(formula.inputs) or not levelled:
        return choices
    freed = max(levelled, key=lambda choice: len(choice.options))
    return [choice for choice in choices if choice is not freed]


def _require_bounds(encoding: Encoding, limits: Limits) -> None:
    bounded = set(limits.fix) | (set(limits.at_least) & set(limits.at_most))
    if missing := [c.name for c in encoding.inputs if not c.levels and c.name not in bounded]:
        raise UserError(
            "This model came without its data, so it does not know where it can be trusted. Give "
            f"both limits, or a value, for {', '.join(missing)}: at_least.{missing[0]}=LOW "
            f"at_most.{missing[0]}=HIGH, or fix.{missing[0]}=VALUE."
        )


def _ends(
    name: str, known: tuple[float, float], fixed: np.ndarray | None, limits: Limits, beyond: bool
) -> tuple[float, float]:
    """A numeric input's lowest and highest value. Limits may go `beyond` the `known` range."""
    least = number_of("at_least", name, limits.at_least[name]) if name in limits.at_least else -inf
    most = number_of("at_most", name, limits.at_most[name]) if name in limits.at_most else inf
    if least > most:
        raise UserError(f"at_least.{name}={least:g} is above at_most.{name}={most:g}. Swap them.")
    if fixed is not None:
        if fixed.min() < least or fixed.max() > most:
            raise UserError(f"fix.{name}={limits.fix[name]} is outside its own limits. Drop one.")
        least, most = fixed.min(), fixed.max()
    if beyond:
        low = min(known[0], most) if least == -inf else least
        return low, max(known[1], low) if most == inf else most
    low, high = max(least, known[0]), min(most, known[1])
    if low > high or (fixed is not None and (low, high) != (least, most)):
        key = "fix" if fixed is not None else "at_least" if least > known[1] else "at_most"
        raise UserError(
            f"Nothing is feasible: {key}.{name}={getattr(limits, key)[name]} is outside the "
            f"data, where {name} runs from {known[0]:g} to {known[1]:g}. Change it, or {LIFT}."
        )
    return low, high


def _levels(name: str, seen: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """(levels, 1) if the input was `seen` at only a few whole numbers."""
    levels = np.unique(seen)
    if low == high or len(levels) < 2 or (levels != levels.round()).any():
        return None
    if not has_levels(seen, MOST_LEVELS):
        if np.ptp(levels) > MOST_LEVELS:
            return None
        levels = np.arange(levels[0], levels[-1] + 1)  # a count, too seldom repeated to show all
    further = [end for end in (np.ceil(low), np.floor(high)) if not levels[0] <= end <= levels[-1]]
    allowed = np.union1d(levels, further)
    allowed = allowed[(allowed >= low) & (allowed <= high)]
    if not len(allowed):
        raise UserError(
            f"Nothing is feasible: {name} keeps to {levels_text(levels)}, and none of these is "
            f"between {low:g} and {high:g}. Widen its limits, or add continuous={name}."
        )
    return allowed[:, None]


def _knee(sizes: np.ndarray) -> float:
    """That of an input that spans decades, such as a rate constant; else zero."""
    decades = sizes.any() and np.quantile(sizes[sizes > 0], 0.25) <= sizes.max() / 30
    return knees(sizes[:, None], "all")[0] if decades else 0.0


def levels_text(values: np.ndarray) -> str:
    return ", ".join(f"{value:g}" for value in values.ravel())
