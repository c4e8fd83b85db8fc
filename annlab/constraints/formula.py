"""An input that was computed from others: a ratio, a share, a product, a logarithm."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from annlab.constraints.linear import LinearEquality


@dataclass(frozen=True)
class Formula:
    """One feature = factor * product((features @ sums) ** powers), or its logarithm to a base."""

    subject: int
    sums: np.ndarray  # (features, terms) the weight of each feature in each term, mostly 0 or 1
    powers: np.ndarray  # (terms,)
    base: float = 0.0  # zero for no logarithm
    factor: float = 1.0
    typical: float = 1.0  # the subject's size
    limits: tuple[float, ...] = (0.0, 0.0)  # of misfit / (|value| + typical)
    inputs: tuple[str, ...] = ()
    description: str = ""

    def value(self, features: np.ndarray) -> np.ndarray:
        """(rows,) what the subject should be. A share of nothing is zero."""
        with np.errstate(all="ignore"):
            product = self.factor * np.prod((features @ self.sums) ** self.powers, axis=1)
            value = np.log(product) / log(self.base) if self.base else product
        return np.where(np.isfinite(value), value, 0.0)

    def misfit(self, features: np.ndarray) -> np.ndarray:
        """(rows,)"""
        return features[:, self.subject] - self.value(features)

    def slopes(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) of the misfit."""
        lifted = np.maximum(features, 1e-30)  # a term of zero has a slope too
        scale = 1 / log(self.base) if self.base else self.value(lifted)[:, None]
        slopes = -(scale * self.powers / (lifted @ self.sums)) @ self.sums.T
        slopes[:, self.subject] = 1
        return slopes

    def departure(self, features: np.ndarray) -> np.ndarray:
        """(rows,) the misfit: relative for large values, and absolute for small ones."""
        return self.misfit(features) / (np.abs(self.value(features)) + self.typical)

    def holds(self, features: np.ndarray) -> np.ndarray:
        """(rows,) whether each row fits about as well as the training rows did."""
        departure = self.departure(features)
        return (departure >= self.limits[0]) & (departure <= self.limits[1])

    @property
    def indices(self) -> np.ndarray:
        """Of all the features that take part."""
        return np.union1d(np.flatnonzero(self.sums.any(axis=1)), self.subject)

    def written(self, names: Sequence[str], times: str = " × ", digits: int = 4) -> str:
        """The value, from a name for each feature."""

        def scaled(factor: float, text: str) -> str:
            return text if factor == 1 else f"{factor:.{digits}G}{times}{text}"

        above: list[str] = []
        below: list[str] = []
        for weights, power in zip(self.sums.T, self.powers):
            parts = [scaled(weight, name) for weight, name in zip(weights, names) if weight]
            term = f"({' + '.join(parts)})" if len(parts) > 1 else parts[0]
            term += "" if abs(power) == 1 else f"^{abs(power):.{digits}G}"
            (above if power > 0 else below).append(term)
        first = scaled(self.factor, times.join(above)) if above else f"{self.factor:.{digits}G}"
        text = " / ".join([first, *below])
        return f"{'log10' if self.base == 10 else 'ln'}({text})" if self.base else text


Equality = LinearEquality | Formula
