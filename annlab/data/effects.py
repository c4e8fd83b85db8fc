"""Whether the targets differ with a column by more than the other inputs and chance explain.

It decides what a name cannot: the F test of the column's terms, added to a quadratic in the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

BY_CHANCE = 0.01
MOST_ROWS, MOST_TERMS = 4000, 200


@dataclass(frozen=True)
class Effects:
    x: pd.DataFrame  # the other inputs: floats and labels, perhaps with gaps
    y: pd.DataFrame

    def of_labels(self, labels: pd.Series) -> float:
        """The largest share of a target's remaining variance that they explain; 0 if by chance."""
        return self._share(_indicators(labels), labels.notna().to_numpy())

    def of_trend(self, numbers: pd.Series) -> float:
        """Likewise for a parabola in the numbers."""
        return self._share(_powers(numbers), numbers.notna().to_numpy())

    @cached_property
    def _terms(self) -> np.ndarray:
        """(rows, terms) the most needed first: slopes and categories, then squares and products."""
        numbers = [_powers(column) for _, column in self.x.select_dtypes(float).items()]
        labels = [_indicators(c) for _, c in self.x.select_dtypes(exclude=float).items()]
        slopes, few = [each[:, :1] for each in numbers], numbers[:12]
        products = [a[:, :1] * b[:, :1] for i, a in enumerate(few) for b in few[:i]]
        terms = [*slopes, *labels, *(each[:, 1:] for each in numbers), *products]
        return np.hstack([np.ones((len(self.x), 1)), *terms[:MOST_TERMS]])[:, :MOST_TERMS]

    def _share(self, added: np.ndarray, known: np.ndarray) -> float:
        from scipy.special import fdtrc

        shares = [0.0]
        for _, target in self.y.items():
            rows = np.flatnonzero(known & target.notna().to_numpy())
            if len(rows) > MOST_ROWS:  # the rows of a rare label are the ones that tell
                rarity = np.abs(added[rows]) @ (1 / (np.abs(added[rows]).sum(axis=0) + 1))
                rows = rows[
                    np.argsort(np.random.default_rng(0).random(len(rows)) / (rarity + 1e-9))
                ]
            rows = rows[:MOST_ROWS]
            terms, y = self._terms[rows, : max(len(rows) // 2, 1)], target.to_numpy()[rows]
            before, rank = _misfit(terms, y)
            after, grown = _misfit(np.hstack([terms, added[rows]]), y)
            if rank < grown < len(rows) and before > 1e-20 * (y @ y):
                ratio = (before - after) / (grown - rank) / (after / (len(rows) - grown) + 1e-300)
                if fdtrc(grown - rank, len(rows) - grown, ratio) < BY_CHANCE:
                    shares.append(1 - after / before)
        return max(shares)


def _misfit(terms: np.ndarray, y: np.ndarray) -> tuple[float, int]:
    slopes, _, rank, _ = np.linalg.lstsq(terms, y, rcond=1e-9)
    return float(np.sum((y - terms @ slopes) ** 2)), int(rank)


def _indicators(labels: pd.Series) -> np.ndarray:
    codes = pd.factorize(labels)[0]
    return (codes[:, None] == np.arange(min(codes.max() + 1, MOST_TERMS))).astype(np.float32)


def _powers(numbers: pd.Series) -> np.ndarray:
    values = numbers.to_numpy(float)
    centred = np.nan_to_num(values - numbers.median(), posinf=0, neginf=0)
    centred /= np.abs(centred).max() or 1.0
    return np.column_stack([centred, centred**2])
