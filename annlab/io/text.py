"""A text file becomes cells."""

import csv
import io
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from annlab.io.aligned import is_datum, split_spaced
from annlab.io.cells import FORMULA, Cells
from annlab.io.columns import RESAVE
from annlab.io.limits import check_limit
from annlab.settings.errors import UserError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NARROW = "\xa0\u202f\u2009"
_NO_DIGITS = str.maketrans("", "", "0123456789")
_GAP = re.compile(r"[^\s,]  +[^\s,]|\d [-−]?\d")


def read_text(raw: bytes, source: str) -> Cells:
    # The library's own ranking takes short UTF-8 files for cp1252.
    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=np.inf)
    decoded = min(readings, key=lambda r: "utf_8" not in r.could_be_from_charset, default=None)
    text = str(decoded or "")
    start = text[:4000]
    if decoded is None or len(re.findall("[\x01-\x08\x0e-\x19]", start)) > len(start) / 100:
        raise UserError(
            f"{source} is not a workbook, or text in UTF-8, UTF-16 or cp1252. It may be in a "
            f"regional encoding such as Shift-JIS or GBK, or in its program's own format. {RESAVE}"
        )
    for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\0", ""), ("\f", ""), ("\x1a", "")):
        text = text.replace(old, new) if old[0] in text else text
    if any(space in text for space in _NARROW):  # between thousands, it separates nothing
        text = re.sub(rf"[{_NARROW}](?<=\d.)(?=\d{{3}}(?!\d))", "'", text)
    separator = _separator(text)
    check_limit(source, text.count("\n") + text.count(separator) * (separator != " "), "cells")
    cells = _split(text, separator, source)
    if '"' in text and cells.sizes.max() == 1 and re.search(r"\D[,;\t]\D", "".join(cells.row(0))):
        # A spreadsheet that opened the file as one column has saved each line in quotes.
        text = "\n".join(cells.text.to_pylist())
        cells = _split(text, _separator(text), source)
    if "'" in text:
        bare, typed = (
            each and pc.replace_substring_regex(each, f"^'({FORMULA})", r"\1")
            for each in (cells.text, cells.verbatim)
        )
        return replace(cells, text=bare, verbatim=typed)
    return cells


def _split(text: str, separator: str, source: str) -> Cells:
    if separator == " ":
        return Cells.of(source, split_spaced(text.split("\n")), separator)
    if '"' in text:
        return Cells.of(source, _split_quoted(text, separator, source), separator)
    rows = pc.split_pattern(pc.split_pattern(pa.array([text]), "\n").values, separator)
    cells, sizes = pc.utf8_trim_whitespace(rows.values), np.diff(rows.offsets.to_numpy())
    return Cells(source, cells, sizes.astype(int), separator, verbatim=rows.values)


def _separator(text: str) -> str:
    """The separator of the lines that hold most of the digits; a line end for one column."""
    middle = max(8000, len(text) // 2)
    lines = text[:8000].split("\n") + text[middle : middle + 4000].split("\n")
    digits = np.array([_digits(line) for line in lines])
    rows = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines]
        for mark in "\t;|,"
    }
    rows |= {" ": [line.split() for line in lines], "\n": [[line] for line in lines]}
    sizes = {mark: np.array([len(row) for row in split]) for mark, split in rows.items()}
    # The digits that each choice leaves in cells that are numbers.
    read = {
        mark: sum(
            _digits(cell)
            for row in split
            if len(row) > 1 or mark == "\n"
            for cell in row
            if is_datum(cell)
        )
        for mark, split in rows.items()
    }
    weights = digits if digits.any() else np.array([bool(line.strip()) for line in lines])
    splits = {mark: 2 * weights[size > 1].sum() > weights.sum() for mark, size in sizes.items()}
    for mark in "\t;|":
        if splits[mark] and 2 * read[mark] >= read[","] and (read[mark] or not read[" "]):
            return mark
    # Commas are parts of numbers if it is gaps that keep these apart.
    gaps = np.array([bool(_GAP.search(line)) for line in lines])
    if splits[","] and 5 * weights[gaps].sum() < weights.sum():
        return ","
    return max(read, key=read.__getitem__) if any(read.values()) else "," if splits[","] else "\n"


def _digits(text: str) -> int:
    return len(text) - len(text.translate(_NO_DIGITS))


def _split_quoted(text: str, separator: str, source: str) -> list[list[str]]:
    delimiter = "\0" if separator == "\n" else separator
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
        suspects = enumerate(rows if reader.line_num > len(rows) else [], 1)
        # A cell may hold a line break, but not a row of the table.
        swallowed = re.compile(rf"\n.*(\d[{delimiter}](?! )|[{delimiter}]-?\d)")
        row = next((n for n, cells in suspects if any(map(swallowed.search, cells))), None)
    except csv.Error:
        row = len(rows) + 1
    if row:
        raise UserError(
            f'{source}, row {row}: a quotation mark (") is not closed, and takes in the rows '
            "below it. Remove it, or write out the value that it stands for."
        )
    return rows
