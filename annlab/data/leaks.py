"""A column that restates the target gives a perfect score and a useless model."""

import numpy as np
import pandas as pd

SCREENED_ROWS = 3_000
FEWEST_SPARE_ROWS = 4  # beyond the two that fix each experiment's line


def find_leak(
    x: pd.DataFrame, y: pd.DataFrame, experiments: pd.DataFrame
) -> tuple[str, str, bool] | None:
    """An input that a target is a straight line of, to within rounding, overall or within each
    experiment; that target; and whether it holds overall.

    An experiment is a value of one of the `experiments` columns, a value of an input that has few
    of them (the initial concentration), or an unbroken stretch of rows (a curve).
    """
    numbers = x.select_dtypes(float)
    if x.shape[1] < 2 or numbers.empty:
        return None
    for name, target in y.items():
        known = target.notna().to_numpy()
        values, measured = numbers.to_numpy()[known], target.to_numpy()[known]
        # Each half of the rows is tried too, since one mistyped cell would hide the line.
        halves = [slice(0, None, 2), slice(1, None, 2)] * (len(measured) >= 30)
        together = np.zeros(len(measured), int)
        for rows in [slice(None), *halves]:
            if (place := _restating(values[rows], measured[rows], together[rows])) is not None:
                return numbers.columns[place], str(name), True
        named = [pd.factorize(c[known], use_na_sentinel=False)[0] for _, c in experiments.items()]
        for number, groups in enumerate([*named, *_divisions(x[known])]):
            place = _restating(values, measured, groups)
            if place is not None and (number < len(named) or _is_driven(values, measured, groups)):
                return numbers.columns[place], str(name), not groups.any()
    return None


def _restating(values: np.ndarray, target: np.ndarray, groups: np.ndarray) -> int | None:
    head = slice(SCREENED_ROWS)
    suspects = np.flatnonzero(_explained(values[head], target[head], groups[head]) > 0.95)
    return next((int(p) for p in suspects if _restates(values[:, p], target, groups)), None)


def _is_driven(values: np.ndarray, target: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a second input moves the target within groups, as time does. If none does, the
    first may well be the cause of the target and not its echo."""
    shares = np.sort(_explained(values, target, groups))
    by_chance = (groups.max() + 1) / max(len(groups) - groups.max() - 1, 1)
    return len(shares) > 1 and shares[-2] > min(2 * by_chance + 0.1, 0.5)


def _divisions(x: pd.DataFrame) -> list[np.ndarray]:
    """Ways to divide the rows into experiments, each as a code for every row."""
    few = [c for _, c in x.items() if 1 < c.iloc[:SCREENED_ROWS].nunique() <= min(len(x) / 3, 200)]
    codes = [pd.factorize(c, use_na_sentinel=False)[0] for c in few]
    changes = [np.r_[False, np.diff(code) != 0] for code in codes]
    breaks = [np.zeros(len(x), bool), *(change for change in changes if change.mean() < 1 / 3)]
    for _, column in x.select_dtypes(float).items():
        falls = np.r_[False, np.diff(column.to_numpy()) < -np.ptp(column.to_numpy()) / 10]
        if falls.mean() < 1 / 5:  # a clock that starts again
            breaks.append(falls)
    return [np.cumsum(np.any(breaks, axis=0)), *codes]


def _explained(values: np.ndarray, target: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(columns,) the share of the target's variance within groups that each column explains."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.diff(starts, append=len(groups))
    both = np.column_stack([values, target])[order]
    both /= np.maximum(np.abs(both).max(axis=0), 1e-300)
    both -= np.repeat(np.add.reduceat(both, starts) / sizes[:, None], sizes, axis=0)
    squares, products = (
        np.add.reduceat(both**2, starts),
        np.add.reduceat(both * both[:, -1:], starts),
    )
    explained = (products**2 / np.maximum(squares, 1e-300)).sum(axis=0)
    # A target that has not yet moved in these rows rules nothing out.
    return explained[:-1] / explained[-1] if explained[-1] > 1e-9 else np.ones(values.shape[1])


def _restates(column: np.ndarray, target: np.ndarray, groups: np.ndarray) -> bool:
    count = groups.max() + 1
    if count > 1 and _is_schedule(column, groups):
        return False
    steps = _rounding(column), _rounding(target)
    column, target = (v / np.abs(v).max() if v.any() else v for v in (column, target))
    weights = np.ones(len(column))

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, weights * values)[groups]

    # The second pass leaves out the worst rows, so that one slip of the hand hides nothing.
    for _ in range(2):
        sizes = np.maximum(sums(np.ones(len(column))), 1)
        dx, dy = column - sums(column) / sizes, target - sums(target) / sizes
        slope = sums(dx * dy) / np.maximum(sums(dx**2), 1e-20)
        misfit = np.abs(dy - slope * dx)
        kept, weights = weights, (misfit <= np.quantile(misfit, 0.98, method="higher")) * 1.0
    # Only an experiment in which the target takes three values can show a line.
    levels = pd.Series(target).groupby(groups).nunique().to_numpy()
    telling = levels[groups] > 2
    if np.maximum(levels - 2, 0).sum() < FEWEST_SPARE_ROWS or telling.mean() < 0.5:
        return False
    misfit_of, own, other = misfit[telling], steps[1][telling], (np.abs(slope) * steps[0])[telling]
    # Either the target was computed from the column, or the column was rounded from the target.
    # Then its errors fill its rounding step, which noise about an exact setting does not.
    filled = (
        np.mean(misfit_of > 0.35 * other) > 0.05 and np.mean(misfit_of <= own + 0.7 * other) > 0.95
    )
    within = filled or np.mean(misfit_of <= own) > 0.95
    # Whole numbers round so coarsely that a mere trend could pass without the second test.
    return bool(within and kept @ misfit**2 < 2e-3 * (kept @ dy**2))


def _is_schedule(column: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the experiments share a few values, as sampling times do and results do not."""
    codes, values = pd.factorize(column)
    shared = len(pd.unique(groups * len(values) + codes)) / len(values)
    return len(values) <= 100 and shared >= max(1.5, (groups.max() + 1) / 3)


def _rounding(values: np.ndarray) -> np.ndarray:
    """(rows,) the step to which values were rounded, in decimals or in significant digits, as a
    share of the largest value."""
    largest = max(np.abs(values).max(), 1e-300)
    decades = 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), largest * 1e-6)))
    steps = np.full(len(values), 1e-6 * largest)
    for unit in (decades.max(), decades):
        for digits in range(7):
            scaled = values / unit * 10**digits
            if np.mean(np.abs(scaled - scaled.round()) < 1e-6) > 0.99:
                steps = np.maximum(steps, unit / 10**digits)
                break
    return steps / largest
