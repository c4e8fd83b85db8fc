"""A table that runs are added to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.bookkeeping import bookkeeping
from annlab.data.roles import as_inputs, as_numbers, why_not_input, why_suspect
from annlab.data.run_sheet import BLOCKS, not_factors
from annlab.data.sources import rows_of_frame
from annlab.design.planning.factors import Factor
from annlab.io.columns import match_each
from annlab.io.labels import tidy, to_labels
from annlab.io.read import read_rows
from annlab.io.rows import Rows
from annlab.settings.errors import UserError


@dataclass(frozen=True)
class Earlier:
    """The runs that are already made or planned."""

    points: np.ndarray
    blocks: np.ndarray | None = None  # of each run; the new runs then form another

    def rows(self, terms: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Their model matrix. A block's own level is unknown, so only differences in it count."""
        matrix = pd.DataFrame(terms(self.points))
        if self.blocks is not None:
            matrix -= matrix.groupby(self.blocks).transform("mean")
        return matrix.to_numpy()


def read_existing(source: Any, sheet: str | None) -> Rows:
    if isinstance(source, pd.DataFrame):
        return rows_of_frame(source.rename(columns=str), "the table")
    return read_rows(str(source), sheet, whole=True)


def block_column(rows: Rows, factors: list[Factor]) -> str | None:
    names = rows.table.columns.difference([factor.name for factor in factors])
    return next((name for name in names if BLOCKS.fullmatch(name.lower())), None)


def factors_in(rows: Rows, responses: list[str]) -> dict[str, list[Any]]:
    """The range or the categories of each column that is neither a response nor a label."""
    table = rows.table
    responses = [*responses, *not_factors(table)]
    if not responses and table.notna().any().all():
        raise UserError(
            f"Which columns of {rows.source} were measured? Name them all, as in "
            f'"responses=[{table.columns[-1]}]", or give the factors.'
        )
    names = [
        str(name)
        for name, column in table.items()
        if not (name in responses or BLOCKS.fullmatch(str(name).lower()))
        and not (why_not_input(column) or why_suspect(column))
    ]
    x = as_inputs(rows, names, [], np.ones(len(table), bool)).dropna(how="all")
    x = x.drop(columns=list(bookkeeping(x, x[[]])))
    if x.empty:
        raise UserError(f"No column of {rows.source} varies, besides the responses. Give factors.")
    return {
        str(name): _range(column, x) if column.dtype.kind == "f" else list(column.dropna().unique())
        for name, column in x.items()
    }


def _range(column: pd.Series, x: pd.DataFrame) -> list[float]:
    """Without a central composite's axial runs: all their ends at once lie far outside it."""
    levels = np.unique(column.dropna()).tolist()
    others = x.select_dtypes(float).drop(columns=column.name)
    ends = others[column.isin([levels[0], levels[-1]])]
    axial = len(levels) == 5 and ends.size and (ends == others.median()).all(axis=None)
    return [levels[1], levels[3]] if axial else [levels[0], levels[-1]]


def columns_named(key: str, names: list[str], rows: Rows) -> list[str]:
    try:
        return match_each(names, rows.table.columns)
    except UserError as error:
        raise UserError(f"{key}, in {rows.source}: {error}") from None


def earlier_runs(rows: Rows, factors: list[Factor]) -> Earlier:
    """A row without any setting, such as a row of means, is no run."""
    made = rows.table[[factor.name for factor in factors]].notna().any(axis=1).to_numpy()
    columns = []
    for factor in factors:
        if factor.labels:
            places = {tidy(label): place for place, label in enumerate(factor.labels)}
            values = to_labels(rows.table[factor.name]).map(places).to_numpy(float)
        else:
            values = as_numbers(rows, factor.name, made).to_numpy()
        if (bad := made & np.isnan(values)).any():
            wanted = f"one of {', '.join(factor.labels)}" if factor.labels else "a number"
            raise UserError(
                f"{rows.where(int(bad.argmax()))}, column {factor.name!r}: the run needs {wanted}. "
                "Fill in the cell, or delete the row."
            )
        columns.append(values[made])
    block = block_column(rows, factors)
    blocks = None if block is None else pd.factorize(rows.table[block][made])[0]
    return Earlier(np.column_stack(columns), blocks)
