"""A caller's own frames become a data set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.blanks import kept_blanks, weights_with
from annlab.data.blocking import block_labels, find_block, named_block
from annlab.data.bounds import find_bounds
from annlab.data.carried import carried_down
from annlab.data.dataset import Dataset
from annlab.data.groups import find_groups
from annlab.data.inputs import choose_inputs, identifiers_among
from annlab.data.order import named_order
from annlab.data.roles import as_inputs, as_target
from annlab.data.sources import rows_of_frame
from annlab.data.spellings import merge_spellings
from annlab.data.usable import checked_weights, complete_rows, unmeasured_rows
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
    numbers: np.ndarray | None = None,
    inputs: Any = None,
    categorical: Any = None,
    bounds: Any = "auto",
    order: Any = "auto",
    block: Any = "auto",
    empty: Any = "auto",
) -> Dataset:
    """The measured rows, and the `inputs` or else the columns that the command line would take.

    Rows are paired by position. `groups` holds a label for each row, or is "auto" or "none".
    `numbers` are the rows' own, if they do not simply count from 1.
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
    rows = rows_of_frame(table, "The data", first=1)
    rows = rows if numbers is None else replace(rows, numbers=numbers)
    rows, carried = (rows, []) if empty in ("drop", "zero") else carried_down(rows, targets)
    categorical = match_setting("categorical", categorical, names)
    given = names if inputs == "all" else match_setting("inputs", inputs, names)
    y = pd.concat([as_target(rows, name) for name in targets], axis=1)
    if void := [name for name in y if not y[name].count()]:
        raise UserError(f"{void[0]!r} is empty (NaN) in every row. Give its measured values.")
    chosen = y.notna().any(axis=1).to_numpy()
    notes = rows.notes + ([] if chosen.all() else [f"Left out {rows.listing(~chosen)}: no target."])
    left_out = {} if given else choose_inputs(rows, names, categorical, y, chosen)[1]
    # A pipeline may have such columns in one fold and not in another. An empty one is an error.
    harmless = ("constant", "a copy", "empty")
    left_out = {name: why for name, why in left_out.items() if not why.startswith(harmless)}
    left_out = left_out if len(left_out) < len(names) else {}
    x = as_inputs(rows, [n for n in given or names if n not in left_out], categorical, chosen)
    blocked = named_block(block, table, targets)
    if groups is None:
        spare = [name for name in names if name not in x]
        blocked += find_block(block, x[chosen], rows.table.loc[chosen, spare])
    x, search = x.drop(columns=blocked, errors="ignore"), mode == "auto" and not blocked
    left_out = {name: why for name, why in left_out.items() if name not in blocked}
    x, merges = merge_spellings(x, y, chosen)
    x, chosen, lost = complete_rows(rows, x, chosen, empty)
    if not chosen.any():
        raise UserError(f"No row is complete. {' '.join(lost)} Leave out empty='drop'.")
    if weights is not None:
        weights = checked_weights(rows, np.array(weights, float), chosen)[chosen]
    kept, blanks, meant = kept_blanks(x[chosen], y[chosen], empty, carried)
    blocks, remarks = block_labels(rows.table.loc[chosen, blocked])
    rest = rows.table.loc[chosen, [name for name in names if name not in [*x, *blocked]]]
    identifiers, lent = rest[identifiers_among(rest, kept)], blanks.filled(kept, lent=True)
    gaps = blanks.gaps(kept)
    order = named_order(order, rows.table, groups is not None or mode != "auto")
    named = None if groups is None else pd.Series(np.asarray(groups), name="groups")[chosen]
    notes += [f"Left out {name!r}: {why}." for name, why in left_out.items()]
    numeric = [*x.select_dtypes(float), *y]
    units = {
        name: unit for name in numeric if (unit := to_quantities(table[name])[1] or units.get(name))
    }
    dataset = Dataset(
        table=table,
        x=kept,
        y=y[chosen],
        grouping=find_groups(lent, identifiers, named, search, y[chosen], rest, gaps, order),
        bounds=find_bounds(y, bounds),
        row_numbers=rows.numbers[chosen],
        weights=weights_with(blanks, kept, y[chosen], weights),
        notes=[*notes, *lost, *merges, *meant, *remarks],
        units=units,
        blocks=blocks,
        blanks=blanks,
    )
    return replace(dataset, unmeasured=unmeasured_rows(x, y, dataset.encoding))
