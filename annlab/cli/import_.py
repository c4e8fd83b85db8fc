"""Make a run's folder from a MATLAB workspace, or from a table of weights.

  annlab import input=workspace.mat output=DIR
  annlab import input=weights.csv output=DIR

  input      a .mat file that holds a network from fitnet or feedforwardnet, or a table
  output     a new folder, for annlab predict, explain and export; a run is never replaced
  inputs     the inputs' names, in the network's order: "inputs=[pH,dose,time]" (x1, x2, ...)
  target     the target's name, or a list (y)
  network    the variable to take, if the workspace holds several networks

A table has a row of weights from each input, with a column for each hidden unit, then the biases.
Each further layer follows in the same way. The ranges are needed only to predict.

  role,name,min,max
  input,pH,3,9
  input,dose,0.1,2
  target,removal,12,98
  pH,0.41,-1.29,1.25
  dose,4.37,2.18,-0.86
  bias,1.93,-1.33,2.51
  removal,-0.82,0.11,0.14
  bias,1.0

  scaling            what min..max was scaled to: minmax (-1..1), unit (0..1), [0.1,0.9] or none
  target_scaling     the same for the target, if it differs
  activation         of the hidden layers (tanh); MATLAB's names work too
  output_activation  (linear)
  sheet              of a workbook
"""

from pathlib import Path

from annlab.cli.arguments import parse
from annlab.settings.errors import UserError
from annlab.settings.exchange import ImportSettings
from annlab.settings.runs import CONFIG, METRICS, belongs_to_a_run
from annlab.settings.shell import typed

RUN_FILES = ("*.safetensors", METRICS, "leaderboard.csv")


def main(arguments: list[str]) -> None:
    settings = parse(ImportSettings, arguments)
    folder = Path(settings.output).expanduser()
    taken = any(any(folder.glob(pattern)) for pattern in RUN_FILES)
    if folder.is_file() or taken or belongs_to_a_run(folder.resolve() / CONFIG):
        what = "is a file" if folder.is_file() else "already holds a run's files"
        raise UserError(
            f"{folder} {what}, which would be lost. It is never overwritten, even with "
            "overwrite=true. Give output a new folder."
        )

    from annlab.exchange.imports import import_model
    from annlab.model.file import save_model

    model = import_model(settings)
    save_model(model, folder)
    print(f"Imported {model.describe()} into {folder}.")
    print(f"Inputs: {', '.join(model.encoding.names)}")
    for ensemble in model.ensembles:
        names = ", ".join(model.targets[place] for place in ensemble.targets)
        print(f"Target: {names} (layers: {', '.join(name for *_, name in ensemble.layers(0))})")
    if model.simulated:
        print("It was fitted to simulated data.")
    if not model.scaled:
        print(
            "The weights came without their scaling, so they give Garson's and Olden's importance "
            "but cannot predict. See annlab import --help for how to add the ranges."
        )
    print(f"Next: annlab explain {typed(f'run={folder.as_posix()}')}")
