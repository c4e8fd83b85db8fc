"""What every figure is made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from annlab.report.scales import LETTER
from annlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, fitted, inches, panels

MOST_PANELS = 20  # of a figure with one for each input
MOST_LEVELS = 20  # of a category, along one axis
NARROWEST = 1.4  # inches across a panel, at four to a row
# Subsets differ in shape as well as colour, for print in grey.
MARKS = {
    "train": (GREY, "o"),
    "validation": (ORANGE, "s"),
    "test": (BLUE, "^"),
    "cv": (BLUE, "o"),
    "cv_rows": (GREEN, "s"),
    "external": (RED, "D"),
    "all": (PURPLE, "o"),
}


class Plot(NamedTuple):
    figure: Figure
    numbers: pd.DataFrame
    caption: str


def dots(panel: Axes, x: Any, y: Any, colour: str = BLUE, marker: str = "o") -> Line2D:
    """Points that grow smaller and paler as they grow many. Returns their key for a legend."""
    crowd = len(x) / np.prod(inches(panel))
    size, alpha = np.interp(np.log10(crowd + 1), [1, 3], [3.6, 1.3]), 0.8 if crowd < 150 else 0.55
    panel.plot(np.asarray(x), np.asarray(y), marker, color=colour, markersize=size, alpha=alpha)
    return Line2D([], [], linestyle="", marker=marker, color=colour, markersize=4)


def rule(panel: Axes, **where: float) -> Line2D:
    """A thin line across the panel, at `x=` or `y=`."""
    line = panel.axvline if "x" in where else panel.axhline
    return line(*where.values(), color=INK, linewidth=0.6, zorder=1.5)


def common_levels(column: pd.Series) -> list[str]:
    """The levels that fit on an axis, the commonest if not all, in order; none for a number."""
    if pd.api.types.is_numeric_dtype(column):
        return []
    return sorted(column.value_counts().index[:MOST_LEVELS])


def input_panels(levels: Sequence[Sequence[str]], **layout: Any) -> tuple[Figure, list[Axes]]:
    """A panel for each input, from its levels, which are none for a number.

    A category's levels stand at 0, 1, ... along x. It gets a wider panel if their names need one,
    and if they are still too long they are turned upright.
    """
    names = [[fitted(level, 1.0, 1) for level in each] for each in levels]
    longest = [LETTER * max(map(len, each), default=0) for each in names]
    upright = [len(each) * length > 2 * NARROWEST for each, length in zip(names, longest)]
    widths = [len(n) * (0.13 if up else length) for n, length, up in zip(names, longest, upright)]
    spans = [1 + (width > NARROWEST and len(names) > 2) for width in widths]
    feet = [up * max(length - 0.15, 0) for length, up in zip(longest, upright)]
    figure, axes = panels(len(names), spans=spans, feet=feet, **layout)
    for panel, each, up in zip(axes, names, upright):
        if each:
            panel.set_xticks(range(len(each)), each, size=6.5 if up else 7, rotation=90 * up)
            panel.set_xlim(-0.6, len(each) - 0.4)
    return figure, axes


def shown_of(
    shown: int, total: int, what: str = "inputs", which: str = "those that matter most"
) -> str:
    """A sentence for a caption, if some are left out."""
    return f" Only {shown:,} of the {total:,} {what} are drawn: {which}." if shown < total else ""
