"""Series of rows in which one input moves while the others stay as they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from annlab.settings.errors import UserError


def curve_axis(prints: np.ndarray, candidates: Sequence[int], shortest: int) -> int | None:
    """The column along which most rows lie in series of `shortest` values or more, if any.

    `prints` is (columns, distinct rows). Of several such columns the longest series wins.
    """
    total = prints.sum(axis=0)
    lengths = {axis: series_length(total - prints[axis]) for axis in candidates}
    return max(
        (a for a in candidates if lengths[a] >= shortest), key=lengths.__getitem__, default=None
    )


def series_length(series: np.ndarray) -> int:
    """The length that the series of more than half of the rows reach, from each row's series."""
    sizes = np.sort(np.unique(series, return_counts=True)[1])
    return int(sizes[np.searchsorted(sizes.cumsum(), len(series) / 2)])


def thinned(curves: np.ndarray, most: int) -> np.ndarray:
    """(rows,) true for at most `most` evenly spaced rows of each curve, with its two ends."""
    if most < 2:
        raise UserError(f"dataset.thin is {most}. Give the rows to keep of each curve, 2 or more.")
    keep = np.zeros(len(curves), bool)
    for rows in pd.Series(curves).groupby(curves).indices.values():
        keep[rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]] = True
    return keep
