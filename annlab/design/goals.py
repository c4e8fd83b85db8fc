"""What is to be raised, lowered or hit, and how several such goals make one desirability."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from annlab.design.quantities import Quantities, Values
from annlab.design.request import by_name, number_of
from annlab.io.columns import as_list, matched
from annlab.model.model import Model
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError
from annlab.settings.shell import typed

CORNER = 0.002  # of desirability, over which its slope is rounded off for the search


@dataclass(frozen=True)
class Goal:
    name: str
    sign: int  # 1 to maximise, -1 to minimise, 0 to hit `value`
    value: float = 0.0
    desire: tuple[float, ...] = ()  # (worst, best), or (low, best, high) for a hit
    importance: float = 1.0
    typed: bool = False  # whether `desire` is the user's, so that its worst values are limits

    def merit(self, values: Values) -> Tensor:
        """More is better."""
        own = values[self.name]
        return self.sign * own if self.sign else -((own - self.value) ** 2 + 1e-300).sqrt()

    def ramps(self, values: Values) -> tuple[Tensor, Tensor]:
        """Two straight lines. Its desirability is the lower one, or 0 if that is more."""
        worst, best = self.desire[:2]
        rising = (values[self.name] - worst) / (best - worst)
        if self.sign:
            return rising, torch.ones_like(rising)
        return rising, (values[self.name] - self.desire[2]) / (best - self.desire[2])

    @property
    def desired(self) -> str:
        """As it is typed."""
        return typed(f"desire.{self.name}=[{','.join(f'{end:g}' for end in self.desire)}]")


def desirability(goals: tuple[Goal, ...], values: Values) -> Tensor:
    """The geometric mean of the goals' desirabilities (Derringer and Suich, 1980), by importance.

    So that a search has a slope everywhere, it goes on below 0 by how far the worst values are
    missed, and the slope rounds the corners at the best values.
    """
    first, second = _ramps(goals, values)
    exact = torch.minimum(first, second)
    rounded = -CORNER * torch.logaddexp(-first / CORNER, -second / CORNER)
    each = rounded + (exact - rounded).detach()
    return _overall(goals, each)


def on_ramps(goals: tuple[Goal, ...], values: Values, start: Values) -> list[Tensor]:
    """The desirability if each goal keeps to the ramp that it is on at `start`, and for each goal
    how far it has left that ramp. Neither has a corner."""
    first, second = _ramps(goals, values)
    on_first = torch.le(*_ramps(goals, start))
    own, other = torch.where(on_first, first, second), torch.where(on_first, second, first)
    return [_overall(goals, own), *(own - other)]


def _ramps(goals: tuple[Goal, ...], values: Values) -> tuple[Tensor, Tensor]:
    """Each is (goals, points)."""
    first, second = map(torch.stack, zip(*(goal.ramps(values) for goal in goals)))
    return first, second


def _overall(goals: tuple[Goal, ...], each: Tensor) -> Tensor:
    weights = each.new_tensor([goal.importance for goal in goals])
    mean = torch.tensordot(weights / weights.sum(), each.clamp_min(1e-12).log(), 1).exp()
    return torch.where((each > 0).all(dim=0), mean, each.clamp_max(0).sum(dim=0))


def goals_of(model: Model, quantities: Quantities, settings: DesignSettings) -> list[Goal]:
    """With a `desire` only where one was typed."""
    names, found = [*quantities.names, *model.encoding.names], dict[str, Goal]()
    names = list(dict.fromkeys(names))
    desires = {n: _desire(n, v) for n, v in by_name("desire", settings.desire, names).items()}
    weights = by_name("importance", settings.importance, names)

    def add(key: str, name: str, sign: int, value: float = 0.0) -> None:
        if name not in quantities.names:
            raise UserError(f"{key}: {name} is a category. Name a target or a numeric input.")
        if name in found:
            raise UserError(f"{key}: {name} is a goal twice. Keep one.")
        weight = number_of("importance", name, weights.get(name, 1))
        if weight <= 0:
            raise UserError(f"importance.{name} is {weight:g}. Give a number above 0, such as 2.")
        found[name] = goal = Goal(name, sign, value, desires.get(name, ()), weight, name in desires)
        if goal.desire and _aim(goal.desire) != (sign, value):
            form = f"[LOW,{value:g},HIGH]" if not sign else "[WORST,BEST]"
            order = f", with the {'lower' if sign > 0 else 'higher'} number first" * bool(sign)
            raise UserError(
                f'{goal.desired} disagrees with {key}. Type "desire.{name}={form}"{order}.'
            )

    for key, sign in (("maximize", 1), ("minimize", -1)):
        for name in as_list(getattr(settings, key)):
            add(key, matched(key, name, names), sign)
    for name, value in by_name("hit", settings.hit, names).items():
        if name in model.encoding.names and name not in desires:
            raise UserError(f"{name} is an input, so it need not be hit. Use fix.{name}={value}.")
        add("hit", name, 0, number_of("hit", name, value))
    for name, desire in desires.items():
        if name not in found:
            add("desire", name, *_aim(desire))
    if idle := [name for name in weights if name not in found]:
        raise UserError(f"importance.{idle[0]} weighs no goal. Add maximize={idle[0]}, or drop it.")
    return list(found.values())


def _desire(name: str, given: Any) -> tuple[float, ...]:
    ends = tuple(number_of("desire", name, end) for end in as_list(given))
    if not (len(set(ends)) == len(ends) == 2 or (len(ends) == 3 and ends[0] < ends[1] < ends[2])):
        raise UserError(
            f"desire.{name} is {given!r}. Give two different numbers, [WORST,BEST], or three that "
            "rise, [LOW,BEST,HIGH]."
        )
    return ends


def _aim(desire: tuple[float, ...]) -> tuple[int, float]:
    """A goal's sign and value."""
    return (0, desire[1]) if len(desire) == 3 else (1 if desire[1] > desire[0] else -1, 0.0)
