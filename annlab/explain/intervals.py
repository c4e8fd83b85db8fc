"""How far an importance would move with another sample of rows.

It would move for two reasons, whose variances add: the networks would be fitted differently, and
their behaviour would be averaged over other rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annlab.model.model import Model
from annlab.model.run import Fold

MOST_BLOCKS = 30  # of rows, that are left out in turn
JACKKNIFE_FOLDS = range(3, 11)  # with more, it would mostly enlarge the luck of training
NUDGED_MODELS = 6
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
        if len(folds) in JACKKNIFE_FOLDS:
            return cls.jackknife(folds)
        if any(ensemble.draws is None for ensemble in model.ensembles):
            return cls([], 0.0)
        return cls([_nudged(model, turn) for turn in range(NUDGED_MODELS)], NUDGE**-2)

    @classmethod
    def jackknife(cls, folds: list[Fold]) -> "Refits":
        """Any two of k fold models share all but a (k - 1)th of their rows.

        It also enlarges the luck of training, which needs no enlarging. But one fit a fold cannot
        tell the two apart, and any smaller factor fails where that luck is small.
        """
        count = len(folds)
        return cls([fold.model for fold in folds], (count - 1) ** 2 / count)

    def variance(self, values: list[np.ndarray]) -> list[Variance]:
        """From a figure for each of the models; nothing if there are too few."""
        if len(values) < 2:
            return []
        return [Variance(self.inflation * np.var(values, axis=0, ddof=1), len(values) - 1)]

    def real_part(self, effects: list[np.ndarray]) -> np.ndarray:
        """What is left of the size of signed effects (rows, ...) without the noise of fitting.

        `effects` holds the saved model's, and then each refit's. Noise never cancels in a size, so
        an idle input's is above zero, and the more so for a category with many levels.
        """
        own, *refitted = effects
        noise = sum(variance.value.mean(axis=0) for variance in self.variance(refitted))
        return np.sqrt((1 - noise / (own**2).mean(axis=0).clip(1e-100)).clip(0))


def _nudged(model: Model, turn: int) -> Model:
    """The weights moved a little along draws of their errors, by Laplace's approximation.

    The members' draws are independent and would average out, whereas another sample would move
    all members alike. So the draws are enlarged by what the average takes away. A large average
    keeps few draws of each member, and random signs make new sets of them.
    """
    random = np.random.default_rng(turn)
    squares = np.zeros(len(model.targets))
    for ensemble in model.ensembles:
        squares[list(ensemble.targets)] += (ensemble.ensemble_weights**2).sum()
    ensembles = []
    for ensemble in model.ensembles:
        assert ensemble.draws is not None
        members, count, _ = ensemble.draws.shape
        draws = ensemble.draws[:, turn % count] * random.choice([-1.0, 1.0], (members, 1))
        size = NUDGE / np.sqrt(squares[ensemble.targets[0]])
        ensembles.append(replace(ensemble, weights=ensemble.weights + size * draws))
    return replace(model, ensembles=ensembles)


def row_variance(
    terms: np.ndarray, clusters: np.ndarray, figure: Callable[[np.ndarray], np.ndarray]
) -> list[Variance]:
    """Of figure(mean of terms (rows, ...)), by leaving out blocks of whole units in turn.

    `clusters` is (rows,), or (rows, 2) for terms that come from a pair of rows.
    """
    codes = np.unique(clusters, return_inverse=True)[1].reshape(len(terms), -1)
    blocks = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % MOST_BLOCKS
    count = blocks.max() + 1
    kept = (blocks != np.arange(count)[:, None, None]).all(axis=2)
    if not kept.any(axis=1).all():
        return []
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
    from scipy.special import stdtrit  # slow to import, and a run without a report never needs it

    return stdtrit(freedom, 0.975)
