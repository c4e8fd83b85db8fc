"""New rows take the form of a model's inputs."""

from collections import Counter

import numpy as np
import pandas as pd

from annlab.data.carried import heads_blocks
from annlab.data.encoding import BLANK, Encoding, Input
from annlab.io.columns import likely_cause, match_each
from annlab.io.durations import to_durations
from annlab.io.labels import as_label, label_key
from annlab.io.numbers import as_text, blank_cells, to_quantities
from annlab.io.rows import Rows
from annlab.io.units import conversion, unit_in
from annlab.settings.errors import UserError

MOST_UNITS = 20  # in one column


def conform(table: pd.DataFrame, encoding: Encoding) -> tuple[pd.DataFrame, np.ndarray]:
    """The model's inputs for every row, and why a row can have no prediction ("" if it can).

    A cell that cannot be used becomes NaN, and a blank that training had too its `Blank.code`. The
    result keeps the table's index. Numbers are in the unit that their cells name, or
    `attrs["units"]`, or their column's name; else in the model's.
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
    reasons, units = np.full(len(table), "", object), table.attrs.get("units", {})
    columns = {}
    for wanted, name in zip(encoding.inputs, found):
        column = table[labels[names.index(name)]]
        if wanted.carried and heads_blocks(column):
            column = column.ffill()
        read_in, why = units.get(name, ""), np.full(len(table), "", object)
        if wanted.levels:
            if read_in and wanted.unit is not None and conversion(read_in, wanted.unit) != 1:
                # The level 7 days is not 7 weeks.
                column = column.map(as_label, na_action="ignore") + f" {read_in}"
            values = _levels(column, wanted)
        else:
            values, why = _in_unit(column, read_in, wanted)
            if wanted.blank:
                values[blank_cells(column)] = wanted.blank.code
        if (bad := pd.isna(values)).any():
            codes, cells = pd.factorize(column[bad], use_na_sentinel=False)
            plain = np.array([_reason(wanted, cell) for cell in cells], object)[codes]
            why = np.where(why[bad] == "", plain, why[bad])
            reasons[bad] = np.where(reasons[bad] == "", why, reasons[bad] + "; " + why)
        columns[wanted.name] = values
    return pd.DataFrame(columns, index=table.index, copy=False), reasons


def in_units(rows: Rows, columns: dict[str, str], inputs: list[Input]) -> Rows:
    """The `columns` under their keys, in the units of `inputs`. Another unit is refused."""
    named = rows.renamed(list(columns.values()), list(columns))
    for wanted in (each for each in inputs if not each.levels):
        column = rows.table[columns[wanted.name]]
        values, why = _in_unit(column, named.units.pop(wanted.name, ""), wanted)
        if (refused := why != "").any():
            raise UserError(f"{rows.where(refused.argmax())}: {why[refused.argmax()]}.")
        # A cell that is no number stays, to be named.
        stray = np.isnan(values) & column.notna().to_numpy()
        named.table[wanted.name] = (
            column.astype(object).where(stray, values) if stray.any() else values
        )
    return named


def _in_unit(column: pd.Series, read_in: str, wanted: Input) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers in the model's unit or NaN, and the reason where a unit is the cause."""
    own = wanted.unit or unit_in(wanted.name)
    # A model that knows no unit takes one in a name on trust, as `dose (g)` for `dose`.
    named = unit_in(str(column.name)) if own and column.name != wanted.name else ""
    values, why = np.full(len(column), np.nan), np.full(len(column), "", object)
    for rows, numbers, unit in _quantities(column, own):
        any_case = not (wanted.unit and (unit or read_in))
        unit = unit or read_in or named
        factor = conversion(unit, own, any_case) if unit and wanted.unit is not None else 1.0
        if factor is None:
            known = f"is in {own}" if own else "had no unit in training, so give bare numbers"
            why[rows] = f"{wanted.name} is in {unit}, but the model's {known}"
        else:
            values[rows] = np.where(np.isfinite(numbers), numbers * factor, np.nan)
    return values, why


def _quantities(column: pd.Series, unit: str) -> list[tuple[slice | np.ndarray, np.ndarray, str]]:
    """Rows, their numbers and their unit, for each unit in the column."""
    if column.dtype.kind not in "iufb" and (durations := to_durations(as_text(column), unit)):
        return [(slice(None), *durations)]
    numbers, unit = to_quantities(column)
    parts: list[tuple[slice | np.ndarray, np.ndarray, str]] = [(slice(None), numbers, unit)]
    if column.dtype.kind not in "iufb":
        letters = column.astype(str).str.replace(r"^[^a-zA-Z%°µμ]*\d\s*", "", regex=True)
        letters = letters.where(np.isnan(numbers) & column.notna().to_numpy() & (letters != "%"))
        for each in letters.value_counts().index[:MOST_UNITS]:
            rows = (letters == each).to_numpy(bool, na_value=False)
            parts.append((rows, *to_quantities(column[rows])))
    return parts


def _levels(column: pd.Series, wanted: Input) -> np.ndarray:
    """Another spelling counts only if a single level has it: `aa` is neither `AA` nor `Aa`."""
    codes, cells = pd.factorize(column)
    labels, known = [as_label(cell) for cell in cells.tolist()], set(wanted.levels)
    by_key: dict[str, str] = {}
    if not known.issuperset(labels):
        alike = Counter(label_key(level).casefold() for level in known)
        by_key = {key: v for v in known if alike[(key := label_key(v)).casefold()] == 1}
    blank = BLANK if BLANK in known else None
    levels = [label if label in known else by_key.get(label_key(label)) for label in labels]
    levels = [level if label else blank for level, label in zip(levels, labels)]
    return np.array([*levels, blank], object)[codes]


def _reason(wanted: Input, cell: object) -> str:
    if pd.isna(cell) or not as_label(cell):
        return f"{wanted.name} is empty"
    what = "a category that the model has not seen" if wanted.levels else "not a finite number"
    return f"{wanted.name} is {as_label(cell)!r}, {what}"
