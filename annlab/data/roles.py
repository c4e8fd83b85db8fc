"""Which columns can be inputs, and whether each is a number or a category."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.io.columns import setting_line
from annlab.io.header import UNNAMED
from annlab.io.identifiers import is_identifier
from annlab.io.labels import as_label, to_labels
from annlab.io.limits import check_limit
from annlab.io.numbers import (
    POINT_FORM,
    WITH_UNIT,
    Spelling,
    as_text,
    blank_cells,
    matches,
    to_floats,
)
from annlab.io.rows import Rows
from annlab.io.statistics import last_digit
from annlab.io.summaries import CENTRE, SPREAD
from annlab.settings.errors import UserError

_NOTES = re.compile(r"(.* )?(notes?|comments?|remarks?|observations|description)", re.I)
_DATE_NAME = re.compile(r"(.*[ _])?(date|timestamp|datetime)|date[ _](of|and|time).*", re.I)
_NO_RESULT = re.compile(
    r"fail(ed|ure)?|broken?|pending|running|in progress|tb[ad]|to ?do|not (run|tested|measured)",
    re.I,
)
_MISSING_CODES = (-999, -999.9, -999.25, -9999, -9999.9, -99999)  # as data loggers write them
_DAY, _MONTH = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])"
_DATE = (
    rf"(\d{{4}}[-/.]{_MONTH}[-/.]{_DAY}|({_DAY}[-/.]{_MONTH}|{_MONTH}[-/.]{_DAY})[-/.](\d\d){{1,2}}"
    rf"|{_DAY}[- ]\pL{{3,9}}[- ]\d{{2,4}}|\pL{{3,9}} {_DAY}, \d{{4}})([ T,].*)?"
)
_ANNOTATED = r"[-+]?\d+(([.,]\d+)?( ?±.*| ?\([-+\d.,]+\)| [^\d\s]{1,6}\d?)|[.,]\d+\^?[a-z*]{1,3})"
_CLOCK = r"(\d+ days?,? )?\d+:[0-5]\d:[0-5]\d([.,]\d+)?( ?[AP]M)?"


def why_not_input(column: pd.Series) -> str | None:
    """Why its values make a column no input, unless the user names it as one."""
    filled = column.dropna()
    if filled.empty:
        return "empty"
    if column.dtype.kind not in "iuf":
        text = as_text(pd.Series(filled.unique()))
        for pattern, reason in ((_DATE, "dates"), (_CLOCK, "clock times, not minutes")):
            if matches(text, pattern).mean() > 0.8 and not _are_blends(text[:50].to_pylist()):
                return reason
        # Labels that hardly repeat say nothing about another row.
        unique = len(text) > 0.8 * len(filled) and not _holds_numbers(filled)
        if unique and (len(text) == len(filled) or len(filled) >= 10):
            return "free text, or a name for each row"
    elif _DATE_NAME.fullmatch(str(column.name)) and filled.min() > 20_000:  # as sheets count days
        return "dates"
    # One value among blanks may be a fibre's length beside controls, and is not constant.
    if (filled == filled.iloc[0]).all() and len(filled) >= 0.95 * len(column):
        return "constant"
    return None


def why_suspect(column: pd.Series) -> str | None:
    """Why its name suggests that a column is no input. The numbers may overrule it."""
    name = str(column.name)
    if is_identifier(column):
        return "an identifier"
    if UNNAMED.fullmatch(name):
        return "it has no name"
    if _DATE_NAME.fullmatch(name):
        return "dates"
    return "notes" if column.dtype.kind not in "iuf" and _NOTES.fullmatch(name) else None


def is_steady(column: pd.Series) -> bool:
    """Whether numbers differ only as a total of rounded parts does: 100, 99.9 and 100.1."""
    values = column.to_numpy(float)
    if not np.ptp(values) <= 0.025 * np.abs(values).min():
        return False
    levels, counts = np.unique([float(f"{v:.9g}") for v in values[:2000]], return_counts=True)
    step = min(map(last_digit, levels[:6]))
    adjacent = len(levels) <= 5 and np.ptp(levels) < (len(levels) - 0.5) * step
    return bool(
        np.ptp(values) < 1e-9 * abs(values[0]) or (adjacent and counts.max() > 0.45 * counts.sum())
    )


def _are_blends(labels: list[str]) -> bool:
    """Whether these are shares such as 10/10/80, which only look like dates."""
    return all(sum(map(int, re.findall(r"\d{1,9}", label))) == 100 for label in labels)


def has_worded_level(column: pd.Series) -> bool:
    """Whether a few levels that repeat are numbers, but for one such as `max`."""
    counts = column.value_counts()
    if len(counts) > 10 or counts.min() < 2:
        return False
    text = as_text(counts.index.to_series())
    worded = matches(text, f"{CENTRE}|{SPREAD}")
    return bool(0 < worded.sum() < len(text) and (worded | matches(text, POINT_FORM)).all())


def _holds_numbers(column: pd.Series) -> bool:
    """Whether a column of text is meant as numbers, such as "<0.5" or "12.1 ± 0.3" among them."""
    spelling = Spelling.of(as_text(column))
    number = spelling.point | spelling.comma
    annotated = matches(spelling.cells, _ANNOTATED)
    # Such as 30 min and 1 h, which would lose their order and size as categories.
    cells = spelling.cells[:200].to_pylist()
    with_unit = np.array([len(cell) < 80 and bool(WITH_UNIT.fullmatch(cell)) for cell in cells])
    return bool(
        spelling.is_numeric
        or ((annotated | number).mean() > 0.5 and len(annotated) > 0.8 * len(column))
        or (with_unit.any() and (with_unit | (number | spelling.blank)[:200]).all())
    )


def as_numbers(rows: Rows, name: str, chosen: np.ndarray, remedy: str = "") -> pd.Series:
    """A column as floats, NaN where empty. Any other cell in the chosen rows is an error."""
    column = rows.table[name]
    values = to_floats(column)
    bad = chosen & ~np.isfinite(values) & column.notna().to_numpy()
    if bad.any():
        bad &= ~blank_cells(column)
    if bad.any():
        row = int(bad.argmax())
        rest = bad & (bad.cumsum() > 1) & (bad.cumsum() <= 20)
        others = f" See also {rows.listing(rest)}." if rest.any() else ""
        cell = as_label(column.iloc[row])
        advice = " (for a detection limit, often half the limit)" * cell.startswith("<")
        raise UserError(
            f"{rows.where(row)}, column {name!r}: {cell!r} is not a finite number.{others} Write a "
            f"number there{advice}, or empty the cell.{remedy}"
        )
    coded = np.isin(values, _MISSING_CODES)
    if (chosen & coded).any() and not (values[~coded] < -99).any():
        row = int((chosen & coded).argmax())
        raise UserError(
            f"{rows.where(row)}, column {name!r}: {values[row]:g} looks like a code for a missing "
            "value, since no other is nearly as low. Empty the cells that hold it."
        )
    return pd.Series(values, column.index, name=name)


def as_target(rows: Rows, name: str) -> pd.Series:
    """NaN where it is empty, or where a word says that the experiment failed or is pending."""
    column = rows.table[name]
    if column.dtype.kind not in "iufb":
        said = [cell for cell in column.unique() if _NO_RESULT.fullmatch(str(cell).strip())]
        if (rest := column.astype(object).mask(column.isin(said))).count() and _holds_numbers(
            rest.dropna()
        ):
            column, rows = rest, replace(rows, table=rest.to_frame())
    if column.dtype.kind not in "iufb" and column.count() and not _holds_numbers(column):
        shown = ", ".join(repr(as_label(cell)) for cell in column.dropna().unique()[:3])
        raise UserError(
            f"{rows.source}: the target {name!r} holds labels, such as {shown}. annlab does "
            "regression only, and no classification: it predicts a measured number. Name such a "
            "column in dataset.target."
        )
    return as_numbers(rows, name, np.ones(len(column), bool))


def as_inputs(
    rows: Rows, names: list[str], categorical: list[str], chosen: np.ndarray
) -> pd.DataFrame:
    """These columns as floats or labels, for every row. Only the chosen rows are checked."""
    columns = {}
    for name in names:
        column = rows.table[name]
        labelled = column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype)
        numeric = column.dtype.kind in "iuf" or (not labelled and _holds_numbers(column))
        numeric &= column.dtype.kind in "iuf" or not has_worded_level(column[chosen])
        if numeric and name not in categorical:
            remedy = (
                f" If the column holds categories, add {setting_line('categorical', [name])}; to "
                f"do without it, {setting_line('ignore', [name])}."
            )
            columns[name] = as_numbers(rows, name, chosen, remedy)
        else:
            columns[name] = to_labels(column)
            remedy = f"Merge the rare ones, or add {setting_line('ignore', [name])}."
            count = columns[name][chosen].nunique()
            check_limit(f"Column {name!r} of {rows.source}", count, "categories", remedy)
    return pd.DataFrame(columns, rows.table.index)


def copies(x: pd.DataFrame) -> dict[str, str]:
    """Each column that equals an earlier one, with that one's name."""
    alike: dict[tuple[object, ...], list[str]] = {}
    found = {}
    for name, column in x.items():
        earlier = alike.setdefault(tuple(column.iloc[:50].dropna()), [])
        if twin := next((other for other in earlier if column.equals(x[other])), None):
            found[str(name)] = twin
        else:
            earlier.append(str(name))
    return found
