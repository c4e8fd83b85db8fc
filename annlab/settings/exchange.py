"""The settings of `annlab export` and `annlab import`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annlab.settings.errors import UserError, unknown
from annlab.settings.runs import folder_of
from annlab.settings.shell import typed

MOST_CONFIRMATIONS = 200  # rows that a Word file lists
SUFFIXES = {
    "python": (".py",),
    "matlab": (".m",),
    "excel": (".xlsx",),
    "onnx": (".onnx",),
    "latex": (".tex", ".txt"),
    "weights": (".csv", ".tsv", ".txt", ".xlsx"),
    "word": (".docx",),
}
PRINTED = ("latex", "weights", "word")  # the formats that hold one network for each target
MOST_UNITS = 100


@dataclass
class ExportSettings:
    run: str
    format: str | None = None  # by default, what the output's suffix says
    output: str | None = None  # by default, model.SUFFIX in the run's folder
    hidden: int | None = None  # units of the network that is fitted for printing
    overwrite: bool = False

    def destination(self) -> tuple[str, Path]:
        """The format and the file, once the settings have been checked."""
        path = Path(self.output).expanduser() if self.output else folder_of(self.run)
        folder = not self.output or self.output.endswith(("/", "\\")) or path.is_dir()
        suffix = "" if folder else path.suffix
        kind = self.format or next(
            (k for k, s in SUFFIXES.items() if suffix in s and suffix != ".txt"), None
        )
        if kind is None:
            raise UserError(f"format is needed. Add format={'|'.join(SUFFIXES)}.")
        if kind not in SUFFIXES:
            raise unknown("format", kind, SUFFIXES)
        if self.hidden is not None and not (kind in PRINTED and 1 <= self.hidden <= MOST_UNITS):
            raise UserError(
                f"hidden takes 1 to {MOST_UNITS} units, with format=latex, weights or word. The "
                "other formats hold the whole model."
            )
        usual = SUFFIXES[kind][0]
        if folder:
            return kind, path / f"model{usual}"
        if suffix and suffix not in SUFFIXES[kind]:
            raise UserError(
                f"format={kind} writes a {usual} file, not {path.name}. Try "
                f"{typed(f'output={path.with_suffix(usual)}')}."
            )
        return kind, path.with_suffix(suffix or usual)


@dataclass
class ImportSettings:
    input: str
    output: str
    inputs: Any = None  # names, in the network's order
    target: Any = None  # a name, or a list
    network: str | None = None  # which of a workspace's variables
    overwrite: bool = False  # as in every verb; but it writes only a model, which is never replaced
    # The rest are for a table of weights that does not say them.
    sheet: str | None = None
    activation: Any = None  # one name, or one for each hidden layer; tanh
    output_activation: str | None = None  # linear
    scaling: Any = None  # what min..max became: minmax, unit, [low,high] or none
    target_scaling: Any = None  # if it differs from the inputs'
