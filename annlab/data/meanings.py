"""What the blanks of a numeric input mean: the table's pattern says, or else the target does."""

from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.data.encoding import BLANK, Blank, Encoding
from annlab.data.filling import Filling
from annlab.data.pilot import Pilot

# The gain in log-likelihood by which each meaning must beat `unknown`.
ODDS = {"unknown": 0.0, "zero": 0.5, "own": 3.0}
FEWEST_ROWS = 3  # on either side of a pattern


def meanings(x: pd.DataFrame, y: pd.DataFrame, declared: dict[str, str]) -> dict[str, Blank]:
    """For each number that has blanks. The categories of `x` have none left."""
    found = {}
    for name, column in x.loc[:, x.isna().any()].items():
        found[name] = blank = Blank(declared.get(name, "unknown"), _typical(column))
        if name not in declared:
            found[name] = _absent(x, name, blank) or blank
    open_ = [name for name in found if name not in declared and found[name].meaning != "absent"]
    if not open_:
        return found
    encoding = Encoding.of(x, blanks=found)
    coded = encoding.encode(encoding.coded(x))
    features = Filling.of(coded, encoding).filled(coded)
    pilot = Pilot(features, encoding.numeric, y.to_numpy(float))
    for name in open_:
        column, place = x[name].to_numpy(), encoding.slices[name].start
        gaps, (low, high) = np.isnan(column), (np.nanmin(column), np.nanmax(column))
        estimates, zeros = features[:, place].copy(), np.nan_to_num(column)
        plain = pilot.likelihoods(place, estimates, gaps)
        gains = {
            "unknown": 0.0,
            "own": _gain(pilot.likelihoods(place, estimates, gaps, True), plain),
        }
        # An amount can be none, but a temperature of 290 to 310 K cannot.
        if low == high or (0 <= low <= 0.75 * high and pilot.predicts_gaps(place, zeros, gaps)):
            gains["zero"] = _gain(pilot.likelihoods(place, zeros, gaps), plain)
        best = max(gains, key=lambda meaning: gains[meaning] - ODDS[meaning])
        found[name] = replace(found[name], meaning=best)
        pilot.settle(place, zeros if best == "zero" else estimates, gaps * (best == "own"))
    return found


def _gain(new: list[np.ndarray], old: list[np.ndarray]) -> float:
    """In log-likelihood, less its standard error twice (Vuong, 1989)."""
    gains = [a - b for a, b in zip(new, old)]
    return sum(map(np.sum, gains)) - 2 * np.sqrt(sum(len(each) * each.var() for each in gains))


def _typical(column: pd.Series) -> float:
    return float(column.quantile(0.5, interpolation="lower"))


def _absent(x: pd.DataFrame, name: str, blank: Blank) -> Blank | None:
    """If it is blank just where a category has some levels, or where an amount is zero.

    A width is so for a round section, and a fibre's length for a mix without fibres.
    """
    gaps = x[name].isna()
    if min(gaps.sum(), (~gaps).sum()) < FEWEST_ROWS:
        return None
    others = x.drop(columns=name)
    for cause in others.nunique().sort_values(kind="stable").index:
        if (column := others[cause]).dtype.kind == "f":
            if (gaps == (column == 0)).all():
                return replace(blank, meaning="absent", cause=cause)
        # One of many levels is more likely a source that left the number out.
        elif column.nunique() <= 5 or (column[gaps] == BLANK).all():
            levels = tuple(sorted(column[gaps].unique()))
            if (gaps == column.isin(levels)).all():
                return replace(blank, meaning="absent", cause=cause, levels=levels)
    return None
