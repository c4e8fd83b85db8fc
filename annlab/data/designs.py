"""A designed experiment: a few runs, in which every input is set to a few levels."""

import numpy as np
import pandas as pd

MOST_RUNS, MOST_LEVELS = 60, 7
MOST_PLANNED = 300  # rows; a large factorial, or a design in triplicate
FEW_RUNS = 30  # a run sheet with fewer is a design at any levels; with more it may fill a space


def is_planned(x: pd.DataFrame, groups: np.ndarray | None, sheet: bool = False) -> bool:
    """Whether the inputs `x` are factors set to a few levels, which may all be categories.

    Those of a run `sheet` are factors at any levels.
    """
    few = groups is None and len(x) <= MOST_PLANNED and x.shape[1] > 1
    return few and (sheet or bool((x.nunique() <= MOST_LEVELS).all()))


def is_design(
    numbers: np.ndarray, replicates: np.ndarray, groups: np.ndarray | None, sheet: bool = False
) -> bool:
    """`numbers` are the numeric inputs (rows, inputs), with NaN for a blank. See `Grouping`.

    A run `sheet` may have many levels, from an optimal design or from the amounts as weighed.
    """
    if groups is not None or len(numbers) > MOST_PLANNED or numbers.shape[1] < 2:
        return False
    few = max(len(np.unique(column[~np.isnan(column)])) for column in numbers.T) <= MOST_LEVELS
    runs = int(runs_of(replicates).max()) + 1
    return (few and runs <= MOST_RUNS) or (sheet and runs < FEW_RUNS)


def runs_of(replicates: np.ndarray) -> np.ndarray:
    """(rows,) a code for each of a design's independent runs, from those of its settings.

    A setting that is repeated more than most, as the centre is, was run anew each time to measure
    the error. Repeats that every setting has may be only further readings of one run.
    """
    counts = np.bincount(replicates)
    anew = counts[replicates] > np.median(counts[counts > 0])
    keys = replicates * len(replicates) + anew * np.arange(len(replicates))
    return np.unique(keys, return_inverse=True)[1]
