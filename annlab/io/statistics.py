"""Rows that hold each column's mean, sum or spread are told by their numbers, without a label.

The centre point of a designed experiment holds the mean of every setting too. So a row counts only
if all its numbers agree with a statistic, and a measurement would hardly do so by chance.
"""

import numpy as np
import pandas as pd

from annlab.io.numbers import to_floats

MOST_ROWS, FEWEST_OTHERS = 8, 4
# The largest chance of a coincidence that is accepted. It is lower for a row that has a name, a
# single number, or sums beside means.
CHANCE, STRICT_CHANCE = 0.1, 1e-4
_MEAN, _SUM, _SPREADS = 0, 1, 7  # places in `statistics_of`, and where its spreads end
STATISTICS = 11


def statistics_rows(table: pd.DataFrame) -> np.ndarray:
    """(rows,) true for a block of statistics at the table's end, or straight under its header."""
    values = np.array([to_floats(column) for _, column in table.items()])
    named = (np.isnan(values) & table.notna().to_numpy().T).any(axis=0)
    found = np.zeros(len(table), bool)
    for end in (slice(None), slice(None, None, -1)):
        for size in range(min(MOST_ROWS, len(table) - FEWEST_OTHERS), 0, -1):
            with np.errstate(all="ignore"):
                if _sums_up(values[:, end], named[end][-size:]):
                    found[end][-size:] = True
                    return found
    return found


def statistics_of(values: np.ndarray) -> np.ndarray:
    """The mean, the sum, five spreads, and then those that a measurement may well repeat."""
    mean, sd, count = values.mean(), values.std(ddof=1), len(values)
    spreads = [sd, values.std(), sd / count**0.5, sd**2, 100 * sd / mean]
    ranks = [np.median(values), values.min(), values.max()]
    return np.nan_to_num([mean, values.sum(), *spreads, *ranks, count])


def _sums_up(values: np.ndarray, named: np.ndarray) -> bool:
    """Whether the last len(named) rows of `values` (columns, rows) are statistics of the others."""
    size, agreements, columns = len(named), [], []
    for column in values:
        others, cells = column[:-size][np.isfinite(column[:-size])], column[-size:]
        if len(others) < 2 or np.isnan(cells).all():
            continue
        steps = np.array([last_digit(cell) for cell in cells])
        slack = 0.5 * steps + 1e-9 * np.abs(others).max()
        agrees = ~(np.abs(cells - statistics_of(others)[:, None]) > slack)  # an empty cell agrees
        if not agrees.any(axis=0).all():
            return False
        agreements.append(agrees)
        columns.append((others, cells, steps))
    if not columns:
        return False
    agree = np.array(agreements)  # (columns, statistics, rows)
    filled = ~np.isnan([cells for _, cells, _ in columns])
    uniform: np.ndarray = np.logical_and.reduce(agree)
    mixed = (agree[:, _MEAN] | agree[:, _SUM]).all(axis=0)
    if not (filled.any(axis=0) & (uniform.any(axis=0) | mixed)).all():
        return False
    chances = [_chance(*column, agrees[_MEAN]) for column, agrees in zip(columns, agree)]
    varying = filled[[np.ptp(others) > 0 for others, _, _ in columns]].sum(axis=0)
    plain = uniform[:_SPREADS].any(axis=0) & ~named & (varying > 1)
    telling = uniform[:_SPREADS].any(axis=0) | mixed
    limits = np.where(plain, CHANCE, STRICT_CHANCE)
    return bool((telling & (np.prod(chances, axis=0) < limits)).any())


def _chance(
    others: np.ndarray, cells: np.ndarray, steps: np.ndarray, is_mean: np.ndarray
) -> np.ndarray:
    """(cells,) about the chance that a real value falls within a given rounding step."""
    levels, spread = np.unique(others), np.sqrt(2 * np.pi) * others.std()
    symmetric = np.allclose(levels + levels[::-1], 2 * others.mean(), 0, 1e-3 * spread)
    expected = np.isnan(cells) | (cells == 2 * others[-1])  # 10, 20, 30, 60 min ends in its sum
    if symmetric or len(levels) <= min(7, len(others) / 2):  # these were set, not measured
        expected |= is_mean | np.isin(cells, levels)
        steps = np.maximum(steps, np.diff(levels).min(initial=spread))
    elif (levels % 1).any():  # among decimals, 52 is as likely a measured 52.0 as a rounded 52.3
        steps = np.where(steps == 1, 5, steps)
    return np.where(expected, 1, np.fmin(steps / spread, 1))


def last_digit(value: float) -> float:
    """The place of the last decimal that is written: 0.01 for 3.25, and 1 for 300."""
    return 10.0 ** -len(np.format_float_positional(value).partition(".")[2])
