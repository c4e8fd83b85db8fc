"""A table and its settings become a data set: each column gets its role, each row its group."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.bounds import find_bounds
from annlab.data.builtin import BUILTIN, Builtin
from annlab.data.checks import check_trainable, possible_outputs, possible_results, stop_leak
from annlab.data.columns import as_list, likely_cause, match_each, match_setting, setting_line
from annlab.data.curves import thinned
from annlab.data.dataset import Dataset, Grouping
from annlab.data.external import load_external
from annlab.data.groups import find_groups
from annlab.data.header import distinct
from annlab.data.identifiers import is_identifier
from annlab.data.labels import to_labels
from annlab.data.results import companions
from annlab.data.roles import as_inputs, as_numbers, copies, why_not_input
from annlab.data.rows import Rows
from annlab.data.sources import read_files, rows_of_frame
from annlab.data.usable import checked_weights, complete_rows, measured_rows, row_weights
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError, unknown


def load_dataset(settings: DatasetSettings) -> Dataset:
    """The data set that `settings` describe. Its notes say what was left out, and why."""
    if settings.name is not None and settings.name not in BUILTIN:
        raise unknown("dataset", settings.name, BUILTIN)
    builtin = BUILTIN.get(settings.name or "")
    rows = _read(settings, builtin)
    own = bool(settings.path or settings.files)
    table = rows.table
    targets = _targets(settings, rows, builtin)
    ignored, categorical, given, weight = (
        match_setting(key, getattr(settings, key), table.columns)
        for key in ("ignore", "categorical", "inputs", "weight")
    )
    mode = str(settings.group or "auto").lower()
    group = (
        [] if mode in ("auto", "none") else match_setting("group", settings.group, table.columns)
    )
    if mode == "auto" and builtin and builtin.group in table and builtin.group:
        group = [builtin.group]
    if clash := set(targets) & {*given, *weight, *categorical}:
        raise UserError(
            f"{clash.pop()!r} is a target, so it cannot also be in dataset.inputs, "
            "dataset.categorical or dataset.weight. Take it out of there."
        )

    y, chosen, notes = measured_rows(rows, targets)
    weights = row_weights(rows, weight, chosen, notes)
    left_out = dict.fromkeys(ignored, "dataset.ignore") | dict.fromkeys(weight, "the weights")
    if not given:
        left_out = _other_results(list(table.columns), targets, builtin) | left_out
    others = [name for name in table.columns if name not in targets]
    for name in [] if given else [name for name in others if name not in left_out]:
        reason = why_not_input(table[name][chosen])
        if name in group and not _is_quantity(table[name]):
            reason = "the groups"
        if reason and (name not in categorical or reason in ("empty", "constant")):
            left_out[name] = reason
    x = as_inputs(rows, [n for n in given or others if n not in left_out], categorical, chosen)
    if not given:
        left_out |= {name: f"a copy of {twin!r}" for name, twin in copies(x[chosen]).items()}
        x = x.drop(columns=list(left_out), errors="ignore")
    x, chosen, lost = complete_rows(rows, x, chosen, settings.empty, ignored)
    shown = ", ".join(f"{name!r} ({why})" for name, why in left_out.items() if name not in targets)
    notes = [*rows.notes, *[f"Left out columns: {shown}."] * bool(shown), *notes, *lost]
    check_trainable(rows, x[chosen], y[chosen], notes)

    identifiers = table[[n for n in others if n not in x and is_identifier(table[n][chosen])]]
    named = _named_groups(rows, group) if mode != "none" else None

    def grouped() -> Grouping:
        column = None if named is None else named[chosen]
        return find_groups(x[chosen], identifiers[chosen], column, search=mode != "none")

    if not given:
        experiments = pd.concat([identifiers, named], axis=1)
        stop_leak(rows, x[chosen], y[chosen], experiments[chosen], ignored)
    grouping = grouped()
    if settings.thin is not None:
        before = chosen.sum()
        chosen[chosen] = thinned(_curves(rows, chosen, named, grouping), settings.thin)
        notes.append(f"Thinned {before:,} rows to {chosen.sum():,}, evenly along each curve.")
        grouping = grouped()
    if not given:
        notes += possible_results(x[chosen], y[chosen], ignored)
        notes += possible_outputs(x[chosen], grouping, ignored)
    dataset = Dataset(
        table=table,
        x=x[chosen],
        y=y[chosen],
        grouping=grouping,
        bounds=find_bounds(y, settings.bounds),
        row_numbers=rows.numbers[chosen],
        weights=None if weights is None else weights[chosen],
        source=rows.source,
        simulated=bool(builtin and not own and builtin.simulated),
        notes=[builtin.credit, *notes] if builtin and not own else notes,
    )
    if settings.external is None or (own and settings.external == "builtin"):
        return dataset
    return replace(dataset, external=load_external(settings, builtin, dataset))


def dataset_from_frames(
    x: pd.DataFrame,
    y: pd.DataFrame,
    *,
    groups: Any = None,
    weights: Any = None,
    categorical: Any = None,
    bounds: Any = "auto",
) -> Dataset:
    """A data set of the caller's own choosing: every row, and every column but identifiers.

    Rows are paired by position. `groups` holds a label for each row, or is "auto" or "none".
    """
    mode = groups if isinstance(groups, str) else "auto"
    if mode not in ("auto", "none"):
        raise unknown("groups", mode, ["auto", "none"])
    groups = None if isinstance(groups, str) else groups
    for name, values in (("y", y), ("groups", groups), ("weights", weights)):
        shape = None if values is None else np.shape(values)[: 1 if values is y else None]
        if shape not in (None, (len(x),)):
            raise UserError(
                f"X has {len(x)} rows, but {name} has shape {shape}. Give one for each."
            )
    if not x.size or not y.size:
        raise UserError(f"X has shape {x.shape} and y {y.shape}. Give at least one row and column.")
    table = pd.concat([frame.reset_index(drop=True) for frame in (x, y)], axis=1)
    table.columns = distinct([str(name) for name in table.columns])
    inputs, targets = list(table.columns[: x.shape[1]]), list(table.columns[x.shape[1] :])
    rows, everything = rows_of_frame(table, "The data", first=1), np.ones(len(table), bool)
    categorical = match_setting("categorical", categorical, inputs)
    identifiers = [n for n in inputs if n not in categorical and is_identifier(table[n])]
    identifiers = identifiers if len(identifiers) < len(inputs) else []
    x = as_inputs(rows, [n for n in inputs if n not in identifiers], categorical, everything)
    y = pd.concat([as_numbers(rows, name, everything) for name in targets], axis=1)
    gaps = {name: x[name].isna() for name in x} | {"y": y.isna().all(axis=1)}
    gaps |= {name: y[name].isna() for name in y if not y[name].count()}
    for name, gap in gaps.items():
        if gap.any():
            where = rows.listing(gap.to_numpy())
            raise UserError(f"{name!r} is empty (NaN) in {where}. Fill in or drop those rows.")
    if weights is not None:
        weights = checked_weights(rows, np.array(weights, float), everything)
    named = None if groups is None else pd.Series(np.asarray(groups), name="groups")
    return Dataset(
        table=table,
        x=x,
        y=y,
        grouping=find_groups(x, table[identifiers], named, search=mode == "auto"),
        bounds=find_bounds(y, bounds),
        row_numbers=rows.numbers,
        weights=weights,
        notes=[f"Left out {name!r}: an identifier." for name in identifiers],
    )


def _read(settings: DatasetSettings, builtin: Builtin | None) -> Rows:
    if settings.path or settings.files:
        return read_files(settings)
    if builtin is None:
        raise UserError(
            "No data was named. Type dataset.path=FILE dataset.target=COLUMN, or choose a built-in "
            f"table with dataset={' or '.join(BUILTIN)}."
        )
    return rows_of_frame(builtin.table(), str(settings.name))


def _targets(settings: DatasetSettings, rows: Rows, builtin: Builtin | None) -> list[str]:
    columns = list(rows.table.columns)
    line = setting_line("target", columns[-1:])
    ask = f"Name the column of {rows.source} to predict, as in {line}."
    typed = as_list(settings.target)
    names = typed or (builtin.targets if builtin else [])
    if not names:
        cause = likely_cause([], rows.table)
        raise UserError(f"{ask} Its columns are: {', '.join(columns[:40])}.{cause}")
    try:
        return match_setting("target", typed, columns) or match_each(names, columns)
    except UserError as error:
        advice = likely_cause(names, rows.table) or ("" if typed else f" {ask}")
        raise UserError(f"{error}{advice}") from None


def _other_results(names: list[str], targets: list[str], builtin: Builtin | None) -> dict[str, str]:
    """The columns that are known only after the experiment, each with the reason."""
    found = {name: f"it comes from {of!r}" for name, of in companions(names, targets).items()}
    return found | {n: "another result" for n in names if builtin and n in builtin.targets}


def _is_quantity(column: pd.Series) -> bool:
    """Whether a column that marks groups also measures them, as a heating rate does."""
    return column.dtype.kind in "iuf" and not (np.diff(np.unique(column.dropna())) == 1).all()


def _named_groups(rows: Rows, names: list[str]) -> pd.Series | None:
    if not names:
        return None if rows.files is None else pd.Series(rows.files, name="file")
    if len(names) == 1:
        return rows.table[names[0]]
    first, *others = (to_labels(rows.table[name]).fillna("") for name in names)
    return first.str.cat(others, sep=", ").rename(", ".join(names))


def _curves(
    rows: Rows, chosen: np.ndarray, named: pd.Series | None, grouping: Grouping
) -> np.ndarray:
    """(chosen rows,) a code for each file, or else each group."""
    for labels in (rows.files, named):
        if labels is not None:
            return pd.factorize(labels[chosen], use_na_sentinel=False)[0]
    return np.zeros(chosen.sum(), int) if grouping.groups is None else grouping.groups
