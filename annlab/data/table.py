"""A file's table, for a caller in Python."""

import os
import warnings
from dataclasses import replace

import pandas as pd

from annlab.data.spellings import merge_without_target
from annlab.io.read import read_rows


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    *,
    header: int | None = None,
    columns: list[str] | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """The table in a text file, a workbook or a Parquet file: numbers as numbers, text as text.

    The other arguments settle what a file leaves open: the `sheet`'s name, the number of the row
    that holds the `header`, names for the `columns`, and the `decimal` mark (point or comma).

    Rows that are passed over and labels that are merged are named in a warning, and in
    `attrs["notes"]`. `attrs["units"]` has the unit of each column whose cells name one.
    """
    rows = read_rows(path, sheet, header=header, columns=columns, decimal=decimal)
    table, merges = merge_without_target(rows.table)
    rows = replace(rows, table=table, notes=[*rows.notes, *merges])
    for note in rows.notes:
        warnings.warn(note, stacklevel=2)
    return rows.frame
