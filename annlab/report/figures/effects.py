"""How the prediction moves with the inputs: profiles, derivatives and surfaces."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from annlab.explain.surfaces import MOST_PANELS as SURFACE_PANELS
from annlab.explain.tables import sample
from annlab.io.wording import listed
from annlab.report.figures.importance import factor_label
from annlab.report.figures.plot import (
    MOST_PANELS,
    Plot,
    common_levels,
    dots,
    input_panels,
    rule,
    shown_of,
)
from annlab.report.labels import label, number, unit
from annlab.report.learnt import Learnt
from annlab.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    add_legend,
    ends_column,
    fitted,
    inches,
    name_axes,
    panels,
    share_y,
    starts_row,
)
from annlab.report.subject import Subject

MOST_DERIVATIVES = 8
MOST_SITES = 150  # rows marked on a surface
OUTSIDE = "Outside the data"
CROSS: dict[str, Any] = {"marker": "x", "ls": "", "color": ORANGE, "ms": 2.5, "mew": 0.6}


def _ranked(subject: Subject, learnt: Learnt, table: pd.DataFrame) -> list[str]:
    """The inputs of `table`, the most important first."""
    order = learnt.order((subject.target,), subject.run.model.encoding.names)
    return sorted(table["input"].unique(), key=lambda name: order.index(learnt.inputs_of(name)[0]))


def profiles(subject: Subject, learnt: Learnt) -> Plot | None:
    if (table := learnt.about(subject.target, "profiles")) is None:
        return None
    names = _ranked(subject, learnt, table)[:MOST_PANELS]
    parts, x = [table[table["input"] == name] for name in names], subject.run.dataset.measured
    columns = [x[learnt.inputs_of(name)[0]].dropna() for name in names]
    parts = [
        rows[rows["x"].notna() | rows["level"].isin(common_levels(column))]
        for rows, column in zip(parts, columns)
    ]
    levels = [list(rows.loc[rows["x"].isna(), "level"]) for rows in parts]
    figure, axes = input_panels(levels, between=0.18)
    for panel, name, rows, column in zip(axes, names, parts, columns):
        if rows["x"].isna().all():
            _levels(panel, rows)
        else:
            panel.fill_between(rows["x"], rows["lower"], rows["upper"], color=SKY, alpha=0.3)
            panel.plot(rows["x"], rows["predicted"], "--", color=GREY, linewidth=0.8)
            inside = rows["predicted"].where(rows["in_domain"])
            alone = inside.notna() & inside.shift(1).isna() & inside.shift(-1).isna()
            panel.plot(rows["x"], inside, "o-", color=BLUE, linewidth=1.5, markevery=list(alone))
            rug = np.unique(np.quantile(column, np.linspace(0, 1, 41), method="nearest"))
            panel.plot(rug, 0.02 + 0 * rug, "|", color=GREY, markeredgewidth=0.6, scaley=False,
                       transform=panel.get_xaxis_transform())  # fmt: skip
        near = _near_outlier(rows)
        indices = rows["x"].to_numpy() if rows["x"].notna().any() else np.arange(len(rows))
        if near.any():
            panel.plot(indices[near], rows["predicted"][near], **CROSS)
        name_axes(panel, factor_label(learnt, name))
    # Far from the data the band can be so wide that it would flatten every curve.
    ends = table.loc[table["in_domain"], ["lower", "upper"]]
    share_y(axes, np.append(table["predicted"], ends), subject.label)
    keys = {"Model": Line2D([], [], color=BLUE, linewidth=1.5)}
    if not table["in_domain"].all():
        keys |= {OUTSIDE: Line2D([], [], color=GREY, linewidth=0.8, linestyle="--")}
    banded = {"95% interval": Patch(color=SKY, alpha=0.3)} if table["lower"].notna().any() else {}
    marked, warning = _outlier_key(subject, pd.concat(parts))
    add_legend(figure, keys | banded | marked)
    caption = (
        "The prediction along each input, most important first, with the others held"
        + ", but for those that are tied to it" * bool(learnt.notes)
        + ". Marks on the axis show where the rows lie."
    )
    caption += " The band is for a new experiment." * bool(banded)
    return Plot(figure, table, caption + warning + shown_of(len(names), table["input"].nunique()))


def _near_outlier(rows: pd.DataFrame) -> np.ndarray:
    return rows.reindex(columns=["prediction_note"], fill_value="").to_numpy()[:, 0] != ""


def _outlier_key(subject: Subject, rows: pd.DataFrame) -> tuple[dict[str, Line2D], str]:
    """The legend's entry and the caption's sentence, if any of the rows are near an outlier."""
    if not (near := _near_outlier(rows)).any():
        return {}, ""
    notes = " ".join(rows["prediction_note"][near].unique())
    named = "; ".join(str(each) for each in subject.run.model.outliers if str(each) in notes)
    return {"Near an outlier": Line2D([], [], **CROSS)}, f" Crosses lie near {named}."


def _levels(panel: Axes, rows: pd.DataFrame) -> None:
    indices, inside = np.arange(len(rows)), rows["in_domain"].to_numpy()
    panel.vlines(indices, rows["lower"], rows["upper"], SKY, alpha=0.4, linewidth=2.5)
    panel.plot(indices[inside], rows["predicted"][inside], "o", color=BLUE, markersize=3.5)
    panel.plot(indices[~inside], rows["predicted"][~inside], "o", color="white", markersize=3,
               markeredgecolor=GREY, markeredgewidth=0.7)  # fmt: skip


def derivatives(subject: Subject, learnt: Learnt) -> Plot | None:
    table = learnt.about(subject.target, "pad")
    if table is None or (table := table.dropna(subset="x")).empty:
        return None
    names = _ranked(subject, learnt, table)
    table = table.drop(columns="level").assign(row=subject.run.dataset.row_numbers[table["row"]])
    figure, axes = panels(len(names[:MOST_DERIVATIVES]), left=0.72, between=0.48, below=0.66)
    for panel, name in zip(axes, names):
        rows = table[table["input"] == name]
        dots(panel, rows["x"], rows["derivative"])
        rule(panel, y=0)
        above, below = unit(subject.target), unit(learnt.inputs_of(name)[0])
        units = f"{above} per {below or 'unit'}" if above else ""
        name_axes(panel, factor_label(learnt, name), "Derivative" * starts_row(panel), units)
    caption = (
        "The partial derivative of the prediction at rows of the table (PaD), each panel on its "
        "own scale. Above zero, more of the input raises the prediction. Spread at one value means "
        "that its effect depends on other inputs."
    )
    return Plot(figure, table, caption + shown_of(len(axes), len(names)))


def surface(subject: Subject, learnt: Learnt, table: pd.DataFrame) -> Plot:
    """`table` holds one pair of axes, for one target."""
    across, up, category = table[["x_name", "y_name", "category"]].iloc[0]
    levels, inputs = list(table["level"].unique()), subject.run.dataset.measured
    figure, axes = panels(len(levels), 4 if len(levels) == 4 else 3, right=0.85, between=0.14,
                          top=0.42 if category else 0.26, below=0.3,
                          height={1: 1.9, 4: 1.3}.get(len(levels)))  # fmt: skip
    low, high = table["predicted"].min(), table["predicted"].max()
    steps = MaxNLocator(12, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    for panel, level in zip(axes, levels):
        rows = table[table["level"] == level]
        x, y, predicted, inside = (
            rows[name].to_numpy(float).reshape(round(len(rows) ** 0.5), -1)
            for name in ("x", "y", "predicted", "in_domain")
        )
        filled = panel.contourf(x, y, predicted, steps, cmap="viridis")
        if not inside.all():
            veil = panel.contourf(
                x, y, inside, [-1, 0.5], colors=[(1, 1, 1, 0.45)], hatches=["///"]
            )
            veil.set_edgecolor("white")
        if (near := _near_outlier(rows)).any():
            panel.plot(rows["x"][near], rows["y"][near], **CROSS)
        own = inputs[inputs[learnt.inputs_of(category)[0]] == level] if category else inputs
        sites = np.unique(np.column_stack([_values(own, across), _values(own, up)]), axis=0)
        sites = sites[((sites >= (x.min(), y.min())) & (sites <= (x.max(), y.max()))).all(axis=1)]
        panel.plot(*sites[sample(len(sites), MOST_SITES)].T, "o", color="white", markersize=1.8,
                   markeredgecolor=INK, markeredgewidth=0.3, clip_on=False)  # fmt: skip
        panel.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
        first, last = starts_row(panel), ends_column(panel)
        name_axes(panel, axis_label(across) * last, axis_label(up) * first, level)
        panel.tick_params(bottom=last, labelbottom=last, left=first, labelleft=first)
    width, corner = figure.get_figwidth(), axes[0].get_position()
    bar = figure.add_axes((1 - 0.75 / width, corner.y0, 0.09 / width, corner.height))
    ticks = steps[:: -(-len(steps) // 5)]
    key = figure.colorbar(filled, bar)
    key.set_ticks(list(ticks), labels=[number(tick, 6) for tick in ticks])
    key.set_label(fitted(subject.label, inches(bar)[1] + 0.3), labelpad=2)
    key.outline.set_visible(False)
    caption = surface_caption(table)
    caption += f" Dots mark up to {MOST_SITES} rows, whatever their other inputs."
    marked, warning = _outlier_key(subject, table)
    keys: dict[str, Any] = dict(marked)
    if not table["in_domain"].all():
        keys[OUTSIDE] = Patch(facecolor="#B5B5B5", edgecolor="white", hatch="/////")
        caption += " Hatched regions lie outside the data."
    if keys:
        add_legend(figure, keys)
    return Plot(figure, table, caption + warning)


def surface_caption(table: pd.DataFrame) -> str:
    across, up, category = table[["x_name", "y_name", "category"]].iloc[0]
    caption = f"The prediction over {axis_label(across)} and {axis_label(up)}"
    which = "the commonest levels" if table["level"].nunique() >= SURFACE_PANELS else "each level"
    caption += f", for {which} of {category}." if category else "."
    names = dict.fromkeys(n for text in table["followers"].unique() for n in text.split(" & ") if n)
    if names:
        caption += f" {listed([*map(label, names)])} must move with the axes."
    return caption


def axis_label(name: str) -> str:
    """An input, or a ratio of two."""
    return " / ".join(map(label, name.split(" / ")))


def _values(inputs: pd.DataFrame, axis: str) -> pd.Series:
    """Each row's place on that axis."""
    if axis in inputs:
        return inputs[axis]
    above = next(a for a in inputs if axis.removeprefix(f"{a} / ") in inputs)
    return inputs[above] / inputs[axis.removeprefix(f"{above} / ")]
