"""The response surface's normal plots, and its held-out predictions beside the networks'."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from annlab.report.figures.plot import MARKS, Plot, dots
from annlab.report.labels import fixed, number
from annlab.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    add_legend,
    fitted,
    name_axes,
    padded,
    panels,
)
from annlab.report.subject import MOST_POINTS, Subject
from annlab.surface.analysis import ResponseSurface
from annlab.surface.wording import SIGNIFICANT
from annlab.validation.scores import score

RIVALS = {"surface": "Response surface", "networks": "Networks", "model": "The saved model"}
MOST_NAMED = 8


def _scores(count: int, half: bool = False) -> np.ndarray:
    """The expected order statistics of a normal sample (Blom, 1958), or of its sizes."""
    shares = (np.arange(count) + 0.625) / (count + 0.25)
    return np.array([*map(NormalDist().inv_cdf, (1 + shares) / 2 if half else shares)])


def normal_plot(found: ResponseSurface) -> Plot | None:
    rows = found.residuals.dropna().sort_values("studentised")
    if len(rows) < 3:
        return None
    rows = rows.assign(normal_score=_scores(len(rows)))[["row", "studentised", "normal_score"]]
    rows = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, MOST_POINTS).round().astype(int))]
    figure, (panel,) = panels(height=2.3)
    key = dots(panel, rows["studentised"], rows["normal_score"])
    ends = padded(rows["normal_score"])
    (line,) = panel.plot(ends, ends, "--", color=INK, linewidth=0.6, zorder=1)
    name_axes(panel, "Studentised residual", "Normal probability (%)")
    ticks = {p: NormalDist().inv_cdf(p / 100) for p in (0.1, 1, 5, 20, 50, 80, 95, 99, 99.9)}
    panel.set_yticks([*ticks.values()], [f"{p:g}" for p in ticks])
    panel.set_ylim(ends[0] - 0.1, ends[1] + 0.1)
    add_legend(figure, {"Residuals": key, "Normal errors": line})
    caption = (
        "Normal plot of the response surface's internally studentised residuals. Normal errors "
        "follow the line. A bend calls for a transformed response, and a lone point may be a fault."
    )
    return Plot(figure, rows, caption)


def half_normal_plot(found: ResponseSurface) -> Plot | None:
    """For a factorial, which may have no residuals to judge its effects by."""
    two_level = not any(term.kind == "square" for term in found.surface.fit.terms)
    if not two_level or found.removed or (rows := found.effects.sort_values("t")).empty:
        return None
    rows = rows.assign(half_normal_score=_scores(len(rows), half=True))
    real, keys = rows["p"] < SIGNIFICANT, {}
    figure, (panel,) = panels(height=2.3)
    for name, part, mark in (
        ("Like noise", rows[~real], (GREY, "o")),
        (f"p < {SIGNIFICANT}", rows[real], (BLUE, "s")),
    ):
        if len(part):
            keys[name] = dots(panel, part["t"], part["half_normal_score"], *mark)
    top, widest = rows["half_normal_score"].max(), rows["t"].max()
    panel.plot([0, top], [0, top], "--", color=INK, linewidth=0.6, zorder=1)
    for term, t, _, height in rows[real].tail(MOST_NAMED).itertuples(index=False):
        side = -1 if t > 0.55 * widest else 1
        panel.annotate(fitted(term.replace(" * ", " × "), 1.3, 1), (t, height), (4 * side, 0),
                       textcoords="offset points", ha="left" if side > 0 else "right",
                       va="center", size=6.5)  # fmt: skip
    name_axes(panel, "|Effect| / Lenth's standard error", "Half-normal score")
    add_legend(figure, keys)
    caption = (
        "Half-normal plot of the effects. Noise follows the line; real effects lie to its right."
    )
    return Plot(figure, rows, caption)


def surface_and_networks(subject: Subject, held_out: pd.DataFrame) -> Plot:
    names = [name for name in ("surface", "networks") if name in held_out]
    figure, axes = panels(len(names), 2, 2.4, width=6.24 if names[1:] else 3.22)
    limits = padded(held_out[["measured", *names]])
    shown = held_out.iloc[:: -(-len(held_out) // MOST_POINTS)]
    for panel, name, mark in zip(axes, names, (MARKS["cv"], (ORANGE, "s"))):
        dots(panel, shown["measured"], shown[name], *mark)
        panel.plot(limits, limits, "--", color=INK, linewidth=0.6, zorder=1)
        scores = score(held_out["measured"].to_numpy(), held_out[name].to_numpy())
        text = f"R² = {fixed(scores['r2'])}\nRMSE = {number(scores['rmse'])}"
        panel.text(0.04, 0.98, text, va="top", size=7, transform=panel.transAxes)
        panel.set(xlim=limits, ylim=limits)
        name_axes(panel, subject.axis(subject.measured), subject.axis("Predicted"), RIVALS[name])
    caption = (
        f"The response surface{' and the networks' * len(names[1:])} on rows that were held out of "
        "the fit. On the dashed line a prediction is exact."
    )
    return Plot(figure, shown.drop(columns="target"), caption)
