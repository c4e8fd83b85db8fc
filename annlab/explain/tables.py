"""A user's table becomes arrays, and arrays become the long tables that the methods return."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.data.encoding import Encoding, Input
from annlab.io.columns import match_each
from annlab.model.model import Model
from annlab.settings.errors import UserError


def check_scaled(model: Model) -> None:
    if not model.scaled:
        raise UserError(
            "These weights came without their scaling, so only garson and olden can explain them. "
            "Import them again with the ranges of the inputs and the target."
        )


def usable_rows(model: Model, table: pd.DataFrame | None) -> tuple[np.ndarray, np.ndarray]:
    """The features of the rows that the model can predict, and their positions in the table.

    Without a table, they are the distinct training rows that the model keeps. A number that was
    not reported stands at its estimate, which gives the same prediction.
    """
    check_scaled(model)
    if table is None:
        if model.domain is None or len(rows := model.domain.anchors) < 2:  # an imported one has one
            raise UserError("This model keeps no training rows. Give a table of its inputs.")
        return rows, np.arange(len(rows))
    x, reasons = conform(model.table(table), model.encoding)
    reasons = np.where(reasons == "", model.undefined(model.encoding.encode(x)), reasons)
    usable = np.flatnonzero(reasons == "")
    if not len(usable):
        why = f" In the first, {reasons[0]}." if len(reasons) else ""
        raise UserError(f"The table has no row that the model can predict.{why}")
    return model.filled(model.encoding.encode(x.iloc[usable]), "unknown"), usable


def measured_rows(model: Model, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`usable_rows`, and between the two their targets (rows, targets), NaN where missing."""
    features, usable = usable_rows(model, table)
    table = table.rename(columns=str)
    try:
        names = match_each(list(model.targets), table.columns)
    except UserError as error:
        raise UserError(f"This method needs the measured target in the table. {error}") from None
    targets = [Input(name, unit=model.target_units.get(name)) for name in model.targets]
    y = conform(table[names], Encoding(tuple(targets)))[0].to_numpy()[usable]
    return features, y, usable


def sample(count: int, most: int, seed: int = 0) -> np.ndarray:
    """At most `most` of the positions 0..count-1, in rising order."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, most), replace=False))


def long_table(targets: Sequence[str], labels: dict[str, Any], **values: Any) -> pd.DataFrame:
    """One block of rows for each target, from labels (entries,) and values (entries, targets)."""
    blocks = [
        pd.DataFrame({"target": target, **labels, **{k: v[:, place] for k, v in values.items()}})
        for place, target in enumerate(targets)
    ]
    return pd.concat(blocks, ignore_index=True)


def shares(values: np.ndarray) -> np.ndarray:
    """(..., inputs, targets) scaled to sum to 1 over the inputs; equal if all are zero."""
    values = values + np.finfo(float).tiny
    return values / values.sum(axis=-2, keepdims=True)
