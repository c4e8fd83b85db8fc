"""How well any points meet a request, by one model's predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.design.limits import space_of
from annlab.design.request import Demand, Goal, Limits, goal_of, limits_of
from annlab.design.space import Choice, SearchSpace
from annlab.model.model import Model
from annlab.model.outlier import Outlier
from annlab.settings.design import DesignSettings

Score = Callable[[Tensor], Tensor]  # (points, features) -> (points,), where more is better

WIDER = 2.0  # times the widest interval at the rows: any wider is a guess
SMALL = 0.25  # a deviation, in spreads, that is no guess however narrow the rows' intervals are


@dataclass(frozen=True)
class Question:
    model: Model
    settings: DesignSettings
    goal: Goal
    demands: tuple[Demand, ...]
    limits: Limits
    exploring: bool  # experiments may lie far from the rows, unless the settings forbid it
    sure: bool = False  # whether to keep to where the model is about as sure as at its rows

    @classmethod
    def of(cls, model: Model, settings: DesignSettings, exploring: bool) -> "Question":
        settings.check()
        model.predict(pd.DataFrame(columns=model.encoding.names))  # refuses unscaled weights
        demands, limits = limits_of(model, settings)
        return cls(model, settings, goal_of(model, settings), demands, limits, exploring)

    @cached_property
    def space(self) -> SearchSpace:
        extrapolate = self.settings.extrapolate
        beyond = self.exploring if extrapolate is None else extrapolate
        return space_of(self.model, self.limits, beyond, usual=not extrapolate)

    def conditions(self, demands: int | None = None) -> str:
        """Such as " with fix.age=28": the limits on the inputs, and so many of the demands."""
        typed = " ".join([*map(str, self.demands[:demands]), *self.limits.each()])
        return typed and f" with {typed}"

    @property
    def levelled(self) -> list[Choice]:
        """The numeric inputs that keep to the data's levels."""
        return [c for c in self.space.choices if c.numeric and c.name not in self.limits.fix]

    @cached_property
    def spreads(self) -> Tensor:
        """(targets,) each prediction's standard deviation: the unit in which targets compare."""
        points = self.space.rows[:: len(self.space.rows) // 200 + 1]
        if not len(points):
            points = self.space.sample(200)
        spreads = self.model.evaluate(points).std(axis=0)
        return torch.tensor(np.where(spreads > 0, spreads, 1.0))

    def worth(self, points: Tensor, predicted: Tensor) -> Tensor:
        """(points,) how well the goal is met, in spreads or spans."""
        if hit := self.goal.hit:
            misses = (predicted[:, list(hit)] - points.new_tensor(list(hit.values()))).square()
            return -(misses / self.spreads[list(hit)] ** 2).sum(dim=1)
        by_inputs = points @ torch.tensor(self.goal.inputs / self.space.span)
        return by_inputs + predicted @ (torch.tensor(self.goal.targets) / self.spreads)

    def score(self, points: Tensor) -> Tensor:
        return self.worth(points, self.model.forward(points))

    def recipes(self, points: Tensor) -> Tensor:
        """The points with any input that is the goal made equal: the same recipe with a worse
        value of it is no alternative."""
        ignored = torch.tensor((self.goal.inputs != 0) & (not self.exploring))
        return torch.where(ignored, torch.tensor(self.space.low), points)

    def band(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `predict` would give it, also where an input names the experiment."""
        model, labels = self.model, None
        if model.calibration and model.calibration.experiments:
            labels = model.labels(model.encoding.decode(points.detach().numpy()))
        return model.band(points, self.settings.level, labels)

    def shortfalls(self, points: Tensor) -> list[Tensor]:
        """For each demand, (points,) by how many spreads it is missed; negative where it is met."""
        if not self.demands:
            return []
        if self.settings.cautious:
            # An outlier's region is a cliff in the band, so the search is given a slope instead.
            smooth = replace(self, model=replace(self.model, outliers=()))
            predicted, lower, upper = smooth.band(points)
        else:
            predicted = lower = upper = self.model.forward(points)
        shortfalls = []
        for demand in self.demands:
            end = (lower if demand.sign > 0 else upper)[:, demand.target]
            end = predicted[:, demand.target] if end.isnan().all() else end
            shortfall = demand.sign * (demand.value - end) / self.spreads[demand.target]
            for outlier in self.breaking(demand):
                shortfall = torch.maximum(shortfall, outlier.depth(points))
            shortfalls.append(shortfall)
        return shortfalls

    def breaking(self, demand: Demand) -> list[Outlier]:
        """The outliers whose measured values miss a demand, and that caution keeps away from."""
        own = [each for each in self.model.outliers if each.target == demand.name]
        missing = [each for each in own if demand.sign * (demand.value - each.measured) > 0]
        return missing if self.settings.cautious else []

    def guesswork(self, points: Tensor) -> list[Tensor]:
        """If the question is `sure`, (points,) by how much the model is too unsure."""
        if not self.sure:
            return []
        _, epistemic, noise = self.model.moments(points)
        return [((epistemic + noise) / self._widest**2).max(dim=1).values.log() / 2]

    @cached_property
    def _widest(self) -> Tensor:
        """(targets,) the largest deviation that is not a guess."""
        widest = np.quantile(self.model.deviations(self.space.rows)[1], 0.99, axis=0)
        return torch.maximum(WIDER * torch.tensor(widest), SMALL * self.spreads)
