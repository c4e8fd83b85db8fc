"""What stops a run before it trains, or is worth pointing out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from annlab.data.dataset import Grouping
from annlab.data.leaks import find_leak
from annlab.data.results import namesakes
from annlab.io.columns import setting_line
from annlab.io.rows import Rows
from annlab.settings.errors import Leak, UserError

FEWEST_ROWS = 5
MOST_LEAKS = 8  # that one message names
MOST_GAPPED = 5  # columns whose measured rows are searched for a leak


def check_trainable(rows: Rows, x: pd.DataFrame, y: pd.DataFrame, notes: list[str]) -> None:
    for name, target in y.items():
        if target.count() < FEWEST_ROWS:
            problem = (
                f"too few rows can be used for {name!r}: {target.count()}. Add rows; at least "
                f"{FEWEST_ROWS} are needed, and 30 for a model that can be trusted."
            )
        elif target.nunique() == 1:
            problem = (
                f"the target {name!r} is constant (always {target.max():g}), so there is nothing "
                "to learn. Check dataset.target."
            )
        elif not any(column.nunique(dropna=False) > 1 for _, column in x.items()):
            problem = (
                "no input is left that varies, and nothing can be learned from constant inputs. "
                "Add columns that differ from row to row, or name them in dataset.include."
            )
        else:
            continue
        raise UserError(" ".join([f"{rows.source}: {problem}", *notes]))


def stop_leak(
    rows: Rows,
    x: pd.DataFrame,
    y: pd.DataFrame,
    experiments: pd.DataFrame,
    blanks: pd.DataFrame | None,
    ignored: list[str],
) -> None:
    for name in y:
        if (twin := f"{name} 2") in x:  # the name that a second column called `name` is given
            raise UserError(
                f"{rows.source}: {twin!r} looks like more values of the target {name!r}. If they "
                "are replicates or a second block of rows, move them below the first. Otherwise "
                f"add {setting_line('ignore', [*ignored, twin])}, or list dataset.inputs."
            )
    if leak := leaks(x, y, experiments, blanks):
        line = setting_line("ignore", [*ignored, *leak[0]])
        raise Leak(
            f"{rows.source}: {leak[1]}. A model would copy the answer and predict nothing. Add "
            f"{line} or, if all is truly known beforehand, list the inputs in dataset.inputs.",
            x.columns,
        )


def leaks(
    x: pd.DataFrame, y: pd.DataFrame, experiments: pd.DataFrame, blanks: pd.DataFrame | None = None
) -> tuple[list[str], str] | None:
    """The columns to leave out because they give a target away, and a clause that says how."""
    names: list[str] = []
    clauses: list[str] = []
    for rows in _measured_parts(x, y, blanks):
        while len(clauses) < MOST_LEAKS and (
            leak := find_leak(x[rows].drop(columns=names), y[rows], experiments[rows])
        ):
            names += leak[0]
            clauses.append(leak[1])
    return (names, f"{'; '.join(clauses)}, to within rounding") if names else None


def _measured_parts(
    x: pd.DataFrame, y: pd.DataFrame, blanks: pd.DataFrame | None
) -> Iterator[np.ndarray]:
    """(rows,) sets of rows to search, since a formula fails wherever a blank was filled in.

    They are all rows, the complete ones, and those that have the columns most like the target.
    """
    yield np.ones(len(x), bool)
    if blanks is not None:
        ranks = x[list(blanks)].mask(blanks).rank()
        with np.errstate(all="ignore"):
            likeness = pd.concat([ranks.corrwith(y[name].rank()).abs() for name in y], axis=1)
        closest = list(likeness.max(axis=1).fillna(0).nlargest(MOST_GAPPED).index)
        sets = [list(blanks), closest, closest[:3], *([name] for name in closest)]
        parts = np.unique([~blanks[names].any(axis=1).to_numpy() for names in sets], axis=0)
        yield from parts[parts.sum(axis=1) >= 2 * FEWEST_ROWS]


def possible_results(x: pd.DataFrame, y: pd.DataFrame, ignored: list[str]) -> list[str]:
    """A note if inputs are named like a target and move with it.

    They stay, since an early strength may be meant. A fibre's own strength hardly moves with it.
    """
    numbers = list(x.select_dtypes(float).columns)
    pairs = [(name, target) for target in y for name in namesakes(numbers, str(target))]
    close = (name for name, target in pairs if abs(x[name].rank().corr(y[target].rank())) > 0.5)
    found = list(dict.fromkeys(close))
    if not found:
        return []
    return [
        f"Used as inputs, but named like other results: {', '.join(map(repr, found))}. A new "
        "prediction will need them, and they may flatter the score. Unless they are known "
        f"beforehand, add {setting_line('ignore', [*ignored, *found])}."
    ]


def possible_outputs(x: pd.DataFrame, grouping: Grouping, ignored: list[str]) -> list[str]:
    """A note if several inputs vary along a curve, since only one can be what was set."""
    if grouping.groups is None:
        return []
    spread = x.select_dtypes(float).groupby(grouping.groups).nunique()
    long = spread[spread.max(axis=1) >= 5]
    varying = [str(name) for name in long if (long[name] >= 5).mean() > 0.5]
    # In a compilation, a source varies many inputs; along a curve, one of them only rises.
    rising = [
        name
        for name in varying
        if (x[name].groupby(grouping.groups).diff().dropna() > 0).mean() > 0.9
    ]
    if len(varying) < 2 or not (grouping.along or rising):
        return []
    return [
        f"{', '.join(map(repr, varying))} all vary along each curve, so some are possible outputs. "
        f"Leave out any that is measured, not set: {setting_line('ignore', [*ignored, 'NAME'])}."
    ]
