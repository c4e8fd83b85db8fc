"""The kinds of network that are tried for a table, and how many of each."""

from dataclasses import dataclass, field

from annlab.optim.evidence import Prior
from annlab.settings.training import Settings


@dataclass(frozen=True)
class Kind:
    hidden: tuple[int, ...]
    members: int
    epochs: int
    prior: Prior = field(default_factory=Prior)
    warp_inputs: bool = True
    warp_target: bool = False
    gain: float = 0.7  # of the starting weights


def kinds_for(settings: Settings, rows: int, features: int, saved: bool) -> list[Kind]:
    """`saved` marks the model that is kept; those that only score it get fewer members."""
    model, epochs = settings.model, settings.optimizer.max_epochs
    members = None if model.members == "auto" else model.members
    warp = model.transform == "auto"
    if settings.optimizer.name != "bayes":
        hidden = (10,) if model.layers is None else model.layers
        return [Kind(hidden, members or 1, 1000 if epochs is None else epochs, warp_inputs=warp)]
    count = 4 if saved else 2
    epochs = 50 if epochs is None else epochs
    if model.layers is not None or members:
        hidden = (10,) if model.layers is None else model.layers
        return [Kind(hidden, members or count, epochs, warp_inputs=warp)]
    return [
        Kind((12,), count, epochs, warp_inputs=warp),
        Kind((8, 6), count, epochs, Prior(2.0), warp, warp),
    ]
