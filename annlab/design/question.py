"""How well any points meet a request, by one model's predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.design.goals import Goal, desirability, goals_of
from annlab.design.limits import space_of
from annlab.design.quantities import Quantities, Values
from annlab.design.request import Demand, Limits, limits_of
from annlab.design.space import Choice, SearchSpace
from annlab.io.columns import matched
from annlab.model.file import model_of
from annlab.model.model import Model
from annlab.model.outlier import Outlier
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError

Score = Callable[[Tensor], Tensor]  # (points, features) -> (points,), where more is better

WIDER = 2.0  # times the widest interval at the rows: any wider is a guess
SMALL = 0.25  # a deviation, in spreads, that is no guess however narrow the rows' intervals are
UNKNOWN = 1.0  # likewise for an experiment: this much is what knowing nothing would give
HELD = 0.005  # spreads within which a value is hit while other goals are pursued


@dataclass(frozen=True)
class Question:
    model: Model
    settings: DesignSettings
    quantities: Quantities
    goals: tuple[Goal, ...]
    demands: tuple[Demand, ...]
    limits: Limits
    exploring: bool  # experiments may lie far from the rows, unless the settings forbid it
    margin: float  # demands hold this share of the way from a prediction to its interval's end
    sure: bool = False  # whether to keep away from where the model is guessing

    @classmethod
    def of(cls, source: Any, settings: DesignSettings, exploring: bool) -> "Question":
        settings.check()
        model = model_of(source)
        model.predict(pd.DataFrame(columns=model.encoding.names))  # refuses unscaled weights
        quantities = Quantities.of(model, settings.define)
        goals = tuple(goals_of(model, quantities, settings))
        demands, limits = limits_of(model, settings)
        named = [*settings.define, *(g.name for g in goals), *(d.name for d in demands)]
        quantities = quantities.only(named)
        margin = float(bool(settings.cautious and model.calibration))
        question = cls(model, settings, quantities, goals, demands, limits, exploring, margin)
        # Among many inputs a point can be near the rows, and the model still be guessing there.
        sure = bool(settings.cautious and model.domain and not settings.extrapolate)
        question = replace(question._completed(), sure=sure and (exploring or bool(margin)))
        if settings.pareto and len(question.goals) < 2:
            raise UserError(
                "pareto needs two goals or more, as in maximize=A minimize=B or "
                '"maximize=[A,B]". For several answers to one goal, type candidates=5.'
            )
        return question

    def _completed(self) -> "Question":
        """Beside other goals, a bare `hit` is held. Those that are traded each get a `desire`."""
        weighed = [matched("", name, self.quantities.names) for name in self.settings.importance]
        held = [g for g in self.goals if not (g.sign or g.desire or g.name in weighed)]
        if len(held) == len(self.goals) and not self.settings.pareto:
            return self
        held = held if len(held) < len(self.goals) else []
        goals = [goal for goal in self.goals if goal not in held]
        if len(goals) > 1:
            goals = [replace(goal, desire=goal.desire or self._range(goal)) for goal in goals]
        demands = [
            Demand(goal.name, sign, goal.value - sign * HELD * self.spreads[goal.name], goal.value)
            for goal in held
            for sign in (1, -1)
        ]
        return replace(self, goals=tuple(goals), demands=(*self.demands, *demands))

    def _range(self, goal: Goal) -> tuple[float, ...]:
        """From the worst of its usual values to the best."""
        usual, spread = self._usual[goal.name], self.spreads[goal.name]
        low, high = usual.min(), max(usual.max(), usual.min() + spread)
        if not goal.sign:
            low, high = min(low, goal.value - spread), max(high, goal.value + spread)
        step = 10 ** np.floor(np.log10(spread / 20))
        low, high = (
            float(f"{e * step:.12g}") for e in (np.floor(low / step), np.ceil(high / step))
        )
        return (low, high)[:: goal.sign] if goal.sign else (low, goal.value, high)

    @cached_property
    def space(self) -> SearchSpace:
        extrapolate = self.settings.extrapolate
        beyond = self.exploring if extrapolate is None else extrapolate
        return space_of(self.model, self.limits, beyond, usual=not extrapolate)

    def but(self, **changes: Any) -> "Question":
        """The same inputs are allowed, so what was worked out about them is kept."""
        other = replace(self, **changes)
        vars(other).update(space=self.space, spreads=self.spreads, moments=self.moments)
        return other

    def conditions(self, demands: tuple[Demand, ...]) -> str:
        """Such as " with fix.age=28": these demands, and the limits on the inputs."""
        typed = " ".join(dict.fromkeys([*map(str, demands), *self.limits.each()]))
        return typed and f" with {typed}"

    @property
    def levelled(self) -> list[Choice]:
        """The numeric inputs that keep to the data's levels."""
        return [c for c in self.space.choices if c.numeric and c.name not in self.limits.fix]

    @property
    def trades(self) -> bool:
        """Whether its goals make a desirability."""
        return any(goal.desire for goal in self.goals)

    @property
    def hits(self) -> bool:
        """Whether it asks only for values to hit."""
        return bool(self.goals) and not self.trades and not self.goals[0].sign

    @cached_property
    def _usual(self) -> dict[str, np.ndarray]:
        """Each quantity at the model's rows or, without any, across the limits."""
        rows = self.space.rows
        points = rows[:: len(rows) // 1000 + 1] if len(rows) > 1 else self.space.sample(200)
        usual = {name: own[own.isfinite()].numpy() for name, own in self.values_at(points).items()}
        for name, formula in self.quantities.formulas.items():
            if not len(usual[name]):
                raise UserError(
                    f"define.{name}: {formula} has no value at any of the model's rows."
                )
        return usual

    @cached_property
    def spreads(self) -> dict[str, float]:
        """Each quantity's standard deviation: the unit in which they compare."""
        return {name: float(usual.std()) or 1.0 for name, usual in self._usual.items()}

    @property
    def target_spreads(self) -> Tensor:
        return torch.tensor(
            [self.spreads[name] for name in self.model.targets], dtype=torch.float64
        )

    def values(self, points: Tensor) -> Values:
        return self.quantities.values(points, self.model.forward(points))

    def values_at(self, points: np.ndarray) -> Values:
        """`values` for any number of points."""
        return self.quantities.values(*map(torch.tensor, (points, self.model.evaluate(points))))

    def merits(self, values: Values) -> Tensor:
        """(..., points, goals) how well each is met, in spreads."""
        return torch.stack([g.merit(values) / self.spreads[g.name] for g in self.goals], -1)

    def merits_at(self, points: np.ndarray) -> np.ndarray:
        return self.merits(self.values_at(points)).numpy()

    def worth(self, values: Values) -> Tensor:
        """(..., points) how well the goals are met together."""
        if self.trades:
            return desirability(self.goals, values)
        merits = self.merits(values)
        return -merits.square().sum(dim=-1) if self.hits else merits[..., 0]

    def score(self, points: Tensor) -> Tensor:
        return self.worth(self.values(points))

    def recipes(self, points: Tensor) -> Tensor:
        """The points with any input that is the one goal made equal: the same recipe with a worse
        value of it is no alternative."""
        alone = self.goals[0].name if len(self.goals) == 1 and not self.exploring else None
        ignored = torch.tensor(self.model.encoding.owners == alone)
        return torch.where(ignored, torch.tensor(self.space.low), points)

    @cached_property
    def moments(self) -> Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]:
        """The model's, worked out once for a score and a constraint on the same tensor."""
        return lru_cache(1)(self.model.moments)

    def band(self, points: Tensor, level: float | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """As `predict` would give it, also where an input names the experiment."""
        model, labels = self.model, None
        if model.calibration and model.calibration.experiments:
            labels = model.labels(model.encoding.decode(points.detach().numpy()))
        return model.band(points, level or self.settings.level, labels)

    def constraints(self, points: Tensor) -> list[Tensor]:
        """Each is (points,), and met where it is 0 or less."""
        return [*self.shortfalls(points), *self.guesswork(points), *self.space.remoteness(points)]

    def is_unsure(self, demand: Demand) -> bool:
        """Whether caution applies to it."""
        return demand.hit is None and bool(self.quantities.targets_in(demand.name))

    def slacks(self, points: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each demand, (points,) how far the prediction is within it, and how far the
        interval reaches towards it. Both are in spreads."""
        if not self.demands:
            return []
        if self.margin and any(map(self.is_unsure, self.demands)):
            # An outlier's region is a cliff in the band, so the search is given a slope instead.
            band = replace(self, model=replace(self.model, outliers=())).band(points)
        else:
            band = (self.model.forward(points),) * 3
        found = []
        for demand in self.demands:
            value, lower, upper = self.quantities.ends(demand.name, points, band)
            reach = (value - lower if demand.sign > 0 else upper - value).nan_to_num(0)
            slack, spread = demand.sign * (value - demand.value), self.spreads[demand.name]
            found.append((slack / spread, reach * self.is_unsure(demand) / spread))
        return found

    def shortfalls(self, points: Tensor) -> list[Tensor]:
        """For each demand, (points,) by how many spreads it is missed; negative where it is met."""
        shortfalls = []
        for demand, (slack, reach) in zip(self.demands, self.slacks(points)):
            shortfall = self.margin * reach - slack
            for outlier in self.breaking(demand):
                shortfall = torch.maximum(shortfall, outlier.depth(points))
            shortfalls.append(shortfall)
        return shortfalls

    def breaking(self, demand: Demand) -> list[Outlier]:
        """The outliers whose measured values miss a demand, and that caution keeps away from."""
        own = [each for each in self.model.outliers if each.target == demand.name]
        missing = [each for each in own if demand.sign * (demand.value - each.measured) > 0]
        return missing if self.margin and demand.hit is None else []

    def guesswork(self, points: Tensor) -> list[Tensor]:
        """If the question is `sure`, (points,) by how much the model is too unsure."""
        if not self.sure:
            return []
        _, epistemic, noise = self.moments(points)
        return [((epistemic + noise) / self._widest**2).max(dim=1).values.log() / 2]

    @cached_property
    def _widest(self) -> Tensor:
        """(targets,) the largest deviation that is not a guess."""
        widest = np.quantile(self.model.deviations(self.space.rows)[1], 0.99, axis=0)
        allowed = (UNKNOWN if self.exploring else SMALL) * self.target_spreads
        return torch.maximum(WIDER * torch.tensor(widest), allowed)
