"""Which rows are equal, in all of their columns or in some."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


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
