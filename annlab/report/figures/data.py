"""The table itself, before any model."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.data.resolution import has_levels
from annlab.explain.tables import sample
from annlab.model.run import Run
from annlab.report.figures.plot import (
    MOST_LEVELS,
    MOST_PANELS,
    Plot,
    common_levels,
    dots,
    input_panels,
    shown_of,
)
from annlab.report.labels import label
from annlab.report.scales import whole_ticks
from annlab.report.style import BLUE, ORANGE, SKY, name_axes, padded, share_y, starts_row
from annlab.report.subject import MOST_POINTS, Subject


def histograms(run: Run, ranking: list[str]) -> Plot:
    x, y = run.dataset.measured, run.dataset.y
    columns = [x[name] for name in x if name in ranking[:MOST_PANELS]] + [y[name] for name in y]
    categories = [common_levels(column) for column in columns]
    height = 0.95 if len(columns) > 3 else 1.4
    figure, axes = input_panels(categories, height=height, between=0.45, top=0.12)
    numbers = []
    for panel, column, levels in zip(axes, columns, categories):
        colour, values = ORANGE if column.name in y else SKY, column.dropna()
        bins: dict[str, Any]
        if levels:
            counts, bins = values.value_counts()[levels].to_numpy(), {"level": levels}
            panel.bar(range(len(levels)), counts, color=colour)
        elif _stand_apart(values):
            settings, counts = np.unique(values, return_counts=True)
            panel.vlines(settings, 0, counts, colour, linewidth=3.5)
            panel.set(xlim=padded(settings), ylim=(0, 1.05 * counts.max()))
            bins = {"from": settings, "to": settings}
        else:
            counts, edges = np.histogram(values, int(np.clip(len(values) ** 0.5, 10, 30)))
            panel.stairs(counts, edges, fill=True, color=colour)
            bins = {"from": edges[:-1], "to": edges[1:]}
        name_axes(panel, label(column.name), "Rows" * starts_row(panel))
        whole_ticks(panel.yaxis)
        numbers.append(pd.DataFrame({"column": column.name, **bins, "rows": counts}))
    caption = "How the rows are spread over each input (blue) and target (orange)."
    caption += shown_of(len(columns) - y.shape[1], x.shape[1])
    return Plot(figure, pd.concat(numbers), caption + _rare(x))


def against_inputs(subject: Subject, ranking: list[str]) -> Plot:
    dataset = subject.run.dataset
    known = np.flatnonzero(dataset.y[subject.target].notna())
    rows = known[sample(len(known), MOST_POINTS)]
    x = dataset.measured.iloc[rows][[name for name in dataset.x if name in ranking[:MOST_PANELS]]]
    y = dataset.y[subject.target].iloc[rows]
    categories = [common_levels(dataset.x[name]) for name in x]
    figure, axes = input_panels(categories, between=0.18, top=0.12)
    for panel, (name, column), levels in zip(axes, x.items(), categories):
        if levels:
            codes = pd.Index(levels).get_indexer(column)
            jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(codes))
            dots(panel, (codes + jitter)[codes >= 0], y[codes >= 0], BLUE)
        else:
            dots(panel, column, y, BLUE)
        name_axes(panel, label(name))
    share_y(axes, y, subject.label)
    caption = (
        f"{subject.measured} values against each input. The other inputs differ from point to "
        "point, so a trend here need not be that input's own effect."
    )
    caption += shown_of(x.shape[1], dataset.x.shape[1])
    caption += shown_of(len(rows), len(known), "rows", "a random sample")
    return Plot(figure, pd.concat([x, y], axis=1), caption + _rare(x))


def _stand_apart(values: pd.Series) -> bool:
    settings = np.unique(values)
    return has_levels(values) and bool(all(np.diff(settings) > np.ptp(settings) / 25))


def _rare(x: pd.DataFrame) -> str:
    many = (x.select_dtypes(exclude="number").nunique() > MOST_LEVELS).any()
    return f" Only the {MOST_LEVELS} commonest levels of a category are drawn." if many else ""
