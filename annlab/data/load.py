"""A table and its settings become a data set: each column gets its role, each row its group."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.data.blanks import Blanks, kept_blanks, weights_with
from annlab.data.blocking import block_labels, find_block, named_block
from annlab.data.bounds import find_bounds
from annlab.data.builtin import BUILTIN, Builtin
from annlab.data.carried import carried_down
from annlab.data.checks import check_trainable, possible_outputs, possible_results, stop_leak
from annlab.data.curves import thinned
from annlab.data.dataset import Dataset, Grouping
from annlab.data.external import load_external
from annlab.data.groups import find_groups
from annlab.data.inputs import choose_inputs, doubtful_inputs, identifiers_among
from annlab.data.likely_targets import likely_targets
from annlab.data.order import named_order
from annlab.data.roles import as_inputs
from annlab.data.sources import read_files, rows_of_frame
from annlab.data.spellings import merge_spellings
from annlab.data.usable import complete_rows, measured_rows, row_weights, unmeasured_rows
from annlab.io.columns import (
    as_list,
    likely_cause,
    match_column,
    match_each,
    match_setting,
    setting_line,
)
from annlab.io.labels import to_labels
from annlab.io.rows import Rows
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError, unknown


def load_dataset(settings: DatasetSettings, rows: Rows | None = None) -> Dataset:
    """The data set that `settings` describe. Its notes say what was left out, and why.

    `rows` are those of its source, if they have been read already.
    """
    if settings.name is not None and settings.name not in BUILTIN:
        raise unknown("dataset", settings.name, BUILTIN)
    builtin = BUILTIN.get(settings.name or "")
    rows = rows or _read(settings, builtin)
    own = bool(settings.path or settings.files)
    targets, as_read = _targets(settings, rows, builtin), rows.table
    rows, carried = (
        (rows, []) if settings.empty in ("drop", "zero") else carried_down(rows, targets)
    )
    table = rows.table
    ignored, categorical, given, included, weight = (
        match_setting(
            key, [_under_heading(n, rows) for n in as_list(getattr(settings, key))], table
        )
        for key in ("ignore", "categorical", "inputs", "include", "weight")
    )
    mode = str(settings.group or "auto").lower()
    group = (
        [] if mode in ("auto", "none") else match_setting("group", settings.group, table.columns)
    )
    order = named_order(settings.order, table, mode != "auto")
    if mode == "auto" and builtin and builtin.group in table and builtin.group:
        group = [builtin.group]
    if clash := set(targets) & {*given, *included, *weight, *categorical}:
        raise UserError(
            f"{clash.pop()!r} is a target, so it cannot also be in dataset.inputs, "
            "dataset.include, dataset.categorical or dataset.weight. Take it out of there."
        )

    block = named_block(settings.block, table, [*targets, *weight, *group])

    y, chosen, notes = measured_rows(rows, targets)
    weights = row_weights(rows, weight, chosen, notes)
    left_out = dict.fromkeys(ignored, "dataset.ignore") | dict.fromkeys(weight, "the weights")
    left_out |= dict.fromkeys(block, "the blocks")
    others = [name for name in table.columns if name not in targets]
    included = [name for name in included if name not in left_out]
    unused: dict[str, str] = {}
    if given:
        x = as_inputs(rows, [name for name in given if name not in left_out], categorical, chosen)
    else:
        left_out |= {n: "another result" for n in others if builtin and n in builtin.targets}
        labels = [n for n in group if n not in categorical and not _is_quantity(table[n])]
        left_out |= dict.fromkeys(labels, "the groups")
        free = [name for name in others if name not in left_out]
        x, unused = choose_inputs(rows, free, categorical, y, chosen)
        left_out |= unused
    if added := [name for name in included if name not in x]:
        x = x.join(as_inputs(rows, added, categorical, chosen))
        x = x if given else x[[name for name in others if name in x]]
    if not group and rows.files is None:
        spare = [name for name in others if name not in [*x, *ignored, *weight]]
        found = find_block(settings.block, x[chosen], table.loc[chosen, spare])
        block += [name for name in found if name not in included]
    x = x.drop(columns=block, errors="ignore")
    left_out = {name: why for name, why in left_out.items() if name not in [*block, *included]}
    x, merges = merge_spellings(x, y, chosen)
    x, chosen, lost = complete_rows(rows, x, chosen, settings.empty)
    shown = ", ".join(f"{name!r} ({why})" for name, why in left_out.items() if name not in targets)
    offer = f" To use one as an input, add {setting_line('include', [*included, 'NAME'])}."
    said = f"Left out columns: {shown}." + offer * any(name in left_out for name in unused)
    notes = [*rows.notes, *[said] * bool(shown), *notes, *lost, *merges]
    check_trainable(rows, x[chosen], y[chosen], notes)

    inputs, blanks, meant = kept_blanks(x[chosen], y[chosen], settings.empty, carried)
    rest = table.loc[chosen, [name for name in others if name not in [*x, *block]]]
    identifiers = table[identifiers_among(rest, inputs)]
    named = _named_groups(rows, group) if mode != "none" and isinstance(order, bool) else None

    def grouped(inputs: pd.DataFrame, blanks: Blanks) -> Grouping:
        column = None if named is None else named[chosen]
        unused = table.loc[chosen, list(rest)]
        lent, gaps = blanks.filled(inputs, lent=True), blanks.gaps(inputs)
        search = mode != "none" and not block
        return find_groups(
            lent, identifiers[chosen], column, search, y[chosen], unused, gaps, order
        )

    if not given:
        experiments = pd.concat([identifiers, named], axis=1)
        stop_leak(rows, inputs, y[chosen], experiments[chosen], blanks.cells, ignored)
    grouping = grouped(inputs, blanks)
    if settings.thin is not None:
        before = chosen.sum()
        chosen[chosen] = thinned(_curves(rows, chosen, named, grouping), settings.thin)
        notes.append(f"Thinned {before:,} rows to {chosen.sum():,}, evenly along each curve.")
        inputs, blanks, meant = kept_blanks(x[chosen], y[chosen], settings.empty, carried)
        grouping = grouped(inputs, blanks)
    units = {name: unit for name, unit in rows.units.items() if name in x or name in y}
    blocks, remarks = block_labels(table.loc[chosen, block])
    notes += meant + _read_in(units) + remarks
    if not given:
        guessed = x.drop(columns=[*categorical, *included], errors="ignore")
        notes += doubtful_inputs(guessed[chosen], ignored)
        notes += possible_results(x[chosen], y[chosen], ignored)
        notes += possible_outputs(x[chosen], grouping, ignored)
    dataset = Dataset(
        table=as_read,
        x=inputs,
        y=y[chosen],
        grouping=grouping,
        bounds=find_bounds(y, settings.bounds),
        row_numbers=rows.numbers[chosen],
        weights=weights_with(
            blanks, inputs, y[chosen], None if weights is None else weights[chosen]
        ),
        source=rows.source,
        simulated=bool(builtin and not own and builtin.simulated),
        notes=[builtin.credit, *notes] if builtin and not own else notes,
        units=units,
        spreadsheet=rows.spreadsheet,
        blocks=blocks,
        blanks=blanks,
    )
    dataset = replace(dataset, unmeasured=unmeasured_rows(x, y, dataset.encoding))
    if settings.external is None or (own and settings.external == "builtin"):
        return dataset
    return replace(dataset, external=load_external(settings, builtin, dataset))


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

    def ask() -> str:
        line = setting_line("target", likely_targets(rows.table) or columns[-1:])
        return f"Name the column of {rows.source} to predict, as in {line}."

    typed = [_under_heading(name, rows) for name in as_list(settings.target)]
    names = typed or (builtin.targets if builtin else [])
    if not names:
        cause = likely_cause([], rows.table)
        raise UserError(f"{ask()} Its columns are: {', '.join(columns[:40])}.{cause}")
    try:
        return match_setting("target", typed, columns) or match_each(names, columns)
    except UserError as error:
        advice = likely_cause(names, rows.table) or ("" if typed else f" {ask()}")
        raise UserError(f"{error}{advice}") from None


def _under_heading(name: Any, rows: Rows) -> str:
    """The column that has this name in a cell of its header, if it is not the name of one."""
    with suppress(UserError):
        return match_column(name, rows.table.columns)
    found = []
    for column, cells in rows.headings.items():
        with suppress(UserError):
            found.append(match_column(name, dict.fromkeys(cells)) and column)
    return found[0] if len(found) == 1 else name


def _read_in(units: dict[str, str]) -> list[str]:
    read = ", ".join(f"{name!r} in {unit}" for name, unit in units.items())
    return [f"Read {read}. Bare numbers in new rows are taken to be so too."] * bool(units)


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
