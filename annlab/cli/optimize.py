"""Find the inputs that best meet some goals, or the experiments to run next.

  annlab optimize run=DIR maximize=strength fix.age=28 output=best.csv
  annlab optimize run=DIR maximize=fibre at_least.strength=45
  annlab optimize run=DIR maximize=removal minimize=cost "define.cost=2 * dose + time" pareto=12
  annlab optimize run=DIR maximize=strength suggest=4

  maximize, minimize    a target, a numeric or derived input, or a defined name; or a list
  hit.TARGET=VALUE      a value to reach; several targets may have one
  define.NAME=FORMULA   of inputs and targets, to use as a goal or in a limit
  desire.NAME           a goal's [WORST,BEST] or [LOW,BEST,HIGH]; by default its range in the data
  importance.NAME       a goal's weight in the desirability (1)
  pareto        this many points of the front between the goals, in place of one compromise
  fix.INPUT=VALUE       a value or a category, or a list to choose from
  at_least.NAME=VALUE, at_most.NAME=VALUE    limits on inputs, targets and defined names
  candidates    how many distinct answers (5)
  suggest       propose this many experiments instead; with no goal, where the model knows least
  continuous    inputs that may leave their whole-number levels, all, or none. A design's
                factors do by default
  extrapolate   true leaves the model's domain, and lets limits go beyond the data; false stays
                inside. By default only suggest may leave it, and keeps to the constraints
  cautious      a target's limit holds at its interval's end, and very wide intervals are avoided
                (true); false goes by the prediction alone
  level         of the interval (0.95)
  output        .csv, .tsv, .xlsx or .parquet; the result is printed too
  overwrite     true replaces a file that annlab did not write, or that was changed since (false)
  report        false leaves the run's folder alone; else the answer is drawn, and joins the report
  seed          of the search (0)
  model._target_    after model=module, your class again

Quote a whole argument if a name has spaces or brackets: "at_least.Strength (MPa)=45".
"""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING

from annlab.cli.arguments import Module, parse
from annlab.io.outputs import output_file
from annlab.settings.design import CANDIDATES, DesignSettings
from annlab.settings.errors import UserError
from annlab.settings.runs import folder_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True)
class OptimizeSettings(DesignSettings):
    run: str
    output: str | None = None
    overwrite: bool = False
    report: bool = True
    candidates: int = CANDIDATES
    suggest: int | None = None
    model: Module = field(default_factory=Module)


def main(arguments: list[str]) -> None:
    settings = parse(OptimizeSettings, arguments)
    settings.check()
    output = Path(settings.output).expanduser() if settings.output else None
    folder = folder_of(settings.run)
    if output:
        save = output_file(output, settings.overwrite, settings.run)

    from annlab.design import optimize, suggest
    from annlab.io.write import table_bytes
    from annlab.model.file import load
    from annlab.validation.findings import no_better_than_mean

    model = load(settings.run, module=settings.model._target_)
    asked = {each.name: getattr(settings, each.name) for each in fields(DesignSettings)}
    if settings.suggest is None:
        table = optimize(model, settings.candidates, **asked)
    else:
        table = suggest(model, settings.suggest, **asked)
    if output:
        save(table_bytes(table, output))
    print(_shown(table, model.encoding.names), *table.attrs["notes"], sep="\n")
    with suppress(OSError, ValueError, LookupError, TypeError):  # a model may come without scores
        for warning in no_better_than_mean(json.loads((folder / "metrics.json").read_bytes())):
            print(f"Warning: {warning} Do not rely on these candidates.")
    if output:
        print(f"Wrote {output}")
    if settings.report and settings.suggest is None:
        _draw(settings, table)


def _draw(settings: OptimizeSettings, table: "pd.DataFrame") -> None:
    """The answer has been given by now, so a failure here only warns."""
    from annlab.report.join import add_to_report

    sys.stdout.flush()
    try:
        lines = add_to_report(settings.run, table, settings.overwrite, settings.model._target_)
    except UserError as error:
        print(f"Warning: the answer was not drawn. {error}", file=sys.stderr)
    else:
        print(*lines, sep="\n")


def _shown(table: "pd.DataFrame", inputs: list[str]) -> str:
    """A column for each candidate, since a recipe is read downwards. Inputs are shown in full."""
    cells = table.drop(columns="prediction_note", errors="ignore").dropna(axis=1, how="all")
    for name in cells.select_dtypes(float):
        cells = cells.assign(
            **{name: cells[name].map(("{:.12g}" if name in inputs else "{:.5g}").format)}
        )
    notes = enumerate(table.get("prediction_note", []), 1)
    lines = [f"Candidate {number}: {note}." for number, note in notes if "clipped" in note]
    return "\n".join([cells.set_axis(range(1, len(cells) + 1)).T.to_string(), *lines])
