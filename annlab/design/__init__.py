"""The plan of an experiment, the best inputs for a goal, and the experiments to run next."""

from importlib import import_module
from typing import Any

# Imported on first use, since a plan needs no model, and so no torch.
_HOMES = {
    "optimize": "annlab.design.best",
    "plan": "annlab.design.planning.sheet",
    "suggest": "annlab.design.experiments",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'annlab.design' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
