"""Predicted curves for new conditions, with any points that were measured on them."""

from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from annlab.explain.curves import conditions_of, curves, measured_on
from annlab.io.columns import match_column
from annlab.model.model import Model
from annlab.report.confirmation import given_inputs
from annlab.report.figures.plot import Plot
from annlab.report.labels import label, plain, stated
from annlab.report.style import COLOURS, GREY, INK, PAGE, fitted, name_axes, panels
from annlab.settings.errors import UserError

MARKERS = "os^DvP"
MOST_CURVES = len(COLOURS) * len(MARKERS)


def curves_for(
    model: Model, conditions: Any, along: str, span: Any, points: int, level: float
) -> Plot:
    """The arguments are those of `annlab.explain.curves`."""
    table = conditions_of(model, conditions) if isinstance(conditions, dict) else conditions
    table = model.table(table)
    found = curves(model, table, along, span, points, level)
    return predicted_curves(model, found, along, measured_on(model, table, along), level)


def predicted_curves(
    model: Model,
    table: pd.DataFrame,
    along: str,
    measured: pd.DataFrame | None = None,
    level: float = 0.95,
) -> Plot:
    """`table` is from `annlab.explain.curves`, and `measured` from `measured_on`."""
    along, count = match_column(along, model.encoding.names), table["curve"].nunique()
    if count > MOST_CURVES:
        raise UserError(f"A plot holds {MOST_CURVES} curves, but there are {count}. Give fewer.")
    names, shared = _names(given_inputs(model, table).groupby(table["curve"]))
    texts = {curve: fitted(f"{curve}: {name}", 2.3, 4) for curve, name in names.items()}
    shared_text = fitted(shared, 2.5, 12)
    depth = 0.13 * len("\n".join([shared_text, *texts.values()]).splitlines()) + 0.04 * count
    height = max(2.1, (depth + 0.2) / len(model.targets))
    figure, axes = panels(len(model.targets), 1, height, right=2.7, top=0.12, width=PAGE)
    keys: dict[str, Any] = {}
    for place, (curve, rows) in enumerate(table.groupby("curve")):
        colour = COLOURS[place % len(COLOURS)]
        marker = MARKERS[(place + place // len(COLOURS)) % len(MARKERS)]
        marks: Any = {"marker": marker, "markevery": 0.25} if count > len(COLOURS) else {}
        inside = rows["in_domain"].ne(False)
        for panel, target in zip(axes, model.targets):
            x, y = rows[along], rows[f"{target}_predicted"]
            ends = rows[f"{target}_lower"], rows[f"{target}_upper"]
            panel.fill_between(x, *ends, color=colour, alpha=0.25 / count**0.5)
            panel.plot(x, y, "--", color=colour, linewidth=0.8)
            (line,) = panel.plot(x, y.where(inside), color=colour, linewidth=1.5, **marks)
            if measured is not None and target in measured:
                own = measured[measured["curve"] == curve]
                panel.plot(own[along], own[target], marker, color="white", markersize=3.5,
                           markeredgecolor=colour, markeredgewidth=0.8)  # fmt: skip
            name_axes(panel, label(along), label(target))
        keys[texts[curve] if count > 1 else "Predicted"] = line
    if model.calibration is not None:
        keys[f"{100 * level:g}% interval"] = Patch(color=GREY, alpha=0.25)
    if table["in_domain"].eq(False).any():
        keys["Outside the data"] = Line2D([], [], color=GREY, linewidth=0.8, linestyle="--")
    if measured is not None:
        keys["Measured"] = Line2D([], [], ls="", marker="o", mfc="white", mec=INK, mew=0.8)
    figure.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=(1 - 2.6 / PAGE, 0.97),
                  title=shared_text, title_fontsize=7, alignment="left")  # fmt: skip
    return Plot(figure, table, f"The prediction along {plain(along)}. {shared}".strip())


def _names(curves: Any) -> tuple[dict[Any, str], str]:
    """What tells each curve from the others, and what they all share."""
    steady = curves.first().loc[:, curves.nunique().max() <= 1]
    differs = steady.nunique(dropna=False) > 1

    def words(row: pd.Series) -> str:
        return ", ".join(stated(str(name), value, plain(str(name))) for name, value in row.items())

    names = {curve: words(row) for curve, row in steady.loc[:, differs].iterrows()}
    return names, words(steady.loc[:, ~differs].iloc[0])
