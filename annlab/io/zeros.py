"""Formulas that were dragged down past the data leave rows of zeros, which nobody measured."""

import numpy as np
import pandas as pd

from annlab.io.identifiers import is_identifier
from annlab.io.numbers import as_text, matches, to_floats
from annlab.io.statistics import FEWEST_OTHERS

_BLANK = "(?i:.*(blank|control).*)"


def zero_rows(table: pd.DataFrame) -> np.ndarray:
    """(rows,) true for the closing rows whose numbers, run numbers aside, are all zero.

    A blank control stays if the table leaves room for one, and it is alone or has a label.
    """
    found = np.zeros(len(table), bool)
    if not any(to_floats(column.iloc[-1:])[0] == 0 for _, column in table.items()):
        return found
    columns = [column for _, column in table.items() if not is_identifier(column)]
    values = np.array([to_floats(column) for column in columns]).reshape(-1, len(table))
    zero, empty = values == 0, np.isnan(values)
    found = _closing(zero.any(axis=0) & (zero | empty).all(axis=0))
    if not found.any() or (~found).sum() < FEWEST_OTHERS:
        return np.zeros(len(table), bool)
    numeric = ~empty[:, ~found].all(axis=1)
    levels = [np.unique(column[~np.isnan(column)]) for column in values[numeric][:, ~found]]
    coded = np.array([0 < len(v) <= 9 and v[0] == -v[-1] != 0 for v in levels], bool)
    real = ~zero[numeric][~coded].any(axis=0)  # the centre points of a design in coded units
    real &= zero[numeric].any(axis=0)
    if _allows_blank(levels):
        named = np.any([matches(as_text(column), _BLANK) for _, column in table.items()], axis=0)
        labelled = (empty & np.array([column.notna() for column in columns]))[~numeric].any(axis=0)
        real |= named | labelled | (zero[numeric].all(axis=0) & (found.sum() == 1))
    return _closing(found & ~real)


def _closing(rows: np.ndarray) -> np.ndarray:
    return np.logical_and.accumulate(rows[::-1])[::-1]


def _allows_blank(levels: list[np.ndarray]) -> bool:
    """Whether all settings could be zero at once, as a dose and a time can and a pH cannot.

    `levels` has each column's sorted values. The last is the result, which may be far from zero.
    """
    untried = [values for values in levels[:-1] if values[0] > 0]
    return len(untried) <= 2 and all(3 * values[0] <= values[-1] for values in untried)
