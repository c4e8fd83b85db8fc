"""Rows that lend their values to the blanks of rows like them, as those of one mix do.

A donor's weight is exp(sum of bonus - precision * difference^2), over the features that both rows
have. A blank's regression has the weight `fallback`. All three are learnt by hiding known cells.
"""

from dataclasses import dataclass, replace

import numpy as np

MOST_DONORS, MOST_CELLS = 1000, 40_000  # the latter are donors x features
HIDDEN_CELLS = 1200
LARGEST = 300.0  # of a weight's logarithm
WORTH = 0.95  # of the squared error without donors; with more, they are not kept
SPREAD = 7.0  # of the prior on the parameters


@dataclass(frozen=True)
class Donors:
    rows: np.ndarray  # (donors,) positions among the training rows
    values: np.ndarray  # (donors, features) standardised; NaN for a blank
    bonus: np.ndarray  # (features,)
    precision: np.ndarray  # (features,)
    fallback: np.ndarray  # (features,)

    @classmethod
    def of(cls, z: np.ndarray, wanted: np.ndarray, rival: np.ndarray) -> "Donors":
        """For the `wanted` features of the rows `z`, whose other source would give `rival`."""
        from scipy.optimize import minimize

        random, width = np.random.default_rng(0), z.shape[1]
        distinct = np.unique(np.nan_to_num(z, nan=np.inf), axis=0, return_index=True)[1]
        rows = np.sort(random.permutation(distinct)[: min(MOST_DONORS, MOST_CELLS // width)])
        values = z[rows]
        row, place = random.permutation(np.argwhere(~np.isnan(values) & wanted))[:HIDDEN_CELLS].T
        if not len(row):
            return cls(rows[:0], values[:0], *np.ones((3, width)))
        cells, asking = np.arange(len(row)), values[row]
        truth, rival = asking[cells, place], rival[rows[row], place]
        asking[cells, place] = np.nan
        offered = values[:, place].T
        offered[cells, row] = np.nan
        has, offered = ~np.isnan(offered), np.nan_to_num(offered)
        # (known, known, z, z^2) against (known, z^2, z, known) gives the count and the squares.
        left, right = powers(asking)[[0, 2, 1, 0]], powers(values)[[0, 0, 1, 2]]
        left, right = np.hstack(list(left)), np.hstack(list(right))
        start = np.repeat([1.0, 1.0, 2.0], width)

        def misfit(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            bonus, (precision, fallback) = (
                parameters[:width],
                np.exp(parameters[width:]).reshape(2, -1),
            )
            logs = (left * np.r_[bonus, -precision, 2 * precision, -precision]) @ right.T
            weights = np.exp(logs.clip(-60, LARGEST)) * has
            total = weights.sum(axis=1) + fallback[place]
            found = ((weights * offered).sum(axis=1) + fallback[place] * rival) / total
            pull = (found - truth) / total
            a, b, c, d = (pull @ ((weights * (offered - found[:, None])) @ right * left)).reshape(
                4, -1
            )
            by_fallback = np.bincount(place, pull * (rival - found), width) * fallback
            return found - truth, np.r_[a, precision * (2 * c - b - d), by_fallback]

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            (errors, slope), away = misfit(parameters), (parameters - start) / SPREAD
            return (errors @ errors + away @ away) / 2, slope + away / SPREAD

        bounds = np.repeat([(0, 8), (-6, 8), (-10, 40)], width, axis=0)
        best = minimize(objective, start, jac=True, bounds=bounds, options={"maxiter": 40}).x
        found = cls(rows, values, best[:width], *np.exp(best[width:]).reshape(2, -1))
        errors = misfit(best)[0]
        charge = np.exp(2 * (width + wanted.sum()) / len(errors))  # for the parameters, as in AIC
        useful = charge * errors @ errors < WORTH * ((rival - truth) ** 2).sum()
        return found if useful else found.among(rows[:0])

    def among(self, rows: np.ndarray) -> "Donors":
        kept = np.isin(self.rows, rows)
        return replace(self, rows=self.rows[kept], values=self.values[kept])

    @property
    def slopes(self) -> np.ndarray:
        """(3, features, donors) of a weight's logarithm, on the `powers` of the row that asks."""
        known, z, square = powers(self.values)
        constant = known * self.bonus - square * self.precision
        return np.stack([constant.T, (2 * z * self.precision).T, -(known * self.precision).T])

    def weights(self, z: np.ndarray) -> np.ndarray:
        """(rows, donors)"""
        return np.exp((powers(z) @ self.slopes).sum(axis=0).clip(max=LARGEST))


def powers(z: np.ndarray) -> np.ndarray:
    """(3, rows, features) 1, z and z^2; each is 0 for a blank."""
    values = np.where(known := ~np.isnan(z), z, 0)
    return np.stack([known, values, values * values])
