"""A column that is named like an identifier may be a variable after all."""

import numpy as np
import pandas as pd

from annlab.data.effects import Effects
from annlab.io.identifiers import FEW_LEVELS, IDS, TAGS, words

NOTICEABLE = 0.1  # a share of the target's remaining variance


def is_variable(column: pd.Series, effects: Effects) -> bool:
    """Whether a column that is named like a label is a measured number or a factor after all.

    The target must depend on it. It does on experiments too, so their numbers, such as 7, B12 or
    Smith 2019, stay labels. So does an `ID`, and a name for what other inputs already describe.
    """
    name, count = words(column.name), column.nunique()
    last = name[-1] if name else ""
    if count < 2 or column.count() < 0.95 * len(column) or IDS.fullmatch(last):
        return False
    if column.dtype.kind in "iuf":
        serial = column.min() <= 1 or np.ptp(column.dropna()) < 1.5 * count
        counting = serial and (column.min() <= 1 or column.is_monotonic_increasing)
        if not counting and _trends(column, effects):
            return True
    else:
        serial = pd.Series(column.dropna().unique()).astype(str).str.contains(r"\d|^.$").all()
    if 3 * count > len(column) or (serial and (TAGS.fullmatch(last) or count > FEW_LEVELS)):
        return False
    within = effects.x.groupby(column, observed=True).nunique().max()
    described = ((within == 1) & (effects.x.nunique() > 1)).any()
    return not described and effects.of_labels(column) > NOTICEABLE


def _trends(column: pd.Series, effects: Effects) -> bool:
    """If a value marks an experiment, its rows count as one, or any experiments would trend."""
    if 3 * column.nunique() > len(column):
        return bool(effects.of_trend(column))
    x, y = (frame.select_dtypes(float).groupby(column).mean() for frame in (effects.x, effects.y))
    return bool(Effects(x.iloc[:, : len(x) // 4], y).of_trend(y.index.to_series()))
