"""A quick model of the targets, by which to judge blanks before the real model is fitted."""

from collections.abc import Iterator

import numpy as np

from annlab.data.ridge import ridge

MOST_ROWS, MOST_MULTIPLIED, MOST_USED = 1500, 12, 125
FEWEST_ROWS = 3
BETTER = 0.6  # of the squared error on the rows with gaps, which other values must not pass
LIGHTEST = 0.02  # a row's least weight, where a complete row has 1


class Pilot:
    """A quick ridge regression of the targets on a quadratic in the features."""

    def __init__(self, features: np.ndarray, numeric: np.ndarray, y: np.ndarray) -> None:
        self.features, self.numeric, self.y = features, numeric, y
        self.marks: list[np.ndarray] = []
        pull = np.abs(self._scaled(features).T @ _standard(y - np.nanmean(y, axis=0))).max(axis=1)
        ranked = np.argsort(-pull, kind="stable")[:MOST_USED]
        self.used, self.multiplied = ranked, ranked[numeric[ranked]][:MOST_MULTIPLIED]

    def settle(self, place: int, values: np.ndarray, mark: np.ndarray) -> None:
        self.features[:, place] = values
        self.marks += [mark] * bool(mark.any())

    def likelihoods(
        self, place: int, values: np.ndarray, gaps: np.ndarray, marked: bool = False
    ) -> list[np.ndarray]:
        """The logarithms for the left-out rows with gaps and for the others, of each target.

        `values` are those of one feature. Rows with gaps may scatter more than the others.
        """
        found = []
        for rows, y in self._samples(gaps):
            terms = self._terms(rows, place, values[rows], gaps[rows] & marked)
            squares = ridge(terms, y)[0] ** 2 + 1e-12
            parts = squares[gaps[rows]], squares[~gaps[rows]]
            apart = parts[0].mean() > parts[1].mean()
            variances = [(part if apart else squares).mean() for part in parts]
            found += [-(np.log(v) + part / v) / 2 for part, v in zip(parts, variances)]
        return found

    def predicts_gaps(self, place: int, values: np.ndarray, gaps: np.ndarray) -> bool:
        """Whether a fit to the other rows predicts those with gaps much better from these values.

        Otherwise the values could only serve as a mark.
        """
        for rows, y in self._samples(gaps):
            both, lacking = np.append(values[rows], self.features[rows, place]), gaps[rows]
            new, old = np.split(self._terms(np.tile(rows, 2), place, both, lacking[:0]), 2)
            _, slopes, level = ridge(new[~lacking], y[~lacking])
            errors = [np.sum((terms @ slopes + level - y)[lacking] ** 2) for terms in (new, old)]
            if errors[0] < BETTER * errors[1]:
                return True
        return False

    def weights(self, variances: np.ndarray) -> np.ndarray:
        """(rows,) the inverse of each row's error variance, where a complete row has 1.

        That variance is linear in the `variances` (rows, inputs) of the row's estimates. Its
        slopes come from left-out rows, by iteratively reweighted least squares.
        """
        from scipy.optimize import nnls

        parts, found = np.column_stack([np.ones(len(variances)), variances]), []
        for rows, y in self._samples(np.greater(variances.sum(axis=1), 0), 0):
            first, weights = self.used[0], np.ones(len(y))
            terms = self._terms(rows, first, self.features[rows, first], rows[:0])
            for _ in range(3):
                squares = ridge(terms, y, weights)[0] ** 2 * weights.sum() / weights + 1e-12
                for _ in range(3):
                    slopes = nnls(parts[rows] * weights[:, None], squares * weights)[0]
                    slopes[0] = max(slopes[0], LIGHTEST * squares.mean())
                    weights = (slopes[0] / (parts[rows] @ slopes)).clip(LIGHTEST)
            found.append(slopes[0] / (parts @ slopes))
        return np.mean(found, axis=0).clip(LIGHTEST) if found else parts[:, 0]

    def _samples(
        self, gaps: np.ndarray, fewest: int = FEWEST_ROWS
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each target's rows and values. Of many rows, about half are to have gaps."""
        luck = np.random.default_rng(0).random(len(gaps))
        order = np.argsort(luck * np.where(gaps, gaps.mean(), 1 - gaps.mean()))
        for target in self.y.T:
            rows = order[~np.isnan(target[order])][:MOST_ROWS]
            if gaps[rows].any() and (~gaps[rows]).sum() >= fewest and len(rows) > FEWEST_ROWS:
                yield rows, _standard(target[rows])

    def _terms(
        self, rows: np.ndarray, place: int, values: np.ndarray, mark: np.ndarray
    ) -> np.ndarray:
        """(rows, terms) with the `values` of one feature in these rows, and a mark of its gaps."""
        z, own, mark = self._scaled(self.features[rows]), _standard(values)[:, None], mark[:, None]
        others = z[:, self.multiplied[self.multiplied != place]]
        left, right = np.triu_indices(others.shape[1])
        first = [z[:, self.used[self.used != place]], own, *(2.0 * m[rows] for m in self.marks)]
        second = [others[:, left] * others[:, right], own * others, own**2]
        if mark.any():
            first, second = [*first, 2.0 * mark], [*second, mark * others]
        return np.column_stack([*first, *(0.3 * each for each in second)])

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return np.where(self.numeric, _standard(features), 2 * (features - features.mean(axis=0)))


def _standard(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values)
    spread = values.std(axis=0)
    varied = spread > 1e-7 * np.abs(values).max(axis=0)
    return (values - values.mean(axis=0)) / np.where(varied, spread, np.inf)
