"""Axes with few, plain ticks that are quick to draw.

Matplotlib builds three lines and two texts for every tick, which takes a third of a report's time.
Here one line and one text are stamped along the axis. An axis whose ticks a caller has styled, with
`tick_params` or `set_xticks`, is drawn by matplotlib as usual.
"""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.text import Text
from matplotlib.ticker import Formatter, FuncFormatter, Locator, MaxNLocator, NullLocator

from annlab.report.labels import number

LETTER = 0.062  # inches that a letter of a label takes, with some to spare


class Panel(Axes):
    built = False

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.built = True
        for spine in self.spines.values():
            spine.set_position(("outward", 0))  # which the first tick would have done
        for axis in (self.xaxis, self.yaxis):
            axis.set_major_locator(FewTicks())
            axis.set_major_formatter(_Numbers())

    def _init_axis(self) -> None:  # as a projection does
        self.xaxis, self.yaxis = _Across(self, clear=False), _Upright(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.yaxis if side in ("left", "right") else self.xaxis)


def make_room(figure: Figure) -> None:
    """Move the panels to the right if long numbers would push a label out of the figure."""
    width, lack = figure.get_figwidth(), 0.0
    for panel in figure.axes:
        if isinstance(panel, Panel) and panel.get_ylabel():
            texts = panel.yaxis.get_major_formatter().format_ticks(list(panel.get_yticks()))
            lines = len(panel.get_ylabel().splitlines())
            needed = 0.12 + LETTER * max(map(len, texts), default=0) + 0.125 * lines
            start = panel.get_position().x0
            lack = max(lack, (needed / width - start) / (1 - start))
    for panel in figure.axes if lack else ():
        x, y, across, up = panel.get_position().bounds
        panel.set_position((lack + x * (1 - lack), y, across * (1 - lack), up))


def logarithmic(axis: Any) -> None:
    """Call it after drawing."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_locator(_Decades())
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(FewTicks(whole=True))


def no_ticks(axis: Axis) -> None:
    axis.set_major_locator(NullLocator())


class _Stamped(Axis):
    axis_name: str
    axes: Panel

    @property
    def _styled(self) -> bool:
        return "majorTicks" in vars(self)  # matplotlib makes that list when it is first used

    def set_clip_path(self, *arguments: Any) -> None:
        if self._styled:
            super().set_clip_path(*arguments)

    def set_tick_params(self, which: Any = "major", reset: bool = False, **settings: Any) -> None:
        super().set_tick_params(which, reset or not self.axes.built, **settings)

    def draw(self, renderer: RendererBase) -> None:
        if self._styled or not self.get_visible():
            super().draw(renderer)
            return
        panel, upright, ticks = self.axes, self.axis_name == "y", self.get_majorticklocs()
        length, inch = rcParams["xtick.major.size"], panel.figure.dpi
        extent = (length + rcParams["xtick.major.pad"]) * inch / 72
        if len(ticks):
            edge = np.zeros(len(ticks))
            along = panel.get_yaxis_transform() if upright else panel.get_xaxis_transform()
            indices = np.column_stack((edge, ticks) if upright else (ticks, edge))
            mark: Any = TICKLEFT if upright else TICKDOWN
            marks = Line2D(*indices.T, linestyle="", marker=mark,
                           color=rcParams["xtick.color"], markersize=length, transform=along,
                           markeredgewidth=rcParams["xtick.major.width"])  # fmt: skip
            text = Text(
                ha="right" if upright else "center",
                size=rcParams["xtick.labelsize"],
                va="center_baseline" if upright else "top",
                figure=panel.figure,
            )
            marks.draw(renderer)
            indices = along.transform(indices) - ((extent, 0) if upright else (0, extent))
            labels = self.get_major_formatter().format_ticks(ticks)  # type: ignore[arg-type]
            for place, label in zip(indices, labels):
                text.set_position(place)
                text.set_text(label)
                text.draw(renderer)
            extent += inch * (LETTER * max(map(len, labels)) if upright else 0.09)
        if self.label.get_text():
            inset = -(extent + 0.04 * inch) / panel.bbox.size[0 if upright else 1]
            self.set_label_coords(*((inset, 0.5) if upright else (0.5, inset)))
            self.label.draw(renderer)


class _Across(_Stamped, XAxis):
    pass


class _Upright(_Stamped, YAxis):
    pass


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


class FewTicks(Locator):
    """Round values inside the limits, as many as the axis holds with ease."""

    axis: Any

    def __init__(self, whole: bool = False) -> None:
        self.whole = whole

    def __call__(self) -> Any:
        low, high = sorted(self.axis.get_view_interval())
        upright, panel = self.axis.axis_name == "y", self.axis.axes
        length = panel.bbox.size[int(upright)] / panel.figure.dpi
        most = int(np.clip(3.3 + 1.3 * length, 4, 9))
        least = 1 if self.whole and high - low < 2 else 2
        for bins in range(most + 1, 0, -1):
            rounded = MaxNLocator(
                bins, steps=[1, 2, 2.5, 5, 10], integer=self.whole, min_n_ticks=least
            )
            ticks = np.asarray(rounded.tick_values(low, high))
            step, ticks = ticks[1] - ticks[0], ticks[(ticks >= low) & (ticks <= high)]
            letters = max(map(len, _Numbers().format_ticks(ticks)), default=0)
            roomy = upright or (letters + 1) * LETTER < length * step / (high - low)
            if roomy and len(ticks) <= most:
                break
        if upright or len(ticks) < 4:
            return ticks
        # A label that stuck out at the end would run into the next panel's first.
        return ticks[(high - ticks) / (high - low) * length + 0.07 > letters * LETTER / 2]


class _Decades(FewTicks):
    def __call__(self) -> Any:
        low, high = self.axis.get_view_interval()
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        for steps in ([1], [1, 3], [1, 2, 5]):
            ticks = np.outer(powers, steps).ravel()
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if len(ticks) >= 3:
                return ticks[:: -(-len(ticks) // 5)]
        return super().__call__()
