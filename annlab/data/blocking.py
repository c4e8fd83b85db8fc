"""A design's blocks: sets of runs made together, which may each shift the response."""

import re
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.designs import is_planned
from annlab.data.run_sheet import BLOCKS, are_separate_runs
from annlab.io.columns import match_setting, setting_line
from annlab.io.identifiers import TAGS, words
from annlab.io.labels import to_labels
from annlab.settings.errors import UserError

BATCHES = re.compile("batch|lot")  # these may be experiments of their own instead
NUMBERED = re.compile(r"\D*[-+]?\d+|(.* )?([A-Za-z]|[IVX]+)")  # Block 2, B, II


def named_block(setting: Any, table: pd.DataFrame, taken: list[str]) -> list[str]:
    """The column that `dataset.block` names, if it names one."""
    if setting is None or str(setting).lower() in ("auto", "none"):
        return []
    if len(names := match_setting("block", setting, table.columns)) > 1:
        raise UserError(
            f"dataset.block takes one column, as in {setting_line('block', names[:1])}. List the "
            "others in dataset.categorical."
        )
    if {*names} & {*taken}:
        raise UserError(
            f"{names[0]!r} is in dataset.block, so it cannot also be a target, the weight or the "
            "group. Take it out of one of them."
        )
    return names


def find_block(setting: Any, x: pd.DataFrame, others: pd.DataFrame) -> list[str]:
    """With `auto`: the input of `x`, or one of the `others`, that numbers a design's blocks."""
    if str(setting).lower() != "auto":
        return []
    for name, column in [*x.items(), *others.items()]:
        stem = " ".join(word for word in words(name) if not TAGS.fullmatch(word) and word != "id")
        if not (BLOCKS.fullmatch(stem) or BATCHES.fullmatch(stem)) or not _numbers_sets(column):
            continue
        factors = x.drop(columns=name, errors="ignore")
        planned = is_planned(factors, None, are_separate_runs(others))
        if planned and (BLOCKS.fullmatch(stem) or _crossed(column, factors)):
            return [str(name)]
    return []


def _numbers_sets(column: pd.Series) -> bool:
    """A `Block` of 100, 150 or 200, or of hollow or solid, is a factor."""
    if column.isna().any() or not 1 < column.nunique() <= len(column) / 2:
        return False
    if column.dtype.kind in "iuf":
        levels = np.unique(column)
        return bool(levels[0] in (0, 1) and (np.diff(levels) == 1).all()) or {*levels} == {-1, 1}
    return all(NUMBERED.fullmatch(str(label)[:80]) for label in column.unique())


def _crossed(column: pd.Series, factors: pd.DataFrame) -> bool:
    """Whether every factor varies within most sets, unlike a curve's or a mix's conditions."""
    return bool(((factors.groupby(column, observed=True).nunique() > 1).mean() > 0.5).all())


def block_labels(table: pd.DataFrame) -> tuple[pd.DataFrame | None, list[str]]:
    """The table's one column as labels, if it has one, and a note for the console and report."""
    if table.columns.empty:
        return None, []
    labels = to_labels(table[name := table.columns[0]])
    if labels.isna().any() or not 1 < labels.nunique() <= len(labels) / 2:
        raise UserError(
            f"{name!r} has {labels.nunique()} values and {labels.isna().sum()} empty cells in "
            f"{len(labels)} rows. Blocks need a label in every row, two labels or more, and on "
            "average two rows or more for each. Mend the column, or leave dataset.block out."
        )
    return labels.to_frame(name), [
        f"{name!r} marks {labels.nunique()} blocks. Their effects are fitted, and predictions are "
        "for their average. If it marks none, add dataset.block=none."
    ]
