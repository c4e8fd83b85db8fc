"""Predictions beside the values that they should equal."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from annlab.report.figures.plot import MARKS, Plot, dots, shown_of
from annlab.report.labels import amount, fixed, label, number, unit
from annlab.report.scales import whole_ticks
from annlab.report.style import (
    BLUE,
    INK,
    ORANGE,
    PAGE,
    SKY,
    add_legend,
    ends_column,
    name_axes,
    padded,
    panels,
    share_y,
)
from annlab.report.subject import Subject, drawn, sample_note, subset_names

MOST_ROWS = 300  # that can be told apart along a page
MOST_CURVES = 40
MOST_MARKS = 50  # along one curve
PAPER = {"color": "white", "alpha": 0.7, "pad": 1}  # behind text that points may lie under


def regression(subject: Subject) -> Plot:
    subsets, names = subject.points, subset_names(subject.run)
    columns = 2 if len(subsets) == 4 else 3
    side = {1: 2.68, 2: 2.4, 4: 2.4}.get(len(subsets), 1.68)
    width = 6.24 if side == 2.4 else None
    figure, axes = panels(len(subsets), columns, side, top=0.42, below=0.66, width=width)
    limits = padded(pd.concat(subsets.values())[["measured", "predicted"]])
    keys = {}
    for panel, (subset, rows) in zip(axes, subsets.items()):
        shown, scores = drawn(rows), subject.scores[subset]
        dots(panel, shown["measured"], shown["predicted"], *MARKS[subset])
        (keys["1:1"],) = panel.plot(limits, limits, "--", color=INK, linewidth=0.6, zorder=1)
        note: dict[str, Any] = {"size": 7, "transform": panel.transAxes, "bbox": PAPER}
        lines = [f"R = {fixed(scores['r'])}", f"R² = {fixed(scores['r2'])}",
                 f"RMSE = {number(scores['rmse'])}"]  # fmt: skip
        if scores["r"] is not None:
            line = np.polynomial.Polynomial.fit(rows["measured"], rows["predicted"], 1)
            ends = np.array([rows["measured"].min(), rows["measured"].max()])
            (keys["Fitted line"],) = panel.plot(ends, line(ends), color=INK, lw=0.8, zorder=1)
            sign = "−" if line(0) < 0 else "+"
            text = f"y = {fixed(line.deriv()(0))} x {sign} {number(abs(line(0)))}"
            panel.text(0.99, 0.03, text, ha="right", **note)
        panel.text(0.04, 0.98, "\n".join(lines), va="top", **note)
        panel.set(xlim=limits, ylim=limits)
        title = f"{names[subset]} (n = {len(rows):,})"
        name_axes(panel, subject.axis(subject.measured), subject.axis("Predicted"), title)
    add_legend(figure, keys)
    caption = f"Predicted against {subject.measured.lower()} values. R is Pearson's coefficient."
    numbers = pd.concat(map(drawn, subsets.values()))[["row", "subset", "measured", "predicted"]]
    return Plot(figure, numbers, caption + sample_note(subsets))


def by_row(subject: Subject) -> Plot:
    own = [rows for subset, rows in subject.judged.items() if subset != "external"]
    every = pd.concat(own or subject.judged.values()).sort_index()
    several = not every["row"].is_monotonic_increasing  # each file numbers its rows afresh
    if several:
        every = every.assign(row=subject.run.dataset.x.index[every.index] + 2)
    rows = every.iloc[:: -(-len(every) // MOST_ROWS)]
    figure, (panel,) = panels(height=1.7, width=PAGE)
    size, names = 3.6 if len(rows) < 120 else 2.4, subset_names(subject.run)
    x = rows["row"].to_numpy()
    (measured,) = panel.plot(x, rows["measured"], "o", markerfacecolor="none", markersize=size,
                             markeredgecolor=INK, markeredgewidth=0.6, zorder=3)  # fmt: skip
    keys = {subject.measured: measured}
    for subset in (subset for subset in names if subset in rows["subset"].to_numpy()):
        part = rows[rows["subset"] == subset]
        colour, marker = MARKS[subset]
        (keys[f"Predicted: {names[subset].lower()}"],) = panel.plot(
            part["row"], part["predicted"], marker, color=colour, markersize=size
        )
    if rows["lower"].notna().any():
        panel.vlines(x, rows["lower"], rows["upper"], SKY, alpha=0.5, linewidth=size / 3, zorder=1)
        keys["95% interval"] = Line2D([], [], color=SKY, alpha=0.5)
    panel.margins(x=0.01)
    whole_ticks(panel.xaxis)
    name_axes(panel, "Row of data.csv" if several else "Row of the table", subject.label)
    add_legend(figure, keys)
    caption = f"{subject.measured} and predicted values, row by row."
    if "cv" in subject.judged:
        caption += " Each row is predicted by a model that did not see it."
    caption += shown_of(len(rows), len(every), "rows", "evenly spaced ones")
    return Plot(figure, rows, caption)


def curves(subject: Subject) -> Plot | None:
    """Each experiment along the input that moves within it."""
    dataset, model, place = subject.run.dataset, subject.run.model, subject.place
    grouping, along = dataset.grouping, dataset.grouping.along
    if grouping.groups is None or along is None:
        return None
    rows = pd.concat(rows for subset, rows in subject.judged.items() if subset != "external")
    x = dataset.measured[along].to_numpy()[rows.index]
    rows = rows.assign(group=grouping.groups[rows.index], x=x).dropna(subset="x")
    errors = (rows["residual"] ** 2).groupby(rows["group"]).mean().sort_values()
    ranks = np.unique(np.linspace(0, len(errors) - 1, MOST_CURVES).round().astype(int))
    groups = np.sort(errors.index[ranks])
    columns = 3 if len(groups) in (5, 6, 9) else 4 if len(groups) <= 16 else 5
    figure, axes = panels(len(groups), columns, 0.85 if len(groups) > 20 else None, top=0.42,
                          between=0.14, below=0.26)  # fmt: skip
    features, numbers = dataset.lent, []
    keys: dict[str, Any] = {}
    titles = _titles(subject, groups)
    for panel, group, title in zip(axes, groups, titles):
        part = rows[rows["group"] == group].sort_values("x", kind="stable")
        grid = np.linspace(part["x"].iloc[0], part["x"].iloc[-1], 80)
        path = np.column_stack([np.interp(grid, part["x"], f) for f in features[part.index].T])
        labels = np.full(len(grid), grouping.labels[group]) if grouping.column else None
        fit, lower, upper = (end[:, place] for end in model.interval(path, labels=labels))
        if np.isfinite(lower).any():
            keys["95% interval"] = panel.fill_between(grid, lower, upper, color=SKY, alpha=0.35)
        (keys["Model"],) = panel.plot(grid, fit, color=BLUE, linewidth=1)
        part = part.iloc[:: -(-len(part) // MOST_MARKS)]
        unseen = part["predicted"].where(part["subset"].isin(["cv", "test"]))
        if subject.run.settings.split.name == "holdout":  # the saved model itself was tested
            title += {"validation": ", val.", "test": ", test"}.get(part["subset"].iloc[0], "")
        elif unseen.notna().any() and subject.run.split in ("kfold", "holdout"):
            (keys["Predicted with this experiment held out"],) = panel.plot(
                part["x"], unseen, "s--" if len(part) < 8 else "--", color=ORANGE, lw=1, zorder=1.5
            )
        (keys[subject.measured],) = panel.plot(
            part["x"], part["measured"], "o", color=INK, markersize=3 if len(part) < 15 else 1.7
        )
        name_axes(panel, title=title)
        name = {"experiment": grouping.labels[group]}
        numbers += [
            pd.DataFrame(name | {"x": part["x"], "measured": part["measured"], "held_out": unseen}),
            pd.DataFrame(name | {"x": grid, "model": fit, "lower": lower, "upper": upper}),
        ]
    table = pd.concat(numbers)
    for panel in axes:
        panel.set_xlim(padded(table["x"]))
        if ends_column(panel):
            name_axes(panel, label(along))
        else:
            panel.set_xticks([])
    share_y(axes, table.drop(columns=["experiment", "x"]), subject.label)
    add_legend(figure, dict(reversed(keys.items())))
    caption = "Each experiment with the saved model's curve."
    if rows["group"].value_counts().max() > MOST_MARKS:
        caption += f" A series of over {MOST_MARKS} points is thinned evenly."
    caption += shown_of(len(groups), len(errors), "experiments", "from the best to the worst")
    return Plot(figure, table.rename(columns={"x": f"x: {along}"}), caption)


def _titles(subject: Subject, groups: np.ndarray) -> list[str]:
    """The one setting that tells the experiments apart, if there is one; else their labels."""
    x, grouping = subject.run.dataset.measured, subject.run.dataset.grouping
    firsts = x.drop(columns=grouping.along).groupby(grouping.groups).first().loc[groups]
    differing = [name for name in firsts if firsts[name].nunique() > 1]
    if len(differing) == 1 and firsts[name := differing[0]].is_unique:
        values = firsts[name]
        if not pd.api.types.is_numeric_dtype(values):
            return list(values)
        return [amount(v, name, 4) if unit(name) else f"{name} = {number(v, 4)}" for v in values]
    labels = [grouping.labels[group] for group in groups]
    named = grouping.column and max(map(len, labels)) <= 8
    return [f"{grouping.column} {text}" if named else text for text in labels]
