"""Rows that sum up other rows, such as "Mean" and "Total", are not measurements."""

import numpy as np
import pyarrow as pa

from annlab.io.numbers import matches, to_floats
from annlab.io.statistics import STATISTICS, last_digit, statistics_of

_END = r"( values?| ?\(.*\))?[.:]?"
CENTRE = (
    "(?i:(grand |overall |sub-?)?(mean|average|avg|total|totals|sum|moyenne|mittelwert|summe"
    f"|gesamt|media|média|promedio|平均值?|合计){_END})"
)
SPREAD = (
    r"(?i:(s\.?d|s\.?e|rsd|c\.?o?v|std?\.? ?(dev|error)?|standard (deviation|error)|variance"
    f"|min|minimum|max|maximum|median|range|count|n){_END})"
)
CLOSE = 0.02  # the share by which a statistic may be off, as when it was worked out by hand


def summary_rows(columns: list[pa.Array], worded: np.ndarray) -> np.ndarray:
    """(2, rows) true for summaries, and for a lone row that is only named like one.

    `worded` (rows, columns) marks the cells that are words.

    "Average" may be a grade, "max" a dose and "SD" sawdust, so the word alone is never enough.
    Most rows that have it must hold that statistic, of the block above them or of the table.
    """
    labels = np.full(len(worded), "", object)
    centre = np.zeros(len(worded), bool)
    for place in np.flatnonzero(worded.any(axis=0))[::-1]:
        rows = np.flatnonzero(worded[:, place])
        encoded = columns[place].take(rows).dictionary_encode()
        codes, words = encoded.indices.to_numpy(), encoded.dictionary
        is_centre, is_spread = (matches(words, pattern)[codes] for pattern in (CENTRE, SPREAD))
        named = is_centre | (is_spread & ~centre[rows])
        labels[rows[named]] = np.array(words.to_pylist(), object)[codes[named]]
        centre[rows[is_centre]] = True
    named = labels != ""
    if named.all() or not named.any():
        return np.zeros((2, len(named)), bool)
    values = np.column_stack([to_floats(column.to_pandas()) for column in columns])
    blocks = np.cumsum(~named & np.r_[True, named[:-1]])  # summaries follow what they sum up
    summary, overall = np.zeros(len(named), bool), _statistics(values[~named])
    for label in set(labels[named]):
        own = np.flatnonzero(labels == label)
        checked, kinds = own[:50], slice(2) if centre[own[0]] else slice(2, None)
        agreeing = sum(
            _agrees(values[row], overall[kinds])
            or _agrees(values[row], _statistics(values[~named & (blocks == blocks[row])])[kinds])
            for row in checked
        )
        summary[own] = 2 * agreeing > len(checked)
    for label in set(labels[named & ~summary]):  # a spread of any kind goes with its mean
        own = labels == label
        summary[own] = np.isin(blocks[own], blocks[summary & centre]).all()
    doubtful = centre & ~summary
    return np.array([summary, doubtful & (doubtful.sum() == 1)])


def _statistics(values: np.ndarray) -> np.ndarray:
    """(statistics, columns) the mean and the sum first; NaN for a column without numbers."""
    numbers = [column[np.isfinite(column)] for column in values.T]
    with np.errstate(all="ignore"):
        found = [statistics_of(each) if len(each) > 1 else np.nan for each in numbers]
    return np.column_stack(np.broadcast_arrays(*found, np.zeros(STATISTICS))[:-1])


def _agrees(row: np.ndarray, statistics: np.ndarray) -> bool:
    """Whether the row's last number is such a statistic, and most others are the same one."""
    filled = np.flatnonzero(np.isfinite(row))
    if not len(filled):
        return True
    # A single number would agree by chance with a statistic that is rounded to it.
    steps = np.array([last_digit(cell) for cell in row[filled]]) * (len(filled) > 1)
    slack = np.maximum(CLOSE * np.abs(row[filled]), 0.5 * steps)
    close = np.abs(statistics[:, filled] - row[filled]) <= slack
    close = close.any(axis=0, keepdims=True) if len(close) == 2 else close  # sums beside means
    return bool((close[:, -1] & (close.mean(axis=1) > 0.6)).any())
