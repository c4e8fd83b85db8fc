"""A workbook's sheet becomes cells."""

import datetime
import io
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annlab.data.cells import EMPTY, VALUE, Cells
from annlab.data.limits import check_limit, check_shape
from annlab.settings.errors import UserError, unknown

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><(?!/)')


def read_workbook(raw: bytes, source: str, sheet: object = None) -> Cells:
    """The cells of the named sheet, or of the only one that holds a table."""
    try:
        is_ods = raw.startswith(b"PK") and _check_archive(raw, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            by_key = {s.name.strip().casefold(): s.name for s in sheets}
            if (key := str(sheet).strip().casefold()) not in by_key:
                raise unknown(f"sheet of {source} (dataset.sheet)", sheet, by_key.values())
            names = [by_key[key]]
        found = {
            name: _cells(
                book.get_sheet_by_name(name, load_merged_cells=not is_ods),
                f"{source}, sheet {name!r}" if len(sheets) > 1 else source,
                merged=not is_ods,
            )
            for name in names
        }
    except BaseException as error:
        # The parser's panics derive from BaseException, and cannot be imported.
        damaged = isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException"
        if isinstance(error, UserError) or not damaged:
            raise
        raise UserError(
            f"{source} cannot be opened as a workbook ({error}). It may be cut off, or have a "
            "password. Open it in its program and save it again as xlsx or CSV."
        ) from error
    ranks = {name: _rank(cells) for name, cells in found.items()}
    if not any(ranks.values()):
        raise UserError(f"{source} is empty. Check that it was saved with its rows.")
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise UserError(
            f"{source} has tables on several sheets: {', '.join(map(repr, best))}. Choose one "
            f'with dataset.sheet="{best[0]}", or list them all under dataset.files.'
        )
    return found[best[0]]


def _check_archive(raw: bytes, source: str) -> bool:
    """Check the limits before the parser takes the memory, and say whether this is an ods file."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_limit(f"Unpacked, {source}", sum(p.file_size for p in archive.infolist()), "bytes")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                # The parser fills the whole rectangle, up to the farthest cell.
                places = _FILLED_CELL.findall(archive.read(name)) or [(b"A", b"1")]
                last = max({letters for letters, _ in places}, key=lambda a: (len(a), a))
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(last[::-1]))
                check_shape(source, int(places[-1][1]), columns)
        return "content.xml" in archive.namelist()


def _cells(sheet: Any, source: str, merged: bool) -> Cells:
    check_shape(source, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merged else []:
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            # Text that is merged sideways is a title or a heading, and stands once.
            end = left + 1 if isinstance(value, str) else min(right + 1, len(rows[top]))
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
    typed = np.array([[type(value) in (int, float) for value in row] for row in rows], bool)
    return Cells.of(source, [list(map(_text, row)) for row in rows], typed=typed)


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _rank(cells: Cells) -> int:
    """3 for a table, 2 for a list of facts such as a cover sheet, 1 for text, 0 for nothing."""
    values, filled = (cells.kinds == VALUE).sum(axis=1), (cells.kinds != EMPTY).sum(axis=1)
    if (values > 1).sum() > 1 or ((values > 0) & (filled > 2)).sum() >= 20:
        return 3
    return int(values.any()) + int(filled.any())
