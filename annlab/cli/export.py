"""Write a trained model as a file for another tool.

annlab export run=outputs/DIR format=excel output=calculator.xlsx

run        the folder of a run, or its model.safetensors
format     python    one file that needs only NumPy, with predict(rows)
           matlab    one function for MATLAB or Octave, which needs no toolbox
           excel     a calculator with live formulas and no macros
           onnx      a graph with an input for each column
           latex     the equations and tables of one network
           weights   the same tables as .csv or .xlsx, which annlab import reads back
output     the file; without it, model.py and so on in the run's folder
overwrite  true replaces a file that annlab did not write, or that was changed since (false)
hidden     for latex and weights, the units of the one network that is fitted to an average of
           networks; without it, as few as add little to the model's error
model._target_    after model=module, your class again
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from annlab.cli.arguments import Module, parse
from annlab.settings.exchange import ExportSettings
from annlab.settings.runs import folder_of


@dataclass
class ExportArguments(ExportSettings):
    model: Module = field(default_factory=Module)


def main(arguments: list[str]) -> None:
    settings = parse(ExportArguments, arguments)
    _, path = settings.destination()

    from annlab.exchange.export import export
    from annlab.model.file import VALIDATION, load

    model, folder = load(settings.run, module=settings.model._target_), folder_of(settings.run)
    # An imported model may have been scored on the very rows that it was trained on.
    errors = _unseen_errors(folder) if (folder / VALIDATION).exists() else {}
    notes = export(model, settings, errors)
    print(f"Wrote {path}.", *notes[1:], sep="\n")


def _unseen_errors(folder: Path) -> dict[str, float]:
    from annlab.exchange.distil import unseen_errors

    try:
        return unseen_errors(json.loads((folder / "metrics.json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError):
        return {}
