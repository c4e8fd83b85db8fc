"""The inputs of a table whose user has not listed them. A name alone never leaves a column out."""

import numpy as np
import pandas as pd

from annlab.data.bookkeeping import bookkeeping, replicate_counter
from annlab.data.effects import Effects
from annlab.data.results import comes_from, companions
from annlab.data.roles import (
    as_inputs,
    copies,
    has_worded_level,
    is_steady,
    why_not_input,
    why_suspect,
)
from annlab.data.run_sheet import not_factors
from annlab.data.variables import is_variable
from annlab.io.columns import setting_line
from annlab.io.identifiers import is_identifier
from annlab.io.rows import Rows


def choose_inputs(
    rows: Rows, names: list[str], categorical: list[str], y: pd.DataFrame, chosen: np.ndarray
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Those of these columns that are inputs, and why each other one is not."""
    table, placed = rows.table.loc[chosen, names], not_factors(rows.table)
    left_out = {name: placed[name] for name in names if name in placed and name not in categorical}
    for name, column in table.drop(columns=list(left_out)).items():
        reason = why_not_input(column)
        if reason and (name not in categorical or reason in ("empty", "constant")):
            left_out[name] = "an identifier" if is_identifier(column) else reason
    free = [name for name in names if name not in left_out and name not in categorical]
    sources = companions(list(rows.table), list(y))
    suspects = {name: reason for name in free if (reason := why_suspect(table[name]))}
    suspects |= {name: f"it comes from {sources[name]!r}" for name in free if name in sources}
    x = as_inputs(rows, [n for n in names if n not in left_out | suspects], categorical, chosen)
    left_out |= {name: f"a copy of {twin!r}" for name, twin in copies(x[chosen]).items()}
    left_out |= bookkeeping(x[chosen].drop(columns=left_out, errors="ignore"), table[[*suspects]])
    steady = [n for n in x.select_dtypes(float) if n not in left_out and is_steady(x[n][chosen])]

    effects = Effects(x[chosen].drop(columns=[*left_out, *steady], errors="ignore"), y[chosen])
    left_out |= {n: "constant but for rounding" for n in steady if not effects.of_trend(table[n])}
    if counter := replicate_counter(effects):
        left_out[counter] = "it counts replicates, and the target does not depend on it"
    for name in [name for name in suspects if name not in left_out]:
        if name in sources:
            kept = not comes_from(table[name], y[sources[name]][chosen], effects)
        else:
            kept = is_variable(table[name], effects)
        if kept:
            x[name] = as_inputs(rows, [name], [], chosen)[name]
        else:
            left_out[name] = suspects[name]
    reasons = {name: left_out[name] for name in names if name in left_out}
    return x[[name for name in names if name not in left_out]], reasons


def identifiers_among(others: pd.DataFrame, x: pd.DataFrame) -> list[str]:
    """The columns that may name experiments, unlike a point's type or a replicate's number."""
    named = others[[name for name, column in others.items() if is_identifier(column)]]
    coded = bookkeeping(x, named) if named.size else {}
    return [name for name in named if name not in coded and not _is_counter(named[name], x)]


def doubtful_inputs(x: pd.DataFrame, ignored: list[str]) -> list[str]:
    """A note for each input that might have been taken for something else."""
    notes = [
        f"{name!r} is an input, since the target depends on it. If it only names experiments, add "
        f"{setting_line('group', [name])} {setting_line('ignore', [*ignored, name])}."
        for name, column in x.items()
        if is_identifier(column)
    ]
    return notes + [
        f"{name!r} is read as categories, since a level is a word. Write a number for it, to "
        "predict between the levels."
        for name, column in x.select_dtypes(exclude=float).items()
        if has_worded_level(column)
    ]


def _is_counter(column: pd.Series, x: pd.DataFrame) -> bool:
    """Whether each of its values has the same settings, as the numbers of replicates do.

    Then the inputs' means differ less between its values than chance would make them.
    """
    numbers, count = x.select_dtypes(float), column.nunique()
    numbers = numbers.loc[:, numbers.std() > 0]
    if numbers.shape[1] < 2 or not 1 < count <= len(column) / 3:
        return False
    between = numbers.groupby(column).transform("mean").var() / numbers.var()
    chance = (count - 1) / (len(column) - 1)
    return bool(between.max() < 0.5 and (between < 0.1 * chance).sum() > 1)
