"""The groups that a column names. Those that repeat each other's inputs are joined."""

import numpy as np
import pandas as pd

from annlab.data.dataset import FEWEST_GROUPS, Grouping
from annlab.data.encoding import BLANK
from annlab.data.equal_rows import equal_rows, first_rows
from annlab.data.groups_by_curve import moving_inputs, value_text
from annlab.data.spellings import merged, spellings
from annlab.io.labels import to_labels
from annlab.io.wording import counted


def by_column(
    column: pd.Series, x: pd.DataFrame, prints: np.ndarray, replicates: np.ndarray
) -> Grouping:
    labelled, names = pd.factorize(row_labels(column))
    joined = _merge_repeats(labelled, replicates)
    moving = moving_inputs(x, prints, joined, replicates)
    if moving:
        # Two runs of one recipe are the same experiment, even if sampled at other moments.
        recipes = equal_rows(np.delete(prints, moving, axis=0))[first_rows(joined)][joined]
        if len(np.unique(recipes)) >= FEWEST_GROUPS:
            joined = pd.factorize(recipes)[0]
    # What is still shared is a control or a starting point. It joins the first group that has it.
    owner = joined[first_rows(replicates)][replicates]
    groups, kept = pd.factorize(owner)

    members: list[list[str]] = [[] for _ in range(joined.max() + 1)]
    for name, group in zip(names, joined[first_rows(labelled)]):
        members[group].append(value_text(name))
    text = f"{column.name!r} divides the rows into {counted(len(names), 'group')}"
    if len(members) < len(names):
        text += f", or {len(members)} once those that repeat each other's inputs are joined"
    if moved := int((owner != joined).sum()):
        text += f" ({counted(moved, 'row')} moved to an earlier group that has the same inputs)"
    along = str(x.columns[moving[0]]) if moving else None
    if along:
        text += f"; each is a curve along {along!r}"
    labels = [" + ".join(members[g][:3]) + " + ..." * (len(members[g]) > 3) for g in kept]
    return Grouping(replicates, groups, labels, str(column.name), along, text + ".").if_enough()


def row_labels(column: pd.Series) -> pd.Series:
    """Labels for every row. One that stands only on the first row of its block covers the block."""
    if column.dtype.kind not in "iuf":
        column = merged(column := to_labels(column), spellings(column))
    if column.dropna().is_unique:
        column = column.ffill()
    return column.astype(object).where(column.notna(), BLANK)


def _merge_repeats(groups: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """Join each group to the one that holds most of its points, where that is over half of them.

    Joining all groups that share any point would let one control mix chain them all together.
    """
    count = groups.max() + 1
    point, group = np.divmod(np.unique(replicates * count + groups), count)
    sizes = np.bincount(group)
    # Each point is held by the largest group that has it, so links never run in a circle.
    ranked = np.argsort(-sizes, kind="stable")
    best = np.full(point[-1] + 1, count)
    np.minimum.at(best, point, np.argsort(ranked)[group])
    pairs, shared = np.unique(group * count + ranked[best[point]], return_counts=True)
    group, holder = np.divmod(pairs, count)
    repeats = 2 * shared > sizes[group]
    parent = np.arange(count)
    parent[group[repeats]] = holder[repeats]
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return pd.factorize(parent[groups])[0]
