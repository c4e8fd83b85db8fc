"""Which of a file's rows are data, headings or remarks, and which tables they form.

The largest block of numbers says which columns are numeric. Every row is then judged by what it
holds in those columns: numbers make it data, words make it a heading or a remark.
"""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from annlab.io.cells import EMPTY, VALUE, WORD, Cells
from annlab.io.header import combine, is_units
from annlab.settings.errors import Ambiguous, UserError

_REMARK = re.compile(r"^# |[:=]$|: |\d[-/.]\d+[-/.]\d")  # a comment, a `key: value` or a date


@dataclass
class Block:
    header: list[int]  # its rows; none if the columns have no names
    names: list[str]  # of the numeric columns
    parts: list[tuple[int, int]] = field(default_factory=list)  # start and end of each page


class Finder:
    """What each row holds. Every array has an entry for each row of the file."""

    def __init__(self, cells: Cells, header: int | None) -> None:
        self.cells, self.first = cells, header is not None
        kinds = cells.kinds
        if header is not None:
            kinds = kinds.copy()
            kinds[: header - 1] = EMPTY
            kinds[header - 1, kinds[header - 1] != EMPTY] = WORD
        self.kinds = kinds
        self.filled = np.count_nonzero(kinds, axis=1)
        self.present = np.flatnonzero(self.filled)
        self.has_numbers = bool((kinds == VALUE).any())
        self.numeric, self.used, self.seed = self._largest_block()
        count, inside = len(self.numeric), kinds[:, self.numeric]
        self.numbers = (inside == VALUE).sum(axis=1)
        self.words = (inside == WORD).sum(axis=1)
        # The first column may lack its name, as an index does.
        unnamed = (self.words == count - 1) & (inside[:, 0] == EMPTY) & (count > 1)
        self.heading = (2 * self.words > count) | unnamed
        # A remark starts with a word where no label belongs, and stops short of a full row.
        lead = (kinds != EMPTY).argmax(axis=1)
        labels = np.setdiff1d(self.used, self.numeric)
        misplaced = (kinds[np.arange(len(lead)), lead] == WORD) & ~np.isin(lead, labels)
        short = (2 * self.numbers <= count) & (inside[:, -1] != VALUE)
        self.remark = misplaced & (short | (self.words > np.maximum(self.numbers, 1)))
        self.data = (self.numbers > 0) & ~self.remark & ~self.heading
        self.solid = self.data & (2 * self.numbers > count) & ~misplaced
        self.solid = self.solid if self.solid.any() else self.data
        # Rows with gaps that are surely rows: a control with its result, or a time without one.
        ends = (inside[:, -1] == VALUE) & (self.filled > 1)
        self.gapped = self.data & ~misplaced & (self.words == 0) & ends
        self.planned = self.data & (self.words == 0) & (kinds[:, self.used[0]] == VALUE)
        for row in self._worded_rows(inside):
            self.heading[row] = self.remark[row] = False
            self.data[row] = self.gapped[row] = True

    def _worded_rows(self, inside: np.ndarray) -> list[int]:
        """Rows such as "RT, none, none, 12.5": a result, among rows of data under a header."""
        shaped = (inside[:, -1] == VALUE) | (~self.remark & inside.all(axis=1))
        worded = (self.heading | self.remark) & (self.numbers > 0) & shaped
        if not worded.any():
            return []
        # If the header has a number for a name, such a row may be that header.
        names = self.heading & ~(self.cells.kinds == VALUE).any(axis=1)
        worded &= np.logical_or.accumulate(names) & ~self.kinds[:, self.used[-1] + 2 :].any(axis=1)
        blocks = np.cumsum(~(worded | self.data))
        rows = np.flatnonzero(worded & np.isin(blocks, blocks[self.solid]))
        lines = {row: self.cells.row(row) for row in rows.tolist()}
        return [
            row
            for row, line in lines.items()
            if not is_units(line) and not any(map(_REMARK.search, line))
        ]

    def _largest_block(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The numeric columns, the filled columns and the last row of the largest block."""
        values = (self.kinds == VALUE).sum(axis=1)[self.present]
        if not self.has_numbers:
            used = np.flatnonzero(self.kinds[self.filled.argmax()])
            return used, used, self.present[-1]
        blocks = np.cumsum(values == 0)
        # A row's first number counts for less, since a list of facts has one in each row.
        weights = np.bincount(blocks, np.maximum(values - 0.75, 0))
        block = (weights > 0).argmax() if self.first else weights.argmax()
        rows = self.present[(blocks == block) & (values > 0)]
        kinds = self.kinds[rows]
        counts = (kinds == VALUE).sum(axis=0)
        numeric = (2 * counts > len(rows)) | (counts == counts.max())
        filled = np.count_nonzero(kinds, axis=0)
        return np.flatnonzero(numeric), np.flatnonzero(5 * filled >= counts.max()), rows[-1]

    def names(self, header: list[int], places: np.ndarray) -> list[str]:
        """The names of these columns, from the header's last line and the lines just above it."""
        lines = []
        for row in range(max(header[-1] - 5, 0), header[-1] + 1):
            line = self.cells.row(row)
            is_text = row in header or (self.filled[row] and not self.numbers[row])
            wide = is_text and (row in header or len(line) > self.numeric[-1])
            if not self.filled[row] and any(line):  # a ruled line
                continue
            lines.append([line[p] if wide and p < len(line) else "" for p in places])
        return combine(lines)

    def tables(self) -> list[Block]:
        """Every table, each with all the pages that repeat its header."""
        end = len(self.filled)
        if not self.has_numbers:
            top = int(self.present[0] if self.first else self.filled.argmax())
            return [Block([top], [], [(top + 1, end)])]
        data = np.flatnonzero(self.solid)
        tables = {(): (table := Block([], []))}  # type: dict[tuple[str, ...], Block]
        start = 0
        # Only the rows between two rows of data can be a header.
        for below in np.unique(np.searchsorted(data, np.flatnonzero(self.heading))):
            if below == len(data):
                break
            top, bottom = data[below - 1] + 1 if below else 0, data[below]
            header = self._header(top, bottom)
            names = self.names(header, self.numeric) if header else []
            running = self.solid[max(start, top - 50) : top].any() and table.header
            if not header or (running and names != table.names and not self._is_new(header, top)):
                continue
            table.parts.append((start, header[0]))
            table = tables.setdefault(tuple(names), Block(header, names))
            start = header[-1] + 1
            if len(tables) > 200 and not self.first:
                raise self._several(list(tables.values()))
        table.parts.append((start, end))
        return list(tables.values())

    def _header(self, top: int, bottom: int) -> list[int]:
        """The rows of the last heading between two rows, and of the lines that complete it."""
        headings = top + np.flatnonzero(self.heading[top:bottom])
        # "Control, none, none, 41" and "Pd, trace" are rows of data, if a better heading exists.
        worded = [row for row in headings[-6:] if not self.numbers[row]]
        unlabelled = [row for row in worded if not self._has_labels(row, bottom)]
        last = int([*headings, *worded[:1], *unlabelled][-1])
        rows = [last]
        below = [row for row in range(last + 1, min(bottom, last + 50)) if self.filled[row]]
        for row in below[:2]:
            adjoins = row == rows[-1] + 1 and self.kinds[row, self.used[0] + 1 :].any()
            words = self.words[row] and not self.numbers[row] and not self._has_labels(row, bottom)
            if words and (adjoins or is_units(self.cells.row(row))):
                rows.append(row)
        # A heading that remarks cut off from the numbers must fit them exactly.
        cut_off = any(self.remark[row] for row in below if row > rows[-1])
        fits = self.words[last] == len(self.numeric) and len(below) < 4
        if cut_off and not fits and not self.first:
            return []
        return [last - 1, *rows] if last > top and self.heading[last - 1] else rows

    def _has_labels(self, row: int, start: int) -> bool:
        """Whether a row shares a label, in the same column, with the data from row `start`."""
        near = start + np.flatnonzero(self.solid[start : start + 300])
        line = self.cells.row(row)
        places = [p for p in np.setdiff1d(self.used, self.numeric) if p < len(line) and line[p]]
        return any(line[p] in self.cells.column(p, near).to_pylist() for p in places[:20])

    def _is_new(self, header: list[int], top: int) -> bool:
        """Whether other names, in the midst of a table, start a new one or are a spoilt row."""
        line = self.cells.row(header[0])
        words = {line[place] for place in self.numeric if place < len(line)} - {""}
        apart = header[0] > top or len(header) > 1
        return (apart or len(words) == len(self.numeric) > 1) and not self._has_labels(
            header[0], top
        )

    def choose(self, tables: list[Block]) -> Block:
        """The table that dwarfs the others, such as a list of settings or of results."""
        sizes = [sum(self.numbers[a:b][self.data[a:b]].sum() for a, b in t.parts) for t in tables]
        if self.first:
            return next((table for table in tables if table.header), tables[0])
        best = tables[int(np.argmax(sizes))]
        below = sum(size for t, size in zip(tables, sizes) if t.header > best.header)
        rivals = [
            table
            for table, size in zip(tables, sizes)
            if table is best
            or (table.header > best.header and 2 * below > max(sizes))
            or (
                table.header
                and sum(self.solid[a:b].sum() for a, b in table.parts) > 1
                and (10 * size > max(sizes) or self.solid[max(table.header[0] - 1, 0)])
            )
        ]
        if sum(bool(table.header) for table in rivals) > 1:
            raise self._several(rivals)
        return self._with_numeric_names(best)

    def _several(self, tables: list[Block]) -> UserError:
        starts = [table.header[0] + 1 for table in tables if table.header]
        return Ambiguous(
            f"{self.cells.source} holds several tables, with different headers in rows "
            f"{', '.join(map(str, starts[:20]))}. Choose one, as in dataset.header={starts[0]}.",
            "header",
            starts[:20],
        )

    def _with_numeric_names(self, table: Block) -> Block:
        """The table, with its first row in the header if that holds names such as 7, 14 and 28."""
        start, end = table.parts[0]
        rows = start + np.flatnonzero((self.data if table.header else self.solid)[start:end])
        if not len(rows):
            return table
        row = int(rows[0])
        if not table.header:
            row -= bool(row and self.data[row - 1] and self.kinds[row - 1, self.used[1:]].all())
            header = [row] if self.words[row] and self.kinds[row, self.used[1:]].all() else []
            while not header and row and self.data[row - 1]:
                row -= 1
            return Block(header, [], [(row + len(header), end), *table.parts[1:]])
        upper, lower = self.cells.row(row - 1), self.cells.row(row)
        pairs = [(upper[p], lower[p]) for p in self.used if p < min(len(upper), len(lower))]
        spans = [not a and bool(b) for a, b in pairs]
        # Under a heading that spans columns, and blank or merged under all the others.
        fits = [b in ("", a) or any(spans[i : i + 2]) for i, (a, b) in enumerate(pairs)]
        if row == start and any(spans[1:]) and all(fits) and any(b in ("", a) for a, b in pairs):
            return Block([*table.header, row], [], [(row + 1, end), *table.parts[1:]])
        return table

    def body(self, table: Block) -> np.ndarray:
        """The table's rows, less remarks and footers."""
        inside = np.zeros(len(self.filled), bool)
        for start, end in table.parts:
            inside[start:end] = True
        inside &= self.filled > 0
        if not self.has_numbers or len(self.used) == 1:
            return np.flatnonzero(inside & (self.filled > (len(self.used) > 1)))
        inside &= ~self.remark
        lone = (self.filled == 1) & (self.numbers == 0)
        anchors = np.flatnonzero(inside & (self.solid | self.gapped))
        if len(anchors):
            # The table ends at the first break after its last full row.
            below = np.flatnonzero(self.filled[anchors[-1] :]) + anchors[-1]
            fits = (inside & ~lone & (self.data | (self.words == 0)))[below]
            joined = (np.diff(below, prepend=below[0]) < 2) | self.planned[below]
            inside[below[~np.logical_and.accumulate(fits & joined)]] = False
        # A label on its own is a row that was not filled in, unless it is longer than any other.
        for column in np.flatnonzero(self.kinds[inside & lone].any(axis=0)).tolist():
            rows = np.flatnonzero(inside & (self.kinds[:, column] != EMPTY))
            lengths = pc.utf8_length(self.cells.column(column, rows)).to_numpy()
            inside[rows[lengths > lengths[~lone[rows]].max(initial=0)]] = False
        return np.flatnonzero(inside)
