"""The cells of a sheet or a text file, before anything is known of the table among them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annlab.io.limits import check_shape
from annlab.io.numbers import MISSING, UNMEASURED, matches

EMPTY, VALUE, MARK, WORD = range(4)
# How a workbook stores a cell. UNSAVED is a formula whose result was never worked out.
TEXT, NUMBER, PERCENTAGE, DURATION, UNSAVED = range(5)
# Spreadsheets run CSV text that starts like a formula, unless an apostrophe comes first.
FORMULA = r"'*[=+\-@]"

# Loose on purpose: a date, "<0.5" and "12..5" are all data, and none of them is a heading.
_VALUE = (
    r"[<>≤≥~(]? ?[-+−–]?[.,]?\d[-\d.,:/'’ \x{a0}\x{202f}\x{2009}]*([eE][-+−]?\d+)? ?%?\)?"
    r"|[-+]?(inf|Inf|Infinity)"
)
_RULE = r"[-=_*+:─ ]{3,}|```\w*"  # lines drawn around a table


@dataclass(frozen=True)
class Cells:
    source: str
    text: pa.Array  # every cell, row after row
    sizes: np.ndarray  # (rows,) the count of cells in each row
    separator: str = ""  # of a text file
    formats: np.ndarray | None = None  # (rows, columns) of a workbook: TEXT, NUMBER, ...
    verbatim: pa.Array | np.ndarray | None = None  # like `text`, but untrimmed, or as stored

    def __post_init__(self) -> None:
        check_shape(self.source, len(self.sizes), self.sizes.max(initial=0))

    @classmethod
    def of(cls, source: str, rows: list[list[str]], separator: str = "") -> "Cells":
        typed = pa.array(list(chain.from_iterable(rows)), pa.string())
        sizes, text = np.fromiter(map(len, rows), int, len(rows)), pc.utf8_trim_whitespace(typed)
        return cls(source, text, sizes, separator, verbatim=None if separator == " " else typed)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def kinds(self) -> np.ndarray:
        """(rows, columns) EMPTY, VALUE, MARK (it stands for a missing value) or WORD."""
        flat = np.full(len(self.text), VALUE, np.int8)
        # Most cells are plain numbers, which need no pattern.
        doubtful = np.flatnonzero(~self._plain())
        encoded = self.text.take(doubtful).dictionary_encode()
        patterns = [f"|{_RULE}", _VALUE, f"{MISSING}|{UNMEASURED}"]
        found = [matches(encoded.dictionary, pattern) for pattern in patterns]
        flat[doubtful] = np.select(found, [EMPTY, VALUE, MARK], WORD)[encoded.indices.to_numpy()]
        kinds = np.zeros((len(self.sizes), self.sizes.max(initial=0)), np.int8)
        kinds[np.arange(kinds.shape[1]) < self.sizes[:, None]] = flat
        return kinds

    def _plain(self) -> np.ndarray:
        """(cells,) true if a cell has a digit at each end, signs aside, and no letter but an E."""
        _, ends, letters = self.text.buffers()
        offsets = np.frombuffer(ends, np.int32, len(self.text) + 1)
        codes = np.frombuffer(letters or b"", np.uint8, offsets[-1])
        if not len(codes):
            return np.zeros(len(self.text), bool)
        first, last = codes.take(offsets[:-1], mode="clip"), codes[offsets[1:] - 1]
        plain = (offsets[1:] > offsets[:-1]) & (first <= ord("9")) & (last - ord("0") < 10)
        # The codes from + to 9 are the digits and +,-./
        other = (codes - ord("+") > 14) & (codes | 32 != ord("e"))
        if np.count_nonzero(other) < 1000:
            holders = np.searchsorted(offsets, np.flatnonzero(other).astype(np.int32), "right") - 1
            plain[holders] = False
            return plain
        return plain & ~np.logical_or.reduceat(np.r_[other, False], offsets[:-1])

    def row(self, row: int) -> list[str]:
        return self.text.slice(self.starts[row], self.sizes[row]).to_pylist()

    def column(self, column: int, rows: np.ndarray) -> pa.Array:
        """The text of these rows' cells in a column; null where a cell is empty."""
        absent = self.sizes[rows] <= column
        text = self.text.take(pa.array(self.starts[rows] + column, mask=absent))
        return pc.if_else(pc.equal(text, ""), None, text)

    def as_typed(self, column: int, rows: np.ndarray) -> np.ndarray:
        """These rows' cells in a column, as the file has them; None where a cell is empty."""
        places = np.minimum(self.starts[rows] + column, len(self.text) - 1)
        cells = np.array(
            (self.text if self.verbatim is None else self.verbatim).take(places), object
        )
        cells[(self.sizes[rows] <= column) | (cells == "")] = None
        return cells

    def format_of(self, column: int, rows: np.ndarray) -> np.ndarray:
        return np.full(len(rows), TEXT) if self.formats is None else self.formats[rows, column]
