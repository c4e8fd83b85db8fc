"""The first rows of a table, as text for a page."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

MOST_ROWS, MOST_CELLS, MOST_DECIMALS = 100, 10_000, 8


class Grid(NamedTuple):
    names: list[str]
    numeric: list[bool]
    rows: list[tuple[object, list[str]]]  # each with its number
    total: int

    @classmethod
    def of(
        cls, table: pd.DataFrame, numbers: Iterable[object], rounded: Collection[str] = ()
    ) -> "Grid":
        """The `rounded` columns are shown to four figures, and the others to six."""
        first = table.head(min(MOST_ROWS, MOST_CELLS // max(table.shape[1], 1)))
        columns = [_cells(column, 4 if n in rounded else 6) for n, column in first.items()]
        numeric = [column.dtype.kind in "iuf" for _, column in first.items()]
        return cls(list(table), numeric, list(zip(numbers, map(list, zip(*columns)))), len(table))


def _cells(column: pd.Series, figures: int) -> list[str]:
    """A column's numbers all have as many decimals, so that their points line up."""
    if column.dtype.kind != "f":
        return ["" if pd.isna(cell) else _text(cell) for cell in column]
    values = column[np.isfinite(column)].to_numpy()
    most = max(0, figures - 1 - int(np.floor(np.log10(np.abs(values).max(initial=0) or 1))))
    exact = (n for n in range(most) if np.allclose(values.round(n), values, 1e-9, 0))
    decimals = next(exact, most)
    form = f".{decimals}f" if decimals <= MOST_DECIMALS else f".{figures}g"
    return ["" if pd.isna(value) else format(value, form) for value in column]


def _text(cell: object) -> str:
    return ("no", "yes")[cell] if isinstance(cell, bool) else str(cell)
