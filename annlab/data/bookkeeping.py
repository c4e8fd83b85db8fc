"""Columns that only say again, in code, where a run stands in its design. The numbers tell them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from annlab.data.designs import MOST_LEVELS
from annlab.data.effects import Effects
from annlab.data.equal_rows import equal_rows, fingerprints
from annlab.io.labels import to_labels
from annlab.io.units import unit_in

MOST_FACTORS = 50
SPARE = 4  # points beyond those that would fit a rule whatever the column held


def bookkeeping(x: pd.DataFrame, others: pd.DataFrame) -> dict[str, str]:
    """Those of the inputs `x`, and of the `others`, that the remaining inputs fix; and how."""
    found = dict(_coded_copies(x.select_dtypes(float), x))
    factors = _with_levels(x.drop(columns=list(found)))
    if not 1 < factors.shape[1] <= MOST_FACTORS:
        return found
    candidates = pd.concat([x.drop(columns=list(found)), others], axis=1)
    for name, column in candidates.loc[:, candidates.notna().all()].items():
        rest = factors.drop(columns=[name, *found], errors="ignore")
        if name in factors or name in others or column.dtype.kind != "f" or (column % 1 == 0).all():
            if _is_point_type(column, rest.select_dtypes(float)):
                found[str(name)] = "the type of each design point"
            elif _is_pattern(column, rest):
                found[str(name)] = "the inputs' levels in code"
    return found


def replicate_counter(effects: Effects) -> str | None:
    """An input that runs 1, 2, 3 over otherwise equal rows, and has no effect, alone or jointly."""
    x = effects.x
    low, high = x.select_dtypes(float).min(), x.select_dtypes(float).max()
    for name in low.index[(low == 1) & high.between(2, MOST_LEVELS)][:MOST_FACTORS]:
        if x.shape[1] < 2 or unit_in(name) or (x[name] % 1 != 0).any():
            continue
        rest = Effects(x.drop(columns=name), effects.y)
        settings = equal_rows(fingerprints(column for _, column in rest.x.items()))
        if (x[name] == x[name].groupby(settings).cumcount() + 1).all() and settings.max() >= SPARE:
            within = effects.y - effects.y.groupby(settings).transform("mean")
            # Replicates agree, and their differences count whatever shape the response has.
            if not (within.var() < 0.2 * effects.y.var()).all():
                continue
            scatter = Effects(
                x.iloc[:, :0], within.join(effects.y.groupby(settings).rank().add_suffix(" rank"))
            )
            joint = (x[name] - x[name].mean()).mul
            trends = [joint(c - c.mean()) for _, c in rest.x.select_dtypes(float).items()][:5]
            if not (scatter.of_labels(x[name]) or any(map(scatter.of_trend, trends))):
                return name
    return None


def _with_levels(x: pd.DataFrame) -> pd.DataFrame:
    few = [name for name, column in x.items() if column.iloc[:200].nunique() <= MOST_LEVELS]
    return x[[n for n in few if 1 < x[n].nunique() <= MOST_LEVELS and x[n].notna().all()]]


def _coded_copies(numbers: pd.DataFrame, x: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """A column that runs from -1 to 1, or to an axial point beyond, in step with another."""
    low, high = numbers.min(), numbers.max()
    centred = numbers.loc[:, np.isclose(low, -high) & high.between(1, 4)]
    coded = [name for name, column in centred.items() if {-1, 1} <= set(column)]
    for name in coded if x.shape[1] <= 2 * MOST_FACTORS else []:
        for other, column in x.drop(columns=coded).items():
            paired = _fixes(x[name], column) and _fixes(column, x[name])
            if column.dtype.kind == "f" and column.nunique() > 1:
                paired &= abs(x[name].rank().corr(column.rank())) > 0.999
                paired |= len(x) > SPARE and abs(x[name].corr(column)) > 0.9999
            if paired:
                yield str(name), f"{other!r} in coded units"
                break


def _is_point_type(column: pd.Series, factors: pd.DataFrame) -> bool:
    """Whether it is the same at all points that the design's symmetries exchange.

    Those are the centre, the corners, the axial points and so on; or a mixture's kinds of blend.
    """
    if not 1 < column.nunique() <= MOST_LEVELS:
        return False
    shares = factors.loc[:, factors.nunique() > 2]
    if shares.shape[1] > 2 and np.ptp(total := shares.sum(axis=1)) < 0.02 * total.mean():
        places = ((shares - shares.min()) / (shares.max() - shares.min())).round(2)
    else:
        shares = factors[[name for name in factors if _is_centred(np.unique(factors[name]))]]
        places = (shares.rank(method="dense") - (shares.nunique() + 1) / 2).abs()
    if shares.shape[1] < 2:
        return False
    kinds = equal_rows(fingerprints(np.sort(places.to_numpy(), axis=1).T))
    points = equal_rows(fingerprints(shares.to_numpy().T))
    return points.max() - kinds.max() >= SPARE and _fixes(pd.Series(kinds, column.index), column)


def _is_centred(levels: np.ndarray) -> bool:
    middle = levels[len(levels) // 2]
    symmetric = np.abs(levels + levels[::-1] - 2 * middle).max() < 0.1 * np.ptp(levels)
    return len(levels) == 3 or (len(levels) % 2 == 1 and bool(symmetric))


def _is_pattern(column: pd.Series, factors: pd.DataFrame) -> bool:
    """Whether it has a sign for each of several inputs that gives its level, as in +-0."""
    if column.nunique() < SPARE or column.nunique() > 5000:
        return False
    text = to_labels(column)
    length, free = len(text.iloc[0]), list(factors)
    if not 1 < length <= len(free) or (text.str.len() != length).any():
        return False
    for place in range(length):
        signs = text.str[place]
        owners = [name for name in free if _fixes(signs, factors[name])]
        if signs.nunique() > MOST_LEVELS or not owners:
            return False
        free.remove(owners[0])
    return True


def _fixes(cause: pd.Series, column: pd.Series) -> bool:
    """Whether rows that agree in `cause`, as several must, agree in the column."""
    pairs = equal_rows(fingerprints([cause, column])).max() + 1
    return pairs == cause.nunique(dropna=False) <= len(cause) - SPARE
