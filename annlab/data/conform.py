"""New rows take the form of a model's inputs."""

import numpy as np
import pandas as pd

from annlab.data.columns import likely_cause, match_each
from annlab.data.encoding import Encoding, Input
from annlab.data.labels import as_label, label_key
from annlab.data.numbers import to_floats
from annlab.settings.errors import UserError


def conform(table: pd.DataFrame, encoding: Encoding) -> tuple[pd.DataFrame, np.ndarray]:
    """The model's inputs for every row, and why a row can have no prediction ("" if it can).

    A cell that cannot be used becomes NaN. The result keeps the table's index.
    """
    labels = table.columns.tolist()
    names = list(map(str, labels))
    try:
        found = match_each(encoding.names, names)
    except UserError as error:
        needed, cause = ", ".join(encoding.names), likely_cause(encoding.names, table)
        raise UserError(f"The model needs these columns: {needed}. {error}{cause}") from None
    if twice := [name for name in found if names.count(name) > 1]:
        raise UserError(f"Several columns are called {twice[0]!r}. Keep one of them.")
    reasons = np.full(len(table), "", object)
    columns = {}
    for wanted, name in zip(encoding.inputs, found):
        column = table[labels[names.index(name)]]
        values, bad = _levels(column, wanted) if wanted.levels else _numbers(column)
        if bad.any():
            codes, cells = pd.factorize(column[bad], use_na_sentinel=False)
            why = np.array([_reason(wanted, cell) for cell in cells], object)[codes]
            reasons[bad] = np.where(reasons[bad] == "", why, reasons[bad] + "; " + why)
        columns[wanted.name] = values
    return pd.DataFrame(columns, index=table.index, copy=False), reasons


def _numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    values = to_floats(column)
    bad = ~np.isfinite(values)
    return np.where(bad, np.nan, values), bad


def _levels(column: pd.Series, wanted: Input) -> tuple[np.ndarray, np.ndarray]:
    codes, cells = pd.factorize(column.array)
    labels = [as_label(cell) for cell in cells.tolist()]
    known = set(wanted.levels)
    by_key = {} if known.issuperset(labels) else {label_key(v): v for v in wanted.levels}
    levels = [label if label in known else by_key.get(label_key(label)) for label in labels]
    values = np.array([*levels, None], object)[codes]
    return values, pd.isna(values)


def _reason(wanted: Input, cell: object) -> str:
    if pd.isna(cell) or not as_label(cell):
        return f"{wanted.name} is empty"
    what = "a category that the model has not seen" if wanted.levels else "not a finite number"
    return f"{wanted.name} is {as_label(cell)!r}, {what}"
