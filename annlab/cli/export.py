"""Write a trained model as a file for another tool.

annlab export run=outputs/DIR format=excel output=calculator.xlsx

run        the folder of a run, or its model.safetensors
format     python    one file that needs only NumPy, with predict(rows)
           matlab    one function for MATLAB or Octave, which needs no toolbox
           excel     a calculator with live formulas and no macros
           onnx      a graph with an input for each column
           latex     the equations and tables of one network
           weights   the same tables as .csv or .xlsx, which annlab import reads back
           word      the report, for a paper: methods, tables, figures and editable equations
output     the file; without it, model.py and so on in the run's folder
overwrite  true replaces a file that annlab did not write, or that was changed since (false)
hidden     for latex, weights and word, the units of the one network that is fitted to an average
           of networks; without it, as few as add little to the model's error
input      for word, a table of confirmation runs: the inputs and the measured targets
explain.*  for word, the held values, surfaces and methods, as in annlab explain
model._target_    after model=module, your class again
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from annlab.cli.arguments import Module, key_and_text, parse
from annlab.cli.explain import merged_settings
from annlab.io.outputs import output_file
from annlab.settings.errors import UserError
from annlab.settings.exchange import ExportSettings
from annlab.settings.explain import ExplainSettings
from annlab.settings.runs import folder_of


@dataclass
class ExportArguments(ExportSettings):
    input: str | None = None
    explain: ExplainSettings = field(default_factory=ExplainSettings)
    model: Module = field(default_factory=Module)


def main(arguments: list[str]) -> None:
    settings = parse(ExportArguments, arguments)
    kind, path = settings.destination()
    changes = [a for a in arguments if key_and_text(a)[0].startswith("explain")]
    if kind == "word":
        _word(settings, changes, path)
    elif changes or settings.input:
        raise UserError(f"input and explain.* are for format=word. Leave them out for {kind}.")
    else:
        _model(settings, path)


def _model(settings: ExportArguments, path: Path) -> None:
    from annlab.exchange.export import export
    from annlab.model.file import VALIDATION, load

    model, folder = load(settings.run, module=settings.model._target_), folder_of(settings.run)
    # An imported model may have been scored on the very rows that it was trained on.
    errors = _unseen_errors(folder) if (folder / VALIDATION).exists() else {}
    notes = export(model, settings, errors)
    print(f"Wrote {path}.", *notes[1:], sep="\n")


def _word(given: ExportArguments, changes: list[str], path: Path) -> None:
    given.explain.check()
    output_file(path, given.overwrite, given.run, given.input)

    from annlab.explain.surfaces import check_settings
    from annlab.io.read import read_rows
    from annlab.model.file import VALIDATION, load, load_run
    from annlab.report.word import write_word

    model, folder = load(given.run, module=given.model._target_), folder_of(given.run)
    if not (folder / VALIDATION).exists():
        raise UserError(
            f"format=word needs the rows and scores of a run, and {folder} has no {VALIDATION}. "
            "For a model's equations alone, use format=latex."
        )
    run = load_run(folder, given.model._target_)
    explain = merged_settings(run.settings.explain, given.explain, changes, model)
    check_settings(explain, model.encoding)
    run = replace(run, settings=replace(run.settings, explain=explain))
    measured = read_rows(given.input).frame if given.input else None
    missing = write_word(run, path, measured, given.hidden, given.overwrite)
    print(f"Wrote {path}.", *missing, sep="\n")


def _unseen_errors(folder: Path) -> dict[str, float]:
    from annlab.exchange.distil import unseen_errors

    try:
        return unseen_errors(json.loads((folder / "metrics.json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError):
        return {}
