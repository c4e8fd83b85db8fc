"""Groups of rows that depend on one another: those that the numbers show, or blocks in an order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from annlab.data.dataset import Grouping
from annlab.data.dependence import (
    drifting_blocks,
    near_repeats,
    ordered_blocks,
    searched,
    shared_inputs,
)
from annlab.data.equal_rows import equal_rows, fingerprints, first_rows
from annlab.data.order import as_times
from annlab.data.roles import why_not_input
from annlab.io.wording import counted, listed

UNDO = 'To score single rows instead, add dataset.group=none (in Python, groups="none").'


def by_dependence(
    x: pd.DataFrame,
    measured: pd.DataFrame,
    y: pd.DataFrame,
    others: pd.DataFrame | None,
    replicates: np.ndarray,
    drift: bool,
) -> Grouping | None:
    """The widest groups that the numbers show, whose score is the hardest test."""
    first = first_rows(replicates)
    x, y = searched(x.iloc[first]), y.iloc[first]
    if x.empty:
        return None
    found = []
    if (settings := near_repeats(x)) is not None:
        found.append((settings, "group", "whose inputs differ only as measuring error would"))
    if shared := shared_inputs(x, y):
        names = listed([*map(repr, shared)], 3)
        groups = equal_rows(fingerprints(x[name] for name in shared))
        found.append((groups, "group", f"that share {names}, as a mix or a material does"))
    rest = x[[]] if others is None else others.iloc[first]
    for name, order in _orders(x, rest) if drift and not found else []:
        ordered = x.iloc[order], y.iloc[order], measured.iloc[first[order]][x.columns]
        if (blocks := drifting_blocks(*ordered)) is not None:
            reason = f"in the order of {name}, along which inputs and target drift"
            found.append((blocks[np.argsort(order)], "block", reason))
            break
    if not found:
        return None
    return _described(replicates, *min(found, key=lambda each: each[0].max()), UNDO)


def by_order(
    places: pd.Series, x: pd.DataFrame, y: pd.DataFrame, replicates: np.ndarray
) -> Grouping:
    first = first_rows(replicates)
    order = np.argsort(places.to_numpy()[first], kind="stable")
    blocks = ordered_blocks(x.iloc[first[order]], y.iloc[first[order]])
    blocks = np.unique(blocks, return_inverse=True)[1][np.argsort(order)]
    return _described(replicates, blocks, "block", f"in the order of {places.name}")


def _described(
    replicates: np.ndarray, groups: np.ndarray, noun: str, reason: str, advice: str = ""
) -> Grouping:
    """`groups` has a code for each distinct row."""
    labels = [f"{noun} {number + 1}" for number in range(groups.max() + 1)]
    text = f"The rows form {counted(len(labels), noun)} {reason}. {advice}".strip()
    return Grouping(replicates, groups[replicates].astype(int), labels, description=text)


def _orders(x: pd.DataFrame, others: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The orders in which the rows may have been measured: by a date, as filed, by a counter."""
    for name, column in others.items():
        if why_not_input(column) == "dates":
            yield repr(name), np.argsort(as_times(column).to_numpy(), kind="stable")
    yield "the table", np.arange(len(x))
    for name, column in [*others.items(), *x.items()]:
        if column.dtype.kind in "iuf":
            steps = np.diff(np.sort(column.to_numpy(float)))
            if steps.min() > 0 and np.isclose(steps, steps.min()).mean() > 0.5:
                yield repr(name), np.argsort(column.to_numpy())
