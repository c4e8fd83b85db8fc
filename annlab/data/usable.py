"""Which rows can be used. A few incomplete ones are left out, never many; empty is never zero."""

import numpy as np
import pandas as pd

from annlab.data.roles import as_numbers, as_target
from annlab.io.columns import setting_line
from annlab.io.rows import Rows
from annlab.settings.errors import UserError, unknown

FEW_SHARE, FEW_AT_MOST = 0.05, 100


def measured_rows(rows: Rows, targets: list[str]) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The targets, the rows that have one, and a note of those that have none."""
    y = pd.concat([as_target(rows, name) for name in targets], axis=1)
    chosen = y.notna().any(axis=1).to_numpy(copy=True)
    unmeasured = [] if chosen.any() else [rows.source]
    if rows.files is not None:
        unmeasured = sorted(set(rows.files) - set(rows.files[chosen]))
    if unmeasured:
        raise UserError(
            f"{unmeasured[0]} has no value of {' or '.join(map(repr, targets))}. Check "
            "dataset.target, and that the column has this name and unit in every file."
        )
    markers = _markers(rows.table.drop(columns=targets))
    notes = [
        f"Left out {rows.listing(lost)}: {why}."
        for lost, why in ((~chosen, "no target"), (markers, "a marker that interrupts the clock"))
        if lost.any()
    ]
    return y, chosen & ~markers, notes


def _markers(inputs: pd.DataFrame) -> np.ndarray:
    """(rows,) the events that an instrument logs among its readings, under a time such as -1.

    Such a row stands alone, the clock runs on around it, and its other readings are out of range.
    """
    numbers = inputs.select_dtypes("number")
    if len(inputs) < 50 or numbers.empty:
        return np.zeros(len(inputs), bool)
    clock, others = numbers.iloc[:, 0], numbers.iloc[:, 1:]
    before, after = clock.shift(), clock.shift(-1)
    found = clock.isin(range(-9, 0)) & (before >= 0) & (before < after)
    if not found.any() or (clock.diff() > 0).mean() < 0.9:
        return np.zeros(len(inputs), bool)
    low, high = others[~found].min(), others[~found].max()
    unlike = (others == 0) & (low > 0) | (others < 2 * low - high) | (others > 2 * high - low)
    return (found & (unlike | others.isna()).any(axis=1)).to_numpy()


def row_weights(
    rows: Rows, names: list[str], chosen: np.ndarray, notes: list[str]
) -> np.ndarray | None:
    """Each row's weight. Rows of weight zero are taken out of `chosen`, and noted."""
    if len(names) > 1:
        raise UserError(f"dataset.weight names {len(names)} columns. Name one.")
    if not names:
        return None
    weights = checked_weights(rows, as_numbers(rows, names[0], chosen).to_numpy(), chosen)
    if (weightless := chosen & (weights == 0)).any():
        notes.append(f"Left out {rows.listing(weightless)}: the weight is zero.")
        chosen &= ~weightless
    return weights


def checked_weights(rows: Rows, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    if (bad := chosen & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(bad.argmax())
        raise UserError(f"{rows.where(row)}: the weight is {weights[row]}. Give one of 0 or more.")
    if not weights[chosen].any():
        raise UserError(f"{rows.source}: every weight is zero. Give some rows a weight above zero.")
    return weights


def complete_rows(
    rows: Rows, x: pd.DataFrame, chosen: np.ndarray, policy: str, ignored: list[str]
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The inputs, the chosen rows that can be used, and notes of what was done to the others."""
    if policy not in ("auto", "drop", "zero"):
        raise unknown("dataset.empty", policy, ["auto", "drop", "zero"])
    empty = x.isna() & chosen[:, None]
    gaps = {str(name): column.to_numpy() for name, column in empty.items() if column.any()}
    if policy == "zero":
        fills = {name: 0.0 if x[name].dtype.kind == "f" else "none" for name in gaps}
        notes = [
            f"Took the empty {name!r} for {fills[name]!r} in {rows.listing(gap)}."
            for name, gap in gaps.items()
        ]
        return x.fillna(fills), chosen, notes
    lost = empty.any(axis=1).to_numpy()
    if policy == "auto" and lost.any() and not _are_few(x[chosen], lost[chosen]):
        shown = rows.listing(lost & (lost.cumsum() <= 20)) + ", ..." * int(lost.sum() > 20)
        raise UserError(
            f"{rows.source}: {lost.sum():,} of {chosen.sum():,} rows have an empty "
            f"{', '.join(map(repr, gaps))} ({shown}). "
            "Leaving them out would change what the model learns. Fill in the cells, or choose: "
            "dataset.empty=zero if empty means none, as for a control mix; "
            f"{setting_line('ignore', [*ignored, *gaps])} to do without the columns; "
            "dataset.empty=drop to do without the rows."
        )
    notes = [f"Left out {rows.listing(gap)}: {name!r} is empty." for name, gap in gaps.items()]
    return x, chosen & ~lost, notes


def _are_few(x: pd.DataFrame, lost: np.ndarray) -> bool:
    """Whether the lost rows are a scattered few, and not all the controls."""
    count = lost.sum()
    if count > min(max(FEW_SHARE * len(x), 3), FEW_AT_MOST, max(len(x) / 6, 1)):
        return False
    if count == 1 and x[lost].isna().to_numpy().sum() == 1:
        return True
    for _, column in x.items():
        value = column[lost].iloc[0]
        if (value == 0 or isinstance(value, str)) and np.array_equal(column == value, lost):
            return False
    return True
