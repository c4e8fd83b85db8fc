"""Which inputs matter, by each method, side by side."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FixedLocator

from annlab.explain.study import importance_named
from annlab.explain.weights import only_networks
from annlab.report.figures.plot import Plot, rule, shown_of
from annlab.report.labels import in_unit_of, label
from annlab.report.learnt import Learnt
from annlab.report.scales import LETTER
from annlab.report.style import (
    INK,
    ORANGE,
    PAGE,
    SKY,
    fitted,
    name_axes,
    padded,
    panels,
    starts_row,
)
from annlab.report.subject import Subject

MOST_BARS = 20


def factor_label(learnt: Learnt, factor: str) -> str:
    """Joint inputs go by the first, since all their names would not fit."""
    first, *others = learnt.inputs_of(factor)
    return label(first) + f" + {len(others)} more" * bool(others)


def importance(subject: Subject, learnt: Learnt) -> Plot | None:
    table, ranked = learnt.about(subject.target, "importance"), learnt.ranked(subject.target)
    if table is None or ranked is None or ranked.empty:
        return None
    names = list(ranked["input"][:MOST_BARS])
    drawn = {name: importance_named(name) for name in table["method"].unique()}
    methods = sorted((name for name in drawn if drawn[name].title), key=lambda n: -drawn[n].trust)
    texts = [fitted(factor_label(learnt, name), 2.2, 1) for name in names]
    left = 0.2 + 0.95 * LETTER * max(map(len, texts))
    figure, axes = panels(len(methods), 3, 0.15 * len(names) + 0.1, left=left, between=0.22,
                          below=0.62, width=PAGE)  # fmt: skip
    indices = np.arange(len(names))
    for panel, method in zip(axes, methods):
        rows = table[table["method"] == method].set_index("input").reindex(names)
        percent = 100 if drawn[method].axis.endswith("(%)") else 1
        value, low, high = percent * rows[["value", "low", "high"]].to_numpy(float).T
        bars = [[(0, y - 0.36), (v, y - 0.36), (v, y + 0.36), (0, y + 0.36)]
                for y, v in enumerate(np.nan_to_num(value))]  # fmt: skip
        panel.add_collection(PolyCollection(bars, facecolors=np.where(value < 0, ORANGE, SKY)))
        panel.hlines(indices, low, high, INK, linewidth=0.8)
        rule(panel, x=0)
        limits = (-1.03, 1.03) if method == "pearson" else padded([0, *value, *low, *high])
        panel.set(xlim=limits, ylim=(len(names) - 0.4, -0.6))
        panel.set_yticks([])
        if method == "pearson":
            panel.xaxis.set_major_locator(FixedLocator([-1, -0.5, 0, 0.5, 1]))
        panel.spines["left"].set_visible(False)
        axis, with_unit, _ = drawn[method].axis.partition(" ({unit})")
        axis = in_unit_of(axis, subject.target) if with_unit else axis
        name_axes(panel, axis, title=drawn[method].title)
        if starts_row(panel):
            for place, text in enumerate(texts):
                panel.text(-0.03, place, text, ha="right", va="center", size=7,
                           transform=panel.get_yaxis_transform())  # fmt: skip
    caption = " ".join(
        [
            "Importance of each input. Lines are 95% intervals for new measurements; where two "
            "overlap widely, their order is not settled.",
            *(f"{drawn[method].title}: {drawn[method].meaning}." for method in methods),
            "Pearson's r is of the table, not of the model." * ("pearson" in methods),
            only_networks(subject.run.model),
        ]
    )
    return Plot(figure, table, caption.strip() + shown_of(len(names), len(ranked)))
