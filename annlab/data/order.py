"""`dataset.order`: along what neighbouring rows are not independent."""

import warnings
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from annlab.io.columns import match_setting
from annlab.settings.errors import UserError

# Each row's place or, if that is not declared, whether to search for one.
Order: TypeAlias = pd.Series | bool


def named_order(setting: Any, table: pd.DataFrame, grouped: bool) -> Order:
    """`grouped` says that the groups are declared too, if only as none."""
    if (word := str(setting or "auto").lower()) in ("auto", "none"):
        return word == "auto"
    if grouped:
        raise UserError("dataset.order and dataset.group both say what to hold out. Keep one.")
    if word == "rows":
        return pd.Series(np.arange(len(table)), table.index, name="the table")
    name, *others = match_setting("order", setting, table.columns)
    places = as_times(table[name])
    if others or places.isna().any():
        raise UserError(
            f"dataset.order takes one column with a number or a date in every row, and {setting!r} "
            "is not one. If the table is already in order, use dataset.order=rows."
        )
    return places.rename(repr(name))


def as_times(column: pd.Series) -> pd.Series:
    """Dates are read with the day or the month first, whichever makes dates of more cells."""
    if column.dtype.kind in "iuf":
        return column
    with warnings.catch_warnings(action="ignore"):
        read = [
            pd.to_datetime(column, errors="coerce", dayfirst=d, utc=True) for d in (False, True)
        ]
    return max(read, key=pd.Series.count).dt.tz_localize(None)
