"""A file, as people and instruments save it, becomes a table."""

import io
import os
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from annlab.data.cells import WORD, Cells
from annlab.data.header import distinct
from annlab.data.labels import tidy, to_labels
from annlab.data.layout import find_table
from annlab.data.limits import check_limit, check_shape
from annlab.data.rows import Rows, list_rows
from annlab.data.statistics import statistics_rows
from annlab.data.summaries import summary_rows
from annlab.data.text import read_text
from annlab.data.values import read_columns
from annlab.data.zeros import zero_rows
from annlab.settings.errors import UserError, unknown

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx or ods, and xls, begin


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
    """
    return read_rows(path, sheet, header=header, columns=columns, decimal=decimal).table


def read_rows(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    *,
    header: int | None = None,
    columns: list[str] | None = None,
    decimal: str | None = None,
) -> Rows:
    """`read_table`, with each row's number in the file and a note of the rows passed over."""
    marks = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}
    if decimal not in marks:
        raise unknown("dataset.decimal", decimal, ["point", "comma"])
    path = Path(path).expanduser()
    raw = read_bytes(path)
    if raw.startswith(b"PAR1"):
        table = _read_parquet(raw, path.name)
        return Rows(table, path.name, np.arange(1, len(table) + 1))
    return _rows_of(read_cells(raw, path.name, sheet), header, columns, marks[decimal])


def read_cells(raw: bytes, source: str, sheet: str | None = None) -> Cells:
    """A workbook or a text, told by its content: instruments give texts such names as .xls."""
    if raw.startswith(_WORKBOOKS):
        from annlab.data.workbook import read_workbook

        return read_workbook(raw, source, sheet)
    return read_text(raw, source)


def read_bytes(path: Path) -> bytes:
    """The content of a file that the user named."""
    try:
        if not path.exists():
            beside = [file.name for file in path.parent.glob("*")]
            nearest = "".join(
                f" Did you mean {n!r}?" for n in get_close_matches(path.name, beside, 1)
            )
            raise UserError(f"There is no file {path.absolute()}.{nearest}")
        if not path.is_file():
            raise UserError(
                f"{path} is not a file. Name one file, or list several in dataset.files."
            )
        check_limit(path.name, path.stat().st_size, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _read_parquet(raw: bytes, source: str) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(raw))
        check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{source} cannot be opened as Parquet ({error}). Save it again."
        ) from error
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    table.columns = distinct([tidy(str(name)) for name in table.columns])
    for name, column in table.items():
        if column.dtype.kind not in "iuf":
            table[name] = to_labels(column.map(str, na_action="ignore"))
        elif not isinstance(column.dtype, np.dtype):
            table[name] = column.to_numpy(float, na_value=np.nan)
    return table


def _rows_of(
    cells: Cells, header: int | None, names: list[str] | None, decimal: str | None
) -> Rows:
    layout = find_table(cells, header, None if names is None else [tidy(str(n)) for n in names])
    rows, places = layout.rows, list(layout.names.values())
    texts = [cells.column(place, rows) for place in places]
    summary = summary_rows(texts, cells.kinds[rows][:, places] == WORD)
    summary &= not summary.all()

    def read(kept: np.ndarray) -> pd.DataFrame:
        chosen = texts if kept.all() else [text.filter(kept) for text in texts]
        columns = dict(zip(layout.names, zip(places, chosen)))
        return pd.DataFrame(read_columns(cells, rows[kept], columns, decimal))

    table = read(~summary)
    zeros = np.zeros(len(rows), bool)
    # Zeros may stand below a row of means, or above it.
    for passed, find in ((zeros, zero_rows), (summary, statistics_rows), (zeros, zero_rows)):
        if (found := find(table)).any():
            passed[~(summary | zeros)] = found
            # Again, since a mean makes a column of integers one of floats.
            table = read(~(summary | zeros))
    notes = [
        f"Passed over {list_rows(passed + 1)} of {cells.source}: {why}."
        for passed, why in (
            (layout.skipped, "not part of the table"),
            (rows[summary], "a summary of other rows"),
            (rows[zeros], "nothing but zeros, as from formulas that run on past the data"),
        )
        if len(passed)
    ]
    return Rows(table, cells.source, rows[~(summary | zeros)] + 1, notes)
