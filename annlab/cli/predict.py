"""Predict new rows with a trained model, confirm it on new measurements, or draw its curves.

  annlab predict run=outputs/DIR input=new.csv output=out.csv
  annlab predict run=outputs/DIR at.pH=5 "at.dose=[1,2]" along=time plot=curves.png

  run       the folder of a run, or its model.safetensors
  input     a table with the model's input columns, in any order, and any measured targets
  at.NAME   an input's value, or a list of values, in place of a column of `input`
  along     an input along which to predict a whole curve, for each set of the other inputs
  span      [lowest,highest] of that input (its range in training)
  points    of each curve (101)
  plot      a .png, .tiff, .svg or .pdf file for a figure of the curves
  output    .csv, .tsv, .xlsx or .parquet; without it the result is printed
  overwrite true replaces a file that annlab did not write, or that was changed since (false)
  level     of the interval (0.95)
  sheet, header, columns, decimal    as for dataset.*, where the file leaves them open
  model._target_    after model=module, your class again

Every row and cell comes back as typed, with T_predicted, T_lower and T_upper for each target T, and
in_domain, which is false where the row is unlike those that the model learned from. Where T was
measured, T_error is measured minus predicted, and T_within says whether it lies in the interval.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annlab.cli.arguments import Module, parse
from annlab.io.outputs import output_file
from annlab.settings.checks import check_level
from annlab.settings.dataset import InputFile
from annlab.settings.errors import UserError
from annlab.settings.explain import figure_format

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from annlab.io.rows import Rows
    from annlab.model.model import Model

MOST_PRINTED = 200  # rows
MOST_REASONS = 10


@dataclass
class PredictSettings(InputFile):
    run: str
    input: str | None = None
    at: dict[str, Any] = field(default_factory=dict)
    along: str | None = None
    span: Any = None
    points: int = 101
    plot: str | None = None
    output: str | None = None
    overwrite: bool = False
    level: float = 0.95
    model: Module = field(default_factory=Module)

    def check(self) -> None:
        check_level(self.level)
        if not (self.input or self.at or self.along):
            raise UserError("input is needed. Add input=FILE, or at.NAME=VALUE for each input.")
        if (self.plot or self.span) and not self.along:
            raise UserError(
                "plot and span are for curves. Add along=NAME, the input on their axis."
            )
        if self.plot:
            figure_format(Path(self.plot))


def main(arguments: list[str]) -> None:
    settings = parse(PredictSettings, arguments)
    settings.check()
    output, plot = (Path(n).expanduser() if n else None for n in (settings.output, settings.plot))
    save = {
        path: output_file(path, settings.overwrite, settings.run, settings.input)
        for path in filter(None, (output, plot))
    }

    from annlab.io.verbatim import verbatim
    from annlab.io.write import table_bytes
    from annlab.model.confirmation import columns_of
    from annlab.model.file import load
    from annlab.report.confirmation import added_columns, on_screen, verdicts
    from annlab.report.console import entry

    model = load(settings.run, module=settings.model._target_)
    rows, table, figure = _predicted(model, settings)
    if output and rows.typed is None:
        save[output](table_bytes(table, output))
    elif output:
        ours = table.filter([*added_columns(model, table), "prediction_note"])
        quantities = columns_of([*model.encoding.names, *model.targets], rows.table)
        theirs = verbatim(rows, output.suffix.lower(), list(quantities.values()))
        save[output](table_bytes(_side_by_side(theirs, ours), output))
    elif not plot:
        print(on_screen(model, table[:MOST_PRINTED], rows.numbers[:MOST_PRINTED]))
    for verdict in verdicts(model, table, settings.level):
        print(entry("Measured", verdict))
    lacking = table[f"{model.targets[0]}_predicted"].isna().to_numpy()
    notes = [*rows.notes, *_doubts(table, lacking, rows)]
    if model.simulated:
        notes.append("The model learned from simulated data, so it predicts no real material.")
    if model.calibration is None:
        notes.append("The model was never scored on unseen rows, so it has no intervals.")
    for note in notes:
        print(entry("Note", note))
    if plot:
        save[plot](figure)
        print(entry("Saved", str(plot)))
    if output:
        print(entry("Saved", f"{output}: {len(table):,} rows"))
    elif len(table) > MOST_PRINTED and not plot:
        print(f"These are {MOST_PRINTED} of {len(table):,} rows. Add output=FILE to save them all.")


def _predicted(model: "Model", given: PredictSettings) -> tuple["Rows", "pd.DataFrame", bytes]:
    """The rows, their predictions, and the content of any `plot`."""
    import numpy as np

    from annlab.explain.curves import check_given, conditions_of, curves, measured_on
    from annlab.io.read import read_rows
    from annlab.io.rows import Rows
    from annlab.model.confirmation import columns_of

    frame, notes, figure = None, [], b""
    if given.input:
        keys: Any = {key: getattr(given, key) for key in ("header", "columns", "decimal")}
        rows = read_rows(given.input, given.sheet, **keys, whole=True)
        frame, notes = rows.frame, rows.notes
        if not (given.at or given.along):
            return rows, model.predict_table(frame, given.level), figure
    frame = conditions_of(model, given.at, frame)
    if given.along:
        table = curves(model, frame, given.along, given.span, given.points, given.level)
    else:
        check_given(model, columns_of(model.encoding.names, frame))
        table = model.predict_table(frame, given.level)
    if given.along and given.plot:
        from annlab.report.figures.curves import predicted_curves
        from annlab.report.saving import figure_file
        from annlab.report.style import styled

        with styled():
            points = measured_on(model, frame, given.along)
            drawn = predicted_curves(model, table, given.along, points, given.level)
            figure = figure_file(drawn.figure, Path(given.plot), model.simulated)
    return Rows(table, "the result", np.arange(len(table)) + 1, notes), table, figure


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
