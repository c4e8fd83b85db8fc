"""A model becomes a file for another tool."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from annlab.exchange.distil import for_complete_rows, printed
from annlab.exchange.latex import latex_source
from annlab.exchange.matlab import matlab_source
from annlab.exchange.python import python_source
from annlab.exchange.source import about
from annlab.exchange.weights import weights_table
from annlab.io.atomic import writing
from annlab.io.outputs import output_file
from annlab.io.write import table_bytes
from annlab.model.model import Model
from annlab.settings.exchange import PRINTED, ExportSettings


def export(
    model: Model,
    settings: ExportSettings,
    errors: Mapping[str, float],
    cautions: Sequence[str] = (),
) -> list[str]:
    """Write the file, and return what its reader must know. `errors` is as for `distil`.

    A workbook shows the `cautions`. A Word file needs a whole run, and is the report's to write.
    """
    kind, path = settings.destination()
    save = output_file(path, settings.overwrite, settings.run)
    notes = about(for_complete_rows(model) if kind in PRINTED else model, kind == "excel")
    if kind in PRINTED:
        model, costs = printed(model, settings.hidden, errors)
        notes += costs
    with writing(path):
        content = _content(model, kind, path, notes, errors, cautions)
    save(content.encode() if isinstance(content, str) else content)
    return notes


def _content(
    model: Model,
    kind: str,
    path: Path,
    notes: list[str],
    errors: Mapping[str, float],
    cautions: Sequence[str],
) -> str | bytes:
    match kind:
        case "python":
            return python_source(model)
        case "matlab":
            return matlab_source(model, path.stem)
        case "latex":
            return latex_source(model, notes)
        case "excel":
            from annlab.exchange.excel import excel_bytes

            return excel_bytes(model, errors, cautions)
        case "onnx":
            from annlab.exchange.onnx import onnx_bytes

            return onnx_bytes(model)
        case _:
            return table_bytes(weights_table(model, notes), path)
