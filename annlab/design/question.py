"""A goal, demands on the targets and a space of inputs, matched to one model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.data.columns import as_list, match_column
from annlab.design.limits import Limits, listed, number_of, space_of
from annlab.design.space import Choice, Space
from annlab.model.model import Model
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError

Score = Callable[[Tensor], Tensor]  # (points, features) -> (points,), where more is better


@dataclass(frozen=True)
class Demand:
    """sign * target >= sign * value"""

    name: str
    target: int
    sign: int
    value: float

    def __str__(self) -> str:
        return f"at_{'least' if self.sign > 0 else 'most'}.{self.name}={self.value:g}"


@dataclass(frozen=True)
class Goal:
    """To raise features @ `inputs` + predictions @ `targets`, or else to `hit` some values."""

    inputs: np.ndarray  # (features,) 1 to maximise, -1 to minimise, else 0
    targets: np.ndarray  # (targets,) likewise
    hit: dict[int, float]  # by target


@dataclass(frozen=True)
class Question:
    model: Model
    settings: DesignSettings
    goal: Goal
    demands: tuple[Demand, ...]
    limits: Limits
    continuous: list[str]
    extrapolate: bool

    @classmethod
    def of(cls, model: Model, settings: DesignSettings, extrapolate: bool) -> "Question":
        """`extrapolate` holds unless the settings say otherwise."""
        settings.check()
        model.predict(pd.DataFrame(columns=model.encoding.names))  # refuses unscaled weights
        inputs, targets = model.encoding.names, model.targets
        given = {
            key: _by_name(key, getattr(settings, key), model)
            for key in ("fix", "at_least", "at_most")
        }
        if fixed := [name for name in given["fix"] if name in targets]:
            raise UserError(f"{fixed[0]} is a target, so it cannot be fixed. Use hit.{fixed[0]}=.")
        demands = tuple(
            Demand(name, targets.index(name), sign, number_of(key, name, value))
            for key, sign in (("at_least", 1), ("at_most", -1))
            for name, value in given[key].items()
            if name in targets
        )
        limits = Limits(*({n: v for n, v in g.items() if n in inputs} for g in given.values()))
        names = inputs if settings.continuous == "all" else as_list(settings.continuous)
        continuous = [_matched("continuous", name, inputs) for name in names]
        if settings.extrapolate is not None:
            extrapolate = settings.extrapolate
        goal = _goal(model, settings)
        return cls(model, settings, goal, demands, limits, continuous, extrapolate)

    @cached_property
    def space(self) -> Space:
        return space_of(self.model, self.limits, self.continuous, self.extrapolate)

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
            points = self.space.sample(200, np.random.default_rng(0))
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
            predicted, lower, upper = self.band(points)
        else:
            predicted = lower = upper = self.model.forward(points)
        shortfalls = []
        for demand in self.demands:
            end = (lower if demand.sign > 0 else upper)[:, demand.target]
            end = predicted[:, demand.target] if end.isnan().all() else end
            shortfalls.append(demand.sign * (demand.value - end) / self.spreads[demand.target])
        return shortfalls

    def table(self, points: np.ndarray) -> pd.DataFrame:
        """What `predict` gives for the points, with sentences for the user in attrs["notes"]."""
        table = self.model.predict_table(self.model.encoding.decode(points), self.settings.level)
        notes = ["The model was trained on simulated data."] if self.model.simulated else []
        notes += [f"Kept, as in the data: {r.description}." for r in self.space.relations]
        notes += [
            f"{c.name} keeps to {listed(c.options)}; continuous={c.name} frees it."
            for c in self.levelled
        ]
        if any(table[f"{name}_lower"].isna().any() for name in self.model.targets):
            margin = ", so limits hold for the prediction, with no margin" if self.demands else ""
            notes.append(f"This model has no intervals{margin}.")
        if self.model.domain and (outside := (~table["in_domain"]).sum()):
            notes.append(
                f"{outside} of {len(table)} lie outside the model's domain, where its predictions "
                "are guesses; extrapolate=false stays inside."
            )
        table.attrs["notes"] = notes
        return table


def _goal(model: Model, settings: DesignSettings) -> Goal:
    encoding, names = model.encoding, model.targets
    inputs, targets = np.zeros(len(encoding.numeric)), np.zeros(len(names))
    for key, sign in (("maximize", 1), ("minimize", -1)):
        if typed := getattr(settings, key):
            name = _matched(key, typed, [*names, *encoding.names])
            if name in names:
                targets[names.index(name)] = sign
            elif encoding.numeric[encoding.slices[name]].all():
                inputs[encoding.slices[name]] = sign
            else:
                raise UserError(f"{key}: {name} is a category. Name a target or a numeric input.")
    hit = {}
    for name, value in _by_name("hit", settings.hit, model).items():
        if name not in names:
            raise UserError(f"{name} is an input, so it need not be hit. Use fix.{name}={value}.")
        hit[names.index(name)] = number_of("hit", name, value)
    return Goal(inputs, targets, hit)


def _by_name(key: str, given: dict[str, Any], model: Model) -> dict[str, Any]:
    found = {}
    for typed, value in given.items():
        name = _matched(key, typed, [*model.targets, *model.encoding.names])
        if name in found:
            raise UserError(f"{key} names {name} twice. Keep one.")
        found[name] = value
    return found


def _matched(key: str, typed: object, names: list[str]) -> str:
    try:
        return match_column(typed, names)
    except UserError as error:
        raise UserError(f"{key}: {error}") from None
