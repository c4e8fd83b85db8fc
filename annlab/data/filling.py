"""Estimates of numbers that were not reported, from the rest of their rows, without the target.

An estimate is a weighted mean of the donors' values and of a linear regression on the row's other
features. Those may be blank too, so the regression is made in rounds, as in chained equations.
That takes only sums and products, which every export can write.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from annlab.data.donors import Donors, powers
from annlab.data.encoding import Encoding
from annlab.data.normal import Normal
from annlab.data.ridge import ridge

ROUNDS = 3
MOST_ROWS = 2000  # of a regression, and of the normal
BLOCK = 1000  # rows that meet the donors at a time
SKEWED = 1.0  # a positive feature with a greater skew is estimated in its logarithm
REACH = 3**0.5  # deviations to the outer nodes of a three-point Gauss-Hermite rule


@dataclass(frozen=True)
class Filling:
    """It takes features in which a blank is its `Blank.code`. Vectors are (features,)."""

    codes: np.ndarray  # NaN for a feature that has none, or whose blanks are zeros
    estimated: np.ndarray  # true for those whose blanks are estimated
    knee: np.ndarray  # z = (asinh(x / knee) - offset) / scale, without asinh if the knee is 0
    offset: np.ndarray
    scale: np.ndarray
    limits: np.ndarray  # (2, features) of an estimate; both `Blank.typical` if it is not estimated
    slopes: np.ndarray  # (rounds, features, features) column j gives feature j
    intercepts: np.ndarray  # (rounds, features)
    donors: Donors
    normal: Normal  # of z; it gives the regression's errors for any set of blanks

    @classmethod
    def of(cls, features: np.ndarray, encoding: Encoding) -> "Filling":
        codes, estimated = encoding.codes, encoding.with_blanks("unknown", "own")
        measured = np.where((features == codes) & estimated, np.nan, features)
        knee = np.array([_knee(column[~np.isnan(column)]) for column in measured.T])
        warped = _warped(measured, knee)
        offset, scale = np.nanmean(warped, axis=0), np.nanstd(warped, axis=0)
        varied = encoding.numeric & (scale > 1e-7 * np.abs(offset))
        z = (warped - offset) / (scale := np.where(varied, scale, 1.0))
        ends = np.nanmin(measured, axis=0), np.nanmax(measured, axis=0)
        limits = np.where(encoding.with_blanks("absent"), encoding.typical, ends)
        slopes, intercepts, lines = _regressions(z, estimated)
        normal = Normal.of(np.random.default_rng(0).permutation(z)[:MOST_ROWS])
        sources = slopes, intercepts, Donors.of(z, estimated, lines), normal
        return cls(codes, estimated, knee, offset, scale, limits, *sources)

    def among(self, rows: np.ndarray) -> "Filling":
        """With these training rows as its only donors."""
        return replace(self, donors=self.donors.among(rows))

    def gaps(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) the blanks that are estimated."""
        return (features == self.codes) & self.estimated

    def filled(self, features: np.ndarray) -> np.ndarray:
        if not (blanks := features == self.codes).any():
            return features
        estimates = self._values(self._moments(self._z(features))[0]).clip(*self.limits)
        return np.where(blanks, estimates, features)

    def variances(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) of each estimate, as a share of its feature's; else 0."""
        return self._moments(self._z(features), True)[1]

    def alternatives(self, features: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """(2, gaps, features) for each of the gaps, its row with a low and a high value there.

        The row's other gaps move too, by a column of the root of their covariance. So the squared
        changes of a linear function add up to its variance, even if the gaps share a fixed total.
        """
        mean, variance = self._moments(self._z(features), True)
        _, places, covariances = self.normal.given(np.where(gaps, np.nan, mean))
        rows, ranks = np.nonzero(np.take_along_axis(gaps, places, axis=1))
        own = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2)).clip(1e-100)
        sizes, axes = np.linalg.eigh(covariances / own[:, None] / own[:, :, None])
        roots = (axes * np.sqrt(sizes.clip(0))[:, None]) @ axes.swapaxes(1, 2)
        moves = np.zeros((len(rows), gaps.shape[1]))
        np.put_along_axis(moves, places[rows], roots[rows, ranks], axis=1)
        moves *= REACH * np.sqrt(np.where(self.estimated, variance, 1))[rows]
        ends = self._values(mean[rows] + np.array([-moves, moves]))
        ends = np.where(self.estimated, ends.clip(*self.limits), ends)
        return np.where(gaps[rows], ends, features[rows])

    def lent(self, features: np.ndarray) -> np.ndarray:
        """The training rows with a value that was measured in each blank, so that levels and
        repeats stay as they are: the likest donor's if donors prevail, or the nearest to `filled`.
        """
        lent, z, donors = self.filled(features).copy(), self._z(features), self.donors
        blanks = features == self.codes
        for place in np.flatnonzero(blanks.any(axis=0)):
            rows, levels = np.flatnonzero(blanks[:, place]), features[~blanks[:, place], place]
            levels, middles = np.unique(levels), lent[rows, place]
            lent[rows, place] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, middles)]
            has = ~np.isnan(donors.values[:, place]) & self.estimated[place]
            for some in np.array_split(rows, len(rows) // BLOCK + 1) if has.any() else []:
                weights = donors.weights(z[some]) * has
                sure = weights.sum(axis=1) > donors.fallback[place]
                lent[some[sure], place] = features[donors.rows[weights[sure].argmax(axis=1)], place]
        return lent

    def _z(self, features: np.ndarray) -> np.ndarray:
        z = (_warped(features, self.knee) - self.offset) / self.scale
        return np.where(self.gaps(features), np.nan, z)

    def _values(self, z: np.ndarray) -> np.ndarray:
        warped = z * self.scale + self.offset
        return np.where(self.knee > 0, self.knee * np.sinh(warped * (self.knee > 0)), warped)

    def _moments(self, z: np.ndarray, spread: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """(rows, features) z with its estimates and, if the `spread` is wanted, their variances."""
        mean, variance = z.copy(), np.zeros(z.shape)
        lacking, offered = np.flatnonzero(np.isnan(z).any(axis=1)), powers(self.donors.values)
        for rows in np.array_split(lacking, len(lacking) // BLOCK + 1):
            own, fallback = z[rows], self.donors.fallback
            total, sums, squares = self.donors.weights(own) @ offered
            total = total + fallback
            mean[rows], line = _rounds(
                own, self.slopes, self.intercepts, sums / total, fallback / total
            )
            if spread:
                centre, places, covariances = self.normal.given(own)
                errors = np.zeros(own.shape)
                np.put_along_axis(errors, places, np.diagonal(covariances, 0, 1, 2), axis=1)
                second = (squares + fallback * (line**2 + errors + (line - centre) ** 2)) / total
                variance[rows] = (second - mean[rows] ** 2).clip(0) * np.isnan(own)
        return mean, variance


def _rounds(
    z: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray, lent: Any = 0.0, share: Any = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """z with `lent` + `share` * regression in its blanks, and the last round's regression."""
    found, line = np.where(gaps := np.isnan(z), lent, z), np.zeros(z.shape)
    for matrix, constants in zip(slopes, intercepts):
        line = found @ matrix + constants
        found = np.where(gaps, lent + share * line, z)
    return found, line


def _regressions(z: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rounds' slopes and intercepts, and what they give for each cell once it is hidden.

    A feature is regressed on what the earlier rounds make of its row without it. Otherwise it would
    be read back from the estimates that it helped to make.
    """
    width, order = len(wanted), np.random.default_rng(0).permutation(len(z))
    places: list[int] = np.flatnonzero(wanted).tolist()
    slopes, intercepts = np.zeros((ROUNDS, width, width)), np.zeros((ROUNDS, width))

    def without(place: int, rows: Any, rounds: int) -> np.ndarray:
        hidden = np.where(np.arange(width) == place, np.nan, z[rows])
        return _rounds(hidden, slopes[:rounds], intercepts[:rounds])[0]

    for step, place in product(range(ROUNDS), map(int, places)):
        if len(rows := order[~np.isnan(z[order, place])][:MOST_ROWS]) > 3:
            found = ridge(without(place, rows, step), z[rows, place])
            _, slopes[step, :, place], intercepts[step, place] = found
    lines = np.zeros(z.shape)
    for place in map(int, places):
        lines[:, place] = without(place, slice(None), ROUNDS)[:, place]
    return slopes, intercepts, lines


def _knee(values: np.ndarray) -> float:
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    skewed = values.min() > 0 and np.mean(centred**3) > SKEWED * np.mean(centred**2) ** 1.5
    return 0.3 * float(np.quantile(values, 0.1)) if skewed and np.ptp(values) else 0.0


def _warped(x: np.ndarray, knee: np.ndarray) -> np.ndarray:
    return np.where(knee > 0, np.arcsinh(x / (knee + (knee == 0))), x)
