"""How finely a column was recorded: set to a few levels, or rounded to a step."""

import numpy as np
import pandas as pd

MOST_LEVELS = 12  # a column with more values than this was not set to levels


def has_levels(values: np.ndarray | pd.Series, most: int = MOST_LEVELS) -> bool:
    """Whether it keeps to a few values, which come back unless they are only three."""
    return len(pd.unique(values)) <= min(most, max(3, len(values) // 2))


def rounding_step(values: np.ndarray) -> np.ndarray:
    """(rows,) the step to which nearly all values were rounded: in decimals or to half of one, or
    in significant digits."""
    sizes = np.abs(values)
    seen = pd.unique(sizes[sizes > 0])[:300, None]
    if not len(seen):
        return np.ones(len(values))

    def decade(sizes: np.ndarray) -> np.ndarray:
        return 10.0 ** np.floor(np.log10(np.maximum(sizes, seen.min())))

    def coarsest(multiples: np.ndarray, steps: np.ndarray) -> float:
        misses = np.abs(multiples / steps - np.round(multiples / steps)) > 2e-7 * multiples / steps
        return steps[misses.mean(axis=0) <= 0.15].max(initial=steps.min())

    digits = 10.0 ** -np.arange(7)
    decimal = coarsest(seen, decade(np.median(seen)) * np.r_[digits, 5 * digits])
    return np.maximum(decimal, decade(sizes) * coarsest(seen / decade(seen), digits))
