"""A value that is written once, at the top of its block of rows, stands for the whole block."""

from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.data.roles import why_suspect
from annlab.io.identifiers import is_identifier
from annlab.io.rows import Rows

FEWEST_BLOCKS = 2


def carried_down(rows: Rows, spared: list[str]) -> tuple[Rows, list[str]]:
    """The rows with their blocks filled in where that is plain, and the columns that were."""
    table = rows.table.drop(columns=spared)
    patterns: dict[bytes, list[str]] = {}
    for name, column in table.loc[:, table.isna().any()].items():
        if heads_blocks(column) and why_suspect(column) != "notes":
            patterns.setdefault(column.notna().to_numpy().tobytes(), []).append(str(name))
    names = [name for alike in patterns.values() if _is_plain(table, alike) for name in alike]
    if not names:
        return rows, names
    note = f"Carried {', '.join(map(repr, names))} down from the top of each block of rows."
    filled = rows.table.assign(**{name: table[name].ffill() for name in names})
    return replace(rows, table=filled, notes=[*rows.notes, note]), names


def heads_blocks(column: pd.Series) -> bool:
    """Whether its first cell is filled, and most filled cells have blanks under them."""
    starts = np.flatnonzero(column.notna())
    return len(starts) > 0 and starts[0] == 0 and (np.diff([*starts, len(column)]) > 1).mean() > 0.5


def _is_plain(table: pd.DataFrame, names: list[str]) -> bool:
    """Whether the rest of the table bears out the blocks that these columns would head.

    Another column may start again in each. For a label it is enough that another is constant
    within each, or that all are equally long; but it must not be written twice in succession.
    """
    starts = table[names[0]].notna().to_numpy()
    blocks, others = starts.cumsum(), table.loc[:, table.notna().all()]
    if blocks[-1] < FEWEST_BLOCKS or (table.loc[starts, names].nunique() == 1).all():
        return False
    for _, column in others.select_dtypes("number").items():
        steps = np.diff(column.to_numpy(float))
        if (steps[~starts[1:]] > 0).all() and (steps[starts[1:]] <= 0).mean() > 0.8:
            return True
    labels = [n for n in names if table[n].dtype.kind not in "iuf" or is_identifier(table[n])]
    written = table.loc[starts, labels]
    if not labels or (written == written.shift()).all(axis=1).any():
        return False
    firsts = others.groupby(blocks).transform("first")
    steady = (others == firsts).all() & (others.nunique() > 1)
    return bool(steady.any() or np.ptp(np.bincount(blocks)[1:]) == 0 or _name_rows(written))


def _name_rows(written: pd.DataFrame) -> bool:
    """Whether one of these is an identifier that never comes back, such as a source's."""
    return any(is_identifier(column) and column.is_unique for _, column in written.items())
