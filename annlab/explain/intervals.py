"""How far an importance would move with another sample of rows.

It would move for two reasons, whose variances add: the networks would be fitted differently, and
their behaviour would be averaged over other rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from annlab.model.model import Model
from annlab.model.run import Fold

MOST_BLOCKS = 30  # of rows, that are left out in turn
MOST_REFITS = 5
NUDGE = 0.02  # the part of a Laplace draw that is taken, so that the networks respond linearly


@dataclass(frozen=True)
class Variance:
    value: np.ndarray
    freedom: int  # its degrees of freedom


@dataclass(frozen=True)
class Refits:
    """Models as other samples would have given them.

    `inflation` x the variance of a figure among them is its variance over samples.
    """

    models: list[Model]
    inflation: float

    @classmethod
    def of(cls, model: Model, folds: list[Fold]) -> "Refits":
        if len(folds) > 1:
            # The jackknife: any two of k fold models share all but a (k - 1)th of their rows.
            count = len(folds)
            return cls([fold.model for fold in folds[:MOST_REFITS]], (count - 1) ** 2 / count)
        if any(ensemble.draws is None for ensemble in model.ensembles):
            return cls([], 0.0)
        count = min(MOST_REFITS, *(len(e.draws[0]) for e in model.ensembles if e.draws is not None))
        return cls([_nudged(model, draw) for draw in range(count)], NUDGE**-2)

    def variance(self, values: list[np.ndarray]) -> list[Variance]:
        """From a figure for each of the models; nothing if there are too few."""
        if len(values) < 2:
            return []
        return [Variance(self.inflation * np.var(values, axis=0, ddof=1), len(values) - 1)]


def _nudged(model: Model, draw: int) -> Model:
    """The members' draws are independent and would average out, whereas another sample would move
    all members alike. So the draws are enlarged by what the average takes away."""
    squares = np.zeros(len(model.targets))
    for ensemble in model.ensembles:
        squares[list(ensemble.targets)] += (ensemble.shares**2).sum()
    ensembles = [
        replace(e, weights=e.weights + NUDGE / np.sqrt(squares[e.targets[0]]) * e.draws[:, draw])
        for e in model.ensembles
        if e.draws is not None
    ]
    return replace(model, ensembles=ensembles)


def row_variance(
    terms: np.ndarray, units: np.ndarray, figure: Callable[[np.ndarray], np.ndarray]
) -> list[Variance]:
    """Of figure(mean of terms (rows, ...)), by leaving out blocks of whole units in turn."""
    codes = np.unique(units, return_inverse=True)[1]
    blocks = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % MOST_BLOCKS
    count = blocks.max() + 1
    if count < 2:
        return []
    kept = blocks != np.arange(count)[:, None]
    means = np.tensordot(kept / kept.sum(axis=1, keepdims=True), terms, 1)
    return [Variance((count - 1) * np.var([figure(mean) for mean in means], axis=0), count - 1)]


def half_width(variances: list[Variance]) -> Any:
    """Of a 95% interval, with Welch and Satterthwaite's degrees of freedom; NaN if unknown."""
    if not variances:
        return np.nan
    total = sum(variance.value for variance in variances)
    with np.errstate(all="ignore"):
        freedom = 1 / sum((v.value / total) ** 2 / v.freedom for v in variances)
    return np.where(total == 0, 0, critical_t(freedom) * np.sqrt(total))


def critical_t(freedom: Any) -> Any:
    return stdtrit(freedom, 0.975)
