"""A whole curve for new conditions: the prediction along one input, on a grid made here."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import isfinite, prod
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.data.conform import conform
from annlab.explain.tables import check_scaled
from annlab.io.columns import as_list, matched
from annlab.io.wording import listed
from annlab.model.confirmation import columns_of
from annlab.model.model import Model
from annlab.settings.errors import UserError
from annlab.settings.shell import typed

MOST_ROWS = 1_000_000


def conditions_of(model: Model, at: Mapping[str, Any], table: Any = None) -> pd.DataFrame:
    """Each row of the table, if any, with every combination of the values in `at`."""
    table = pd.DataFrame(index=[0]) if table is None else model.table(table)
    given = {matched("at", key, model.encoding.names): as_list(value) for key, value in at.items()}
    for name, values in given.items():
        if not values or any(isinstance(value, list | dict) for value in values):
            raise UserError(f"at.{name} needs a value, or a list of them such as [1,2,3].")
    if twice := given.keys() & columns_of(model.encoding.names, table):
        raise UserError(f"{min(twice)} is both in the table and in at. Leave it out of one.")
    count = prod(map(len, given.values()))
    _check_size(len(table) * count, "Give fewer values in at.")
    values = pd.DataFrame(list(product(*given.values())) * len(table), columns=list(given))
    rows = table.iloc[np.arange(len(table)).repeat(count)].reset_index(drop=True)
    return rows.assign(**{name: values[name] for name in given})


def curves(
    model: Model,
    conditions: Any,
    along: str,
    span: Sequence[float] | None = None,
    points: int = 101,
    level: float = 0.95,
) -> pd.DataFrame:
    """Columns `curve`, the conditions, `along`, and those that `predict_table` adds.

    `conditions` is a table, or a dict of values or lists of values, of the other inputs. Each
    distinct row gives a `curve`, numbered from 1, over the `span`, which is by default the range
    in training. Inputs that cannot stay as they are while `along` changes follow it.
    """
    check_scaled(model)
    along = matched("along", along, model.encoding.names)
    grid = _grid(model, along, span, points)
    table = conditions_of(model, conditions) if isinstance(conditions, dict) else conditions
    table = model.table(table) if np.size(table) else pd.DataFrame(table)  # none may be needed
    numbers, starts, features = _starts(model, table, along)
    _check_size(len(starts) * points, "Give fewer conditions or points.")
    start = features.repeat(points, axis=0)
    place, moved = model.encoding.slices[along].start, _moved(model, start, along, grid)

    rows = starts.iloc[np.arange(len(starts)).repeat(points)].reset_index(drop=True)
    columns, usable = columns_of(model.encoding.names, rows), ~np.isnan(start).any(axis=1)
    changed = (moved != start)[usable].any(axis=0)
    changed[[place, *_followers(Moves.of(model), place)]] = True
    for index in np.flatnonzero(changed & model.encoding.numeric):
        name = str(model.encoding.owners[index])
        rows = rows.drop(columns=columns.get(name, [])).assign(**{name: moved[:, index]})
        units = {k: v for k, v in rows.attrs.get("units", {}).items() if k != name}
        rows.attrs = rows.attrs | {"units": units}
    found = model.predict_table(rows.rename(columns={"curve": "curve (data)"}), level)
    found.insert(0, "curve", np.unique(numbers).repeat(points))
    return found


def measured_on(model: Model, table: pd.DataFrame, along: str) -> pd.DataFrame | None:
    """Columns `curve`, `along` and the targets, if the conditions came with measured points."""
    along = matched("along", along, model.encoding.names)
    given = along in columns_of(model.encoding.names, table)
    if not given or (measured := model.measured(table)).empty:
        return None
    x = conform(table, model.encoding)[0][along]
    x = x.mask(x == model.encoding.codes[model.encoding.slices[along].start])  # a blank stays one
    return measured.assign(**{along: x, "curve": _starts(model, table, along)[0]})


def _starts(
    model: Model, table: pd.DataFrame, along: str
) -> tuple[np.ndarray, pd.DataFrame, np.ndarray]:
    """Each row's curve, and for each curve its conditions, as a table and as features."""
    encoding = model.encoding
    free = [along, *encoding.owners[_followers(Moves.of(model), encoding.slices[along].start)]]
    columns = columns_of([*encoding.names, *model.targets], table)
    check_given(model, [*columns, *free])
    table = table.drop(columns=[columns[n] for n in (*free, *model.targets) if n in columns])
    x, reasons = conform(table.assign(**dict.fromkeys(free, 0.0)), encoding)
    if (reasons != "").all():
        raise UserError(
            f"No curve can be predicted: {reasons[0] if len(x) else 'no row is given'}."
        )
    numbers = x.groupby(list(x), sort=False, dropna=False).ngroup().to_numpy()
    first = np.unique(numbers, return_index=True)[1]
    # A column that changes within a curve, such as a sample's name, describes only its own row.
    same = table.astype(str).groupby(numbers).nunique().max() <= 1
    kept = [name for name in table if same[name] or name in columns.values()]
    return numbers + 1, table[kept].iloc[first], encoding.encode(x.iloc[first])


def _followers(moves: Moves, place: int) -> np.ndarray:
    """The numbers that this one fixes. The other parts of a mixture keep their proportions."""
    if not moves.plan([place]):
        return np.empty(0, int)
    ends = moves.assign(moves.rows[:1].repeat(2, axis=0), {place: moves.limits[:, place]})
    changed = np.ptp(ends, axis=0) > 1e-9 * moves.spans
    return np.setdiff1d(np.flatnonzero(changed & ~moves.fractions & moves.encoding.numeric), place)


def _moved(model: Model, conditions: np.ndarray, along: str, grid: np.ndarray) -> np.ndarray:
    """(rows, features) Inputs that are tied to `along` set out from a row of the training data."""
    moves, place = Moves.of(model), model.encoding.slices[along].start
    start = conditions.copy()
    values: dict[int, Any] = {place: np.resize(grid, len(conditions))}
    own = moves.factors[moves.owners[place]].indices
    for index in own[model.encoding.numeric[own] & ~moves.fractions[own]]:
        if index != place and index not in _followers(moves, place):
            values[index] = conditions[:, index]
        start[:, index] = moves.rows[0, index] if len(moves.rows) else 0
    for parts in (parts for parts in moves.mixtures if place in parts):
        start[:, place] = moves.rows[0, parts].sum() - start[:, parts[parts != place]].sum(axis=1)
    for formula in (formula for formula in moves.formulas if formula.subject in own):
        start[:, formula.subject] = formula.value(start)
    return moves.assign(start, values)


def check_given(model: Model, names: Collection[str]) -> None:
    if missing := [name for name in model.encoding.names if name not in names]:
        curve = f", or {typed(f'along={missing[0]}')} for a curve" * (len(missing) == 1)
        raise UserError(
            f"The model also needs {listed(missing)}. Give a column for each in input=FILE, or "
            f"add {typed(f'at.{missing[0]}=VALUE')}{curve}."
        )


def _grid(model: Model, along: str, span: Any, points: int) -> np.ndarray:
    place = model.encoding.slices[along].start
    if not model.encoding.numeric[place]:
        raise UserError(
            f"along: {along} is a category, and a curve needs a number. For a row for each level, "
            f'type "at.{along}=[a,b]".'
        )
    if points < 2:
        raise UserError(f"points must be 2 or more, but is {points}.")
    _check_size(points, "Give fewer points.")
    if span is None and model.domain is not None:
        return np.linspace(model.domain.low[place], model.domain.high[place], points)
    ends = as_list(span)
    numbers = all(isinstance(end, int | float | np.number) and isfinite(end) for end in ends)
    if len(ends) != 2 or not numbers or ends[0] >= ends[1]:
        raise UserError(f'span needs the lowest and highest {along}, such as "span=[0,120]".')
    return np.linspace(ends[0], ends[1], points)


def _check_size(rows: int, remedy: str) -> None:
    if rows > MOST_ROWS:
        raise UserError(f"That makes {rows:,} rows, and the limit is {MOST_ROWS:,}. {remedy}")
