"""What the blanks of a numeric input mean: the table's pattern says, or else the target does."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.data.encoding import BLANK, Blank, Encoding
from annlab.data.filling import Filling
from annlab.data.ridge import ridge

MOST_ROWS, MOST_MULTIPLIED, MOST_TERMS = 1500, 12, 250
# The gain in log-likelihood by which each meaning must beat `unknown`.
ODDS = {"unknown": 0.0, "zero": 0.5, "own": 3.0}
FORETOLD = 0.6  # of the squared error on the blank rows with estimates, which zeros must not pass
FEWEST_ROWS = 3  # on either side of a pattern


def meanings(x: pd.DataFrame, y: pd.DataFrame, declared: dict[str, str]) -> dict[str, Blank]:
    """For each number that has blanks. The categories of `x` have none left."""
    found = {}
    for name, column in x.loc[:, x.isna().any()].items():
        found[name] = blank = Blank(declared.get(name, "unknown"), _typical(column))
        if name not in declared:
            found[name] = _absent(x, name, blank) or blank
    open_ = [name for name in found if name not in declared and found[name].meaning != "absent"]
    if not open_:
        return found
    encoding = Encoding.of(x, blanks=found)
    coded = encoding.encode(encoding.coded(x))
    features = Filling.of(coded, encoding).filled(coded)
    pilot = _Pilot(features, encoding.numeric, y.to_numpy(float))
    for name in open_:
        column, place = x[name].to_numpy(), encoding.slices[name].start
        gaps, (low, high) = np.isnan(column), (np.nanmin(column), np.nanmax(column))
        estimates, zeros = features[:, place].copy(), np.nan_to_num(column)
        plain = pilot.likelihoods(place, estimates, gaps)
        gains = {
            "unknown": 0.0,
            "own": _gain(pilot.likelihoods(place, estimates, gaps, True), plain),
        }
        # An amount can be none, but a temperature of 290 to 310 K cannot.
        if low == high or (0 <= low <= 0.75 * high and pilot.foretells(place, zeros, gaps)):
            gains["zero"] = _gain(pilot.likelihoods(place, zeros, gaps), plain)
        best = max(gains, key=lambda meaning: gains[meaning] - ODDS[meaning])
        found[name] = replace(found[name], meaning=best)
        pilot.settle(place, zeros if best == "zero" else estimates, gaps * (best == "own"))
    return found


def _gain(new: list[np.ndarray], old: list[np.ndarray]) -> float:
    """In log-likelihood, less its standard error twice (Vuong, 1989)."""
    gains = [a - b for a, b in zip(new, old)]
    return sum(map(np.sum, gains)) - 2 * np.sqrt(sum(len(each) * each.var() for each in gains))


def _typical(column: pd.Series) -> float:
    return float(column.quantile(0.5, interpolation="lower"))


def _absent(x: pd.DataFrame, name: str, blank: Blank) -> Blank | None:
    """If it is blank just where a category has some levels, or where an amount is zero.

    A width is so for a round section, and a fibre's length for a mix without fibres.
    """
    gaps = x[name].isna()
    if min(gaps.sum(), (~gaps).sum()) < FEWEST_ROWS:
        return None
    others = x.drop(columns=name)
    for cause in others.nunique().sort_values(kind="stable").index:
        if (column := others[cause]).dtype.kind == "f":
            if (gaps == (column == 0)).all():
                return replace(blank, meaning="absent", cause=cause)
        # One of many levels is more likely a source that left the number out.
        elif column.nunique() <= 5 or (column[gaps] == BLANK).all():
            levels = tuple(sorted(column[gaps].unique()))
            if (gaps == column.isin(levels)).all():
                return replace(blank, meaning="absent", cause=cause, levels=levels)
    return None


class _Pilot:
    """A quick ridge regression of the targets on a quadratic in the features."""

    def __init__(self, features: np.ndarray, numeric: np.ndarray, y: np.ndarray) -> None:
        self.features, self.numeric, self.y = features, numeric, y
        self.marks: list[np.ndarray] = []
        pull = np.abs(self._scaled(features).T @ _standard(y - np.nanmean(y, axis=0))).max(axis=1)
        ranked = np.argsort(-pull, kind="stable")[: MOST_TERMS // 2]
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

    def foretells(self, place: int, values: np.ndarray, gaps: np.ndarray) -> bool:
        """Whether a fit to the other rows predicts those with gaps much better from these values.

        Otherwise the values could only serve as a mark.
        """
        for rows, y in self._samples(gaps):
            both, lacking = np.append(values[rows], self.features[rows, place]), gaps[rows]
            new, old = np.split(self._terms(np.tile(rows, 2), place, both, lacking[:0]), 2)
            _, slopes, level = ridge(new[~lacking], y[~lacking])
            errors = [np.sum((terms @ slopes + level - y)[lacking] ** 2) for terms in (new, old)]
            if errors[0] < FORETOLD * errors[1]:
                return True
        return False

    def _samples(self, gaps: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each target's rows and values. Of many rows, about half are to have gaps."""
        luck = np.random.default_rng(0).random(len(gaps))
        order = np.argsort(luck * np.where(gaps, gaps.mean(), 1 - gaps.mean()))
        for target in self.y.T:
            rows = order[~np.isnan(target[order])][:MOST_ROWS]
            if gaps[rows].any() and (~gaps[rows]).sum() >= FEWEST_ROWS:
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
