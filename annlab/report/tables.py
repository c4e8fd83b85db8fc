"""The report's tables, as text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from annlab.explain.correlation import band
from annlab.explain.linear import INTERCEPT
from annlab.io.wording import listed
from annlab.model.run import Run
from annlab.report.digits import error_digits, even, even_apart, even_fits
from annlab.report.labels import in_unit_of, label, number, plain_names, stated
from annlab.report.learnt import Learnt
from annlab.report.subject import Subject, subset_names

MOST_JOINT = 3  # inputs that one cell names
MOST_PAIRS = 5
RIVALS = {"mlp": "Its networks alone", "gp": "Its Gaussian process alone"}
RIVALS |= {"linear": "Linear fit", "quadratic": "Quadratic fit", "mean": "The mean alone"}


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]  # a row that is short ends in a cell that spans the rest
    caption: str
    marked: int | None = None  # the row to stress

    @property
    def letters(self) -> list[int]:
        """The least width of each column, in which only the heading and the first column wrap."""
        whole = [row for row in self.rows if len(row) == len(self.head)]
        words = [max(map(len, name.split()), default=0) for name in self.head]
        cells = [max(map(len, column)) for column in zip(*whole)] or words
        return [min(max(words[0], cells[0]), 16), *map(max, words[1:], cells[1:])]

    def parts(self, most: int) -> list["Table"]:
        """As tables of at most so many letters across, which each repeat the first column."""
        widths = [letters + 2 for letters in self.letters]
        parts = [[0]]
        for place in range(1, len(self.head)):
            if parts[-1][1:] and sum(widths[each] for each in [*parts[-1], place]) > most:
                parts.append([0])
            parts[-1].append(place)
        return [
            Table(
                [self.head[place] for place in part],
                [[row[place] for place in part if place < len(row)] for row in self.rows],
                self.caption if part is parts[0] else "The table above, continued.",
                self.marked,
            )
            for part in parts
        ]


def data_summary(run: Run) -> Table:
    rows: list[list[str]] = []
    numbers = {}  # by the place of their row
    for role, part in (("target", run.dataset.y), ("input", run.dataset.measured)):
        for name, column in part.items():
            row = [label(name), role, f"{column.count():,}", f"{column.nunique():,}"]
            if pd.api.types.is_numeric_dtype(column):
                numbers[len(rows)] = column.agg(["min", "median", "max", "mean", "std"])
            else:
                counts = column.value_counts()
                row.append(listed([f"{level} ({count:,})" for level, count in counts.items()]))
            rows.append(row)
    for values, digits in zip(zip(*numbers.values()), (3, 3, 3, 3, 2)):
        for place, cell in zip(numbers, even_apart(values, digits)):
            rows[place].append(cell)
    head = ["Column", "Role", "Rows", "Distinct", "Minimum", "Median", "Maximum", "Mean", "SD"]
    return Table(head, rows, "The rows that were used. SD is the standard deviation.")


def score_rows(
    found: dict[str, dict[str, Any]], lead: dict[str, Any], keys: Sequence[str]
) -> list[list[str]]:
    """Each name, its count of rows and these scores, to the decimals that those of `lead` bear."""
    digits = error_digits(lead["n"])

    def column(key: str) -> list[str]:
        values = [scores[key] for scores in found.values()]
        if key in ("r", "r2"):
            return even_fits(values, lead[key])
        return even(values, digits, lead[key if key in ("mse", "mape") else "rmse"])

    counts = [f"{scores['n']:,}" for scores in found.values()]
    return [list(row) for row in zip(found, counts, *map(column, keys))]


def scores(subject: Subject) -> Table:
    run, target, names = subject.run, subject.target, subset_names(subject.run)
    lines = {name: subject.scores[subset] for subset, name in names.items()}
    if rivals := run.metrics.get("baselines", {}).get(target):
        rivals = rivals | {"mean": rivals["mean"] | {"r": None}}  # it differs only between folds
        lines |= {name: rivals[rival] for rival, name in RIVALS.items() if rival in rivals}
    if "scrambled" in run.metrics:
        lines["Shuffled targets"] = run.metrics["scrambled"][target]
    keys = "r", "r2", "rmse", "mae", "mbe", "mse", "mape"
    rows = score_rows(lines, subject.scores[run.headline], keys)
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
            columns["Pearson r"] = _cells(by_method["pearson"], even_fits)
            columns["Correlation"] = dict(by_method["pearson"].map(band))
        if "pad_mean" in by_method:
            columns["Model's mean slope"] = _cells(by_method["pad_mean"], even_apart)
    caption = "Correlations and slopes. Slopes are in the target's units per unit of the input."
    if not subject.run.model.encoding.numeric.all():
        caption += (
            " A category's r is a correlation ratio, and its slope a typical change of level."
        )
    if (found := learnt.about(subject.target, "regression")) is not None:
        tests = found.set_index("input")
        columns["Linear slope"] = _cells(tests["coefficient"], even_apart)
        columns["Standard error"] = _cells(tests["standard_error"], even_apart, 2)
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


def _cells(values: pd.Series, written: Callable[..., list[str]], *digits: int) -> dict[str, str]:
    return dict(zip(values.index, written(values, *digits)))


def _joint(factor: str) -> str:
    first, *others = names = [*map(label, factor.split(" & "))]
    return " & ".join(names) if len(names) <= MOST_JOINT else f"{first} + {len(others)} more"


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else "–" if pd.isna(p) else f"{p:.3f}"


def interactions(subject: Subject, learnt: Learnt) -> Table | None:
    if (found := learnt.about(subject.target, "interactions")) is None:
        return None
    rows = [
        [
            f"{_joint(pair.first)} × {_joint(pair.second)}",
            strength,
            f"{pair.share:.0%}",
        ]
        for pair, strength in zip(found.itertuples(), even(found["strength"][:MOST_PAIRS]))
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
    values = [stated(name, value, words[name]) for name, value in learnt.held.items()]
    rule = "The inputs that are not on an axis stay there"
    rule += ", unless they are tied to one that is." if learnt.notes else "."
    return f"Profiles and surfaces pass through: {', '.join(values)}. {rule}"
