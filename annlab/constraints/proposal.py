"""The formulas that are searched for: a ratio, a share, a product, a logarithm."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log

import numpy as np

from annlab.constraints.setting import weighted_sum


@dataclass(frozen=True)
class Proposal:
    """One feature = factor * product((features @ sums) ** powers), or its logarithm to a base."""

    subject: int
    sums: np.ndarray  # (features, terms) the weight of each feature in each term
    powers: np.ndarray  # (terms,)
    base: float = 0.0  # zero for no logarithm
    factor: float = 1.0
    typical: float = 1.0  # the subject's size

    def value(self, features: np.ndarray) -> np.ndarray:
        """(rows,) what the subject should be. A share of nothing is zero."""
        with np.errstate(all="ignore"):
            product = self.factor * np.prod((features @ self.sums) ** self.powers, axis=1)
            value = np.log(product) / log(self.base) if self.base else product
        return np.where(np.isfinite(value), value, 0.0)

    def misfit(self, features: np.ndarray) -> np.ndarray:
        """(rows,)"""
        return features[:, self.subject] - self.value(features)

    @property
    def indices(self) -> np.ndarray:
        """Of all the features that take part."""
        return np.union1d(np.flatnonzero(self.sums.any(axis=1)), self.subject)

    def written(self, names: Sequence[str], digits: int = 5) -> str:
        """As an entry of `dataset.constraints`, from a name for each feature."""
        above, below = [f"{self.factor:.{digits}g}"], list[str]()
        for weights, power in zip(self.sums.T, self.powers):
            term = weighted_sum(zip(weights, names), digits)
            term = term if weights[weights != 0].tolist() == [1] else f"({term})"
            size = Fraction(abs(power)).limit_denominator(6)
            if size != 1:
                term += f"^{abs(power):g}" if size.denominator <= 2 else f"^({size})"
            (above if power > 0 else below).append(term)
        text = " / ".join([" * ".join(above).removeprefix("1 * "), *below])
        text = f"{'log10' if self.base == 10 else 'ln'}({text})" if self.base else text
        return f"{weighted_sum([(1, names[self.subject])], digits)} = {text}"
