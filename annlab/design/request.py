"""What the user typed, matched to a model's columns: a goal, demands and limits."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.data.encoding import Encoding, Input
from annlab.io.columns import as_list, match_column
from annlab.model.model import Model
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError

KINDS = ("fix", "at_least", "at_most")
LARGEST = 1e100  # its square must still be a number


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
class Limits:
    """Each goes by the input's own name."""

    fix: dict[str, Any] = field(default_factory=dict)
    at_least: dict[str, Any] = field(default_factory=dict)
    at_most: dict[str, Any] = field(default_factory=dict)
    continuous: tuple[str, ...] = ()

    def each(self) -> dict[str, "Limits"]:
        """For each limit, as it is typed, all the other limits."""
        rests = {}
        for key in KINDS:
            for name, value in getattr(self, key).items():
                rests[f"{key}.{name}={value}"] = rest = deepcopy(self)
                del getattr(rest, key)[name]
        return rests


def goal_of(model: Model, settings: DesignSettings) -> Goal:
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


def limits_of(model: Model, settings: DesignSettings) -> tuple[tuple[Demand, ...], Limits]:
    """Those on the targets, and those on the inputs."""
    inputs, targets = model.encoding.names, model.targets
    given = {key: _by_name(key, getattr(settings, key), model) for key in KINDS}
    if fixed := [name for name in given["fix"] if name in targets]:
        raise UserError(f"{fixed[0]} is a target, so it cannot be fixed. Use hit.{fixed[0]}=.")
    demands = tuple(
        Demand(name, targets.index(name), sign, number_of(key, name, value))
        for key, sign in (("at_least", 1), ("at_most", -1))
        for name, value in given[key].items()
        if name in targets
    )
    fix, at_least, at_most = ({n: v for n, v in g.items() if n in inputs} for g in given.values())
    names = inputs if settings.continuous == "all" else as_list(settings.continuous)
    continuous = tuple(_matched("continuous", name, inputs) for name in names)
    return demands, Limits(fix, at_least, at_most, continuous)


def values_of(key: str, column: Input, given: Any) -> np.ndarray:
    """(values, features of the column) for what was typed as `key.NAME=given`."""
    encoding = Encoding((column,))
    cells = pd.Series([str(v).lower() if isinstance(v, bool) else v for v in as_list(given)])
    table, reasons = conform(pd.DataFrame({column.name: cells}), encoding)
    if not len(table) or any(reasons):
        wanted = f"one of: {', '.join(column.levels)}" if column.levels else "a number"
        raise UserError(f"{key}.{column.name} is {given!r}. Give {wanted}.")
    values = np.unique(encoding.encode(table), axis=0)
    if np.abs(values).max() > LARGEST:
        raise UserError(f"{key}.{column.name} is {given!r}. For no limit, leave it out.")
    return values


def number_of(key: str, name: str, given: Any) -> float:
    if len(as_list(given)) > 1:
        raise UserError(f"{key}.{name} is {given!r}. Give one number.")
    return values_of(key, Input(name), given).item()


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
