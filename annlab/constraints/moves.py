"""How inputs can be changed without making a row that cannot exist."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from annlab.constraints.domain import Domain
from annlab.constraints.factors import Factor, find_factors
from annlab.constraints.formula import Formula
from annlab.constraints.linear import find_relations
from annlab.data.encoding import Encoding


class Trained(Protocol):
    @property
    def encoding(self) -> Encoding: ...
    @property
    def domain(self) -> Domain | None: ...


@dataclass(frozen=True)
class Moves:
    """Tied inputs move together. When a fraction changes, the others keep their proportions and
    fill the rest (Cox's direction). Features are (..., features), in the user's units."""

    encoding: Encoding
    rows: np.ndarray  # (rows, features) that show what is possible; none for bare weights
    factors: list[Factor]
    mixtures: list[np.ndarray]  # the places of each set of fractions
    limits: np.ndarray  # (2, features) the least and the greatest value of each

    @classmethod
    def of(cls, model: Trained, features: np.ndarray | None = None, near: bool = True) -> "Moves":
        """Among the model's training rows or, if it has no record of them, among `features`."""
        encoding, domain = model.encoding, model.domain
        if domain is not None and len(rows := domain.anchors) > 1:  # an imported model has one
            relations = list(domain.relations)
        elif features is not None:
            rows, relations = features, find_relations(features, encoding)
        else:
            rows, relations = np.empty((0, len(encoding.numeric))), []
        limits = [rows.min(axis=0, initial=np.inf), rows.max(axis=0, initial=-np.inf)]
        limits = limits if domain is None else [domain.low, domain.high]
        found = find_factors(encoding, rows, relations, domain.formulas if domain else (), near)
        return cls(encoding, rows, *found, np.array(limits))

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @property
    def categories(self) -> np.ndarray:
        """(factors,) true for those that have levels."""
        return np.array([bool(factor.levels) for factor in self.factors])

    @property
    def formulas(self) -> list[Formula]:
        return [formula for factor in self.factors for formula in factor.formulas]

    @cached_property
    def spans(self) -> np.ndarray:
        """(features,) each one's range."""
        return self.limits[1] - self.limits[0]

    @cached_property
    def owners(self) -> np.ndarray:
        """(features,) the index of each one's factor."""
        owners = np.empty(self.rows.shape[1], int)
        for index, factor in enumerate(self.factors):
            owners[factor.indices] = index
        return owners

    @cached_property
    def input_at(self) -> list[str]:
        """The name of each feature's input."""
        return self.encoding.owners.tolist()

    def mix(self, own: np.ndarray, other: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """`own` with the `taken` (..., factors) factors of `other`. The three broadcast."""
        return self._merge(own, other, taken[..., self.owners])

    def assign(self, features: np.ndarray, values: dict[int, np.ndarray | float]) -> np.ndarray:
        """(rows, features) with the numbers at some places set, each to one value or one a row."""
        moved, taken = features.copy(), np.zeros(features.shape[1], bool)
        taken[list(values)] = True
        for place, value in values.items():
            moved[:, place] = value
        for factor in self.factors:
            given = taken[factor.indices]
            if given.all() or not given.any() or factor.levels:
                continue
            asked, others = factor.indices[given], factor.indices[~given]
            if factor.curve is not None:
                curve = factor.curve[np.argsort(factor.curve[:, given.argmax()], kind="stable")]
                moved[:, others] = _read_off(
                    moved[:, asked[0]], curve[:, given.argmax()], curve[:, ~given]
                )
            else:
                # The least change of the free inputs, in ranges, that gives the values.
                follow = factor.follow * self.spans[factor.free, None]
                change = (moved - features)[:, asked] / self.spans[asked]
                free = change @ np.linalg.pinv(follow[:, given] / self.spans[asked], 1e-6)
                moved[:, others] += free @ follow[:, ~given]
            for formula in sorted(factor.formulas, key=lambda f: not taken[f.subject]):
                self._obey(formula, factor, moved, taken, formula.misfit(features))
            taken[others] = True
        return self._merge(features, moved, taken)

    def _obey(
        self, formula: Formula, factor: Factor, rows: np.ndarray, given: np.ndarray, gap: np.ndarray
    ) -> None:
        """Bring the `rows` back to the misfit `gap`: by the subject or, if that was given, by the
        first of its parts that was not, as far as that part's range allows."""
        if not given[formula.subject]:
            rows[:, formula.subject] = formula.value(rows) + gap
            return
        levers = np.flatnonzero(np.isin(factor.free, formula.indices) & ~given[factor.free])
        if not len(levers):
            return
        place, follow = factor.free[levers[0]], factor.follow[levers[0]]
        follow = follow * ~given[factor.indices]
        low, high = np.tile(self.limits[:, place, None], len(rows))
        for _ in range(50):  # bisection
            middle = (low + high) / 2
            rows[:, factor.indices] += (middle - rows[:, place])[:, None] * follow
            over = (formula.misfit(rows) - gap) * formula.slopes(rows)[:, place] > 0
            low, high = np.where(over, low, middle), np.where(over, middle, high)

    def along(self, gradient: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Partial derivatives (..., rows, features, targets) become those along `assign`'s moves.

        Only the places of free numbers have a meaning.
        """
        for formula in reversed(self.formulas):  # the chain rule
            through = gradient[..., [formula.subject], :]
            gradient = gradient - formula.slopes(features)[..., None] * through
        slopes = gradient.copy()
        for factor in self.factors:
            if factor.curve is not None:
                lead = factor.curve[:, 0]
                tangents = np.gradient(factor.curve, lead, axis=0)
                follow = _read_off(features[:, factor.free[0]], lead, tangents)[:, None]
                slopes[..., factor.free, :] = follow @ gradient[..., factor.indices, :]
            elif len(factor.indices) > 1 and len(factor.free):
                slopes[..., factor.free, :] = factor.follow @ gradient[..., factor.indices, :]
        for indices in self.mixtures:
            others = self._parts(features, indices)[:, None] * (1 - np.eye(len(indices)))
            others /= others.sum(axis=2, keepdims=True)
            slopes[..., indices, :] -= others @ gradient[..., indices, :]
        return slopes

    def _merge(self, own: np.ndarray, other: np.ndarray, taken: np.ndarray) -> np.ndarray:
        merged = np.where(taken, other, own)
        for indices in self.mixtures:
            fixed, values = taken[..., indices], merged[..., indices]
            rest = own[..., indices].sum(-1, keepdims=True) - (values * fixed).sum(
                -1, keepdims=True
            )
            parts = self._parts(own, indices) * ~fixed
            filled = rest.clip(0) * parts / parts.sum(-1, keepdims=True).clip(1e-300)
            changed = fixed.any(-1, keepdims=True) & ~fixed
            merged[..., indices] = np.where(changed, filled, values)
        return merged

    def _parts(self, features: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """Where the other fractions are all zero, they come in as they do on average."""
        return features[..., indices].clip(0) + 1e-12 * self.rows[:, indices].mean(axis=0)

    def notes(self) -> list[str]:
        """A sentence for each set of inputs that cannot be changed one at a time."""
        tied = [
            f"The data cannot tell {_listed(list(f.inputs))} apart, as they change together. "
            "They have one joint importance."
            for f in self.factors
            if len(f.inputs) > 1
        ]
        tied += [
            f"{formula.description}, and follows when those are varied. To rank them apart, train "
            f"with {self.input_at[formula.subject]} in dataset.ignore."
            for formula in self.formulas
        ]
        return tied + [
            f"{_listed([self.input_at[place] for place in indices])} have a fixed total. When one "
            "is varied, the others fill the rest in their own proportions."
            for indices in self.mixtures
        ]


def _read_off(at: np.ndarray, x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(at, x, column) for column in columns.T])


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
