"""A plan becomes a run sheet: real units, a random order, and empty columns for the responses."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.expression import quoted
from annlab.data.run_sheet import RUN, STANDARD, not_factors
from annlab.design.planning.choice import Planner
from annlab.design.planning.estimates import estimates
from annlab.design.planning.existing import (
    Earlier,
    block_column,
    columns_named,
    earlier_runs,
    factors_in,
    read_existing,
)
from annlab.design.planning.factors import Factor, read_factors
from annlab.design.planning.region import Region
from annlab.io.columns import as_list, match_column, name_key, setting_line
from annlab.io.labels import tidy
from annlab.io.outputs import output_file
from annlab.io.rows import Rows
from annlab.io.wording import counted
from annlab.io.write import table_bytes
from annlab.settings.errors import UserError
from annlab.settings.plan import PlanSettings
from annlab.settings.shell import typed

COUNTERS = {"run": RUN, "runorder": RUN, "runno": RUN, "stdorder": STANDARD, "std": STANDARD}


def plan(factors: Mapping[str, Any] | None = None, **keys: Any) -> pd.DataFrame:
    """A run sheet, in the order in which to make the runs. The keys are `annlab design`'s.

    `factors` is such as {"pH": [3, 9], "catalyst": ["Fe", "Cu"]}, and `input` may be a DataFrame.
    `attrs["notes"]` names the design and says what it can estimate; `attrs["runs"]` counts the new
    rows, which come last. Given `output`, the sheet is saved there.
    """
    settings = PlanSettings(dict(factors or {}), **keys)
    settings.check()
    output = Path(settings.output).expanduser() if settings.output else None
    if output:
        source = None if isinstance(settings.input, pd.DataFrame | None) else str(settings.input)
        save = output_file(output, settings.overwrite, None, source)
        table_bytes(pd.DataFrame(), output)  # refuses a suffix before the search

    rows = None if settings.input is None else read_existing(settings.input, settings.sheet)
    varied, responses, notes = _columns(settings, rows)
    earlier = Earlier(np.empty((0, len(varied)))) if rows is None else earlier_runs(rows, varied)
    region = Region(varied, settings.constraints)
    if not region.equations and (total := _total(region, settings.kind, earlier)):
        region = Region(varied, [total, *as_list(settings.constraints)])
        notes.append(f"The components add up: {typed(f'constraints={total}')}.")

    random = np.random.default_rng(settings.seed)
    design = Planner(region, settings, earlier, random).design()
    sheet = _sheet(varied, design.points, responses, random)
    if rows is not None:
        sheet = _below(rows, sheet, block_column(rows, varied))
    runs = counted(len(design.points), "run")
    if centre := (design.points == region.centre)[:, region.numeric].all(axis=1).sum():
        runs += f", {centre} of them at the centre" * bool(region.numeric)
    added = "" if rows is None else f", added to the {len(earlier.points)} of {rows.source}"
    notes = [f"{design.name}: {runs}{added}.", *design.notes, *notes]
    notes += estimates(region, earlier, design.points)
    if output:
        save(table_bytes(sheet, output))
        notes.append(_next_step(output, varied, responses))
    sheet.attrs = {"notes": notes, "runs": len(design.points)}
    return sheet


def _columns(
    settings: PlanSettings, rows: Rows | None
) -> tuple[list[Factor], list[str], list[str]]:
    """The factors, the responses, and a note of what was guessed."""
    factors, notes = read_factors(settings.factors), []
    responses = [str(name) for name in as_list(settings.responses)]
    if rows is None:
        responses = responses or ["response"]
    elif factors:
        names = columns_named("factors", [factor.name for factor in factors], rows)
        factors = [replace(factor, name=name) for factor, name in zip(factors, names)]
        responses = [_own_name(name, rows) for name in responses]
    else:
        responses = columns_named("responses", responses, rows)
        factors = read_factors(factors_in(rows, responses))
        notes.append(f"Read from {rows.source}: {' '.join(map(_setting, factors))}")
    if rows is not None and not responses:
        responses = [name for name in not_factors(rows.table) if name not in (RUN, STANDARD)]
    taken = ["", RUN, STANDARD]
    for name in [*(factor.name for factor in factors), *responses]:
        if tidy(name) in taken:
            raise UserError(
                f"The sheet cannot have a column {name!r}: each factor and response needs a name "
                f"of its own, other than {RUN!r} and {STANDARD!r}. Rename it."
            )
        taken.append(tidy(name))
    return factors, responses, notes


def _own_name(response: str, rows: Rows) -> str:
    """As the table has it. A new response gets a new column."""
    try:
        return match_column(response, rows.table.columns)
    except UserError:
        return response


def _setting(factor: Factor) -> str:
    values = factor.labels or [f"{value:.12g}" for value in (factor.low, factor.high)]
    return typed(f"factors.{factor.name}=[{','.join(values)}]")


def _total(region: Region, kind: str, earlier: Earlier) -> str | None:
    """The equation of a mixture whose total was not given."""
    names = np.array([quoted(region.factors[place].name) for place in region.numeric])
    low, high = region.low[region.numeric], region.high[region.numeric]
    made = earlier.points[:, region.numeric]
    if 1 < len(names) < len(np.unique(made, axis=0)):  # those that add up have equal weights
        weights = np.linalg.lstsq(made, np.ones(len(made)))[0]
        parts = weights > weights.max() / 2
        sums = made[:, parts].sum(axis=1)
        if parts.sum() > 1 and np.ptp(sums) <= 0.021 * np.ptp(made[:, parts], axis=0).min():
            return f"{' + '.join(names[parts])} = {np.median(sums):.6g}"
    if kind != "mixture":
        return None
    formula = " + ".join(names)
    for total in (1, 100, *high[low == 0]):
        if low.sum() < total < high.sum() and high.max() <= total:
            return f"{formula} = {total:.12g}"
    example = f"constraints={formula if len(names) > 1 else 'a + b + c'} = TOTAL"
    raise UserError(
        "kind=mixture needs two or more components and their total, which these ranges do not "
        f"show. Add {typed(example)}."
    )


def _sheet(
    factors: list[Factor], points: np.ndarray, responses: list[str], random: np.random.Generator
) -> pd.DataFrame:
    order = random.permutation(len(points))
    columns: dict[str, Any] = {RUN: np.arange(1, len(points) + 1)}
    for factor, values in zip(factors, points[order].T):
        if factor.labels:
            columns[factor.name] = np.array(factor.labels)[values.astype(int)]
        else:  # 0.1 + 0.2 is written as 0.3
            digits = 11 - int(np.floor(np.log10(max(abs(factor.low), abs(factor.high)))))
            columns[factor.name] = [round(value, digits) + 0.0 for value in values.tolist()]
    return pd.DataFrame(columns | {STANDARD: order + 1} | dict.fromkeys(responses, np.nan))


def _below(rows: Rows, sheet: pd.DataFrame, block: str | None) -> pd.DataFrame:
    """The table as it was, and then the new runs, which continue its counters and its blocks."""
    new = sheet.drop(columns=[RUN, STANDARD])
    for name, column in rows.table.select_dtypes("number").items():
        if name in new or not column.count():
            continue
        if name == block:
            new[name] = int(column.max()) + 1
        elif (own := COUNTERS.get(name_key(str(name)))) and column.dropna().is_unique:
            new[name] = sheet[own] + int(column.max())
    if block is not None and block not in new:
        new[block] = f"Block {rows.table[block].nunique() + 1}"
    old = rows.table if rows.typed is None else rows.typed
    # Cells that are bare numbers stay numbers; those with a unit, or words, stay as typed.
    plain = [name for name in rows.table.select_dtypes("number") if name not in rows.units]
    old = old.assign(**{str(name): rows.table[name] for name in plain})
    return pd.concat([old.astype(object), new.astype(object)], ignore_index=True).infer_objects()


def _next_step(output: Path, factors: list[Factor], responses: list[str]) -> str:
    words = [typed(f"dataset.path={output}"), setting_line("target", responses or ["RESPONSE"])]
    words.append(setting_line("inputs", [factor.name for factor in factors]))
    coded = [f.name for f in factors if any(not label[0].isalpha() for label in f.labels)]
    words += [setting_line("categorical", coded)] if coded else []
    return (
        f"Wrote {output}. Make the runs in its order, fill in the responses, and then type:\n"
        f"  annlab train {' '.join(words)}"
    )
