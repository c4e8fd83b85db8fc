"""The table itself, before any model."""

import numpy as np
import pandas as pd

from annlab.model.run import Run
from annlab.report.figures.plot import (
    MOST_PANELS,
    Plot,
    common_levels,
    dots,
    name_levels,
    shown_of,
)
from annlab.report.labels import label
from annlab.report.style import (
    BLUE,
    ORANGE,
    SKY,
    name_axes,
    panels,
    share_y,
    starts_row,
    whole_ticks,
)
from annlab.report.subject import Subject, thinned


def histograms(run: Run, ranking: list[str]) -> Plot:
    x, y = run.dataset.x, run.dataset.y
    columns = [x[name] for name in x if name in ranking[:MOST_PANELS]] + [y[name] for name in y]
    figure, axes = panels(len(columns), height=0.95 if len(columns) > 3 else 1.4, between=0.42,
                          top=0.12)  # fmt: skip
    numbers = []
    for panel, column in zip(axes, columns):
        colour, values = ORANGE if column.name in y else SKY, column.dropna()
        if pd.api.types.is_numeric_dtype(values):
            counts, edges = np.histogram(values, int(np.clip(len(values) ** 0.5, 6, 30)))
            panel.stairs(counts, edges, fill=True, color=colour)
            bins = {"from": edges[:-1], "to": edges[1:]}
        else:
            levels = common_levels(values)
            counts, bins = values.value_counts()[levels].to_numpy(), {"level": levels}
            panel.bar(range(len(levels)), counts, 0.85, color=colour)
            name_levels(panel, levels, inset=0)
        name_axes(panel, label(column.name), "Rows" * starts_row(panel))
        whole_ticks(panel.yaxis)
        numbers.append(pd.DataFrame({"column": column.name, **bins, "rows": counts}))
    caption = "How the rows are spread over each input (blue) and target (orange)."
    caption += shown_of(len(columns) - y.shape[1], x.shape[1])
    return Plot(figure, pd.concat(numbers), caption)


def against_inputs(subject: Subject, ranking: list[str]) -> Plot:
    dataset = subject.run.dataset
    known = np.flatnonzero(dataset.y[subject.target].notna())
    rows = known[thinned(len(known))]
    x = dataset.x.iloc[rows][[name for name in dataset.x if name in ranking[:MOST_PANELS]]]
    y = dataset.y[subject.target].iloc[rows]
    figure, axes = panels(x.shape[1], between=0.16, top=0.12)
    for panel, (name, column) in zip(axes, x.items()):
        if pd.api.types.is_numeric_dtype(column):
            dots(panel, column, y, BLUE)
        else:
            levels = common_levels(column)
            codes = pd.Index(levels).get_indexer(column)
            jitter = np.random.default_rng(0).uniform(-0.1, 0.1, len(codes))
            dots(panel, (codes + jitter)[codes >= 0], y[codes >= 0], BLUE)
            name_levels(panel, levels)
        name_axes(panel, label(name))
    share_y(axes, y, subject.label)
    caption = (
        f"{subject.measured} values against each input. The other inputs differ from point to "
        "point, so a trend here need not be that input's own effect."
    )
    caption += shown_of(x.shape[1], dataset.x.shape[1])
    caption += shown_of(len(rows), len(known), "rows of a random sample")
    return Plot(figure, pd.concat([x, y], axis=1), caption)
