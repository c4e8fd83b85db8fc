"""Predict new rows with a trained model.

  annlab predict run=outputs/DIR input=new.csv output=out.csv

  run       the folder of a run, or its model.safetensors
  input     a table with the model's input columns, in any order
  output    .csv, .tsv, .xlsx or .parquet; without it the result is printed
  level     of the interval (0.95)
  sheet, header, columns, decimal    as for dataset.*, where the file leaves them open

Every row comes back, in order, with T_predicted, T_lower and T_upper for each target T, and
in_domain, which is false where the row is unlike those that the model learned from.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annlab.cli.arguments import parse
from annlab.settings.errors import UserError


@dataclass
class PredictSettings:
    run: str
    input: str
    output: str | None = None
    level: float = 0.95
    sheet: str | None = None
    header: int | None = None
    columns: Any = None
    decimal: str | None = None


def main(arguments: list[str]) -> None:
    settings = parse(PredictSettings, arguments)
    if not 0 < settings.level < 1:
        raise UserError(f"level must be between 0 and 1, but is {settings.level:g}. Try 0.95.")
    source = Path(settings.input).expanduser()
    output = Path(settings.output).expanduser() if settings.output else None
    if output and output.exists() and source.exists() and output.samefile(source):
        other = output.with_name(f"{output.stem}_predicted.csv")
        raise UserError(f'output is the input file, which would be lost. Try output="{other}".')

    from annlab.data.read import read_rows
    from annlab.data.write import write_table
    from annlab.model.file import load

    model = load(settings.run)
    rows = read_rows(
        source,
        settings.sheet,
        header=settings.header,
        columns=settings.columns,
        decimal=settings.decimal,
    )
    table = model.predict_table(rows.table, settings.level)
    if output:
        write_table(table, output)
    else:
        print(table.to_string(index=False))
