"""What every figure is made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from annlab.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LETTER,
    ORANGE,
    PURPLE,
    RED,
    fitted,
    inches,
)

MOST_PANELS = 20  # of a figure with one for each input
MOST_LEVELS = 20  # of a category, along one axis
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
    """The levels of a category that fit on an axis, the commonest if not all, in order."""
    return sorted(column.value_counts().index[:MOST_LEVELS])


def name_levels(panel: Axes, levels: Sequence[str], inset: float = -0.32) -> None:
    """Levels at 0, 1, ... along x. Names too long for that stand in the panel, `inset` aside."""
    width, height = inches(panel)
    room = width / len(levels)
    panel.set_xlim(-0.6, len(levels) - 0.4)
    if max(map(len, levels)) * LETTER * 0.85 <= room:
        panel.set_xticks(range(len(levels)), levels, size=6.5)
        return
    panel.set_xticks([])
    for place, level in enumerate(levels):
        panel.text(place + inset, 0.02, fitted(level, height * 1.2, 1), rotation=90, ha="center",
                   va="bottom", size=min(6.5, 66 * room), transform=panel.get_xaxis_transform())  # fmt: skip


def shown_of(shown: int, total: int, what: str = "inputs that matter most") -> str:
    """A sentence for a caption, if some are left out."""
    return f" The {shown:,} {what} are shown, of {total:,}." if shown < total else ""
