"""A file's cells go into another file as they were typed: 007 stays 007, and 1.10 stays 1.10."""

import numpy as np
import pandas as pd

from annlab.io.numbers import COMMA_FORM, POINT_FORM, as_text, matches
from annlab.io.rows import Rows
from annlab.io.stored import cell_text

EXACT_DIGITS = 15  # that a spreadsheet keeps of a number


def verbatim(rows: Rows, suffix: str, quantities: list[str]) -> pd.DataFrame:
    """The cells of rows that were read whole, for a file with this suffix.

    Where a format tells numbers from text, text becomes numbers if these read just the same, or
    if they are among the `quantities`, whose 0.40 is 0.4.
    """
    assert rows.typed is not None
    columns = {}
    for name, cells in rows.typed.items():
        stored = cells.dtype != object or not all(isinstance(c, str) for c in cells.dropna())
        if stored and (suffix == ".xlsx" or cells.dtype != object):
            columns[name] = cells
            continue
        text, read = cells.map(cell_text, na_action="ignore"), rows.table[name]
        typed = suffix in (".xlsx", ".parquet") and read.dtype.kind in "iuf"
        if typed and name in quantities:
            typed = bool(matches(as_text(text.dropna()), f"{POINT_FORM}|{COMMA_FORM}").all())
        elif typed:
            short = np.abs(read).max() < 10**EXACT_DIGITS
            typed = short and text.dropna().equals(read.dropna().map(cell_text).astype(text.dtype))
        columns[name] = read if typed else text
    return pd.DataFrame(columns)
