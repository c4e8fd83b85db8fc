"""A file, as people and instruments save it, becomes a table."""

import io
import os
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from annlab.data.cells import WORD, Cells
from annlab.data.header import distinct
from annlab.data.labels import tidy, to_labels
from annlab.data.layout import find_table
from annlab.data.limits import check_limit, check_shape
from annlab.data.numbers import matches
from annlab.data.rows import Rows, list_rows
from annlab.data.summaries import SUMMARY, summary_rows
from annlab.data.text import read_text
from annlab.data.values import read_columns
from annlab.settings.errors import UserError, unknown

_LARGE = 200_000  # bytes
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
    usual = header in (None, 1) and columns is None and marks[decimal] != ","
    if usual and not raw.startswith(_WORKBOOKS):
        clean = _read_clean(raw, path.name, header)
        if clean is not None:
            return Rows(clean, path.name, np.arange(len(clean)) + 2)
    return _rows_of(read_cells(raw, path.name, sheet), header, columns, marks[decimal])


def read_cells(raw: bytes, source: str, sheet: str | None = None) -> Cells:
    """A workbook or a text, told by its content: instruments give texts such names as .xls."""
    if raw.startswith(_WORKBOOKS):
        from annlab.data.workbook import read_workbook

        return read_workbook(raw, source, sheet)
    return read_text(raw, source)


def _read_clean(raw: bytes, source: str, header: int | None) -> pd.DataFrame | None:
    """The same table sooner, if a large file has one header line over nothing but full rows."""
    if len(raw) < _LARGE or raw.find(b'"', raw.find(b"\n")) >= 0:
        return None
    try:
        cells = read_text(raw[: raw.rfind(b"\n", 0, _LARGE // 10)], source)
        start = _rows_of(cells, header, None, None)
        names = list(start.table.columns)
        labels = [name for name in names if start.table[name].dtype.kind not in "iuf"]
        plain = start.numbers[0] == 2 and not start.notes and cells.separator in ",\t"
        if not plain or len(labels) == len(names):
            return None
        check_shape(source, int(np.count_nonzero(np.frombuffer(raw, np.uint8) == 10)), len(names))
        table = csv.read_csv(
            pa.py_buffer(raw),
            csv.ReadOptions(use_threads=False, skip_rows=1, column_names=names),
            csv.ParseOptions(delimiter=cells.separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(labels, pa.dictionary(pa.int32(), pa.string())),
                null_values=[],
            ),
        ).to_pandas()
    except (UserError, pa.ArrowInvalid):
        return None
    if any(table[name].dtype.kind not in "if" for name in names if name not in labels):
        return None
    for name in labels:
        text = pa.array(table[name].cat.categories)
        if matches(text, rf"\s*({SUMMARY})\s*|[^\pL].*|").any():
            return None
        table[name] = to_labels(table[name])
    return table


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
    notes = [
        f"Passed over {list_rows(passed + 1)} of {cells.source}: {why}."
        for passed, why in (
            (layout.skipped, "not part of the table"),
            (rows[summary], "a summary of other rows"),
        )
        if len(passed)
    ]
    if summary.any():
        rows, texts = rows[~summary], [text.filter(~summary) for text in texts]
    columns = read_columns(cells, rows, dict(zip(layout.names, zip(places, texts))), decimal)
    return Rows(pd.DataFrame(columns), cells.source, rows + 1, notes)
