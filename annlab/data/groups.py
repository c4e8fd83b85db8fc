"""Which rows are one experiment, so that a model is scored on experiments that it has not seen."""

import numpy as np
import pandas as pd

from annlab.data.dataset import Grouping
from annlab.data.dependence import near_repeats, searched
from annlab.data.equal_rows import equal_rows, fingerprints, first_rows
from annlab.data.groups_by_column import by_column, row_labels
from annlab.data.groups_by_curve import by_curves, held_shares
from annlab.data.groups_by_dependence import by_dependence, by_order
from annlab.data.order import Order
from annlab.data.run_sheet import are_separate_runs


def find_groups(
    x: pd.DataFrame,
    identifiers: pd.DataFrame,
    named: pd.Series | None = None,
    search: bool = True,
    y: pd.DataFrame | None = None,
    others: pd.DataFrame | None = None,
    gaps: pd.DataFrame | None = None,
    order: Order = True,
) -> Grouping:
    """Group the rows by the `named` column, else by a repeating identifier, else as curves.

    Failing those, and given `y`, by their dependence. A date among the `others` may order them.
    `gaps` marks the cells of `x` that were blank, and hold another row's value. A declared
    `order` comes before any search.
    """
    prints = fingerprints(column for _, column in x.items())
    replicates = equal_rows(prints)
    if named is not None:
        return by_column(named, x, prints, replicates)
    if isinstance(order, pd.Series):
        assert y is not None
        return by_order(order.loc[x.index], x, y, replicates)
    points = replicates.max() + 1
    repeated = len(x) - points
    plain = Grouping(
        replicates,
        description="Rows are treated as independent"
        + (f"; {repeated} repeat the inputs of another row and stay with it." if repeated else "."),
    )
    if not search:
        return plain
    # A label that was typed twice by mistake, or that only marks replicates, makes no groups.
    repeating = [c for _, c in identifiers.items() if row_labels(c).nunique() <= 0.9 * points]
    found = [by_column(column, x, prints, replicates) for column in repeating]
    if usable := [(g, g.groups) for g in found if g.groups is not None]:
        best, groups = _most_cautious(usable, prints)
        if y is None or best.along or not _parts_repeats(x, groups, replicates):
            return best
        found = []
    if others is not None and are_separate_runs(others):
        return plain
    curves = by_curves(x, prints, replicates)
    if curves and curves.groups is not None:
        return curves
    measured = x if gaps is None else x.mask(gaps)
    dependent = None if y is None else by_dependence(x, measured, y, others, replicates, order)
    return dependent or (found[0] if found else curves or plain)


def _most_cautious(
    usable: list[tuple[Grouping, np.ndarray]], prints: np.ndarray
) -> tuple[Grouping, np.ndarray]:
    """Of nested identifiers the widest (a study, not its mixes), whose score is the harder test.

    Of crossed ones (a run, and the sample's number in its run), the one that fixes the most inputs.
    """

    def inside(inner: np.ndarray, outer: np.ndarray) -> bool:
        agreeing = np.mean(outer[first_rows(inner)][inner] == outer)
        return bool(outer.max() < inner.max() and agreeing > 0.9)

    widest = [pair for pair in usable if not any(inside(pair[1], other) for _, other in usable)]
    return max(widest, key=lambda pair: held_shares(prints, pair[1]).sum())


def _parts_repeats(x: pd.DataFrame, groups: np.ndarray, replicates: np.ndarray) -> bool:
    """Whether the repeats of a setting lie in different groups, as with replicates' numbers."""
    first = first_rows(replicates)
    settings, groups = near_repeats(searched(x.iloc[first])), groups[first]
    return settings is not None and np.mean(groups != groups[first_rows(settings)][settings]) > 0.25
