"""Predict new rows with a trained model.

  annlab predict run=outputs/DIR input=new.csv output=out.csv

  run       the folder of a run, or its model.safetensors
  input     a table with the model's input columns, in any order
  output    .csv, .tsv, .xlsx or .parquet; without it the result is printed
  overwrite true replaces a file that annlab did not write, or that was changed since (false)
  level     of the interval (0.95)
  sheet, header, columns, decimal    as for dataset.*, where the file leaves them open
  model._target_    after model=module, your class again

Every row and cell comes back as typed, with T_predicted, T_lower and T_upper for each target T, and
in_domain, which is false where the row is unlike those that the model learned from.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from annlab.cli.arguments import Module, parse
from annlab.io.outputs import output_file
from annlab.settings.dataset import InputFile
from annlab.settings.errors import UserError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from annlab.io.rows import Rows

MOST_PRINTED = 200  # rows
MOST_REASONS = 10


@dataclass
class PredictSettings(InputFile):
    run: str
    input: str
    output: str | None = None
    overwrite: bool = False
    level: float = 0.95
    model: Module = field(default_factory=Module)


def main(arguments: list[str]) -> None:
    settings = parse(PredictSettings, arguments)
    if not 0 < settings.level < 1:
        raise UserError(f"level must be between 0 and 1, but is {settings.level:g}. Try 0.95.")
    output = Path(settings.output).expanduser() if settings.output else None
    if output:
        save = output_file(output, settings.overwrite, settings.run, settings.input)

    from annlab.io.columns import match_each
    from annlab.io.read import read_rows
    from annlab.io.verbatim import verbatim
    from annlab.io.write import table_bytes
    from annlab.model.file import load
    from annlab.report.console import entry

    model = load(settings.run, module=settings.model._target_)
    rows = read_rows(
        settings.input,
        settings.sheet,
        header=settings.header,
        columns=settings.columns,
        decimal=settings.decimal,
        whole=True,
    )
    table = model.predict_table(rows.frame, settings.level)
    added = [f"{t}_{end}" for t in model.targets for end in ("predicted", "lower", "upper")]
    if output:
        ours = table.filter([*added, "in_domain", "prediction_note"])
        quantities = match_each(model.encoding.names, rows.table.columns)
        theirs = verbatim(rows, output.suffix.lower(), quantities)
        save(table_bytes(_side_by_side(theirs, ours), output))
    else:
        shown = table[[*added, "in_domain"]].set_axis(rows.numbers).rename_axis(columns="row")
        print(shown.head(MOST_PRINTED).to_string(float_format="{:.6g}".format, na_rep="-"))
    notes = [*rows.notes, *_doubts(table, table[added[0]].isna().to_numpy(), rows)]
    if model.simulated:
        notes.append("The model learned from simulated data, so it predicts no real material.")
    if model.calibration is None:
        notes.append("The model was never scored on unseen rows, so it has no intervals.")
    for note in notes:
        print(entry("Note", note))
    if output:
        print(entry("Saved", f"{output}: {len(table):,} rows"))
    elif len(table) > MOST_PRINTED:
        print(f"These are {MOST_PRINTED} of {len(table):,} rows. Add output=FILE to save them all.")


def _side_by_side(theirs: "pd.DataFrame", ours: "pd.DataFrame") -> "pd.DataFrame":
    """Earlier predictions in the input, unless they are these again, end in `(earlier)`."""
    import numpy as np

    from annlab.io.numbers import to_floats

    earlier = [name for name in theirs if name.startswith((*ours, "prediction_note"))]
    taken = [name for name in earlier if name in ours or name == "prediction_note"]
    numbers = [name for name in taken if name in ours.select_dtypes(float)]
    if numbers and all(np.allclose(to_floats(theirs[n]), ours[n], 1e-9, 0, True) for n in numbers):
        return theirs.drop(columns=taken).join(ours)
    return theirs.rename(columns={name: f"{name} (earlier)" for name in earlier if taken}).join(
        ours
    )


def _doubts(table: "pd.DataFrame", lacking: "np.ndarray", rows: "Rows") -> list[str]:
    """Which rows have no prediction and why, which have a note, and which are out of the domain."""
    reasons = table.reindex(columns=["prediction_note"], fill_value="").to_numpy(object)[:, 0]
    distinct = [reason for reason in dict.fromkeys(reasons) if reason]
    notes = [
        f"{'No prediction for' if lacking[own].all() else 'For'} {rows.listing(own)}: {reason}."
        for reason in distinct[:MOST_REASONS]
        if (own := reasons == reason).any()
    ]
    if len(distinct) > MOST_REASONS:
        total = (reasons != "").sum()
        notes.append(
            f"In all {total:,} rows have a note, which is in the output's prediction_note."
        )
    outside = table["in_domain"].eq(False).to_numpy() & ~lacking
    if outside.any():
        notes.append(
            f"Outside the domain, so not to be trusted: {rows.listing(outside)}. No training row "
            "is like them (in_domain is false)."
        )
    return notes
