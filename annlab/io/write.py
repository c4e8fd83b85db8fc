"""A table becomes a file that opens correctly in a spreadsheet, and reads back the same."""

import io
from datetime import date, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annlab.io.atomic import write_file, writing
from annlab.io.cells import FORMULA
from annlab.io.numbers import COMMA_FORM, POINT_FORM, matches
from annlab.io.stored import Percentage, cell_text
from annlab.settings.errors import UserError

_EXCEL_ROWS = 1_048_575


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table`, without its index, as CSV, or as its suffix says: .xlsx, .tsv or .parquet."""
    write_file(Path(path), table_bytes(table, Path(path)))


def table_bytes(table: pd.DataFrame, path: Path) -> bytes:
    """What `write_table` would put at `path`."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".xlsm", ".xlsb"):
        raise UserError(f"Cannot write {path.name}. End its name in .xlsx or .csv.")
    if suffix == ".xlsx":
        with writing(path):  # the library writes each sheet to a temporary file first
            return _workbook(table)
    if suffix == ".parquet":
        return table.to_parquet(index=False)
    return _delimited(table, "\t" if suffix == ".tsv" else ",")


def _delimited(table: pd.DataFrame, separator: str) -> bytes:
    header = _guarded(pa.array([str(name) for name in table.columns], pa.string()))
    names = header.to_pylist()
    if names and names[0].startswith("ID"):  # Excel takes a file that starts so for SYLK
        names[0] = f'"{names[0]}"'
    lines = [separator.join(names)]
    if table.size:
        columns = [_cells(column).fill_null("") for _, column in table.items()]
        lines += pc.binary_join_element_wise(*columns, separator).to_pylist()
    text = "\n".join(lines) + "\n"
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iu":
        return pc.cast(pa.array(column), pa.string())
    if column.dtype.kind != "f":
        codes, cells = pd.factorize(column)
        text = pa.array(map(str, cells.tolist()), pa.string())
        return _guarded(text).take(pa.array(codes, mask=codes < 0))
    values = column.to_numpy(float, na_value=np.nan)
    text = pc.cast(pa.array(values, from_pandas=True), pa.string())
    if np.array_equal(values, values.round()):  # 2.0 must not come back as an integer
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    return text


def _guarded(text: pa.Array) -> pa.Array:
    """Text that no spreadsheet runs as a formula, in quotes if it holds any separator."""
    runs = matches(text, rf"(?s:\s*{FORMULA}.+)") & ~matches(
        text, rf"\s*({POINT_FORM}|{COMMA_FORM})( ?%| ?°?[A-Za-z/]+)?\s*"
    )
    text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '[",;|\t\r\n]'), quoted, text)


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) > _EXCEL_ROWS:
        raise UserError(f"{len(table):,} rows do not fit on a sheet. End the name in .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def cell(value: object) -> object:
        if pd.isna(value):
            return None
        if isinstance(value, np.bool_ | np.integer):  # as a column with blanks holds them
            value = value.item()
        if isinstance(value, int | date | time | timedelta) and not getattr(value, "tzinfo", None):
            return value
        # The library would round a float to 16 digits, and take "=1+1" for a formula.
        written = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        written.data_type = "n" if isinstance(value, float) and np.isfinite(value) else "s"
        if isinstance(value, Percentage):
            decimals = len(cell_text(value)[:-1].partition(".")[2])
            written.number_format = f"{0:.{min(decimals, 4)}f}%"
        return written

    sheet.append([cell(str(name)) for name in table.columns])
    for row in table.itertuples(index=False):
        sheet.append([cell(value) for value in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
