"""A network from elsewhere becomes a model."""

from dataclasses import replace
from pathlib import Path

from annlab.data.encoding import Encoding
from annlab.exchange.weights_import import read_weights
from annlab.exchange.workspace import read_workspace
from annlab.io.columns import as_list
from annlab.io.labels import as_label
from annlab.io.read import read_bytes, read_cells
from annlab.model.model import Model
from annlab.settings.errors import UserError
from annlab.settings.exchange import ImportSettings

TABLE_KEYS = ("sheet", "activation", "output_activation", "scaling", "target_scaling")


def import_model(settings: ImportSettings) -> Model:
    path = Path(settings.input).expanduser()
    raw = read_bytes(path)
    is_workspace = raw.startswith(b"MATLAB ") or path.suffix.lower() == ".mat"
    for key in TABLE_KEYS if is_workspace else ["network"]:
        if getattr(settings, key) is not None:
            kind = "a workspace" if is_workspace else "a table"
            raise UserError(f"{key} does not apply to {path.name}, which is {kind}. Leave it out.")
    if is_workspace:
        model = read_workspace(raw, path.name, settings.network)
    else:
        model = read_weights(read_cells(raw, path.name, settings.sheet), settings)

    inputs = _names("inputs", settings.inputs, model.encoding.names)
    targets = _names("target", settings.target, list(model.targets))
    if twice := [name for name in inputs + targets if (inputs + targets).count(name) > 1]:
        raise UserError(
            f"Several inputs or targets are called {twice[0]!r}. Give each its own name, with "
            '"inputs=[a,b]" and target=c.'
        )
    renamed = inputs != model.encoding.names or tuple(targets) != model.targets
    if renamed and (model.known or model.expansion.derived):
        raise UserError(
            f"The formulas in {path.name} use its own names for the inputs and the target. Leave "
            "out inputs and target, or change the names in the table, and in its formulas too."
        )
    columns = tuple(replace(old, name=name) for old, name in zip(model.encoding.inputs, inputs))
    return replace(model, encoding=Encoding(columns), targets=tuple(targets))


def _names(key: str, given: object, found: list[str]) -> list[str]:
    names = [as_label(name) for name in as_list(given)] or found
    if len(names) != len(found) or not all(names):
        raise UserError(
            f"{key} has {len(list(filter(None, names)))} names, but the network has {len(found)}. "
            f"Name each in order, as in '{key}=[{','.join(found)}]'."
        )
    return names
