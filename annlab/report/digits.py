"""How many digits a score bears, and columns of numbers with even decimals."""

from collections.abc import Iterable
from math import floor, isfinite, log10
from typing import Any

from annlab.report.labels import SUPERSCRIPTS, fit_decimals

MOST_DIGITS = 8  # of a number that is written out, before and after the point


def error_digits(rows: int) -> int:
    """An RMSE from n rows is known to about 1 / sqrt(2n) of itself: 22% from 10, 2% from 1,000."""
    return 2 if rows < 10 else 3


def decimals_of(value: float, digits: int) -> int:
    """The decimal place of the last of these significant digits; negative for tens and above."""
    return digits - 1 - floor(log10(abs(float(f"{value:.{digits}g}")))) if value else 0


def even(values: Iterable[Any], digits: int = 3, lead: float | None = None) -> list[str]:
    """Values in one unit, to the decimals that give `digits` of the `lead`, or of the largest."""
    values = list(values)
    largest = max(_sizes(values), default=0)
    usable = lead and isfinite(lead) and abs(lead) > 1e-9 * largest
    return _written(values, decimals_of(lead if lead and usable else largest, digits), digits)


def even_apart(values: Iterable[Any], digits: int = 3) -> list[str]:
    """Values in different units: each keeps its `digits`, but for zeros that end them all."""
    values = list(values)
    sizes = _sizes(values)
    decimals = max((decimals_of(size, digits) for size in sizes), default=0)
    while decimals > 0 and all(abs(round(s, decimals - 1) - s) <= 1e-9 * s for s in sizes):
        decimals -= 1
    return _written(values, decimals, digits)


def even_fits(values: Iterable[Any], lead: float | None = None) -> list[str]:
    """Values of R or R², to the decimals of the `lead`. None is rounded up to a perfect 1."""
    decimals = fit_decimals(lead or 0)
    almost = f">\N{NO-BREAK SPACE}{1 - 10**-decimals:.{decimals}f}"
    return [
        almost
        if _known(value) and round(value, decimals) == 1 and value < 1 - 1e-12
        else _written([value], decimals, 3)[0]
        for value in values
    ]


def _known(value: Any) -> bool:
    return value is not None and isfinite(value)


def _sizes(values: list[Any]) -> list[float]:
    return [abs(value) for value in values if _known(value) and value]


def _written(values: list[Any], decimals: int, digits: int) -> list[str]:
    """If one would be too long, all are in powers of ten."""
    whole = 1 - decimals_of(max([*_sizes(values), 1]), 1)
    long = whole + max(decimals, 0) > MOST_DIGITS

    def text(value: float) -> str:
        if not (long and value):
            return f"{round(value, max(decimals, 0)) + 0.0:.{0 if long else max(decimals, 0)}f}"
        mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
        return f"{mantissa}×10{str(int(power)).translate(SUPERSCRIPTS)}"

    return [text(value).replace("-", "−") if _known(value) else "–" for value in values]
