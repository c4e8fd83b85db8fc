"""Inequality constraints that cut off the parts of the inputs' ranges that hold no rows.

Among many inputs all rows are far apart, and distance alone would miss such a part. Being linear,
these bands never exclude a point between two rows, and a search can keep to them exactly.
"""

from itertools import chain, product

import numpy as np

from annlab.constraints.inequalities import Inequality, band_along
from annlab.data.encoding import Encoding

CORRELATED = 0.7  # from here on, two inputs leave some combinations out however few the rows
PARTNERS = 3  # of each input, the most correlated ones
MARGIN = 0.05  # of an input's range, beyond the values that a category was measured at
MOST_LOST = 0.01  # the share of fresh rows that the categories' limits may exclude


def find_bands(rows: np.ndarray, encoding: Encoding) -> list[Inequality]:
    """From distinct rows."""
    indices = np.flatnonzero(encoding.numeric & (np.ptp(rows, axis=0) > 0))
    categories = [np.r_[encoding.slices[c.name]] for c in encoding.inputs if c.levels]
    return [*_of_correlations(rows, indices), *_of_levels(rows, indices, categories)]


def _of_correlations(rows: np.ndarray, indices: np.ndarray) -> list[Inequality]:
    """The band that two inputs fill if their correlation is strong or beyond chance."""
    spread = rows[:, indices].std(axis=0)
    standard = (rows[:, indices] - rows[:, indices].mean(axis=0)) / spread
    correlation = standard.T @ standard / len(rows)
    partners = np.argsort(-np.abs(correlation - np.eye(len(indices))), axis=1)[:, :PARTNERS]
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(partners) for j in row if i != j}
    alone = np.eye(rows.shape[1])[indices] / spread[:, None]
    return [
        band_along(rows, alone[first] - np.sign(correlation[first, second]) * alone[second])
        for first, second in sorted(pairs)
        if abs(correlation[first, second]) > min(CORRELATED, 4 / np.sqrt(len(rows)))
    ]


def _of_levels(
    rows: np.ndarray, indices: np.ndarray, categories: list[np.ndarray]
) -> list[Inequality]:
    """Each level keeps to the values that it was measured at, unless these were left to chance.

    A limit is tried by leaving each row out: it loses a row that stands alone at its level's end.
    The inputs that lose fewest are taken, while they lose at most MOST_LOST of the rows together.
    """
    low, span = rows[:, indices].min(axis=0), np.ptp(rows[:, indices], axis=0)
    unit = (rows[:, indices] - low) / span
    lost = np.zeros(len(indices))
    pushes = np.zeros((2, rows.shape[1], len(indices)))  # from a level's two ends to the range's
    for level in chain(*categories):
        own = np.sort(unit[rows[:, level] > 0.5], axis=0)
        if len(own) > 2:  # fewer rows say nothing about a range
            lost += (own[[1, -1]] - own[[0, -2]] > MARGIN).sum(axis=0)
            pushes[:, level] = -own[0], 1 - own[-1]
    order = np.argsort(lost, kind="stable")
    taken = order[np.cumsum(lost[order]) <= MOST_LOST * len(rows)]
    bands = []
    for index, levels, push in product(taken, categories, pushes):
        if np.abs(push[levels, index]).max() > MARGIN:
            # The input, as a share of its range and pushed by its row's level, stays in that range.
            direction, start = np.zeros(rows.shape[1]), low[index] / span[index]
            direction[indices[index]], direction[levels] = 1 / span[index], push[levels, index]
            bands.append(Inequality(direction, start - MARGIN, start + 1 + MARGIN))
    return bands
