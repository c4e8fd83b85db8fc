"""Random splits of the rows that keep each cluster (a group, or a set of replicates) whole."""

import heapq
import math

import numpy as np

from annlab.settings.errors import UserError


def kfold(clusters: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """(rows,) each row's fold, from 0. There are fewer folds if there are fewer clusters."""
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise _too_few(len(sizes), 2)
    # Each cluster goes to the emptiest fold, large ones first so that small ones even things out.
    # The order is blurred, or clusters of unequal sizes would fall the same way for every seed.
    blurred = sizes * np.random.default_rng(seed).uniform(0.3, 1, len(sizes))
    order = np.argsort(-blurred)
    loads = [(0, fold) for fold in range(min(folds, len(sizes)))]
    fold_of = np.empty(len(sizes), int)
    for cluster, size in zip(order.tolist(), sizes[order].tolist()):
        load, fold = loads[0]
        fold_of[cluster] = fold
        heapq.heapreplace(loads, (load + size, fold))
    return fold_of[codes]


def holdout(clusters: np.ndarray, validation: float, test: float, seed: int) -> np.ndarray:
    """(rows,) "train", "validation" or "test", in shares as near as can be to those asked."""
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
    """The clusters that, in turn, each bring the total nearer to `rows`; else the smallest."""
    taken = []
    for cluster, size in enumerate(sizes.tolist()):
        if size < 2 * rows:
            taken.append(cluster)
            rows -= size
    return taken or [int(sizes.argmin())]


def _too_few(found: int, needed: int) -> UserError:
    return UserError(
        f"This split needs at least {needed} groups or rows with different inputs, and the table "
        f"has {found}. Add rows or, if they are grouped, try dataset.group=none."
    )
