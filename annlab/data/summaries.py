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
_GRADES = ("average", "moyenne", "media", "média")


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
        return among_numbers | _closing_extremes(columns, spread)
    named = centre | spread
    # Each block of summaries follows the rows that it sums up.
    blocks = np.cumsum(~named & np.r_[True, named[:-1]])
    closing = named & (blocks == blocks[-1])
    values = np.column_stack([to_floats(column.to_pandas()) for column in columns])
    if closing.all() or not centre[closing].any():
        closing[:] = False
    else:
        row = int((closing & centre).argmax())
        agrees = _agreement(values[row], values[~named])
        cells = [column[row].as_py() for column in columns]
        graded = not agrees.any() and all(cells) and any(c.lower() in _GRADES for c in cells)
        alone = not centre[~closing].any() and centre.sum() <= 2
        closing &= (alone and not graded) or bool(len(agrees) > 1 and agrees.all())
    summary = among_numbers | closing
    checked = np.flatnonzero(centre)[:200]
    found = [_agreement(values[row], values[~named & (blocks == blocks[row])]) for row in checked]
    if 2 * sum(len(agrees) and agrees.all() for agrees in found) > len(found):
        return summary | (named & np.isin(blocks, blocks[centre]))
    return summary


def _closing_extremes(columns: list[pa.Array], named: np.ndarray) -> np.ndarray:
    """(rows,) the named rows at the end, if some hold each column's least and greatest value."""
    closing = np.logical_and.accumulate(named[::-1])[::-1]
    if closing.sum() < 2 or closing.all():
        return np.zeros(len(named), bool)
    values = np.column_stack([to_floats(column.to_pandas()) for column in columns])
    ends = (extreme.reduce(values[~closing]) for extreme in (np.fmin, np.fmax))
    found = [((values[closing] == end) | np.isnan(values[closing])).all(1).any() for end in ends]
    return closing & all(found)


def _agreement(row: np.ndarray, above: np.ndarray) -> np.ndarray:
    """For each number in `row`, whether it is about the mean or the sum of those above it."""
    known = np.isfinite(row) & (np.isfinite(above).sum(axis=0) > 1)
    above = np.where(np.isfinite(above), above, np.nan)[:, known]
    with np.errstate(all="ignore"):
        sums, counts = np.nansum(above, axis=0), np.isfinite(above).sum(axis=0)
        is_sum, is_mean = (np.isclose(row[known], v, rtol=0.01) for v in (sums, sums / counts))
    return is_sum | is_mean
