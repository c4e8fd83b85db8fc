"""A file, as people and instruments save it, becomes a table."""

import io
import os
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from annlab.io.cells import UNSAVED, WORD, Cells
from annlab.io.columns import as_list
from annlab.io.header import distinct
from annlab.io.labels import tidy, to_labels
from annlab.io.layout import Layout, find_table
from annlab.io.limits import check_limit, check_shape
from annlab.io.rows import Rows, list_rows
from annlab.io.statistics import statistics_rows
from annlab.io.summaries import summary_rows
from annlab.io.text import read_text
from annlab.io.values import read_columns
from annlab.io.zeros import zero_rows
from annlab.settings.errors import UserError, unknown

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx or ods, and xls, begin


def read_rows(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    *,
    header: int | None = None,
    columns: object = None,
    decimal: str | None = None,
    whole: bool = False,
) -> Rows:
    """The table in a text file, a workbook or a Parquet file, with each row's number in it.

    Read `whole`, no row is taken for a summary, and the cells are also kept as they were typed.
    """
    marks = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}
    if decimal not in marks:
        raise unknown("dataset.decimal", decimal, ["point", "comma"])
    path = Path(path).expanduser()
    raw = read_bytes(path)
    if raw.startswith(b"PAR1"):
        return _read_parquet(raw, path.name)
    cells = read_cells(raw, path.name, sheet)
    names = [tidy(str(name)) for name in as_list(columns)] or None
    return _rows_of(cells, find_table(cells, header, names, whole), marks[decimal], whole)


def read_cells(raw: bytes, source: str, sheet: str | None = None) -> Cells:
    """A workbook or a text, told by its content: instruments give texts such names as .xls."""
    if raw.startswith(_WORKBOOKS):
        from annlab.io.workbook import read_workbook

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


def _read_parquet(raw: bytes, source: str) -> Rows:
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
    units, table.attrs = table.attrs.get("units", {}), {}
    typed = table.copy()
    for name, column in table.items():
        if column.dtype.kind not in "iuf":
            table[name] = to_labels(column.map(str, na_action="ignore"))
        elif not isinstance(column.dtype, np.dtype):
            table[name] = column.to_numpy(float, na_value=np.nan)
    return Rows(table, source, np.arange(1, len(table) + 1), units=units, typed=typed)


def _rows_of(cells: Cells, layout: Layout, decimal: str | None, whole: bool) -> Rows:
    rows, places = layout.rows, list(layout.names.values())
    texts = [cells.column(place, rows) for place in places]
    summary, doubtful, zeros = np.zeros((3, len(rows)), bool)
    if not whole:
        summary, doubtful = summary_rows(texts, cells.kinds[rows][:, places] == WORD)
    _check_saved(cells, layout, rows[~summary])

    def read(kept: np.ndarray) -> tuple[pd.DataFrame, dict[str, str]]:
        chosen = texts if kept.all() else [text.filter(kept) for text in texts]
        return read_columns(
            cells, rows[kept], dict(zip(layout.names, zip(places, chosen))), decimal
        )

    table, units = read(~summary)
    # Zeros may stand below a row of means, or above it.
    for passed, find in ((zeros, zero_rows), (summary, statistics_rows), (zeros, zero_rows)):
        if not whole and (found := find(table)).any():
            passed[~(summary | zeros)] = found
            # Again, since a mean makes a column of integers one of floats.
            table, units = read(~(summary | zeros))
    notes = [
        f"Passed over {list_rows(passed + 1)} of {cells.source}: {why}."
        for passed, why in (
            (layout.skipped, "not part of the table"),
            (rows[summary], "a summary of other rows"),
            (rows[zeros], "nothing but zeros, as from formulas that run on past the data"),
        )
        if len(passed)
    ]
    if (doubtful := doubtful & ~summary).any():
        notes.append(
            f"Kept {list_rows(rows[doubtful] + 1)} of {cells.source}: it is named like a mean or a "
            "total, but its numbers are none. If it is no measurement, delete it."
        )
    typed = {name: cells.as_typed(place, rows) for name, place in layout.names.items() if whole}
    return Rows(
        table,
        cells.source,
        rows[~(summary | zeros)] + 1,
        notes,
        units=units,
        headings=layout.headings,
        spreadsheet=cells.formats is not None or cells.separator == ";",
        typed=pd.DataFrame(typed, dtype=object) if whole else None,
    )


def _check_saved(cells: Cells, layout: Layout, rows: np.ndarray) -> None:
    """A program that writes a formula leaves its result for a spreadsheet to work out."""
    for name, place in layout.names.items():
        if (unsaved := cells.format_of(place, rows) == UNSAVED).any():
            raise UserError(
                f"{cells.source}, row {rows[unsaved.argmax()] + 1}, column {name!r}: the formula "
                "has no stored result. Open the workbook in Excel or LibreOffice, and save it."
            )
