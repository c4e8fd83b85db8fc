"""A text file becomes cells."""

import csv
import io
import re
from bisect import bisect_right
from itertools import groupby
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from annlab.data.cells import Cells
from annlab.data.limits import check_limit
from annlab.data.numbers import COMMA_FORM, POINT_FORM
from annlab.settings.errors import UserError

_SEPARATORS = ("\t", ";", "|", ",", " ", "\n")  # by preference; the last gives one column
_DATUM = re.compile(rf"({POINT_FORM}|{COMMA_FORM}) ?%?|\d+([-/.:]\d+){{2}}")
_TOKEN = re.compile(r'"[^"]*"|[^ \t]+(?: [(\[][^ \t]*[)\]](?![^ \t]))?')  # "Mass (mg)" is one
_PHRASE = re.compile(r"[^ \t]+(?: [^ \t]+)*")


def read_text(raw: bytes, source: str) -> Cells:
    decoded = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    text = str(decoded or "")
    start = text[:4000]
    if decoded is None or len(re.findall("[\x01-\x08\x0e-\x19]", start)) > len(start) / 100:
        raise UserError(
            f"{source} is not a workbook, or text in UTF-8, UTF-16 or cp1252. Export it from its "
            "program as CSV (UTF-8) or xlsx."
        )
    for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\0", ""), ("\f", ""), ("\x1a", "")):
        text = text.replace(old, new) if old[0] in text else text
    separator = _separator(text)
    check_limit(source, text.count("\n") + text.count(separator) * (separator != " "), "cells")
    if separator == " ":
        return Cells.of(source, _split_spaced(text.split("\n")), separator)
    if '"' in text:
        return Cells.of(source, _split_quoted(text, separator, source), separator)
    rows = pc.split_pattern(pc.split_pattern(pa.array([text]), "\n").values, separator)
    cells = pc.utf8_trim_whitespace(rows.values)
    return Cells(source, cells, np.diff(rows.offsets.to_numpy()).astype(int), separator)


def _is_datum(cell: str) -> bool:
    return bool(_DATUM.fullmatch(cell.strip().replace("−", "-").replace("\xa0", " ")))


def _separator(text: str) -> str:
    """The separator that leaves the most digits in cells that are numbers."""
    middle = max(8000, len(text) // 2)
    lines = (text[:8000] + "\n" + text[middle : middle + 8000]).split("\n")

    def score(separator: str) -> tuple[int, int]:
        if separator in " \n":
            rows = [line.split() if separator == " " else [line] for line in lines]
        else:
            rows = [
                next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                for line in lines
            ]
        rows = [row for row in rows if len(row) > 1 or separator == "\n"]
        digits = sum(sum(map(str.isdigit, c)) for row in rows for c in row if _is_datum(c))
        # Only a table of nothing but labels is judged by the lines that are split.
        return digits, 0 if digits else len(rows) if separator not in " \n" else separator == "\n"

    scores = {separator: score(separator) for separator in _SEPARATORS}
    best = max(scores.values())
    # Commas and spaces also occur inside cells, so they must win clearly.
    for separator in "\t;|":
        split = sum(separator in line for line in lines)
        if split > 0.8 * sum(map(bool, lines)) and scores[separator][0] >= best[0] / 2 > 0:
            return separator
    return next(separator for separator in _SEPARATORS if scores[separator] == best)


def _split_quoted(text: str, separator: str, source: str) -> list[list[str]]:
    delimiter = "\0" if separator == "\n" else separator
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
        suspects = enumerate(rows if reader.line_num > len(rows) else [], 1)
        # A cell may hold a line break, but not a row of the table.
        swallowed = re.compile(rf"\n.*(\d[{delimiter}]\S|[{delimiter}]-?\d)")
        row = next((n for n, cells in suspects if any(map(swallowed.search, cells))), None)
    except csv.Error:
        row = len(rows) + 1
    if row:
        raise UserError(
            f'{source}, row {row}: a quotation mark (") is not closed, and takes in the rows '
            "below it. Remove it, or write out the value that it stands for."
        )
    return rows


def _split_spaced(lines: list[str]) -> list[list[str]]:
    """Cells between spaces. Where columns are aligned, a cell's place says which it is in."""
    spans = _column_spans([line.expandtabs() for line in lines[:3000]])
    rows: list[list[str]] = []
    above_data = False
    for line in reversed(lines):
        cells = line.split()
        is_data = bool(cells) and not line.strip("0123456789.,+-eE \t")
        if not is_data or (spans and len(cells) != len(spans)):
            line = line.expandtabs()
            words = [word.strip('"') for word in _TOKEN.findall(line.lstrip("#% "))]
            phrases = _PHRASE.findall(line.lstrip("#% "))
            is_data = any(map(_is_datum, words))
            if not spans:
                cells = phrases if len(phrases) > 1 and not is_data else words
            elif above_data and not is_data and len(spans) in (len(phrases), len(words)):
                cells = phrases if len(phrases) == len(spans) else words
            else:
                cells = _place(line, spans)
        above_data = is_data if cells else above_data
        rows.append(cells)
    return rows[::-1]


def _column_spans(lines: list[str]) -> list[tuple[int, int]]:
    """Where each column starts and ends in the longest block of numbers; none if not aligned."""
    counted = [(sum(map(_is_datum, line.split())), line) for line in lines if line.strip()]
    blocks = [list(block) for _, block in groupby(counted, lambda pair: pair[0] > 0)]
    block = max(blocks, key=lambda block: sum(count for count, _ in block), default=[(0, "")])
    usual = median_low(count for count, _ in block)
    body = [line for count, line in block if count >= usual and len(line) < 50_000]
    ink = np.zeros(max(map(len, body), default=0) + 2, int)
    for line in body:
        # One space between words, or before a unit, does not end a cell.
        for cell in re.finditer(r"[^ ]+(?:(?<=[^\W\d]) [^ ]+$| (?![-+−.]?\d)[^ ]+)*", line):
            ink[cell.start() + 1 : cell.end() + 1] = 1
    edges = np.flatnonzero(np.diff(ink)).tolist()
    spans = list(zip(edges[::2], edges[1::2]))
    apart = all(sum(map(_is_datum, line[a:b].split())) < 2 for line in body[:300] for a, b in spans)
    return spans if apart and len(spans) > 1 and any("  " in line for line in body) else []


def _place(line: str, spans: list[tuple[int, int]]) -> list[str]:
    """The line's text, each piece in the column that it overlaps most or lies nearest."""
    starts = [start for start, _ in spans]

    def column(start: int, end: int) -> int:
        near = range(max(bisect_right(starts, start) - 1, 0), bisect_right(starts, end) + 1)
        overlaps = {c: min(end, spans[c][1]) - max(start, starts[c]) for c in near[: len(spans)]
                    if c < len(spans)}  # fmt: skip
        return max(overlaps, key=overlaps.__getitem__)

    cells = [""] * len(spans)
    for phrase in _PHRASE.finditer(line):
        words = list(_TOKEN.finditer(line, *phrase.span()))
        places = [column(*word.span()) for word in words]
        # A sentence stays whole; cells that are one space apart do not.
        tight = len(set(places)) == len(words) or (len(places) > 1 and _is_datum(words[-1][0]))
        for piece in words if tight else [phrase]:
            place = column(*piece.span())
            # Two spaces, so that numbers which share a column are never read as one.
            cells[place] += "  " + piece[0].strip('"')
    return cells
