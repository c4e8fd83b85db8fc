"""A caller's own frames become a data set."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.data.bounds import find_bounds
from annlab.data.dataset import Dataset
from annlab.data.groups import find_groups
from annlab.data.inputs import choose_inputs, identifiers_among
from annlab.data.roles import as_inputs, as_target
from annlab.data.sources import rows_of_frame
from annlab.data.spellings import merge_spellings
from annlab.data.usable import checked_weights
from annlab.io.columns import match_setting
from annlab.io.header import distinct
from annlab.io.numbers import to_quantities
from annlab.settings.errors import UserError, unknown


def dataset_from_frames(
    x: pd.DataFrame,
    y: pd.DataFrame,
    *,
    groups: Any = None,
    weights: Any = None,
    inputs: Any = None,
    categorical: Any = None,
    bounds: Any = "auto",
) -> Dataset:
    """Every row, and the `inputs` or else the columns that the command line would take.

    Rows are paired by position. `groups` holds a label for each row, or is "auto" or "none".
    """
    mode = groups if isinstance(groups, str) else "auto"
    if mode not in ("auto", "none"):
        raise unknown("groups", mode, ["auto", "none"])
    groups = None if isinstance(groups, str) else groups
    for name, values in (("y", y), ("groups", groups), ("weights", weights)):
        shape = None if values is None else np.shape(values)[: 1 if values is y else None]
        if shape not in (None, (len(x),)):
            raise UserError(
                f"X has {len(x)} rows, but {name} has shape {shape}. Give one for each."
            )
    if not x.size or not y.size:
        raise UserError(f"X has shape {x.shape} and y {y.shape}. Give at least one row and column.")
    units = x.attrs.get("units", {}) | y.attrs.get("units", {})
    table = pd.concat([frame.reset_index(drop=True) for frame in (x, y)], axis=1)
    table.columns, table.attrs = distinct([str(name) for name in table.columns]), {}
    names, targets = list(table.columns[: x.shape[1]]), list(table.columns[x.shape[1] :])
    rows, everything = rows_of_frame(table, "The data", first=1), np.ones(len(table), bool)
    categorical = match_setting("categorical", categorical, names)
    given = names if inputs == "all" else match_setting("inputs", inputs, names)
    y = pd.concat([as_target(rows, name) for name in targets], axis=1)
    left_out = {} if given else choose_inputs(rows, names, categorical, y, everything)[1]
    # A pipeline may have such columns in one fold and not in another. An empty one is an error.
    harmless = ("constant", "a copy", "empty")
    left_out = {name: why for name, why in left_out.items() if not why.startswith(harmless)}
    left_out = left_out if len(left_out) < len(names) else {}
    x = as_inputs(rows, [n for n in given or names if n not in left_out], categorical, everything)
    gaps = {name: x[name].isna() for name in x} | {"y": y.isna().all(axis=1)}
    gaps |= {name: y[name].isna() for name in y if not y[name].count()}
    for name, gap in gaps.items():
        if gap.any():
            where = rows.listing(gap.to_numpy())
            raise UserError(f"{name!r} is empty (NaN) in {where}. Fill in or drop those rows.")
    if weights is not None:
        weights = checked_weights(rows, np.array(weights, float), everything)
    x, merges = merge_spellings(x, y, everything)
    rest = table[[name for name in names if name not in x]]
    identifiers = table[identifiers_among(rest, x)]
    named = None if groups is None else pd.Series(np.asarray(groups), name="groups")
    numeric = [*x.select_dtypes(float), *y]
    units = {
        name: unit for name in numeric if (unit := to_quantities(table[name])[1] or units.get(name))
    }
    return Dataset(
        table=table,
        x=x,
        y=y,
        grouping=find_groups(x, identifiers, named, mode == "auto", y, rest),
        bounds=find_bounds(y, bounds),
        row_numbers=rows.numbers,
        weights=weights,
        notes=[*(f"Left out {name!r}: {why}." for name, why in left_out.items()), *merges],
        units=units,
    )
