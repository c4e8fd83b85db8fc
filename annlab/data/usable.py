"""Which rows can be used."""

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.data.encoding import Encoding
from annlab.data.roles import as_numbers, as_target
from annlab.io.rows import Rows
from annlab.settings.errors import UserError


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
    notes += [
        f"{name!r} has no value in {rows.listing(lost)}, which the other targets still use."
        for name in y
        if (lost := chosen & ~markers & y[name].isna().to_numpy()).any()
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
    rows: Rows, x: pd.DataFrame, chosen: np.ndarray, policy: object
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The inputs, the chosen rows and notes, after `dataset.empty=zero` or `drop`."""
    empty = x.isna() & chosen[:, None]
    gaps = {str(name): column.to_numpy() for name, column in empty.items() if column.any()}
    if policy == "zero":
        fills = {name: 0.0 if x[name].dtype.kind == "f" else "none" for name in gaps}
        notes = [
            f"Took the empty {name!r} for {fills[name]!r} in {rows.listing(gap)}."
            for name, gap in gaps.items()
        ]
        return x.fillna(fills), chosen, notes
    if policy == "drop":
        notes = [f"Left out {rows.listing(gap)}: {name!r} is empty." for name, gap in gaps.items()]
        return x, chosen & ~empty.any(axis=1).to_numpy(), notes
    return x, chosen, []


def unmeasured_rows(x: pd.DataFrame, y: pd.DataFrame, encoding: Encoding) -> pd.DataFrame | None:
    """The inputs of failed and pending experiments, if they can be predicted."""
    x = x[y.isna().all(axis=1) & x.notna().any(axis=1)]
    x, reasons = conform(x, encoding)
    return x[reasons == ""].drop_duplicates() if (reasons == "").any() else None
