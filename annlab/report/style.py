"""The look of every figure: a journal's widths and type sizes, and colours that all can tell apart.

Draw and save inside `with styled():`. Margins are fixed in inches, because matplotlib's automatic
layouts draw a figure twice.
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
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from annlab.report.scales import LETTER, FewTicks, Numbers

COLUMN, PAGE = 3.5, 7.1  # inches: 89 and 180 mm
# Okabe and Ito's palette (2008).
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
RED, PURPLE, SKY = "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY, FAINT = "#222222", "#777777", "#E4E4E4"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)
# For names in scripts that matplotlib's own font lacks, if one of these is installed.
FALLBACK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
    "Arial Unicode MS", "WenQuanYi Zen Hei",
)  # fmt: skip
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a column called `cost $a$` is text
    "text.hinting": "no_hinting",  # it helps only at a screen's resolution, and is slow
    "font.size": 7.5, "axes.titlesize": 7.5, "axes.titlepad": 3,
    "axes.titley": 1.0, "axes.labelpad": 3,
    "xtick.labelsize": 7, "ytick.labelsize": 7, "legend.fontsize": 7,
    "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": INK,
    "xtick.color": INK, "ytick.color": INK,
    "axes.spines.top": False, "axes.spines.right": False, "axes.linewidth": 0.6,
    "xtick.major.size": 2.5, "ytick.major.size": 2.5, "xtick.major.pad": 2, "ytick.major.pad": 2,
    "xtick.major.width": 0.6, "ytick.major.width": 0.6,
    "lines.linewidth": 1.2, "lines.markersize": 3, "lines.markeredgewidth": 0,
    "patch.linewidth": 0, "hatch.linewidth": 0.4, "axes.prop_cycle": f"cycler(color={COLOURS})",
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


def has_letters(text: str) -> bool:
    """Whether the installed fonts can draw all of `text`."""
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in _fonts()]
    codes = {ord(letter) for letter in text if letter.isprintable()}
    return all(any(font.get_char_index(code) for font in fonts) for code in codes)


def panels(
    count: int = 1,
    most_columns: int = 4,
    height: float | None = None,
    *,
    left: float = 0.62,
    right: float = 0.2,
    top: float = 0.26,
    below: float = 0.54,
    between: float = 0.62,
    width: float | None = None,
    spans: Sequence[int] = (),
    feet: Sequence[float] = (),
) -> tuple[Figure, list[Axes]]:
    """A figure one column wide for one panel, else a page wide. Lengths are in inches.

    `height` is a panel's, and `below` is the room under each row of them. A panel may span several
    columns, and its foot is further room under it.
    """
    spans, feet = spans or [1] * count, feet or [0.0] * count
    columns = max(-(-sum(spans) // -(-sum(spans) // most_columns)), *spans)
    width = width or (COLUMN if columns == 1 else PAGE)
    each = (width - left - right - between * (columns - 1)) / columns
    height = height or min(0.8 * each, 2.0)
    filled, cells = [0] * count, []
    for span in spans:  # each takes the first row that has room for it
        row = next(row for row, used in enumerate(filled) if used + span <= columns)
        cells.append((row, filled[row]))
        filled[row] += span
    depths = [
        height + below + max(foot for foot, cell in zip(feet, cells) if cell[0] == row)
        for row in range(np.count_nonzero(filled))
    ]
    total = top + sum(depths) - below + 0.48
    figure = Figure((width, total))
    for (row, column), span in zip(cells, spans):
        x, y = left + column * (each + between), total - top - height - sum(depths[:row])
        box = (x / width, y / total, (span * (each + between) - between) / width, height / total)
        panel = figure.add_axes(box)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set(major_locator=FewTicks(), major_formatter=Numbers())
    return figure, figure.axes


def make_room(figure: Figure) -> None:
    """Move the panels to the right if long numbers would push a label out of the figure."""
    lack = 0.0
    for panel in filter(starts_row, figure.axes):
        if box := panel.yaxis.get_tightbbox():
            lack = max(lack, (0.03 * figure.dpi - box.x0) / (figure.bbox.width - panel.bbox.x0))
    for panel in figure.axes if lack else ():
        x, y, across, up = panel.get_position().bounds
        panel.set_position((lack + x * (1 - lack), y, across * (1 - lack), up))


def add_title(figure: Figure, title: str) -> None:
    """In a strip that is added above all that has been drawn."""
    if not title:
        return
    width, height = figure.get_size_inches()
    lower = Affine2D().scale(1, height / (height + 0.2))
    for panel in figure.axes:
        panel.set_position(panel.get_position(original=True).transformed(lower))
    for text in figure.texts:
        text.set_position(tuple(lower.transform(text.get_position())))
    for legend in figure.legends:
        anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted() + lower)
        legend.set_bbox_to_anchor(anchor)
    figure.set_size_inches(width, height + 0.2)
    figure.text(0.06 / width, 1 - 0.05 / (height + 0.2), fitted(title, 0.85 * width, 1), va="top",
                weight="bold")  # fmt: skip


def inches(panel: Axes) -> np.ndarray:
    """Its width and height."""
    return np.array(panel.bbox.size) / panel.figure.dpi


def starts_row(panel: Axes) -> bool:
    return bool(panel.bbox.x0 == panel.figure.axes[0].bbox.x0)


def ends_column(panel: Axes) -> bool:
    column = [other for other in panel.figure.axes if other.bbox.x0 == panel.bbox.x0]
    return panel is column[-1]


def fitted(text: str, length: float, lines: int = 2) -> str:
    """`text` in lines of `length` inches. If too long it loses its middle: names differ at ends."""
    letters, text = max(int(length / LETTER + 1e-6), 6), " ".join(text.split())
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
    if y:
        panel.set_ylabel(fitted(y, height + 0.3))
    if title:
        panel.set_title(fitted(title, width + 0.1, 1), loc="left")


def share_y(axes: Sequence[Axes], values: Any, text: str) -> None:
    """One scale that spans `values`, numbered at the left of each row and ruled across the rest."""
    low, high = axes[0].set_ylim(padded(values))
    ticks = axes[0].yaxis.get_majorticklocs()
    for panel in axes:
        panel.set_ylim(low, high)
        panel.hlines(ticks, 0, 1, FAINT, lw=0.5, zorder=0, transform=panel.get_yaxis_transform())
        if starts_row(panel):
            name_axes(panel, y=text)
        else:
            panel.set_yticks([])
            panel.spines["left"].set_visible(False)


def padded(values: Any) -> tuple[float, float]:
    """Limits a little wider than the finite `values`."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    margin = 0.05 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
    return low - margin, high + margin


def add_legend(figure: Figure, entries: dict[str, Any], left: float = 0.62) -> None:
    """A row of keys above the panels."""
    width, height = figure.get_size_inches()
    if sum(len(text) * LETTER + 0.25 for text in entries) > width - left:
        left = 0.06
    figure.legend(entries.values(), entries, loc="upper left", ncols=len(entries),
                  bbox_to_anchor=(left / width, 1 - 0.05 / height))  # fmt: skip
