"""Explain a saved model again, with other settings or on other rows.

  annlab explain run=outputs/DIR explain.at.water=180 "explain.surfaces=[fibre,length/width]"

  run                the folder of a run, or of an imported model
  explain.methods    all, or a list of: pearson, garson, olden, pad, pad_mean, permutation,
                     shapley, regression, interactions, profiles, surfaces
  explain.at.NAME    the value at which an input is held in profiles and surfaces
  explain.surfaces   auto, none, a pair of axes or a list of pairs; an axis may be a ratio a/b
  explain.formats    of the figures: png, tiff, svg, pdf, or a list
  explain.extras     further figures: surfaces_3d, shapley, network, a list, or all
  input              a table with the inputs and the target, on which to score and explain
  sheet, header, columns, decimal    as for dataset.*, where that file leaves them open
  output             the folder to write to
  overwrite          true replaces files that annlab did not write, or that were changed since
  model._target_     after model=module, your class again

The report, its figures and importance.csv are written anew, and the ranking is printed. A setting
that is not given stays as it was in training. With `input` they go to a folder inside the run's,
named after the file. An imported model without `input` has only garson and olden.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from annlab.cli.arguments import Module, key_and_text, parse
from annlab.io.outputs import replace_files
from annlab.report.folder import IMPORTANCE, INDEX, PAGE, check_report
from annlab.settings.dataset import InputFile
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings
from annlab.settings.runs import METRICS, MODEL, PREDICTIONS, VALIDATION, folder_of, protect
from annlab.settings.shell import command_line

if TYPE_CHECKING:
    from annlab.model.model import Model
    from annlab.model.run import Run

SCORES = (METRICS, PREDICTIONS)  # of the rows in `input`


@dataclass
class ExplainArguments(InputFile):
    run: str
    explain: ExplainSettings = field(default_factory=ExplainSettings)
    input: str | None = None
    output: str | None = None
    overwrite: bool = False
    model: Module = field(default_factory=Module)


def main(arguments: list[str]) -> None:
    given = parse(ExplainArguments, arguments)
    given.explain.check()

    from annlab.explain.surfaces import check_settings
    from annlab.model.file import load, load_run

    model, folder = load(given.run, module=given.model._target_), folder_of(given.run)
    saved = load_run(folder, given.model._target_) if (folder / VALIDATION).exists() else None
    changes = [a for a in arguments if key_and_text(a)[0].startswith("explain")]
    old = saved.settings.explain if saved else ExplainSettings()
    explain = merged_settings(old, given.explain, changes, model)
    check_settings(explain, model.encoding)
    home = folder / f"on_{Path(given.input).stem}" if saved and given.input else folder
    output = Path(given.output).expanduser() if given.output else home
    at_home, scores = output.resolve() == home.resolve(), SCORES if given.input else ()
    if (output / MODEL).exists() and not (at_home and home == folder):
        raise UserError(f"{output} holds other results, which would be lost. Change output.")
    written = [output / name for name in (*scores, IMPORTANCE, INDEX, PAGE)]
    protect([*written, *output.glob("figures/*")], given.run, given.input, report=at_home)
    if not (saved or given.input):
        return _weights_alone(model, explain, output, given.overwrite)
    check_report(output, scores, explain, given.overwrite)

    command = command_line(["annlab", "explain", *arguments])
    beside: dict[str, bytes] = {}
    if saved and not given.input:
        run = replace(saved, settings=replace(saved.settings, explain=explain))
        command = "\n".join(filter(None, [saved.command, command * bool(changes)]))
    else:
        run, beside = _on_input(model, given, explain)
    return _report(replace(run, command=command), output, given.overwrite, beside)


def merged_settings(
    old: ExplainSettings, new: ExplainSettings, changes: list[str], model: Model
) -> ExplainSettings:
    """`explain.at.NAME` changes one of the held values, and `explain.at={...}` all of them."""
    from annlab.io.columns import matched

    keys = {key_and_text(argument)[0] for argument in changes}
    merged = replace(old, **{n: v for n, v in vars(new).items() if f"explain.{n}" in keys})
    at, names = [*merged.at.items(), *new.at.items()], model.encoding.names
    return replace(merged, at={matched("explain.at", key, names): value for key, value in at})


def _on_input(
    model: Model, given: ExplainArguments, explain: ExplainSettings
) -> tuple[Run, dict[str, bytes]]:
    """The model's run on the input's rows, and the files of its SCORES."""
    from annlab.explain.new_rows import run_on
    from annlab.io.read import read_rows
    from annlab.io.write import table_bytes
    from annlab.model.file import row_predictions
    from annlab.report.confirmation import verdicts
    from annlab.settings.training import Settings

    source = Path(str(given.input)).expanduser()
    rows = read_rows(
        source, given.sheet, header=given.header, columns=given.columns, decimal=given.decimal
    )
    run = run_on(model, rows, Settings(explain=explain))
    for target, subsets in run.metrics["targets"].items():
        found = subsets["test"]
        shown = [
            f"{n.upper()} {found[n]:.4g}" for n in ("r2", "rmse", "mae") if found[n] is not None
        ]
        print(f"{target} on {found['n']:,} rows of {rows.source}: {', '.join(shown)}")
    if any(subsets["test"]["r2"] is None for subsets in run.metrics["targets"].values()):
        print(
            *verdicts(model, model.predict_table(run.dataset.coded.join(run.dataset.y))), sep="\n"
        )
    print(*run.dataset.notes, *run.findings, "", sep="\n")
    metrics = json.dumps(run.metrics, indent=2, ensure_ascii=False).encode()
    return run, dict(zip(SCORES, [metrics, table_bytes(row_predictions(run), Path(PREDICTIONS))]))


def _report(run: Run, output: Path, overwrite: bool, beside: dict[str, bytes]) -> None:
    from annlab.constraints.moves import Moves
    from annlab.explain.importance import importances, ranking
    from annlab.explain.leading import leading, leading_note
    from annlab.report.console import describe_ranking
    from annlab.report.write import write_report

    found = importances(run)
    write_report(run, output, found, overwrite, beside)
    if len(found):
        print(describe_ranking(ranking(found)))
    features = run.model.encoding.encode(run.dataset.x)
    moves = Moves.of(run.model, features)
    notes = filter(None, [*moves.notes(), leading_note(leading(run.model, moves, features))])
    print(*notes, f"Report: {output / PAGE}", sep="\n")


def _weights_alone(model: Model, explain: ExplainSettings, output: Path, overwrite: bool) -> None:
    from annlab.explain.importance import ranking, weight_importances
    from annlab.io.write import table_bytes
    from annlab.report.console import describe_ranking

    found = weight_importances(model, explain.chosen)
    if found.empty:
        raise UserError(
            "This model comes without rows, so explain.methods can only be garson or olden. For "
            "the others add input=FILE, a table with its inputs and target."
        )
    replace_files(output, {IMPORTANCE: table_bytes(found, output / IMPORTANCE)}, overwrite)
    for _, rows in found.groupby("method"):
        print(describe_ranking(ranking(rows)))
    print(f"Written to {output / IMPORTANCE}.")
    if model.scaled:
        print("For scores, the other methods and a report, add input=FILE with the target in it.")
