"""What `optimize` found: the optimum on the surfaces, the region within the limits, the front."""

from itertools import combinations, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from annlab.design.chance import limits_with_desires
from annlab.design.cuts import Cut, Cuts
from annlab.design.question import Question
from annlab.explain.tables import sample
from annlab.io.wording import listed
from annlab.report.figures.plot import Plot, dots, shown_of
from annlab.report.labels import label, number, plain
from annlab.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PAGE,
    PURPLE,
    RED,
    SKY,
    add_legend,
    fitted,
    name_axes,
    panels,
)  # fmt: skip

MOST_PANELS = 9
MOST_NUMBERED = 20  # points of a front
MET, SURE = "#CDEBD9", "#6FC79B"
STAR: dict[str, Any] = {"linestyle": "", "marker": "*", "markersize": 10, "color": RED}
STAR |= {"markeredgecolor": "white", "markeredgewidth": 0.6, "clip_on": False, "zorder": 5}
HATCH = Patch(facecolor="#B5B5B5", edgecolor="white", hatch="/////")


def optimum(cuts: Cuts) -> Plot | None:
    """Each result over the two inputs that matter most, or along the only one."""
    if not cuts.cuts:
        return None
    cut, at_best = cuts.cuts[0], cuts.question.values_at(cuts.best[None])
    if cuts.question.trades:
        at_best["desirability"] = cuts.question.worth(at_best)
    names = sorted(cut.values, key="desirability".__ne__)[:MOST_PANELS]
    figure, axes = panels(len(names), 3, top=0.44, below=0.68)
    for panel, name in zip(axes, names):
        values, best = cut.values[name], float(at_best[name])
        if len(cut.axes) == 1:
            (x,) = cut.axes.values()
            panel.plot(x, values, color=BLUE)
            panel.plot(float(at_best[cuts.inputs[0]]), best, **STAR)
            name_axes(panel, y=label(name))
        elif np.nanmax(values) > np.nanmin(values):
            steps = MaxNLocator(9).tick_values(np.nanmin(values), np.nanmax(values))
            panel.contourf(*cut.axes.values(), values, steps, cmap="viridis", alpha=0.55)
            lines = panel.contour(*cut.axes.values(), values, steps[1:-1], colors=INK,
                                  linewidths=0.3, linestyles="solid")  # fmt: skip
            panel.clabel(lines, fmt=lambda value: number(value, 5), fontsize=5.5, inline_spacing=2)
        _frame(panel, cuts, cut)
        title = name.title() if name == "desirability" else label(name)
        name_axes(panel, title=f"{title}: {number(best, 4)}")
    _keys(figure, {}, [cut])
    caption = (
        f"The best candidate, and the predictions over {listed([*map(plain, cut.axes)])}. "
        f"{_held(cuts)}Each title gives the value at the star."
    )
    return Plot(
        figure,
        _numbers([cut]),
        caption + shown_of(len(names), len(cut.values), "results", "the first"),
    )


def region(cuts: Cuts) -> Plot | None:
    """The overlay of all the limits."""
    limits = limits_with_desires(cuts.question)
    if not (limits and cuts.cuts):
        return None
    names = list(dict.fromkeys(limit.name for limit in limits))
    colours = dict(zip(names, cycle((BLUE, ORANGE, PURPLE, INK, SKY, GREY))))
    top = 0.32 + 0.15 * -(-len(names) // len(cuts.cuts))  # the limits' keys have a column a panel
    figure, axes = panels(
        len(cuts.cuts),
        3,
        1.9 if len(cuts.inputs) > 1 else 0.6,
        top=top,
        width=PAGE if len(cuts.cuts) > 1 else 5,
    )
    level, keys = f"{100 * cuts.question.settings.level:g}%", dict[str, Any]()
    for panel, cut in zip(axes, cuts.cuts):
        x, *y = cut.axes.values()
        # Along one input the region is a strip.
        grid = (x, y[0]) if y else np.meshgrid(x, [0, 1])
        shades = (
            ("Met by prediction", cut.room, MET),
            (f"Met by {level} interval", cut.sure_room, SURE),
        )
        for text, room, colour in shades:
            if (room > 0).any():
                panel.contourf(*grid, np.resize(room, grid[0].shape), [0, 1e300], colors=[colour])
                keys[text] = Patch(color=colour)
        for limit in limits:
            values = np.resize(cut.values[limit.name], grid[0].shape)
            if np.nanmin(values) < limit.value < np.nanmax(values):
                line = panel.contour(*grid, values, [limit.value], colors=[colours[limit.name]],
                                     linewidths=0.9, linestyles="solid")  # fmt: skip
                panel.clabel(
                    line, [limit.value] if y else [], fmt=lambda value: number(value, 5), fontsize=6
                )
        if not y:
            panel.plot(cuts.best[cuts.question.quantities.inputs[cuts.inputs[0]]], 0.5, **STAR)
            panel.set_yticks([])
        _frame(panel, cuts, cut)
    lines = [Line2D([], [], color=colour, linewidth=0.9) for colour in colours.values()]
    corner = np.array([0.62, figure.get_figheight() - 0.22]) / figure.get_size_inches()
    figure.legend(lines, [fitted(label(name), 1.9, 1) for name in names], loc="upper left",
                  ncols=len(axes), bbox_to_anchor=tuple(corner))  # fmt: skip
    _keys(figure, keys, cuts.cuts)
    stated = [f"{plain(d.name)} {'≥' if d.sign > 0 else '≤'} {number(d.value, 6)}" for d in limits]
    caption = (
        f"The region that meets all the limits, in green: {listed(stated, len(stated))}. Lines "
        f"show where a prediction equals its limit. {_held(cuts)}"
    )
    return Plot(figure, _numbers(cuts.cuts), caption.strip())


def front(question: Question, table: pd.DataFrame) -> Plot:
    """Each pair of goals, with the intervals, and the model's rows behind them."""
    pairs = list(combinations(question.goals, 2))
    figure, axes = panels(min(len(pairs), MOST_PANELS), 3, 1.9 if len(pairs) > 1 else 2.3)
    rows = question.space.rows[question.space.allows(question.space.rows)]
    usual, keys = question.values_at(rows[sample(len(rows), 500)]), dict[str, Any]()
    for panel, pair in zip(axes, pairs):
        x, y = (table[_column(table, goal.name)] for goal in pair)
        if len(rows):
            first, second = (usual[goal.name].numpy() for goal in pair)
            keys["Predictions for the rows"] = dots(panel, first, second, "#B5B5B5")
        for goal, bars, across in zip(pair, ("hlines", "vlines"), (y, x)):
            if f"{goal.name}_lower" in table:
                ends = (table[f"{goal.name}_{end}"] for end in ("lower", "upper"))
                getattr(panel, bars)(across, *ends, color=SKY, linewidth=0.5, alpha=0.7)
        (keys["Front"],) = panel.plot(x, y, "o", color=BLUE, markersize=3.4)
        for place, point in enumerate(zip(x, y), 1) if len(x) <= MOST_NUMBERED else ():
            panel.annotate(str(place), point, (2, 2), textcoords="offset points", size=6)
        name_axes(panel, *(label(goal.name) for goal in pair))
    add_legend(figure, keys)
    words = {1: "more", -1: "less", 0: "a set"}
    aims = listed([f"{words[goal.sign]} {plain(goal.name)}" for goal in question.goals])
    caption = (
        f"The Pareto front for {aims}: on it, no goal can gain unless another loses. Any bars are "
        f"{100 * question.settings.level:g}% intervals for a new measurement."
    )
    return Plot(figure, table, caption + shown_of(len(axes), len(pairs), "pairs", "the first"))


def _column(table: pd.DataFrame, name: str) -> str:
    return name if name in table else f"{name}_predicted"


def _frame(panel: Axes, cuts: Cuts, cut: Cut) -> None:
    """The axes' names and scales; over two inputs also the star, and what lies outside the data."""
    places = [cuts.question.quantities.inputs[name] for name in cut.axes]
    for axis, key, at, values in zip((panel.xaxis, panel.yaxis), "xy", places, cut.axes.values()):
        if cuts.question.space.knees[at] > 0 and values.min() > 0:
            panel.set(**{f"{key}scale": "log"})
            axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
            axis.set_minor_formatter(NullFormatter())
    if len(places) == 2:
        if not cut.in_domain.all():
            veil = panel.contourf(*cut.axes.values(), cut.in_domain * 1.0, [-1, 0.5],
                                  colors=[(0.8, 0.8, 0.8, 0.45)], hatches=["///"])  # fmt: skip
            veil.set_edgecolor("white")
        panel.plot(*cuts.best[places], **STAR)
    name_axes(panel, *map(label, cut.axes))


def _keys(figure: Figure, keys: dict[str, Any], cuts: list[Cut]) -> None:
    outside = any(len(cut.axes) == 2 and not cut.in_domain.all() for cut in cuts)
    keys = {"Best": Line2D([], [], **STAR)} | keys
    add_legend(figure, keys | ({"Outside the data": HATCH} if outside else {}))


def _held(cuts: Cuts) -> str:
    others = len(cuts.question.model.encoding.names) > len(cuts.cuts[0].axes)
    tied = ", but for those that must follow" * bool(cuts.question.space.constraints.equalities)
    return f"The other inputs are those of the best candidate{tied}. " * others


def _numbers(cuts: list[Cut]) -> pd.DataFrame:
    def rows(cut: Cut) -> pd.DataFrame:
        columns = cut.axes | cut.values | {"in_domain": cut.in_domain}
        if not np.isnan(cut.room).all():
            columns |= {"meets_limits": cut.room >= 0, "interval_meets_limits": cut.sure_room >= 0}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    return pd.concat(map(rows, cuts), ignore_index=True)
