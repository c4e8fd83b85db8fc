"""A file, as people and instruments save it, becomes a table."""

import io
import os
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annlab.data.cells import WORD, Cells
from annlab.data.header import distinct
from annlab.data.labels import tidy, to_labels
from annlab.data.layout import find_table
from annlab.data.limits import check_limit, check_shape
from annlab.data.numbers import Spelling, matches, plain_numbers
from annlab.data.rows import Rows, list_rows
from annlab.data.summaries import summary_rows
from annlab.settings.errors import UserError, unknown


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
    raw = _read_bytes(path)
    # By content, since instruments give text files such names as .xls.
    if raw.startswith(b"PAR1"):
        table = _read_parquet(raw, path.name)
        return Rows(table, path.name, np.arange(1, len(table) + 1))
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from annlab.data.workbook import read_workbook

        cells = read_workbook(raw, path.name, sheet)
    else:
        from annlab.data.text import read_text

        cells = read_text(raw, path.name)
    return _rows_of(cells, header, columns, marks[decimal])


def _read_bytes(path: Path) -> bytes:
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


def _typed(text: pa.Array) -> np.ndarray | pd.Series:
    numbers = plain_numbers(text)
    return to_labels(text.to_pandas()) if numbers is None else numbers


def _rows_of(
    cells: Cells, header: int | None, names: list[str] | None, decimal: str | None
) -> Rows:
    layout = find_table(cells, header, None if names is None else [tidy(str(n)) for n in names])
    rows, places = layout.rows, list(layout.names.values())
    texts = [cells.column(place, rows) for place in places]
    summary = summary_rows(texts, cells.kinds[rows][:, places] == WORD)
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
    columns = _read_columns(cells, rows, dict(zip(layout.names, zip(places, texts))), decimal)
    return Rows(pd.DataFrame(columns), cells.source, rows + 1, notes)


def _read_columns(
    cells: Cells, rows: np.ndarray, texts: dict[str, tuple[int, pa.Array]], decimal: str | None
) -> dict[str, np.ndarray | pd.Series]:
    """Each column as numbers if all its cells are, and otherwise as text.

    1,223 and 1.223 are read as the rest of their column shows, or else the rest of the file.
    """
    plain = {name: plain_numbers(text) for name, (_, text) in texts.items()}
    stored = {
        name: np.zeros(len(rows), bool) if cells.typed is None else cells.typed[rows, place]
        for name, (place, _) in texts.items()
    }

    def spell(name: str) -> Spelling:
        return Spelling.of(pc.if_else(stored[name], None, texts[name][1]))

    spellings = {name: spell(name) for name in texts if plain[name] is None}
    # A point can only mark thousands where commas could be decimal.
    commas = any(s.comma.any() and matches(s.cells, r".*\d,\d+").any() for s in spellings.values())
    if commas or decimal == "," or cells.separator == ";":
        spellings |= {name: spell(name) for name in texts if name not in spellings}
    numeric = {name: s for name, s in spellings.items() if s.is_numeric or stored[name].any()}
    proven = set().union(*(spelling.decimals for spelling in numeric.values()))

    columns: dict[str, np.ndarray | pd.Series] = {}
    for name, (_, text) in texts.items():
        if name not in numeric:
            numbers = plain[name]
            columns[name] = to_labels(text.to_pandas()) if numbers is None else numbers
            continue
        spelling = numeric[name]
        marks = spelling.decimals if len(spelling.decimals) == 1 else spelling.decimals or proven
        mark = decimal or (next(iter(marks)) if len(marks) == 1 else None)
        if mark is None:
            _check_doubt(cells, rows, name, spelling)
        standard = spelling.standard(mark)
        if stored[name].any():
            # A workbook stores 12% as 0.12, so "15%" typed beside it is not to be read as 15.
            standard = pc.if_else(matches(text, ".*%"), None, standard)
        standard = pc.if_else(stored[name], text, standard)
        blank = spelling.blank[spelling.codes] & ~stored[name]
        columns[name] = _typed(pc.if_else(blank, None, pc.coalesce(standard, text)))
    return columns


def _check_doubt(cells: Cells, rows: np.ndarray, name: str, spelling: Spelling) -> None:
    """Refuse 1,223 where nothing says what its comma is, and 1.223 among hundreds after a `;`."""
    hundreds = cells.separator == ";" and matches(spelling.cells, r"\d{3}").any()
    doubt = (spelling.doubtful & (hundreds | matches(spelling.cells, ".*,.*")))[spelling.codes]
    if doubt.any():
        cell = spelling.cells[spelling.codes[doubt.argmax()]].as_py()
        raise UserError(
            f"{cells.source}, row {rows[doubt.argmax()] + 1}, column {name!r}: {cell!r} could be "
            f"{cell.replace(',', '.')} or {cell.replace(',', '').replace('.', '')}. Say which mark "
            "the file uses for decimals: dataset.decimal=point or dataset.decimal=comma."
        )
