"""Series of rows in which one input moves while the others stay as they are."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from annlab.settings.errors import UserError


def fingerprints(columns: Iterable[np.ndarray | pd.Series]) -> np.ndarray:
    """(columns, rows) a random 64-bit word for each distinct value of each column.

    Rows that agree on some columns have the same sum over them, and others all but never do
    (Zobrist, 1970). So "equal but for one column" costs a subtraction, not a sort of the table.
    """
    random = np.random.default_rng(0)
    prints = []
    for column in columns:
        # Hashing a number's bits is much quicker than looking it up. Adding 0 makes -0.0 into 0.0.
        is_float = column.dtype.kind == "f"
        keys = np.asarray(column, float) + 0.0 if is_float else pd.factorize(column)[0]
        salt = random.integers(2**64, dtype=np.uint64)
        prints.append(pd.util.hash_array(keys.view(np.uint64) ^ salt))
    return np.array(prints)


def equal_rows(prints: np.ndarray) -> np.ndarray:
    """(rows,) codes 0, 1, ... in order of appearance, equal where all these columns are."""
    return pd.factorize(prints.sum(axis=0))[0]


def first_rows(codes: np.ndarray) -> np.ndarray:
    """The row at which each code first appears, in the order of the codes."""
    return np.unique(codes, return_index=True)[1]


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
