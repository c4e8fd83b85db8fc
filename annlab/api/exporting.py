"""Any export, for `annlab export` and for `.export()`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from annlab.api.runs import run_for
from annlab.settings.errors import UserError
from annlab.settings.exchange import ExportSettings
from annlab.settings.runs import DATA, METRICS, VALIDATION, folder_of, protect

if TYPE_CHECKING:
    from annlab.api.trained import TrainedModel


def write_export(
    model: "TrainedModel",
    settings: ExportSettings,
    table: Any,
    optimum: Any,
    explain: Mapping[str, Any],
) -> list[str]:
    """Returns what its reader must know. The last three arguments are for Word."""
    from annlab.exchange.export import export

    kind, path = settings.destination()
    if kind == "word":
        from annlab.report.word import write_word

        if not model.has_rows:
            raise UserError(
                "format=word needs the rows and scores of a run, and this model comes without "
                f"{VALIDATION} or {DATA}. For a model's equations alone, use format=latex."
            )
        protect([path], model.origin, None)
        run = run_for(model, None, optimum, explain)
        return write_word(run, path, table, settings.hidden, settings.overwrite)
    if explain or table is not None or optimum is not None:
        given = next(iter(explain), "optimum" if table is None else "table")
        raise UserError(f"{given} is for a Word file. Leave it out for {kind}.")
    warned = _cautions(model) if kind == "excel" and model.has_rows else []
    return export(model, settings, _unseen_errors(model), warned)[1:]


def _cautions(model: "TrainedModel") -> list[str]:
    from annlab.report.learnt import Learnt
    from annlab.report.opening import cautions

    return cautions(model.run_, Learnt())


def _unseen_errors(model: "TrainedModel") -> dict[str, float]:
    """None for an imported model, which may have been scored on the rows it was trained on."""
    from annlab.exchange.distil import unseen_errors

    if not model.origin:
        return unseen_errors(model.run_.metrics) if model.has_rows else {}
    if ((folder := folder_of(model.origin)) / VALIDATION).exists():
        with suppress(OSError, ValueError, LookupError, TypeError):
            return unseen_errors(json.loads((folder / METRICS).read_bytes()))
    return {}
