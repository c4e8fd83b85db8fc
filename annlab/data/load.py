"""A table and its settings become a data set: each column gets its role, each row its group."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.bounds import find_bounds
from annlab.data.builtin import BUILTIN, Builtin
from annlab.data.columns import match_each, match_setting, setting_line
from annlab.data.conform import conform
from annlab.data.dataset import Dataset, Grouping
from annlab.data.encoding import Encoding
from annlab.data.groups import find_groups, is_identifier
from annlab.data.header import distinct
from annlab.data.incomplete import complete_rows
from annlab.data.labels import to_labels
from annlab.data.leaks import find_leak
from annlab.data.roles import as_inputs, as_numbers, copies, why_not_input
from annlab.data.rows import Rows
from annlab.data.sources import read_entry, read_files, rows_of_frame, thinned
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError, unknown

FEWEST_ROWS = 5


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

    y, chosen, notes = _measured_rows(rows, targets)
    weights = _weights(rows, weight, chosen, notes)
    left_out = dict.fromkeys(ignored, "dataset.ignore") | dict.fromkeys(weight, "the weights")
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
    _check_trainable(rows, x[chosen], y[chosen], notes)

    identifiers = table[[n for n in others if n not in x and is_identifier(table[n][chosen])]]
    named = _named_groups(rows, group) if mode != "none" else None

    def grouped() -> Grouping:
        column = None if named is None else named[chosen]
        return find_groups(x[chosen], identifiers[chosen], column, search=mode != "none")

    if not given:
        experiments = pd.concat([identifiers, named], axis=1)
        _stop_leak(rows, x[chosen], y[chosen], experiments[chosen], ignored)
    grouping = grouped()
    if settings.thin is not None:
        before = chosen.sum()
        chosen[chosen] = thinned(_curves(rows, chosen, named, grouping), settings.thin)
        notes.append(f"Thinned {before:,} rows to {chosen.sum():,}, evenly along each curve.")
        grouping = grouped()
    if not given:
        notes += _possible_outputs(x[chosen], grouping, ignored)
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
    return replace(dataset, external=_external(settings, builtin, dataset))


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
        weights = _checked_weights(rows, np.array(weights, float), everything)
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
    if settings.path and settings.files:
        raise UserError("Both dataset.path and dataset.files are set. Keep one of them.")
    if settings.files:
        return read_files(settings)
    if settings.path:
        return read_entry(settings.path, settings, settings.sheet)
    if builtin is None:
        raise UserError(
            "No data was named. Type dataset.path=FILE dataset.target=COLUMN, or choose a built-in "
            f"table with dataset={' or '.join(BUILTIN)}."
        )
    return rows_of_frame(builtin.table(), str(settings.name))


def _targets(settings: DatasetSettings, rows: Rows, builtin: Builtin | None) -> list[str]:
    columns = list(rows.table.columns)
    if targets := match_setting("target", settings.target, columns):
        return targets
    ask = f"Name the column of {rows.source} to predict, as in {setting_line('target', columns[-1:])}."
    if builtin is None:
        raise UserError(f"{ask} Its columns are: {', '.join(columns[:40])}.")
    try:
        return match_each(builtin.targets, columns)
    except UserError as error:
        raise UserError(f"{error} {ask}") from None


def _measured_rows(rows: Rows, targets: list[str]) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The targets, the rows that have one, and a note of those that have none."""
    everything = np.ones(len(rows.table), bool)
    y = pd.concat([as_numbers(rows, name, everything) for name in targets], axis=1)
    chosen = y.notna().any(axis=1).to_numpy(copy=True)
    files = rows.files if rows.files is not None else np.full(len(y), rows.source, object)
    if unmeasured := sorted(set(files) - set(files[chosen])):
        raise UserError(
            f"{unmeasured[0]} has no value of {' or '.join(map(repr, targets))}. Check "
            "dataset.target, and that the column has this name and unit in every file."
        )
    return y, chosen, [] if chosen.all() else [f"Left out {rows.listing(~chosen)}: no target."]


def _weights(
    rows: Rows, names: list[str], chosen: np.ndarray, notes: list[str]
) -> np.ndarray | None:
    """Each row's weight. Rows of weight zero are taken out of `chosen`, and noted."""
    if len(names) > 1:
        raise UserError(f"dataset.weight names {len(names)} columns. Name one.")
    if not names:
        return None
    weights = _checked_weights(rows, as_numbers(rows, names[0], chosen).to_numpy(), chosen)
    if (weightless := chosen & (weights == 0)).any():
        notes.append(f"Left out {rows.listing(weightless)}: the weight is zero.")
        chosen &= ~weightless
    return weights


def _checked_weights(rows: Rows, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    if (bad := chosen & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(bad.argmax())
        raise UserError(f"{rows.where(row)}: the weight is {weights[row]}. Give one of 0 or more.")
    if not weights[chosen].any():
        raise UserError(f"{rows.source}: every weight is zero. Give some rows a weight above zero.")
    return weights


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


def _check_trainable(rows: Rows, x: pd.DataFrame, y: pd.DataFrame, notes: list[str]) -> None:
    for name, target in y.items():
        if target.count() < FEWEST_ROWS:
            problem = (
                f"too few rows can be used for {name!r}: {target.count()}. Add rows; at least "
                f"{FEWEST_ROWS} are needed, and 30 for a model that can be trusted."
            )
        elif target.nunique() == 1:
            problem = (
                f"the target {name!r} is constant (always {target.max():g}), so there is nothing "
                "to learn. Check dataset.target."
            )
        elif not any((column != column.iloc[0]).any() for _, column in x.items()):
            problem = (
                "no input is left that varies, and nothing can be learned from constant inputs. "
                "Add columns that differ from row to row, or name them in dataset.inputs."
            )
        else:
            continue
        raise UserError(" ".join([f"{rows.source}: {problem}", *notes]))


def _stop_leak(
    rows: Rows, x: pd.DataFrame, y: pd.DataFrame, experiments: pd.DataFrame, ignored: list[str]
) -> None:
    leaks = []
    while leak := find_leak(x, y, experiments):
        leaks.append(leak)
        x = x.drop(columns=leak[0])
    if leaks:
        found = "; ".join(
            f"{name!r} restates the target {target!r}{' within each experiment' * (not overall)}"
            for name, target, overall in leaks
        )
        line = setting_line("ignore", [*ignored, *(name for name, _, _ in leaks)])
        raise UserError(
            f"{rows.source}: {found}, to within rounding. A model would copy the answer from it "
            f"and predict nothing. Add {line} or, if it is truly known beforehand, list the "
            "inputs in dataset.inputs."
        )


def _possible_outputs(x: pd.DataFrame, grouping: Grouping, ignored: list[str]) -> list[str]:
    """A note if several inputs vary along a curve, since only one can be what was set."""
    if grouping.groups is None:
        return []
    spread = x.select_dtypes(float).groupby(grouping.groups).nunique()
    long = spread[spread.max(axis=1) >= 5]
    varying = [str(name) for name in long if (long[name] >= 5).mean() > 0.5]
    # In a compilation, a source varies many inputs; along a curve, one of them only rises.
    rising = [
        name
        for name in varying
        if (x[name].groupby(grouping.groups).diff().dropna() >= 0).mean() > 0.9
    ]
    if len(varying) < 2 or not (grouping.along or rising):
        return []
    return [
        f"{', '.join(map(repr, varying))} all vary along each curve, so some are possible outputs. "
        f"Leave out any that was measured and not set: {setting_line('ignore', [*ignored, 'NAME'])}."
    ]


def _external(settings: DatasetSettings, builtin: Builtin | None, trained: Dataset) -> Dataset:
    """Further rows with the columns of `trained`. Those that it cannot predict are left out."""
    is_builtin = settings.external == "builtin"
    if not is_builtin:
        rows = read_entry(settings.external, replace(settings, header=None))
    elif builtin and builtin.external:
        rows = rows_of_frame(builtin.external(), f"{settings.name} (new points)")
    else:
        raise UserError(f"{trained.source} has no further rows. Name a file in dataset.external.")
    names, table = [*trained.x.columns, *trained.y.columns], rows.table
    try:
        found = match_each(names, table.columns)
    except UserError as error:
        raise UserError(f"dataset.external ({rows.source}): {error}") from None
    rows = replace(rows, table=table[found].set_axis(names, axis=1))
    y, chosen, notes = _measured_rows(rows, list(trained.y.columns))
    encoding = Encoding.of(trained.x)
    categories = [column.name for column in encoding.inputs if column.levels]
    x = as_inputs(rows, encoding.names, categories, chosen)
    x, chosen, lost = complete_rows(rows, x, chosen, settings.empty, [])
    x, reasons = conform(x, encoding)
    for reason in pd.unique(reasons[chosen & (reasons != "")]):
        lost.append(f"Left out {rows.listing(chosen & (reasons == reason))}: {reason}.")
    chosen = chosen & (reasons == "")
    if not chosen.any():
        raise UserError(f"No row of {rows.source} (dataset.external) can be scored. {lost[0]}")
    return Dataset(
        table=table,
        x=x[chosen],
        y=y[chosen],
        grouping=find_groups(x[chosen], table.loc[chosen, []], search=False),
        bounds=trained.bounds,
        row_numbers=rows.numbers[chosen],
        source=rows.source,
        simulated=is_builtin and trained.simulated,
        notes=[*rows.notes, *notes, *lost],
    )
