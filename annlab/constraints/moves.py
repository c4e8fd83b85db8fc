"""How inputs can be changed without making a row that cannot exist."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from annlab.constraints.constraint import Constraint, obeyed
from annlab.constraints.domain import Domain
from annlab.constraints.factors import FEWEST_ROWS, Factor, find_factors
from annlab.constraints.linear import find_linear
from annlab.constraints.plan import Compute, Fill, Interpolate, Restore, Shift, Solve, Step, follow
from annlab.constraints.setting import in_brief
from annlab.data.encoding import Encoding
from annlab.io.wording import listed


class Trained(Protocol):
    @property
    def encoding(self) -> Encoding: ...
    @property
    def domain(self) -> Domain | None: ...


@dataclass(frozen=True)
class Moves:
    """Set some inputs, and the others follow. Features are (..., features), in the user's units."""

    encoding: Encoding
    rows: np.ndarray  # (rows, features) that show what is possible; none for bare weights
    factors: list[Factor]
    mixtures: list[np.ndarray]  # the places of each set of fractions
    limits: np.ndarray  # (2, features) the least and the greatest value of each
    firm: tuple[Constraint, ...] = ()  # the constraints that never give way
    rest: tuple[Factor, ...] = ()  # factors that are not explained; they count as one, the last

    @classmethod
    def of(cls, model: Trained, features: np.ndarray | None = None, near: bool = True) -> "Moves":
        """Among the model's training rows or, if it has no record of them, among `features`."""
        encoding, domain = model.encoding, model.domain
        if domain is not None and len(rows := domain.anchors) > 1:  # an imported model has one
            equalities = list(domain.equalities)
            obeying = rows[obeyed(equalities, rows)]
            rows = obeying if len(obeying) >= max(FEWEST_ROWS, 0.9 * len(rows)) else rows
        elif features is not None:
            rows, equalities = features, find_linear(features, encoding)
        else:
            rows, equalities = np.empty((0, len(encoding.numeric))), []
        limits = [rows.min(axis=0, initial=np.inf), rows.max(axis=0, initial=-np.inf)]
        limits = limits if domain is None else [domain.low, domain.high]
        found = find_factors(encoding, rows, equalities, near)
        return cls(encoding, rows, *found, np.array(limits), domain.firm if domain else ())

    def only(self, names: Collection[str] | None) -> "Moves":
        """With the factors that are not named put among the `rest`. None names all."""
        kept = [f for f in self.factors if names is None or f.name in names]
        rest = [f for f in self.factors if names is not None and f.name not in names]
        return replace(self, factors=kept, rest=(*self.rest, *rest))

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @property
    def categories(self) -> np.ndarray:
        """(factors,) true for those that have levels."""
        return np.array([bool(factor.levels) for factor in self.factors])

    @property
    def formulas(self) -> list[Constraint]:
        return [formula for factor in self.factors for formula in factor.formulas]

    @cached_property
    def spans(self) -> np.ndarray:
        """(features,) each one's range."""
        return self.limits[1] - self.limits[0]

    @cached_property
    def fractions(self) -> np.ndarray:
        """(features,) true for the parts of a mixture."""
        return np.isin(np.arange(len(self.owners)), [p for parts in self.mixtures for p in parts])

    @cached_property
    def owners(self) -> np.ndarray:
        """(features,) the index of each one's factor."""
        owners = np.full(self.rows.shape[1], len(self.factors))
        for index, factor in enumerate(self.factors):
            owners[factor.indices] = index
        return owners

    @cached_property
    def input_at(self) -> list[str]:
        """The name of each feature's input."""
        return self.encoding.owners.tolist()

    def mix(self, own: np.ndarray, other: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """`own` with the `taken` (..., factors) factors of `other`. The three broadcast.

        One more entry of `taken` may stand for the `rest`.
        """
        if self.rest and taken.shape[-1] == len(self.factors):
            taken = np.concatenate([taken, np.zeros_like(taken[..., :1])], axis=-1)
        taken = taken[..., self.owners]
        mixed = np.where(taken, other, own)
        for step in self._fills(taken):
            step.apply(own, mixed)
        if inequalities := [each for each in self.firm if not each.is_equality]:
            own, taken = (np.broadcast_to(a, mixed.shape) for a in (own, taken))
            flat = mixed.reshape(-1, mixed.shape[-1])
            broken = ~obeyed(inequalities, flat).reshape(mixed.shape[:-1])
            rows, own = mixed[broken], own[broken]
            misfits = [
                each.misfit(rows) if each.is_equality else each.misfit(own).clip(0)
                for each in self.firm
            ]
            self._restore(taken[broken]).towards(misfits, rows)
            mixed[broken] = rows
        return mixed

    def obeying(self, features: np.ndarray, given: Collection[int] = ()) -> np.ndarray:
        """The rows, moved onto any firm constraint that they break. `given` places stay."""
        features, broken = features.copy(), ~obeyed(self.firm, features)
        if len(rows := features[broken]):
            held = np.isin(np.arange(len(self.owners)), list(given))
            self._restore(held).towards([np.zeros(len(rows))] * len(self.firm), rows)
            features[broken] = rows
        return features

    def _restore(self, held: np.ndarray) -> Restore:
        of_levels = [p for f in (*self.factors, *self.rest) if f.levels for p in f.indices]
        movable = ~held & ~np.isin(np.arange(len(self.owners)), of_levels)
        return Restore(self.firm, movable, self.limits)

    def assign(self, features: np.ndarray, values: dict[int, np.ndarray | float]) -> np.ndarray:
        """(rows, features) with those at some places set, each to one value or one a row."""
        return follow(self.plan(values), features, values)

    def plan(self, places: Collection[int]) -> list[Step]:
        """How the others follow the features at these places. A level's feature is set to 1."""
        given = np.isin(np.arange(len(self.owners)), list(places))
        steps: list[Step] = [*self._fills(given)]
        for factor in (self.factors[index] for index in np.unique(self.owners[given])):
            steps += self._along_data(factor, given, given)
            for formula in sorted(factor.formulas, key=lambda f: not given[f.subject]):
                solve = given[formula.subject]
                steps += self._solves(formula, factor, given) if solve else [Compute(formula)]
            if factor.restored:
                movable = ~given & np.isin(np.arange(len(given)), factor.indices)
                steps.append(Restore(factor.restored, movable, self.limits))
        return steps

    def _fills(self, fixed: np.ndarray) -> list[Fill]:
        touched = [parts for parts in self.mixtures if fixed[..., parts].any()]
        return [Fill(p, fixed[..., p], self.rows[:, p].mean(axis=0)) for p in touched]

    def _along_data(self, factor: Factor, moved: np.ndarray, held: np.ndarray) -> list[Step]:
        """The factor's features that are not `held` follow those `moved`, as they do in the rows.

        Fractions take no part, since they have their own rule.
        """
        own = factor.indices
        asked, rest = moved[own] & ~self.fractions[own], ~held[own] & ~self.fractions[own]
        if not (asked.any() and rest.any()):
            return []
        lead = int(asked.argmax())
        if factor.levels:
            states = factor.states[factor.states[:, lead] == 1][:1]
            chosen = len(states) and not self.encoding.numeric[own[lead]]
            return [Interpolate(own[lead], own[rest], np.ones(1), states.T[rest])] * chosen
        if factor.curve is not None:
            curve = factor.curve[np.argsort(factor.curve[:, lead], kind="stable")].T
            return [Interpolate(own[lead], own[rest], curve[lead], curve[rest])]
        # The least change of the free inputs, in ranges, that gives the values.
        slopes = factor.follow * (self.spans * ~self.fractions)[factor.free, None]
        spans = self.spans[own[asked]]
        rates = np.linalg.pinv(slopes[:, asked] / spans, 1e-6) @ slopes[:, rest] / spans[:, None]
        return [Shift(own[asked], own[rest], rates)]

    def _solves(self, formula: Constraint, factor: Factor, given: np.ndarray) -> list[Step]:
        """The formula's free parts, in turn, make up for what those before could not reach."""
        steps: list[Step] = []
        for part in factor.free[np.isin(factor.free, formula.indices) & ~given[factor.free]]:
            moved = np.arange(len(given)) == part
            inner = self._fills(moved | given) + self._along_data(factor, moved, moved | given)
            steps.append(Solve(formula, part, self.limits[:, part], inner))
        return steps

    def along(self, gradient: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Partial derivatives (rows, features, targets) become those along `assign`'s moves.

        Only the places of free numbers have a meaning.
        """
        slopes = gradient.copy()
        for place in np.concatenate([factor.free for factor in self.factors]):
            if steps := self.plan([place]):
                ends = self.around(features, place, 1e-6)
                below, above = (follow(steps, features, {place: end}) for end in ends)
                tangent = (above - below) / (ends[1] - ends[0])[:, None]
                slopes[:, place] = np.einsum("rf,rft->rt", tangent, gradient)
        return slopes

    def around(self, features: np.ndarray, place: int, share: float) -> np.ndarray:
        """(2, rows) a share of its range below and above a feature, but not beyond known values."""
        values, step = features[:, place], share * self.spans[place]
        known = np.append(self.limits[:, place], values)
        return np.clip([values - step, values + step], known.min(), known.max())

    def notes(self) -> list[str]:
        """A sentence for each set of inputs that cannot be changed one at a time."""
        notes = [
            f"The data cannot tell {listed(f.inputs)} apart, as they change together. "
            "They have one joint importance."
            for f in self.factors
            if len(f.inputs) > 1
        ]
        if computed := [formula.left.name for formula in self.formulas]:
            notes.append(
                "A computed input follows when its parts are varied: "
                f"{in_brief([*map(str, self.formulas)])}. To rank the parts apart, train with "
                f"{listed(computed, 20)} in dataset.ignore."
            )
        notes += [
            f"Where another row's value of an input would break {each}, the others give way."
            for each in self.firm
            if not each.is_equality and len(each.inputs) > 1
        ]
        return notes + [
            f"{listed([self.input_at[place] for place in indices])} have a fixed total. When one "
            "is varied, the others fill the rest in their own proportions."
            for indices in self.mixtures
        ]
