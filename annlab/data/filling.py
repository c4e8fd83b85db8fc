"""Estimates of numbers that were not reported, from the rest of their rows, without the target.

An estimate is a weighted mean of the donors' values and of a linear regression on the row's other
features. Those may be blank too, so the regression is made in rounds, as in chained equations.
"""

from dataclasses import dataclass, replace

import numpy as np

from annlab.data.donors import Donors, powers
from annlab.data.encoding import Encoding
from annlab.data.ridge import ridge

ROUNDS = 2
MOST_ROWS = 2000  # of a regression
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
    variances: np.ndarray  # of the last round's errors
    donors: Donors

    @classmethod
    def of(cls, features: np.ndarray, encoding: Encoding) -> "Filling":
        codes, estimated, width = (
            encoding.codes,
            encoding.with_blanks("unknown", "own"),
            len(features.T),
        )
        measured = np.where((features == codes) & estimated, np.nan, features)
        knee = np.array([_knee(column[~np.isnan(column)]) for column in measured.T])
        warped = _warped(measured, knee)
        offset, scale = np.nanmean(warped, axis=0), np.nanstd(warped, axis=0)
        varied = encoding.numeric & (scale > 1e-7 * np.abs(offset))
        z = (warped - offset) / (scale := np.where(varied, scale, 1.0))
        ends = np.nanmin(measured, axis=0), np.nanmax(measured, axis=0)
        limits = np.where(encoding.with_blanks("absent"), encoding.typical, ends)
        slopes, intercepts, _ = _regressions(z, np.nan_to_num(z), estimated)
        donors = Donors.of(z, estimated, np.nan_to_num(z) @ slopes + intercepts)
        rounds = np.zeros((0, width, width)), np.zeros((0, width)), np.ones(width)
        found = cls(codes, estimated, knee, offset, scale, limits, *rounds, donors)
        for _ in range(ROUNDS):
            slopes, intercepts, variances = _regressions(z, found._moments(z)[0], estimated)
            found = replace(
                found,
                slopes=np.vstack([found.slopes, slopes[None]]),
                intercepts=np.vstack([found.intercepts, intercepts]),
                variances=variances,
            )
        return found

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

    def variances_of(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) of each estimate, as a share of its feature's; else 0."""
        return self._moments(self._z(features))[1]

    def ends(self, features: np.ndarray) -> np.ndarray:
        """(2, rows, features) a low and a high value that each blank may well hide."""
        mean, variance = self._moments(self._z(features))
        reach = REACH * np.sqrt(np.where(self.estimated, variance, 1))
        ends = np.array([self._values(mean - reach), self._values(mean + reach)])
        return np.where(self.estimated, ends.clip(*self.limits), ends)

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
                sure = weights.sum(axis=1) > donors.doubt[place]
                lent[some[sure], place] = features[donors.rows[weights[sure].argmax(axis=1)], place]
        return lent

    def _z(self, features: np.ndarray) -> np.ndarray:
        z = (_warped(features, self.knee) - self.offset) / self.scale
        return np.where(self.gaps(features), np.nan, z)

    def _values(self, z: np.ndarray) -> np.ndarray:
        warped = z * self.scale + self.offset
        return np.where(self.knee > 0, self.knee * np.sinh(warped * (self.knee > 0)), warped)

    def _moments(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, features) z with its estimates, and their variances."""
        mean, variance = z.copy(), np.zeros(z.shape)
        lacking, offered = np.flatnonzero(np.isnan(z).any(axis=1)), powers(self.donors.values)
        for rows in np.array_split(lacking, len(lacking) // BLOCK + 1):
            own, doubt = z[rows], self.donors.doubt
            total, sums, squares = self.donors.weights(own) @ offered
            total, line = total + doubt, np.zeros(own.shape)
            found = np.where(np.isnan(own), sums / total, own)
            for slopes, intercepts in zip(self.slopes, self.intercepts):
                line = found @ slopes + intercepts
                found = np.where(np.isnan(own), (sums + doubt * line) / total, own)
            second = (squares + doubt * (line**2 + self.variances)) / total
            mean[rows], variance[rows] = found, (second - found**2).clip(0) * np.isnan(own)
        return mean, variance


def _regressions(
    z: np.ndarray, filled: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each `wanted` feature on the others: the slopes, intercepts and errors' variances."""
    width, order = len(wanted), np.random.default_rng(0).permutation(len(z))
    slopes, intercepts, variances = np.zeros((width, width)), np.zeros(width), np.ones(width)
    for place in np.flatnonzero(wanted):
        rows, others = order[~np.isnan(z[order, place])][:MOST_ROWS], np.arange(width) != place
        if len(rows) > 3:
            found = ridge(filled[rows][:, others], z[rows, place])
            errors, slopes[others, place], intercepts[place] = found
            variances[place] = errors @ errors
    return slopes, intercepts, variances


def _knee(values: np.ndarray) -> float:
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    skewed = values.min() > 0 and np.mean(centred**3) > SKEWED * np.mean(centred**2) ** 1.5
    return 0.3 * float(np.quantile(values, 0.1)) if skewed and np.ptp(values) else 0.0


def _warped(x: np.ndarray, knee: np.ndarray) -> np.ndarray:
    return np.where(knee > 0, np.arcsinh(x / (knee + (knee == 0))), x)
