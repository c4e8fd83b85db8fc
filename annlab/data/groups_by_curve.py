"""Curves as groups: rows in which one input moves, or a few move as one, and the rest stay."""

import re

import numpy as np
import pandas as pd

from annlab.data.curves import curve_axis, series_length
from annlab.data.dataset import Grouping
from annlab.data.equal_rows import equal_rows, first_rows
from annlab.io.identifiers import words
from annlab.io.wording import counted

SHORTEST_CURVE = 5
SHORTEST_LOG = 20
QUANTITIES = re.compile(
    "t|time|age|s|sec|min|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?|cycles?|dose|dosage"
    "|ph|%|pct|percent|ratio|ppm|[mk]?g|[mc]?m|m?l|m?mol|bar|[kmg]?pa|v|w"
)


def by_curves(x: pd.DataFrame, prints: np.ndarray, replicates: np.ndarray) -> Grouping | None:
    distinct = first_rows(replicates)
    candidates = [place for place in _numeric(x) if not _is_code(x.iloc[:, place])]
    axis = curve_axis(prints[:, distinct], candidates, SHORTEST_CURVE)
    moving = [axis] if axis is not None else []
    if not moving:
        # Inputs that move together hide each other's series. They are the two with the most values.
        moving = sorted(sorted(candidates, key=lambda place: len(pd.unique(prints[place])))[-2:])
    groups = equal_rows(np.delete(prints, moving, axis=0))
    if axis is None and not (
        len(moving) == 2
        and groups.max() > 0
        and series_length(groups[distinct]) >= SHORTEST_CURVE
        and _in_step(x, moving, groups)
    ):
        return None
    along = str(x.columns[moving[0]])
    settings = x.iloc[first_rows(groups)].drop(columns=x.columns[moving])
    text = f"The rows form {counted(len(settings), 'curve')} along {along!r}."
    return Grouping(replicates, groups, _curve_labels(settings), None, along, text).if_enough()


def moving_inputs(
    x: pd.DataFrame, prints: np.ndarray, groups: np.ndarray, replicates: np.ndarray
) -> list[int]:
    """The inputs that run along the groups if these are curves, else none."""
    moving = np.flatnonzero(held_shares(prints, groups) < 1).tolist()
    if not moving or not set(moving) <= set(_numeric(x)):
        return []
    length = series_length(groups[first_rows(replicates)])
    if len(moving) == 1:
        return moving if length >= 3 else []
    if length >= SHORTEST_CURVE and _in_step(x, moving, groups):
        return moving
    # An instrument logs other signals beside its clock, such as a heat flow.
    steps = x.iloc[:, moving].groupby(groups).diff().dropna()
    clocks = [place for place, rises in zip(moving, (steps > 0).mean()) if rises > 0.9]
    logged = clocks and length >= SHORTEST_LOG
    return [*clocks, *(place for place in moving if place not in clocks)] if logged else []


def held_shares(prints: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(inputs,) the share of rows, after the first of each group, that keep that first's value."""
    first = first_rows(groups)
    same = (prints == prints[:, first[groups]]).sum(axis=1) - len(first)
    return same / max(len(groups) - len(first), 1)


def _in_step(x: pd.DataFrame, inputs: list[int], groups: np.ndarray) -> bool:
    """Whether these inputs move as one inside each group, as time and temperature do on a ramp."""
    sizes = np.bincount(groups)

    def standardised(place: int) -> np.ndarray:
        values = x.iloc[:, place].to_numpy(float)
        centred = values - (np.bincount(groups, values) / sizes)[groups]
        norms = np.sqrt(np.bincount(groups, centred**2))
        return centred / np.where(norms > 0, norms, 1)[groups]

    leader = standardised(inputs[0])
    correlations = (np.bincount(groups, leader * standardised(other)) for other in inputs[1:])
    return all(np.average(np.abs(r), weights=sizes) > 0.9 for r in correlations)


def _is_code(column: pd.Series) -> bool:
    """Whether these are a few options numbered 1, 2, 3, ... under a name that gives no unit."""
    values = column.to_numpy(float)
    if values.min() not in (0, 1) or values.max() > 9:
        return False
    numbered = bool(np.all(np.diff(np.unique(values)) == 1))
    return numbered and not any(QUANTITIES.fullmatch(word) for word in words(column.name))


def _curve_labels(settings: pd.DataFrame) -> list[str]:
    """Each curve's settings where they are few enough to read, else its number."""
    differing = [(name, column) for name, column in settings.items() if column.nunique() > 1]
    if not 0 < len(differing) <= 4:
        return [f"curve {number + 1}" for number in range(len(settings))]
    parts = [[f"{name}={value_text(value)}" for value in column] for name, column in differing]
    return [", ".join(row) for row in zip(*parts)]


def _numeric(x: pd.DataFrame) -> list[int]:
    return [place for place, kind in enumerate(x.dtypes) if pd.api.types.is_numeric_dtype(kind)]


def value_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
