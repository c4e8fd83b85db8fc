"""Measured targets beside their predictions, as for the runs that confirm an optimum."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.conform import conform
from annlab.data.encoding import Encoding, Input
from annlab.io.columns import match_column
from annlab.settings.errors import UserError


def columns_of(names: Sequence[str], table: pd.DataFrame) -> dict[str, Any]:
    """The table's column for each of the names that it has. No column serves two."""
    labels = {str(label): label for label in table.columns}
    found = {name: labels.pop(name) for name in names if name in labels}
    for name in (name for name in names if name not in found):
        with suppress(UserError):
            found[name] = labels.pop(match_column(name, labels))
    return found


def measurements(
    table: pd.DataFrame, encoding: Encoding, targets: Sequence[str], units: Mapping[str, str]
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The targets that the table has values of, in the model's units, and why a cell is unusable.

    An empty cell is a run that is yet to be made, and has no reason.
    """
    columns = columns_of([*encoding.names, *targets], table)
    measured, reasons = pd.DataFrame(index=table.index), []
    for target in (Input(name, unit=units.get(name)) for name in targets if name in columns):
        values, why = conform(table[[columns[target.name]]], Encoding((target,)))
        reasons.append(np.where(why == f"{target.name} is empty", "", why))
        if values[target.name].notna().any():
            measured[target.name] = values[target.name].to_numpy()
    return measured, reasons


def compared(targets: Sequence[str], measured: pd.DataFrame, *ends: np.ndarray) -> dict[str, Any]:
    """Each target's columns, from the predictions and their two ends, each (rows, targets)."""
    columns: dict[str, Any] = {}
    for target, (predicted, lower, upper) in zip(targets, np.transpose(ends, (2, 0, 1))):
        own = {"predicted": predicted, "lower": lower, "upper": upper}
        if target in measured:
            values = measured[target].to_numpy()
            within = pd.array((lower <= values) & (values <= upper), "boolean")
            within[np.isnan(values + lower)] = pd.NA
            own |= {"error": values - predicted, "within": within}
        columns |= {f"{target}_{name}": column for name, column in own.items()}
    return columns
