"""Where an axis is numbered, and how the numbers are written."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, LogLocator, MaxNLocator

from annlab.report.labels import number

LETTER = 0.062  # inches that a letter of a label takes, with some to spare


class Numbers(Formatter):
    """As many decimals as the step needs, and never an offset or a factor in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, 6)

    def format_ticks(self, values: Any) -> list[str]:
        largest = np.abs(values).max(initial=0)
        if not 1e-3 <= largest < 1e6:
            return [number(value if abs(value) > 1e-9 * largest else 0, 9) for value in values]
        decimals = max(len(f"{value:.9f}".rstrip("0").partition(".")[2]) for value in values)
        return [f"{round(value, 9) + 0.0:.{decimals}f}".replace("-", "−") for value in values]


class FewTicks(Locator):
    """Round values inside the limits, as many as the axis has room to number."""

    axis: Any

    def __init__(self, whole: bool = False) -> None:
        self.whole = whole

    def __call__(self) -> Any:
        panel, upright = self.axis.axes, self.axis is self.axis.axes.yaxis
        length = panel.bbox.size[int(upright)] / panel.figure.dpi
        return _round_values(*sorted(self.axis.get_view_interval()), length, upright, self.whole)


@lru_cache  # matplotlib asks several times for each drawing
def _round_values(low: float, high: float, length: float, upright: bool, whole: bool) -> np.ndarray:
    most, least = int(np.clip(3.3 + 1.3 * length, 4, 9)), 1 if whole and high - low < 2 else 2
    for bins in range(most + 1, 0, -1):
        rounded = MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10], integer=whole, min_n_ticks=least)
        ticks = np.asarray(rounded.tick_values(low, high))
        step, ticks = ticks[1] - ticks[0], ticks[(ticks >= low) & (ticks <= high)]
        letters = max(map(len, Numbers().format_ticks(ticks)), default=0)
        roomy = upright or (letters + 1) * LETTER < length * step / (high - low)
        if roomy and len(ticks) <= most:
            break
    if upright or len(ticks) < 4:
        return ticks
    # A label that stuck out at the end would run into the next panel's first.
    return ticks[(high - ticks) / (high - low) * length + 0.07 > letters * LETTER / 2]


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(FewTicks(whole=True))


def logarithmic(axis: Any) -> None:
    """Call it after drawing."""
    axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
    decades = np.ptp(np.log10(axis.get_view_interval()))
    steps = [1] if decades > 2.5 else [1, 3] if decades > 1.5 else [1, 2, 5]
    axis.set_major_locator(LogLocator(subs=steps, numticks=7) if decades > 0.8 else FewTicks())
    axis.set_major_formatter(lambda value, _: number(value, 6))
    axis.minorticks_off()
