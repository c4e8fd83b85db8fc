"""Coded units: -1 and +1 at a design's factorial levels, and pseudo-components for a mixture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annlab.constraints.constraint import TYPED, Constraint
from annlab.constraints.linear import find_linear
from annlab.data.encoding import Encoding


@dataclass(frozen=True)
class Coding:
    """coded = (feature - origin) / step. A category's columns stay 0 or 1."""

    encoding: Encoding
    origin: np.ndarray  # (features,)
    step: np.ndarray  # (features,)
    mixture: tuple[int, ...] = ()  # the features that have a fixed total
    total: float = 1.0
    computed: tuple[str, ...] = ()  # the inputs that follow from the others, and vary
    idle: tuple[str, ...] = ()  # those that do not vary, such as the mark of a row left out

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        encoding: Encoding,
        raw: Encoding,
        constraints: Sequence[Constraint] = (),
    ) -> "Coding":
        """The `raw` inputs come first, and they alone show the design."""
        count = len(raw.numeric)
        mixture, total = _mixture(features[:, :count], raw, constraints)
        factors = encoding.numeric & (np.ptp(features, axis=0) > 0)
        factors[mixture] = False
        origin, step = np.zeros(len(factors)), np.ones(len(factors))
        low, high = features.min(axis=0), features.max(axis=0)
        own = np.flatnonzero(factors[:count])
        low[own], high[own] = _factorial_levels(features[:, own])
        origin[factors], step[factors] = (low + high)[factors] / 2, (high - low)[factors] / 2
        origin[mixture] = features[:, mixture].min(axis=0)
        step[mixture] = total - origin[mixture].sum()
        added, varied = encoding.owners[count:], factors[count:]
        return cls(
            encoding, origin, step, tuple(mixture), total, (*added[varied],), (*added[~varied],)
        )

    @property
    def matrix(self) -> np.ndarray:
        """[coded, 1] = [features, 1] @ matrix

        Components that were rounded, as three thirds are, share what they lack of their total.
        """
        count, parts = len(self.step), list(self.mixture)
        completed, coding = np.eye(count + 1), np.diag(np.append(1 / self.step, 1))
        coding[-1, :-1] = -self.origin / self.step
        if parts:
            completed[np.ix_(parts, parts)] -= 1 / len(parts)
            completed[-1, parts] = self.total / len(parts)
        return completed @ coding

    def coded(self, features: np.ndarray) -> np.ndarray:
        """(rows, features + 1), with ones in the last column."""
        return np.column_stack([features, np.ones(len(features))]) @ self.matrix


def _factorial_levels(numbers: np.ndarray) -> np.ndarray:
    """(2, factors) the cube's levels if there is a cube, beyond which axial runs may lie."""
    curved = np.array([len(np.unique(column)) > 2 for column in numbers.T], bool)
    cube = numbers[(numbers != np.median(numbers, axis=0))[:, curved].all(axis=1)]
    whole = len(cube) > 2 and all(len(np.unique(column)) == 2 for column in cube.T)
    rows = cube if whole and curved.sum() > 1 else numbers
    return np.array([rows.min(axis=0), rows.max(axis=0)])


def _mixture(
    features: np.ndarray, encoding: Encoding, constraints: Sequence[Constraint]
) -> tuple[list[int], float]:
    """The components and their total. A lattice of six blends is too small to prove a sum."""
    varied = np.flatnonzero(encoding.numeric & (np.ptp(features, axis=0) > 0))
    known = [*constraints, *find_linear(features, encoding)]
    sums = [(each.indices, each.total) for each in known if each.total is not None]
    totals = features[:, varied].sum(axis=1)
    sums += [(varied, t) for t in (1.0, 100.0) if np.abs(totals / t - 1).max() <= TYPED]
    if np.ptp(totals) <= 1e-9 * abs(totals[0]):
        sums.append((varied, totals[0]))
    for parts, total in sums:
        if len(parts) > 1 and features[:, parts].min() >= 0 and np.isin(parts, varied).all():
            return parts.tolist(), float(total)
    return [], 1.0
