"""annlab turns a table of measurements into a validated, explained neural network."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line can answer a mistake before torch loads.
_HOMES = {
    "Regressor": "annlab.estimator",
    "UserError": "annlab.settings.errors",
    "fit_least_squares": "annlab.optim.modules",
    "import_model": "annlab.api.trained",
    "load": "annlab.api.trained",
    "read_table": "annlab.data.table",
    "train": "annlab.cli.call",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'annlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
