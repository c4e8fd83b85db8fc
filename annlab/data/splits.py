"""Random splits of the rows that keep each unit (a group, or a set of replicates) whole."""

import heapq
import math

import numpy as np

from annlab.settings.errors import UserError


def kfold(clusters: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """(rows,) each row's fold, from 0. There are fewer folds if there are fewer units."""
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if folds < 2:
        raise UserError(f"split.folds is {folds}, but 2 or more are needed. Try split.folds=5.")
    if len(sizes) < 2:
        raise _too_few(len(sizes), 2)
    # Each unit goes to the emptiest fold, large ones first so that small ones can even things out.
    # The order is blurred, or units of unequal sizes would fall the same way for every seed.
    blurred = sizes * np.random.default_rng(seed).uniform(0.3, 1, len(sizes))
    order = np.argsort(-blurred)
    loads = [(0, fold) for fold in range(min(folds, len(sizes)))]
    fold_of = np.empty(len(sizes), int)
    for unit, size in zip(order.tolist(), sizes[order].tolist()):
        load, fold = loads[0]
        fold_of[unit] = fold
        heapq.heapreplace(loads, (load + size, fold))
    return fold_of[codes]


def holdout(clusters: np.ndarray, validation: float, test: float, seed: int) -> np.ndarray:
    """(rows,) "train", "validation" or "test", in shares as near to those asked as units allow."""
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise UserError(
            f"split.validation={validation} and split.test={test} must be 0 or more, and sum to "
            "less than 1. Try split.validation=0.15 split.test=0.15."
        )
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    parts = [(n, share) for n, share in [("test", test), ("validation", validation)] if share > 0]
    if len(sizes) <= len(parts):
        raise _too_few(len(sizes), len(parts) + 1)
    subset = np.full(len(sizes), "train", dtype="U10")
    free = np.random.default_rng(seed).permutation(len(sizes))
    for done, (name, share) in enumerate(parts):
        rows = math.floor(round(share * len(codes), 9) + 0.5)
        later = len(parts) - done  # the subsets still to fill, training among them
        taken = _fill(sizes[free], rows)[: len(free) - later]
        subset[free[taken]] = name
        free = np.delete(free, taken)
    return subset[codes]


def _fill(sizes: np.ndarray, rows: int) -> list[int]:
    """The units that, taken in turn, each bring the total nearer to `rows`; else the smallest."""
    taken = []
    for unit, size in enumerate(sizes.tolist()):
        if size < 2 * rows:
            taken.append(unit)
            rows -= size
    return taken or [int(sizes.argmin())]


def _too_few(found: int, needed: int) -> UserError:
    return UserError(
        f"This split needs at least {needed} groups or rows with different inputs, and the table "
        f"has {found}. Add rows or, if they are grouped, try dataset.group=none."
    )
