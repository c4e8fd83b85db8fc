"""A surface in perspective, as papers print it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from annlab.report.figures.effects import axis_label, surface_caption
from annlab.report.figures.plot import Plot
from annlab.report.scales import Numbers
from annlab.report.style import COLUMN, FAINT, PAGE, fitted, padded
from annlab.report.subject import Subject

HEIGHT = 2.9  # inches, of a panel


def surface_3d(subject: Subject, table: pd.DataFrame) -> Plot:
    """`table` holds one pair of axes, for one target."""
    across, up = table[["x_name", "y_name"]].iloc[0]
    levels = list(table["level"].unique())
    columns, lines = min(len(levels), 2), (len(levels) + 1) // 2
    figure = Figure((PAGE if columns > 1 else COLUMN, HEIGHT * lines))
    low, high = padded(table["predicted"])
    # The lowest corner stands in front, so that the surface rises away and hides little of itself.
    ways = [-1 if table[name].cov(table["predicted"]) < 0 else 1 for name in "xy"]
    for place, level in enumerate(levels):
        rows = table[table["level"] == level]
        x, y, z, inside = (
            rows[name].to_numpy(float).reshape(round(len(rows) ** 0.5), -1)
            for name in ("x", "y", "predicted", "in_domain")
        )
        line, column = divmod(place, columns)
        box = (column + 0.12) / columns, (lines - line - 0.9) / lines, 0.8 / columns, 0.88 / lines
        with rc_context({"grid.color": FAINT, "grid.linewidth": 0.5}):
            panel: Any = figure.add_axes(box, projection="3d")
        colours = colormaps["viridis"]((_cells(z) - low) / (high - low))
        outside = _cells(inside) < 0.5
        colours[outside] = 0.35 * colours[outside] + 0.65
        faces = panel.plot_surface(x, y, z, facecolors=colours, shade=False, rstride=1, cstride=1)
        faces.set(edgecolor=(0, 0, 0, 0.25), linewidth=0.15)
        xlim, ylim = ((each.min(), each.max())[::way] for each, way in zip((x, y), ways))
        panel.set(xlim=xlim, ylim=ylim, zlim=(low, high))
        panel.view_init(24, -130)
        texts = axis_label(across), axis_label(up), subject.label
        for axis, text in zip((panel.xaxis, panel.yaxis, panel.zaxis), texts):
            axis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=Numbers())
            axis.set_label_text(fitted(text, 1.75), size=7)
            axis.set_rotate_label(axis is not panel.zaxis)
            axis.set_pane_color("white")
            axis.labelpad = 0
        panel.zaxis.label.set_rotation(90)
        panel.tick_params(pad=-1, labelsize=6.5)
        panel.patch.set_visible(False)
        if level:
            panel.text2D(0.5, 0.97, fitted(level, 2.6, 1), ha="center", transform=panel.transAxes)
    pale = " Pale regions lie outside the data." * (not table["in_domain"].all())
    return Plot(figure, table, surface_caption(table) + pale)


def _cells(corners: np.ndarray) -> np.ndarray:
    """The mean of each cell's four corners."""
    return (corners[1:, 1:] + corners[1:, :-1] + corners[:-1, 1:] + corners[:-1, :-1]) / 4
