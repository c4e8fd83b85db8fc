"""Write a trained model as a file for another tool.

annlab export run=outputs/DIR format=excel output=calculator.xlsx

run        the folder of a run, or its model.safetensors
format     python    one file that needs only NumPy, with predict(rows) and predict_interval(rows)
           matlab    one function for MATLAB or Octave, which needs no toolbox
           excel     a calculator for one row or many, with intervals and no macros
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

from dataclasses import dataclass, field

from annlab.cli.arguments import Module, key_and_text, parse
from annlab.cli.explain import merged_settings
from annlab.io.outputs import output_file
from annlab.settings.errors import UserError
from annlab.settings.exchange import ExportSettings
from annlab.settings.explain import ExplainSettings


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
        settings.explain.check()
        output_file(path, settings.overwrite, settings.run, settings.input)
    elif changes or settings.input:
        raise UserError(f"input and explain.* are for format=word. Leave them out for {kind}.")

    from annlab.api.exporting import write_export
    from annlab.api.trained import load
    from annlab.io.read import read_rows

    model, explain = load(settings.run, settings.model._target_), {}
    if changes and model.has_rows:
        old = model.run_.settings.explain
        explain = vars(merged_settings(old, settings.explain, changes, model))
    measured = read_rows(settings.input).frame if settings.input else None
    print(f"Wrote {path}.", *write_export(model, settings, measured, None, explain), sep="\n")
