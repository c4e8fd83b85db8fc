"""Durations that are written as on a clock, such as 26:30 or 0:07:45."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annlab.io.numbers import MISSING, matches
from annlab.io.units import conversion

_CLOCK = r"(?P<sign>-?)(?P<a>\d{1,6}):(?P<b>[0-5]\d)(?::(?P<c>[0-5]\d(?:[.,]\d+)?))?"


def to_durations(text: pa.Array, wanted: str) -> tuple[np.ndarray, str] | None:
    """The numbers and their unit, if every cell is one: the `wanted` unit of time, else hours."""
    if not all(":" in cell or cell == "0" for cell in _filled(text[:20]).to_pylist()):
        return None
    text = pc.replace_substring_regex(text, "^0$", "0:00")
    if not (len(filled := _filled(text)) and matches(filled, _CLOCK).all()):
        return None
    parts = pc.extract_regex(text, f"^{_CLOCK}$")
    sign, a, b, c = (pc.struct_field(parts, name) for name in ("sign", "a", "b", "c"))
    if conversion("min", wanted) == 1 and not matches(c, ".+").any():  # 1:30 is then 90 seconds
        a, b, c = c, a, b
    seconds = sum(size * _floats(part) for size, part in ((3600, a), (60, b), (1, c)))
    size = conversion(wanted, "s")
    return np.where(matches(sign, "-"), -seconds, seconds) / (size or 3600), wanted if size else "h"


def are_elapsed(text: pa.Array) -> bool:
    """Whether one is under an hour or over a day, unlike times of day; and they are no ratios."""
    beyond = (
        matches(text, r"(0|2[4-9]|[3-9]\d|\d{3,}):.*").any() or matches(text[:1], "00:.*").any()
    )
    return bool(beyond and matches(text, r".*:0\d.*").any())  # nobody writes the ratio 50:05


def _filled(text: pa.Array) -> pa.Array:
    return text.filter(~matches(text, MISSING)).drop_null()


def _floats(part: pa.Array) -> np.ndarray:
    padded = pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0")
    return pc.cast(padded, pa.float64()).to_numpy(zero_copy_only=False)
