"""A model becomes a file for another tool."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from annlab.data.atomic import write_file, writing
from annlab.data.write import write_table
from annlab.exchange.distil import distil, is_printable
from annlab.exchange.latex import latex_source
from annlab.exchange.matlab import matlab_source
from annlab.exchange.python import python_source
from annlab.exchange.source import about
from annlab.exchange.weights import weights_table
from annlab.model.model import Model
from annlab.settings.errors import UserError
from annlab.settings.exchange import PRINTED, ExportSettings


def export(model: Model, settings: ExportSettings, errors: Mapping[str, float]) -> list[str]:
    """Write the file, and return what its reader must know. `errors` is as for `distil`."""
    kind, path = settings.destination()
    notes = about(model)
    if kind in PRINTED and (settings.hidden or not is_printable(model)):
        model, costs = distil(model, settings.hidden, errors)
        notes += costs
    with writing(path):
        content = _content(model, kind, path, notes, errors)
    content = content.encode() if isinstance(content, str) else content
    # An earlier export is kept too: it may have been edited since.
    if path.exists() and not settings.overwrite and not _holds(path, b"", content):
        raise UserError(f"{path} already exists. Choose another output, or add overwrite=true.")
    write_file(path, content)
    return notes


def _holds(path: Path, *contents: bytes) -> bool:
    return (
        path.is_file()
        and path.stat().st_size in map(len, contents)
        and path.read_bytes() in contents
    )


def _content(
    model: Model, kind: str, path: Path, notes: list[str], errors: Mapping[str, float]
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

            return excel_bytes(model, errors)
        case "onnx":
            from annlab.exchange.onnx import onnx_bytes

            return onnx_bytes(model)
        case _:
            with tempfile.TemporaryDirectory() as folder:
                draft = Path(folder) / path.name
                write_table(weights_table(model, notes), draft)
                return draft.read_bytes()
