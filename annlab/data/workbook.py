"""A workbook's sheet becomes cells."""

import datetime
import io
import re
import zipfile
import zlib
from itertools import chain
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annlab.data.cells import EMPTY, VALUE, Cells
from annlab.data.limits import check_limit, check_shape
from annlab.data.ods import Range, merged_ranges
from annlab.settings.errors import UserError, unknown

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><(?!/)')
_FAR_CELL = re.compile(rb'c r="(?:[B-Z][A-Z]|[A-Z]{3}|[A-Z]+\d{7})')  # past AZ, or row 999,999


def read_workbook(raw: bytes, source: str, sheet: object = None) -> Cells:
    """The cells of the named sheet, or of the only one that holds a table."""
    try:
        ods = _open_archive(raw, source) if raw.startswith(b"PK") else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            by_key = {s.name.strip().casefold(): s.name for s in sheets}
            if (key := str(sheet).strip().casefold()) not in by_key:
                raise unknown(f"sheet of {source} (dataset.sheet)", sheet, by_key.values())
            names = [by_key[key]]
        found = {}
        for name in names:
            page = book.get_sheet_by_name(name, load_merged_cells=ods is None)
            merged = page.merged_cell_ranges if ods is None else ods.get(name)
            where = f"{source}, sheet {name!r}" if len(sheets) > 1 else source
            found[name] = _cells(page, merged or [], where)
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


def _open_archive(raw: bytes, source: str) -> dict[str, list[Range]] | None:
    """Check the limits before the parser takes the memory. An ods file gives its merged cells."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_limit(f"Unpacked, {source}", sum(p.file_size for p in archive.infolist()), "bytes")
        for name in archive.namelist():
            if name == "content.xml":
                return merged_ranges(archive.read(name))
            is_sheet = re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)
            if is_sheet and _FAR_CELL.search(xml := archive.read(name)):
                # The parser fills the whole rectangle, up to the farthest cell.
                places = _FILLED_CELL.findall(xml) or [(b"A", b"1")]
                last = max({letters for letters, _ in places}, key=lambda a: (len(a), a))
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(last[::-1]))
                check_shape(source, int(places[-1][1]), columns)
    return None


def _cells(sheet: Any, merged: list[Range], source: str) -> Cells:
    check_shape(source, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if top < len(rows) and left < len(rows[top]):
            value, width = rows[top][left], len(rows[top])
            # Text that is merged sideways is a heading and stands once, as does a whole row.
            once = isinstance(value, str) or (left == 0 and right + 1 >= width)
            end = left + 1 if once else min(right + 1, width)
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
    values = np.fromiter(chain.from_iterable(rows), object)
    typed = np.fromiter(map({int, float}.__contains__, map(type, values)), bool)
    numbers = np.where(typed, values, np.inf).astype(float)
    # Arrow writes numbers far sooner than Python does, but a long integer as 2.02e+10.
    own = ~(np.abs(numbers) < 1e9)
    text = pc.cast(pa.array(numbers, mask=own), pa.string())
    text = pc.replace_with_mask(text, own, pa.array(map(_text, values[own]), pa.string()))
    sizes = np.fromiter(map(len, rows), int)
    return Cells(source, text, sizes, typed=typed.reshape(len(rows), sizes.max(initial=0)))


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _rank(cells: Cells) -> int:
    """3 for a table, 2 for a list of facts such as a cover sheet, 1 for text, 0 for nothing."""
    values, filled = (cells.kinds == VALUE).sum(axis=1), (cells.kinds != EMPTY).sum(axis=1)
    if (values > 1).sum() > 1 or ((values > 0) & (filled > 2)).sum() >= 20:
        return 3
    return int(values.any()) + int(filled.any())
