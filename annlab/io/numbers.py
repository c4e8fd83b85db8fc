"""Text becomes numbers, whichever marks it uses for decimals and thousands."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annlab.io.units import UNIT

# "Na" and "Nd" are elements, so these are not matched in any case.
FAILED_FORMULA = r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!)"
_UNREPORTED = r"NR|nr|(?i:n/r|n\. ?r\.?|not (reported|given|stated|specified|available|applicable))"
MISSING = rf"NA|na|(?i:n/a|n\.a\.?|-?nan|null|<na>)|{_UNREPORTED}|[-–—−]+|\.|\?|{FAILED_FORMULA}"
UNMEASURED = r"ND|nd|(?i:n\. ?d\.?|n/d|b\.?d\.?l\.?|< ?(lod|loq|dl)|not detected)"


def _form(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+|[1-9]\d{{0,2}}([ ']\d{{3}})+)"
    return rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"


POINT_FORM, COMMA_FORM = _form(".", ","), _form(",", ".")
_STRAY = rf"[<>≤≥~] ?[-+]?[\d.,]+|\([\d.,]+\)|[\d.,]+-|{UNMEASURED}"  # meant as a number
_TWO_READINGS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
WITH_UNIT = re.compile(rf"[-+\d.,' ]*\d(?P<unit> {UNIT}|(?=..|[%°dhsgmMKVW]){UNIT})")
# Other ways to write a number, and what they become.
_RESPELLED = (
    (r"[−–]", "-"),
    (r"""^(?:="(.*)"|'(.*))$""", r"\1\2"),  # what keeps a spreadsheet from reformatting
    (r"^(10\^)", r"1x\1"),
    ("’", "'"),
    (r"^[$€£¥₹] ?([\d.,]+)$", r"\1"),
    (r"(\d) ?€$", r"\1"),
    (r"(\d) ?[×x*·] ?10(?:\^\+?(\d+)|\^?(-\d+))$", r"\1e\2\3"),
    (r"(\.\d+)D([-+]\d\d)$", r"\1e\2"),
    (r"^(1 (day|week|month|year|hour))$", r"\1s"),
)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """(cells,) whether the whole of each cell matches."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def plain_numbers(text: pa.Array) -> np.ndarray | None:
    """The numbers of a column that holds nothing but numbers as programs write them, or None."""
    try:
        pc.cast(text[:20], pa.float64())  # a cast that fails is slow, so fail early
        floats = pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    if (np.abs(floats) < 2**63).all() and (floats == floats.round()).all():
        unsigned = pc.ascii_ltrim(text, "-")
        if pc.all(pc.ascii_is_decimal(unsigned)).as_py():
            return pc.cast(text, pa.int64()).to_numpy(zero_copy_only=False, writable=True)
    return floats


@dataclass(frozen=True)
class Spelling:
    """How a column's distinct cells can be read. `codes` gives each row's cell."""

    cells: pa.Array
    codes: np.ndarray
    point: np.ndarray  # a number if the decimal mark is a point
    comma: np.ndarray
    doubtful: np.ndarray  # such as 1,223: a number either way, but not the same one
    blank: np.ndarray
    unit: str  # that the cells were written in, or ""

    @classmethod
    def of(cls, text: pa.Array) -> "Spelling":
        encoded = text.fill_null("").dictionary_encode()
        cells = encoded.dictionary
        if not matches(cells, r"[-+\d.,eE%]*").all():
            # Normalising makes digits and spaces plain, but must not turn 10³ into 103.
            cells = pc.replace_substring_regex(cells, r"([⁺⁻\p{No}]+)", r"^\1")
            cells = pc.utf8_normalize(pc.replace_substring(cells, "º", "°"), "NFKC")
            for old, new in _RESPELLED:
                cells = pc.replace_substring_regex(cells, old, new)
        blank = matches(cells, f"|{MISSING}")
        cells, unit = _without_unit(cells, blank)
        infinite = matches(cells, r"[-+]?(?i:inf|infinity)")
        point, comma = (matches(cells, form) | infinite for form in (POINT_FORM, COMMA_FORM))
        doubtful = matches(cells, _TWO_READINGS)
        return cls(cells, encoded.indices.to_numpy(), point, comma, doubtful, blank, unit)

    @property
    def is_numeric(self) -> bool:
        """Whether this is a column of numbers, perhaps with strays, and not one of labels."""
        number = self.point | self.comma
        if not number.any():
            return False
        meant = number | matches(self.cells, _STRAY)
        votes = np.where(meant, 1, np.where(self.blank, 0, -1))
        return bool(votes.sum() > 0 or votes[self.codes].sum() > 0)

    @property
    def decimals(self) -> set[str]:
        """The decimal marks that some cell proves."""
        proofs = {".": self.point & ~self.comma, ",": self.comma & ~self.point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    def standard(self, decimal: str | None) -> pa.Array:
        """Each row's number as programs write it; null if there is none, or if it is in doubt."""
        point, comma = self.point, self.comma & ~self.point
        if decimal == ",":
            point, comma = point & ~self.doubtful, comma | self.doubtful
        elif decimal is None:
            point = point & ~(self.doubtful & matches(self.cells, ".*,.*"))
        cells = pc.replace_substring(pc.replace_substring(self.cells, " ", ""), "'", "")
        with_point = pc.replace_substring(cells, ",", "")
        with_comma = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
        return pc.if_else(point, with_point, pc.if_else(comma, with_comma, None)).take(self.codes)


def _without_unit(cells: pa.Array, blank: np.ndarray) -> tuple[pa.Array, str]:
    """The cells less a percent sign, or less the unit that every one of them ends in; and that."""
    filled = cells.filter(~blank)
    first = WITH_UNIT.fullmatch(filled[0].as_py()[:80]) if len(filled) else None
    if first and pc.all(pc.ends_with(filled, unit := first["unit"].strip())).as_py():
        bare = pc.ascii_rtrim(pc.utf8_slice_codeunits(cells, 0, -len(unit)), " ")
        return pc.if_else(blank, cells, bare), unit
    percent = matches(cells, ".*%")
    others = cells.filter(~percent & ~blank)
    # Beside 5%, 0.03 may mean 3% or 0.03%. With its sign left on, the 5% is refused.
    fractions = percent.any() and matches(others, r"0|1|0?[.,]\d+").all()
    if fractions and matches(others, r"0?[.,]0*[1-9].*").any():
        return cells, ""
    return pc.ascii_rtrim(cells, "% "), "%" * bool(percent.any())


def as_text(column: pd.Series) -> pa.Array:
    """Any column as text, null where it is empty."""
    codes, values = pd.factorize(column)
    text = pa.array([str(value).strip() for value in values.tolist()], pa.string())
    return text.take(pa.array(codes, mask=codes < 0))


def to_quantities(column: pd.Series) -> tuple[np.ndarray, str]:
    """The numbers in a column that is read on its own, NaN for any other cell; and their unit."""
    if column.dtype.kind in "iufb":
        return np.asarray(column.array, float), ""
    spelling = Spelling.of(as_text(column))
    marks = spelling.decimals
    floats = pc.cast(spelling.standard(marks.pop() if len(marks) == 1 else None), pa.float64())
    return floats.to_numpy(zero_copy_only=False, writable=True), spelling.unit


def to_floats(column: pd.Series) -> np.ndarray:
    return to_quantities(column)[0]


def blank_cells(column: pd.Series) -> np.ndarray:
    """(rows,) the cells that are empty, or say so as `n/a` does."""
    if column.dtype.kind in "iufb":
        return column.isna().to_numpy()
    spelling = Spelling.of(as_text(column))
    return spelling.blank[spelling.codes]
