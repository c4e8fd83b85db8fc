"""An input value far beyond all the others of its column. It is named, and never changed."""

import numpy as np

FEWEST_ROWS = 10
WILD = 5.0  # times the range of the others, beyond that range
MOST = 0.02  # of the rows, and one more


def wild_values(column: np.ndarray) -> np.ndarray:
    """(rows,) which values are wild. A zero is a control, and a repeated value was meant."""
    levels, counts = np.unique(column, return_counts=True)
    order = np.argsort(-np.abs(levels - np.median(column)))
    most = min(int(MOST * len(column)) + 1, len(levels) - 2) if len(column) >= FEWEST_ROWS else 0
    for count in range(min(most, 20), 0, -1):
        odd, rest = levels[order[:count]], levels[order[count:]]
        apart = np.maximum(odd - rest.max(), rest.min() - odd) > WILD * np.ptp(rest)
        # The tail of a skewed column is long, but its last step is not longer than all the rest.
        sizes = np.abs(rest[rest != 0])
        tail = (np.abs(odd) > sizes.max()) & (np.abs(odd) < sizes.max() ** 2 / np.median(sizes))
        if (apart & ~tail & (odd != 0) & (counts[order[:count]] == 1)).all():
            return np.isin(column, odd)
    return np.zeros(len(column), bool)
