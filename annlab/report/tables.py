"""The report's tables, as text."""

from math import floor, log10
from typing import Any, NamedTuple

import pandas as pd

from annlab.explain.correlation import band
from annlab.explain.linear import INTERCEPT
from annlab.io.wording import listed
from annlab.model.run import Run
from annlab.report.labels import amount, fixed, in_unit_of, label, number, plain_names
from annlab.report.learnt import Learnt
from annlab.report.subject import Subject, subset_names

MOST_PAIRS = 5
RIVALS = {"mlp": "Its networks alone", "gp": "Its Gaussian process alone"}
RIVALS |= {"linear": "Linear fit", "quadratic": "Quadratic fit", "mean": "The mean alone"}


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]  # a row that is short ends in a cell that spans the rest
    caption: str
    marked: int | None = None  # the row to stress


def data_summary(run: Run) -> Table:
    rows = []
    for role, part in (("target", run.dataset.y), ("input", run.dataset.measured)):
        for name, column in part.items():
            if pd.api.types.is_numeric_dtype(column):
                values = (column.min(), column.median(), column.max(), column.mean(), column.std())
                cells = [number(value, 4) for value in values]
            else:
                counts = column.value_counts()
                cells = [listed([f"{level} ({count:,})" for level, count in counts.items()])]
            rows.append([label(name), role, f"{column.count():,}", f"{column.nunique():,}", *cells])
    head = ["Column", "Role", "Rows", "Distinct", "Minimum", "Median", "Maximum", "Mean", "SD"]
    return Table(head, rows, "The rows that were used. SD is the standard deviation.")


def scores(subject: Subject) -> Table:
    run, target, names = subject.run, subject.target, subset_names(subject.run)

    decimals = max(2 - floor(log10(subject.scores[run.headline]["rmse"] or 1)), 0)

    def error(value: float | None) -> str:
        """All to the same decimal place, so that a column can be read down."""
        if value is None or decimals > 5 or abs(value) > 1e6:
            return number(value)
        return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")

    def row(name: str, found: dict[str, Any]) -> list[str]:
        fits = [fixed(found[key]) for key in ("r", "r2")]
        errors = [error(found[key]) for key in ("rmse", "mae", "mbe")]
        errors += [number(found[key]) for key in ("mse", "mape")]
        return [name, f"{found['n']:,}", *fits, *errors]

    rows = [row(name, subject.scores[subset]) for subset, name in names.items()]
    if rivals := run.metrics.get("baselines", {}).get(target):
        rivals = rivals | {"mean": rivals["mean"] | {"r": None}}  # it differs only between folds
        rows += [row(name, rivals[rival]) for rival, name in RIVALS.items() if rival in rivals]
    if "scrambled" in run.metrics:
        rows.append(row("Shuffled targets", run.metrics["scrambled"][target]))
    caption = "The model's scores. "
    caption += f"MBE is predicted minus {subject.measured.lower()}; MAPE leaves out values of zero."
    if len(rows) > len(names):
        caption += " The simpler fits are scored on the same rows as the line in bold."
    if "cv_rows" in names:
        caption += (
            " With groups held out the model predicts experiments that it has not seen; with rows "
            "held out it only fills gaps in experiments that it has."
        )
    if "all" in names and len(names) > 1:
        caption += " “All rows” includes training rows, so it flatters the model."
    if "repeats" in run.metrics:
        found = run.metrics["repeats"]["targets"][target][run.headline]["rmse"]
        caption += (
            f" Over {len(found['values'])} seeds the RMSE in bold is {number(found['mean'])} ± "
            f"{number(found['std'], 2)} (mean ± SD)."
        )
    rmse = in_unit_of("RMSE", target)
    head = ["Subset", "Rows", "R", "R²", rmse, "MAE", "MBE", "MSE", "MAPE (%)"]
    return Table(head, rows, caption, list(names).index(run.headline))


def linear(subject: Subject, learnt: Learnt) -> Table | None:
    """Pearson's r and the multiple regression, beside the model's own mean slope."""
    columns: dict[str, dict[str, str]] = {}
    if (found := learnt.about(subject.target, "importance")) is not None:
        by_method = {k: part.set_index("input")["value"] for k, part in found.groupby("method")}
        if "pearson" in by_method:
            columns["Pearson r"] = dict(by_method["pearson"].map(fixed))
            columns["Correlation"] = dict(by_method["pearson"].map(band))
        if "pad_mean" in by_method:
            columns["Model's mean slope"] = dict(by_method["pad_mean"].map(number))
    caption = "Correlations and slopes. Slopes are in the target's units per unit of the input."
    if not subject.run.model.encoding.numeric.all():
        caption += (
            " A category's r is a correlation ratio, and its slope a typical change of level."
        )
    if (found := learnt.about(subject.target, "regression")) is not None:
        tests = found.set_index("input")
        columns["Linear slope"] = dict(tests["coefficient"].map(number))
        columns["Standard error"] = dict(
            tests["standard_error"].map(lambda value: number(value, 2))
        )
        columns["p"] = dict(tests["p"].map(_p_value))
        caption += " The linear slope, its standard error and p are of one multiple regression."
        if "p_grouped" in tests:
            columns["p by group"] = dict(tests["p_grouped"].map(_p_value))
            caption += " Rows of one group are not independent, so trust p by group more than p."
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [
        [_joint(name), *(column.get(name, "") for column in columns.values())]
        for name in sorted(names, key=INTERCEPT.__eq__)
    ]
    return Table(["Input", *columns], rows, caption) if rows else None


def _joint(factor: str) -> str:
    return " & ".join(map(label, factor.split(" & ")))


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 2)


def interactions(subject: Subject, learnt: Learnt) -> Table | None:
    if (found := learnt.about(subject.target, "interactions")) is None:
        return None
    rows = [
        [
            f"{_joint(pair.first)} × {_joint(pair.second)}",
            number(pair.strength),
            f"{pair.share:.0%}",
        ]
        for pair in found.head(MOST_PAIRS).itertuples()
    ]
    caption = (
        "The pairs of inputs that act together most in the model. A joint effect is the standard "
        "deviation of what the two do together beyond the sum of what each does."
    )
    return Table(["Pair", in_unit_of("Joint effect", subject.target), "Share"], rows, caption)


def held(run: Run, learnt: Learnt) -> str | None:
    """The sentence that says where the other inputs of profiles and surfaces stand."""
    if len(learnt.held) < 2 or not {"profiles", "surfaces"} & learnt.tables.keys():
        return None
    words = plain_names(run.dataset.x)
    values = [
        f"{words[name]} {value if isinstance(value, str) else amount(value, name, 4)}"
        for name, value in learnt.held.items()
    ]
    return (
        f"In profiles and surfaces, the inputs that do not vary are held at: {', '.join(values)}."
    )
