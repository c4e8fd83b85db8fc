"""Rows that sum up other rows, such as "Mean" and "Total", are not measurements."""

import numpy as np
import pyarrow as pa

from annlab.data.numbers import matches, to_floats

_END = r"( values?| ?\(.*\))?[.:]?"
_CENTRE = (
    "(?i:(grand |overall |sub-?)?(mean|average|avg|total|totals|sum|moyenne|mittelwert|summe"
    f"|gesamt|media|média|promedio|平均值?|合计){_END})"
)
_SPREAD = (
    r"(?i:(s\.?d|s\.?e|rsd|c\.?o?v|std?\.? ?(dev|error)?|standard (deviation|error)|variance"
    f"|min|minimum|max|maximum|median|range|count|n){_END})"
)


def summary_rows(columns: list[pa.Array], worded: np.ndarray) -> np.ndarray:
    """(rows,) true for summaries. `worded` (rows, columns) marks the cells that are words.

    "Average" may be a grade and "SD" sawdust, so the word alone is not enough. It must close the
    table and occur nowhere else, or stand among numbers, or its row must hold the right values.
    """
    count = len(worded)
    centre, spread, among_numbers = np.zeros((3, count), bool)
    first = np.where(worded.any(axis=1), worded.argmax(axis=1), -1)
    for place in np.flatnonzero(worded.any(axis=0)):
        rows = np.flatnonzero(worded[:, place])
        encoded = columns[place].take(rows).dictionary_encode()
        codes = encoded.indices.to_numpy()
        is_centre, is_spread = (matches(encoded.dictionary, p)[codes] for p in (_CENTRE, _SPREAD))
        centre[rows[is_centre]] = True
        spread[rows[is_spread & (first[rows] == place)]] = True
        if (is_centre | is_spread).all() and 2 * len(rows) < len(columns[place].drop_null()):
            among_numbers[rows] = first[rows] == place
    if not centre.any():
        return among_numbers
    named = centre | spread
    # Each block of summaries follows the rows that it sums up.
    blocks = np.cumsum(~named & np.r_[True, named[:-1]])
    closing = named & (blocks == blocks[-1])
    if centre[closing].any() and not centre[~closing].any() and centre.sum() <= 2:
        if closing.all():
            return among_numbers
        return among_numbers | closing
    values = np.column_stack([to_floats(column.to_pandas()) for column in columns])
    checked = np.flatnonzero(centre)[:200]
    right = [_sums_up(values[row], values[~named & (blocks == blocks[row])]) for row in checked]
    if 2 * sum(right) > len(right):
        return among_numbers | (named & np.isin(blocks, blocks[centre]))
    if centre[closing].any() and _sums_up(values[closing & centre][0], values[~closing]):
        return among_numbers | closing
    return among_numbers


def _sums_up(row: np.ndarray, above: np.ndarray) -> bool:
    """Whether each number in `row` is about the mean or the sum of those above it."""
    known = np.isfinite(row) & (np.isfinite(above).sum(axis=0) > 1)
    above = np.where(np.isfinite(above), above, np.nan)[:, known]
    with np.errstate(all="ignore"):
        sums, counts = np.nansum(above, axis=0), np.isfinite(above).sum(axis=0)
        close = [np.isclose(row[known], value, rtol=0.01) for value in (sums, sums / counts)]
    return bool(known.any() and (close[0] | close[1]).all())
