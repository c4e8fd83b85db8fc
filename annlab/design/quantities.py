"""What a goal or a limit may name: a target, a numeric or derived input, or a formula of those."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from annlab.constraints.expression import Expression, parse
from annlab.io.columns import name_key
from annlab.model.model import Model
from annlab.settings.errors import UserError

Values = dict[str, Tensor]  # by name, each (..., points)
ENDS = ("predicted", "lower", "upper")
RESULTS = ("desirability", "chance", "limits_met", "in_domain", "prediction_note")


@dataclass(frozen=True)
class Quantities:
    inputs: dict[str, int]  # each one's place among the features
    targets: tuple[str, ...]
    formulas: dict[str, Expression]  # each may read those before it

    @classmethod
    def of(cls, model: Model, define: dict[str, Any]) -> "Quantities":
        """Derived inputs are formulas too. They are written out, so that none needs another."""
        encoding, derived = model.encoding, model.expansion.derived
        formulas = {name: formula.replaced(derived) for name, formula in derived.items()}
        inputs = {c.name: encoding.slices[c.name].start for c in encoding.inputs if not c.levels}
        added = [*RESULTS, *(f"{target}_{end}" for target in model.targets for end in ENDS)]
        for name, text in define.items():
            known, key = [*model.targets, *encoding.names, *formulas], f"define.{name}"
            if same := [each for each in known + added if name_key(each) == name_key(name)]:
                raise UserError(f"{key}: there is already a column {same[0]}. Choose another name.")
            formulas[name] = formula = parse(text, known, key).replaced(derived)
            added += [f"{name}_lower", f"{name}_upper"]
            if words := [n for n in formula.names if n in encoding.names and n not in inputs]:
                raise UserError(f"{key}: {words[0]} is a category, and a formula takes numbers.")
            if not formula.names:
                raise UserError(f"{key} is {text}. Give a formula of the inputs or the targets.")
        return cls(inputs, model.targets, formulas)

    def only(self, names: Collection[str]) -> "Quantities":
        """Without the other formulas."""
        return replace(self, formulas={n: f for n, f in self.formulas.items() if n in names})

    @property
    def names(self) -> list[str]:
        return [*self.targets, *self.formulas, *self.inputs]

    def targets_in(self, name: str) -> list[int]:
        """The places of the targets that it depends on. Without any it is known exactly."""
        if name in self.formulas:
            return sorted({t for part in self.formulas[name].names for t in self.targets_in(part)})
        return [self.targets.index(name)] if name in self.targets else []

    def values(self, points: Tensor, targets: Tensor) -> Values:
        """`points` are (points, features), and `targets` (..., points, targets)."""
        found = dict(zip(self.targets, targets.unbind(-1)))
        found |= {n: points[:, at].expand(targets.shape[:-1]) for n, at in self.inputs.items()}
        for name, formula in self.formulas.items():
            found[name] = formula.value(found)
        return found

    def ends(self, name: str, points: Tensor, band: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """(points,) its value and its interval, from those of the targets, which may be NaN.

        Each target in turn crosses its interval, and a formula's changes add in quadrature.
        """
        if name in self.targets:
            return tuple(end[:, self.targets.index(name)] for end in band)
        predicted, lower, upper = band
        value = self.values(points, predicted)[name]
        fall = rise = torch.full_like(value, 1e-300)
        steps = torch.linspace(0.25, 1, 4, dtype=value.dtype).view(-1, 1, 1)
        for place in self.targets_in(name):
            own = torch.arange(len(self.targets)) == place
            across = torch.cat([predicted.lerp(end, steps) for end in (lower, upper)])
            changes = self.values(points, torch.where(own, across, predicted))[name] - value
            changes = changes.nan_to_num(0, torch.inf, -torch.inf) + 0 * lower[:, place]
            fall = fall + changes.amin(0).clamp_max(0) ** 2
            rise = rise + changes.amax(0).clamp_min(0) ** 2
        return value, value - fall.sqrt(), value + rise.sqrt()
