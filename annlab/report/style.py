"""The look of every figure: a journal's widths and type sizes, and colours that all can tell apart.

Draw and save inside `with styled():`. Margins are fixed in inches, because matplotlib's automatic
layouts draw a figure twice, and ticks are few, because each costs as much as a data series.
"""

import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from annlab.report.labels import number

COLUMN, PAGE = 3.5, 7.1  # inches: 89 and 180 mm
LETTER = 0.062  # inches that a letter of a label takes, with some to spare
# Okabe and Ito's palette (2008).
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
)  # fmt: skip
INK, GREY, FAINT = "#222222", "#777777", "#E4E4E4"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)
# For names in scripts that matplotlib's own font lacks, if one of these is installed.
FALLBACK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
    "Arial Unicode MS", "WenQuanYi Zen Hei",
)  # fmt: skip
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a column called `cost $a$` is text
    "font.size": 7.5, "axes.titlesize": 7.5, "axes.titlepad": 3, "axes.titley": 1.0,
    "xtick.labelsize": 7, "ytick.labelsize": 7, "legend.fontsize": 7,
    "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": INK,
    "xtick.color": INK, "ytick.color": INK,
    "axes.spines.top": False, "axes.spines.right": False, "axes.linewidth": 0.6,
    "xtick.major.size": 2.5, "ytick.major.size": 2.5, "xtick.major.pad": 2, "ytick.major.pad": 2,
    "xtick.major.width": 0.6, "ytick.major.width": 0.6,
    "lines.linewidth": 1.2, "lines.markersize": 3, "lines.markeredgewidth": 0,
    "patch.linewidth": 0, "hatch.linewidth": 0.4, "axes.prop_cycle": mpl.cycler(color=COLOURS),
    "legend.frameon": False, "legend.handlelength": 1.6, "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.1, "legend.borderpad": 0, "legend.borderaxespad": 0,
    "figure.dpi": 300, "pdf.fonttype": 42, "svg.hashsalt": "annlab",
}  # fmt: skip


def styled() -> AbstractContextManager[None]:
    """Matplotlib's defaults and ours, whatever the user's own style is, which comes back after."""
    defaults = {k: v for k, v in mpl.rcParamsDefault.items() if not k.startswith("backend")}
    return mpl.rc_context(defaults | SETTINGS | {"font.family": _fonts()})


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]


def panels(
    count: int = 1,
    most_columns: int = 4,
    height: float | None = None,
    *,
    left: float = 0.62,
    right: float = 0.2,
    top: float = 0.26,
    below: float = 0.48,
    between: float = 0.62,
    width: float | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure one column wide for one panel, else a page wide. Lengths are in inches.

    `height` is a panel's, and `below` is the room under each row of them.
    """
    rows = -(-count // most_columns)
    columns = -(-count // rows)
    width = width or (COLUMN if columns == 1 else PAGE)
    each = (width - left - right - between * (columns - 1)) / columns
    height = height or min(0.8 * each, 2.0)
    last = max(below, 0.48)
    total = top + rows * height + (rows - 1) * below + last
    figure, axes = Figure((width, total)), []
    for place in range(count):
        row, column = divmod(place, columns)
        x, y = left + column * (each + between), total - top - height - row * (height + below)
        panel = figure.add_axes((x / width, y / total, each / width, height / total))
        for axis, length in ((panel.xaxis, each), (panel.yaxis, height)):
            axis.set_major_locator(_FewTicks(length))
            axis.set_major_formatter(_Numbers())
        axes.append(panel)
    return figure, axes


def inches(panel: Axes) -> np.ndarray:
    """Its width and height."""
    return panel.bbox.size / panel.figure.dpi


def starts_row(panel: Axes) -> bool:
    return bool(panel.bbox.x0 == panel.figure.axes[0].bbox.x0)


def ends_column(panel: Axes) -> bool:
    column = [other for other in panel.figure.axes if other.bbox.x0 == panel.bbox.x0]
    return panel is column[-1]


def fitted(text: str, length: float, lines: int = 2) -> str:
    """`text` in lines of `length` inches. If too long it loses its middle: names differ at ends."""
    letters, text = max(int(length / LETTER), 6), " ".join(text.split())
    if not text.isascii():  # Chinese and Japanese signs are twice as wide
        letters = max(letters * len(text) // (len(text) + sum(ord(c) > 0x2E80 for c in text)), 4)
    short, keep = text, letters * lines // 2
    while len(wrapped := textwrap.wrap(short.replace("_", "_\t"), letters, expand_tabs=False,
                                       replace_whitespace=False)) > lines:  # fmt: skip
        short, keep = f"{text[:keep]}…{text[-keep:]}", keep - 1
    return "\n".join(wrapped).replace("\t", "")


def name_axes(panel: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Labels that fit the panel."""
    width, height = inches(panel)
    if x:
        panel.set_xlabel(fitted(x, width + 0.12))
        panel.xaxis.set_label_coords(0.5, -0.19 / height)
    if y:
        panel.set_ylabel(fitted(y, height + 0.3), labelpad=3)
    if title:
        panel.set_title(fitted(title, width + 0.1, 1), loc="left")


def share_y(axes: Sequence[Axes], values: Any, text: str) -> None:
    """One scale that spans `values`, numbered at the left of each row and ruled across the rest."""
    low, high = padded(values)
    ticks = _FewTicks(inches(axes[0])[1]).tick_values(low, high)
    for panel in axes:
        panel.set_ylim(low, high)
        across = np.tile([0, 1, np.nan], len(ticks))
        panel.plot(across, np.repeat(ticks, 3), color=FAINT, linewidth=0.5, zorder=0,
                   transform=panel.get_yaxis_transform(), scalex=False, scaley=False)  # fmt: skip
        if starts_row(panel):
            name_axes(panel, y=text)
        else:
            panel.yaxis.set_major_locator(NullLocator())
            panel.spines["left"].set_visible(False)


def padded(values: Any) -> tuple[float, float]:
    """Limits a little wider than the finite `values`."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    margin = 0.05 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
    return low - margin, high + margin


def logarithmic(axis: Axis) -> None:
    """Call it after drawing."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_locator(_Decades())
    axis.set_major_formatter(mpl.ticker.FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(_FewTicks(axis.get_major_locator().length, True))  # type: ignore[attr-defined]


def add_legend(figure: Figure, entries: dict[str, Any], left: float = 0.62) -> None:
    """A row of keys above the panels."""
    width, height = figure.get_size_inches()
    if sum(len(text) * LETTER + 0.25 for text in entries) > width - left:
        left = 0.06
    figure.legend(entries.values(), entries, loc="upper left", ncols=len(entries),
                  bbox_to_anchor=(left / width, 1 - 0.05 / height))  # fmt: skip


class _Numbers(Formatter):
    """As many decimals as the step needs, and never an offset or a factor in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, 6)

    def format_ticks(self, values: Any) -> list[str]:
        largest = np.abs(values).max(initial=0)
        if not 1e-3 <= largest < 1e6:
            return [number(value if abs(value) > 1e-9 * largest else 0, 9) for value in values]
        decimals = max(len(f"{value:.9f}".rstrip("0").partition(".")[2]) for value in values)
        return [f"{round(value, 9) + 0.0:.{decimals}f}".replace("-", "−") for value in values]


class _FewTicks(Locator):
    """Round values inside the limits, as many as `length` inches hold with ease."""

    def __init__(self, length: float, whole: bool = False) -> None:
        self.length, self.whole = length, whole

    def __call__(self) -> Any:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Any:
        upright = getattr(self.axis, "axis_name", "y") == "y"
        for bins in range(int(np.clip(3 + self.length, 4, 8)), 0, -1):
            ticks = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=self.whole).tick_values(
                vmin, vmax
            )
            step, ticks = ticks[1] - ticks[0], ticks[(ticks >= vmin) & (ticks <= vmax)]
            letters = max(map(len, _Numbers().format_ticks(ticks)), default=0)
            if upright or (letters + 1) * LETTER < self.length * step / (vmax - vmin):
                return ticks
        return ticks[:1]


class _Decades(Locator):
    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = self.axis.get_view_interval()
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        for steps in ([1], [1, 3], [1, 2, 5]):
            ticks = np.outer(powers, steps).ravel()
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if len(ticks) >= 3:
                return ticks[:: -(-len(ticks) // 5)]
        return _FewTicks(1).tick_values(low, high)
