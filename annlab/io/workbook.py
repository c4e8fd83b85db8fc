"""A workbook's sheet becomes cells."""

import datetime
import io
import zipfile
import zlib
from itertools import chain, product, repeat
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlrd import XLRDError

from annlab.io.cells import DURATION, EMPTY, NUMBER, PERCENTAGE, TEXT, UNSAVED, VALUE, Cells
from annlab.io.limits import check_shape
from annlab.io.markup import Markup, read_markup
from annlab.io.stored import Percentage, cell_text
from annlab.settings.errors import Ambiguous, UserError, unknown

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    XLRDError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)
_FORMATS = {int: NUMBER, float: NUMBER, datetime.timedelta: DURATION}


def read_workbook(raw: bytes, source: str, sheet: object = None) -> Cells:
    """The cells of the named sheet, or of the only one that holds a table."""
    try:
        markups = read_markup(raw, source)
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
            where = f"{source}, sheet {name!r}" if len(sheets) > 1 else source
            markup = markups.get(name, Markup())
            page = book.get_sheet_by_name(name, load_merged_cells=markup.merged is None)
            found[name] = _cells(page, markup, where)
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
        raise Ambiguous(
            f"{source} has tables on several sheets: {', '.join(map(repr, best))}. Choose one "
            f'with dataset.sheet="{best[0]}", or list them all under dataset.files.',
            "sheet",
            best,
        )
    return found[best[0]]


def _cells(sheet: Any, markup: Markup, source: str) -> Cells:
    check_shape(source, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False)
    merged = sheet.merged_cell_ranges if markup.merged is None else markup.merged
    for (top, left), (bottom, right) in merged or []:
        if top < len(rows) and left < len(rows[top]):
            value, width = rows[top][left], len(rows[top])
            # Text that is merged sideways is a heading and stands once, as does a whole row.
            once = isinstance(value, str) or (left == 0 and right + 1 >= width)
            end = left + 1 if once else min(right + 1, width)
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
            if known := markup.formats.get((top, left)):
                block = product(range(top, min(bottom + 1, len(rows))), range(left, end))
                markup.formats |= dict.fromkeys(block, known)
    values = np.fromiter(chain.from_iterable(rows), object)
    formats = np.fromiter(map(_FORMATS.get, map(type, values), repeat(TEXT)), np.int8)
    numbers = np.where(formats == NUMBER, values, np.inf).astype(float)
    # Arrow writes numbers far sooner than Python does, but a long integer as 2.02e+10.
    own = ~(np.abs(numbers) < 1e9)
    text = pc.cast(pa.array(numbers, mask=own), pa.string())
    text = pc.replace_with_mask(text, own, pa.array(map(cell_text, values[own]), pa.string()))
    text, sizes = pc.utf8_trim_whitespace(text), np.fromiter(map(len, rows), int)
    formats = formats.reshape(len(rows), sizes.max(initial=0))
    for (row, column), marked in markup.formats.items():
        inside = row < len(rows) and column < formats.shape[1]
        if inside and (marked == UNSAVED or formats[row, column] == NUMBER):
            formats[row, column] = marked
    percentages = formats.ravel() == PERCENTAGE
    values[percentages] = np.fromiter(map(Percentage, values[percentages]), object)
    return Cells(source, text, sizes, formats=formats, verbatim=values)


def _rank(cells: Cells) -> int:
    """3 for a table, 2 for a list of facts such as a cover sheet, 1 for text, 0 for nothing."""
    values, filled = (cells.kinds == VALUE).sum(axis=1), (cells.kinds != EMPTY).sum(axis=1)
    if (values > 1).sum() > 1 or ((values > 0) & (filled > 2)).sum() >= 20:
        return 3
    return int(values.any()) + int(filled.any())
