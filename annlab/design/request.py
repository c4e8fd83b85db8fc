"""The limits that the user typed, matched to a model's columns."""

from copy import deepcopy
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.data.designs import MOST_LEVELS
from annlab.data.encoding import Encoding, Input
from annlab.io.columns import as_list, matched
from annlab.model.model import Model
from annlab.settings.design import DesignSettings
from annlab.settings.errors import UserError

KINDS = ("fix", "at_least", "at_most")
LARGEST = 1e100  # its square must still be a number


@dataclass(frozen=True)
class Demand:
    """sign * quantity >= sign * value, of a target or a formula"""

    name: str
    sign: int
    value: float
    hit: float | None = None  # the value that two such demands hold the prediction to

    def __str__(self) -> str:
        if self.hit is not None:
            return f"hit.{self.name}={self.hit:g}"
        return f"at_{'least' if self.sign > 0 else 'most'}.{self.name}={self.value:g}"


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


def limits_of(model: Model, settings: DesignSettings) -> tuple[tuple[Demand, ...], Limits]:
    """Those on the targets and formulas, and those on the inputs."""
    inputs = model.encoding.names
    results = [*model.targets, *model.expansion.derived, *settings.define]
    given = {key: by_name(key, getattr(settings, key), [*results, *inputs]) for key in KINDS}
    if fixed := [name for name in given["fix"] if name in results]:
        raise UserError(
            f"{fixed[0]} follows from the inputs, so it cannot be fixed. Use hit.{fixed[0]}=."
        )
    demands = tuple(
        Demand(name, sign, number_of(key, name, value))
        for key, sign in (("at_least", 1), ("at_most", -1))
        for name, value in given[key].items()
        if name in results
    )
    for least, most in combinations(demands, 2):
        if least.name == most.name and least.value > most.value:
            raise UserError(f"{least} is above {most}. Swap them.")
    fix, at_least, at_most = ({n: v for n, v in g.items() if n in inputs} for g in given.values())
    return demands, Limits(fix, at_least, at_most, _continuous(model, settings.continuous))


def _continuous(model: Model, given: Any) -> tuple[str, ...]:
    """A design's levels are only where it was sampled. Two that are one apart are a switch."""
    inputs = model.encoding.names
    if given in ("all", "none"):
        return tuple(inputs) if given == "all" else ()
    named = [matched("continuous", name, inputs) for name in as_list(given)]
    rows = model.domain.anchors.T[model.encoding.numeric] if model.domain else []
    levels = dict(zip(model.encoding.owners[model.encoding.numeric], map(np.unique, rows)))
    if all(len(own) <= MOST_LEVELS for own in levels.values()):
        named += [str(name) for name, own in levels.items() if np.ptp(own) > 1]
    return tuple(named)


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


def by_name(key: str, given: dict[str, Any], names: list[str]) -> dict[str, Any]:
    found = {}
    for typed, value in given.items():
        name = matched(key, typed, names)
        if name in found:
            raise UserError(f"{key} names {name} twice. Keep one.")
        found[name] = value
    return found
