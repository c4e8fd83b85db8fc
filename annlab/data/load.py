"""Settings become a data set."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.data.columns import match_column
from annlab.data.dataset import Dataset
from annlab.data.groups import find_groups, is_identifier
from annlab.data.read import read_table
from annlab.settings.dataset import DatasetSettings


def load_dataset(settings: DatasetSettings) -> Dataset:
    from dataclasses import replace

    from annlab.data.builtin import BUILTIN

    builtin = BUILTIN[settings.name] if settings.name else None
    table = read_table(settings.path, settings.sheet) if settings.path else builtin.table()

    def named(names: Any) -> list[str]:
        names = [] if names is None else [names] if isinstance(names, str) else names
        return [match_column(name, table.columns) for name in names]

    targets = named(settings.target or builtin.targets)
    others = [c for c in table if c not in targets + named(settings.ignore)]
    inputs = named(settings.inputs) or [c for c in others if table[c].nunique() > 1]
    rows = table.dropna(subset=inputs + targets)
    groups = None if settings.group == "auto" else settings.group
    if groups not in (None, "none"):
        groups = rows[named(groups)[0]]
    dataset = dataset_from_frames(rows[inputs], rows[targets], groups=groups)
    return replace(
        dataset,
        table=table,
        source=settings.path or settings.name,
        simulated=not settings.path and builtin.simulated,
    )


def dataset_from_frames(
    x: pd.DataFrame,
    y: pd.DataFrame,
    *,
    groups: Any = None,
    weights: Any = None,
    categorical: Any = None,
    bounds: Any = "auto",
) -> Dataset:
    table = pd.concat([x, y], axis=1)
    identifiers = x[[c for c in x if is_identifier(x[c])]]
    x = x.drop(columns=identifiers.columns)
    x = x.astype({c: float if x[c].dtype.kind in "iuf" else str for c in x})
    search = not isinstance(groups, str)
    named = pd.Series(np.asarray(groups), x.index) if search and groups is not None else None
    return Dataset(
        table=table,
        x=x,
        y=y.astype(float),
        grouping=find_groups(x, identifiers, named, search),
        bounds={c: (0.0 if y[c].min() >= 0 else -np.inf, np.inf) for c in y},
        row_numbers=np.asarray(x.index) + 2,
        weights=None if weights is None else np.asarray(weights, float),
    )
