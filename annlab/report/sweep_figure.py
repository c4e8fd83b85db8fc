"""A sweep's error against what was swept, with a panel for each target."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annlab.report.labels import in_unit_of, plain
from annlab.report.leaderboard import MOST_SHOWN, Leaderboard
from annlab.report.saving import save_figure
from annlab.report.scales import LETTER, logarithmic, whole_ticks
from annlab.report.style import BLUE, COLOURS, INK, PAGE, fitted, name_axes, panels, styled

MARKS = {"best": ("o", "best"), "smallest": ("s", "smallest within one standard error of it")}
RING: dict[str, Any] = {"color": INK, "fillstyle": "none", "markersize": 7, "markeredgewidth": 0.8}


def save_sweep_figure(board: Leaderboard, path: Path) -> None:
    """Curves if a number was swept, else a row for each job. Bars are one standard error."""
    jobs = board.table.loc[board.table["rank"].notna(), [*board.swept, "ranked_on", "selected"]]
    errors = pd.DataFrame(
        [
            {"job": number, "target": target, "rmse": each["rmse"], "standard_error": each["error"]}
            for number in jobs.index
            for target, each in board.selection_scores[number]["targets"].items()
        ]
    ).join(jobs, on="job")
    with styled():
        along = _numeric_key(jobs[board.swept])
        figure = _curves(errors, along, board.swept) if along else _rows(errors, board)
        save_figure(figure, errors, path, simulated=board.simulated)


def _as_numbers(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts.str.strip("[]"), errors="coerce")


def _numeric_key(swept: pd.DataFrame) -> str | None:
    """The swept number with the most values, if the other settings make few enough curves."""
    numeric = [key for key in swept if _as_numbers(swept[key]).notna().all()]
    along = max(numeric, key=lambda key: swept[key].nunique(), default=None)
    if along and len(swept.columns) > 1:
        return along if len(swept.drop(columns=along).drop_duplicates()) <= len(COLOURS) else None
    return along


def _curves(errors: pd.DataFrame, along: str, swept: list[str]) -> Figure:
    others = [key for key in swept if key != along]
    names = [" ".join(f"{key}={row[key]}" for key in others) for _, row in errors.iterrows()]
    errors = errors.assign(x=_as_numbers(errors[along]), curve=names).sort_values("x")
    colours = dict(zip(sorted(set(names)), COLOURS))
    keys = len(colours) * bool(others) + errors["selected"].nunique()
    figure, axes = panels(errors["target"].nunique(), 2, top=0.3 + 0.14 * keys)
    handles: dict[str, Any] = {}
    for panel, (target, rows) in zip(axes, errors.groupby("target")):
        for name, curve in rows.groupby("curve"):
            points = curve["x"], curve["rmse"], curve["standard_error"]
            handles[name] = panel.errorbar(*points, fmt="o-", color=colours[name], elinewidth=0.5)
        handles |= _mark(panel, rows, "x", "rmse")
        if 0 < 100 * rows["x"].min() <= rows["x"].max():
            logarithmic(panel.xaxis)
        elif (rows["x"] % 1 == 0).all():
            whole_ticks(panel.xaxis)
        if 0 < 20 * rows["rmse"].min() < rows["rmse"].max():
            logarithmic(panel.yaxis)
        name_axes(panel, along, _measure(rows, str(target)), plain(str(target)))
    _legend(figure, handles)
    return figure


def _rows(errors: pd.DataFrame, board: Leaderboard) -> Figure:
    jobs = errors["job"].unique()[:MOST_SHOWN]
    errors = errors[errors["job"].isin(jobs)]
    errors = errors.assign(y=errors["job"].map({job: place for place, job in enumerate(jobs)}))
    names = [fitted(", ".join(board.table.loc[job, board.swept]), 2.4, 1) for job in jobs]
    left, count = 0.3 + LETTER * max(map(len, names)), errors["target"].nunique()
    figure, axes = panels(
        count, 2, 0.2 + 0.15 * len(jobs), left=left, top=0.75, between=0.3, below=0.7,
        width=min(left + 2.9 * count, PAGE),
    )  # fmt: skip
    handles: dict[str, Any] = {}
    for place, (panel, (target, rows)) in enumerate(zip(axes, errors.groupby("target"))):
        panel.errorbar(rows["rmse"], rows["y"], None, rows["standard_error"], "o", color=BLUE,
                       elinewidth=0.5)  # fmt: skip
        handles |= _mark(panel, rows, "rmse", "y")
        panel.set_yticks(range(len(jobs)), [""] * len(jobs) if place % 2 else names)
        panel.set_ylim(len(jobs) - 0.4, -0.6)
        name_axes(panel, _measure(rows, str(target)), title=plain(str(target)))
    _legend(figure, handles, f"Rows: {', '.join(board.swept)}")
    return figure


def _mark(panel: Axes, rows: pd.DataFrame, x: str, y: str) -> dict[str, Any]:
    return {
        words: panel.plot(chosen[x], chosen[y], marker, **RING)[0]
        for kind, (marker, words) in MARKS.items()
        if len(chosen := rows[rows["selected"] == kind])
    }


def _measure(rows: pd.DataFrame, target: str) -> str:
    names = {"cv": "Cross-validated", "validation": "Validation"}
    subsets = " or ".join(names[subset] for subset in rows["ranked_on"].unique())
    return in_unit_of(f"{subsets} RMSE", target)


def _legend(figure: Figure, handles: dict[str, Any], title: str | None = None) -> None:
    width, height = figure.get_size_inches()
    named = {fitted(name, width - 0.6, 1): handle for name, handle in handles.items() if name}
    figure.legend(named.values(), named, title=title and fitted(title, width - 0.3, 1),
                  alignment="left", loc="upper left",
                  bbox_to_anchor=(0.1 / width, 1 - 0.05 / height))  # fmt: skip
