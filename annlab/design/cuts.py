"""Cuts through the inputs that pass through an optimum, for drawing."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import torch

from annlab.constraints.moves import Moves
from annlab.design.chance import limits_with_desires
from annlab.design.question import Question

POINTS = 37  # along each axis


@dataclass(frozen=True)
class Cut:
    """The arrays are (POINTS,) along one input, or (POINTS, POINTS) across two."""

    axes: dict[str, np.ndarray]
    values: dict[str, np.ndarray]  # of what is `shown`; NaN where no such recipe can exist
    in_domain: np.ndarray
    room: np.ndarray  # by how much the predictions meet all the limits, in spreads
    sure_room: np.ndarray  # likewise their whole intervals; NaN without any


@dataclass(frozen=True)
class Cuts:
    question: Question
    best: np.ndarray  # (features,)

    @cached_property
    def shown(self) -> list[str]:
        """The targets and formulas that are goals or have limits."""
        question = self.question
        named = dict.fromkeys([g.name for g in question.goals] + [d.name for d in question.demands])
        results = [name for name in named if name not in question.quantities.inputs]
        return results or list(question.model.targets)

    @cached_property
    def inputs(self) -> list[str]:
        """Up to three free inputs: any that are goals, then those that change the results most."""
        question, space = self.question, self.question.space
        computed = [formula.subject for formula in self._moves.formulas]
        free = space.movable(levels=True)
        names = [
            n for n, at in question.quantities.inputs.items() if free[at] and at not in computed
        ]
        goals = [goal.name for goal in question.goals]

        def weight(name: str) -> tuple[bool, float]:
            values = question.values_at(self._grid((name,))[1])
            changes = (np.nanstd(values[each]) / question.spreads[each] for each in self.shown)
            return name in goals, sum(changes)

        return sorted(names, key=weight, reverse=True)[:3]

    @cached_property
    def cuts(self) -> list[Cut]:
        """For each pair of the `inputs`, or along the only one. Equalities can leave none."""
        cuts = [self._cut(n) for n in combinations(self.inputs, min(2, len(self.inputs))) if n]
        return [cut for cut in cuts if all(np.isfinite(v).any() for v in cut.values.values())]

    @cached_property
    def _moves(self) -> Moves:
        return Moves.of(self.question.model, self.question.space.sample(100), near=False)

    def _grid(self, names: tuple[str, ...]) -> tuple[list[np.ndarray], np.ndarray]:
        space, places = self.question.space, [self.question.quantities.inputs[n] for n in names]
        shares = torch.linspace(0, 1, POINTS, dtype=torch.float64)[:, None].expand(
            -1, len(self.best)
        )
        marks = space.ruler.invert(shares).numpy().clip(space.low, space.high)
        axes = list(np.meshgrid(*marks[:, places].T))
        held = np.tile(self.best, (axes[0].size, 1))
        return axes, self._moves.assign(held, {at: x.ravel() for at, x in zip(places, axes)})

    def _cut(self, names: tuple[str, ...]) -> Cut:
        question, (axes, points) = self.question, self._grid(names)
        model, limits = question.model, limits_with_desires(question)
        exists = np.ones(len(points), bool)
        for equality in question.space.constraints.equalities:
            exists &= equality.holds(points)

        def shaped(values: np.ndarray) -> np.ndarray:
            return np.where(exists & np.isfinite(values), values, np.nan).reshape(axes[0].shape)

        values = question.values_at(points)
        found = {name: shaped(values[name].numpy()) for name in self.shown}
        if question.trades:
            found["desirability"] = shaped(question.worth(values).clamp_min(0).numpy())
        rooms = np.full((2, len(points)), np.inf)
        if limits:
            band = tuple(map(torch.tensor, model.interval(points, question.settings.level)))
        for limit in limits:
            value, *ends = question.quantities.ends(limit.name, torch.tensor(points), band)
            both = np.array([value.numpy(), ends[limit.sign < 0].numpy()])
            rooms = np.minimum(
                rooms, limit.sign * (both - limit.value) / question.spreads[limit.name]
            )
        inside = model.domain.contains(points) if model.domain else exists
        return Cut(
            dict(zip(names, axes)), found, inside.reshape(axes[0].shape), *map(shaped, rooms)
        )
