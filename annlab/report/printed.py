"""The networks that a report prints, in its diagrams and its equations."""

from typing import NamedTuple

from annlab.exchange.distil import is_printable, printed, unseen_errors
from annlab.exchange.tables import networks_of
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.nn.mlp import MLP
from annlab.validation.held_out import is_rescored

MOST_NODES = 24  # drawn of a layer


class Printed(NamedTuple):
    network: Model  # of one member, for its own targets
    stands_in: bool  # whether it was fitted to the model, rather than being it
    notes: str  # such as how far it is from the model


def printed_networks(run: Run, hidden: int | None = None) -> list[Printed]:
    """Those of `annlab export`, if the model has networks.

    Fitting one to many inputs takes long, so that waits to be asked for. A model that was only
    scored here does not know the error that decides the network's size.
    """
    model = run.model
    costly = len(model.expanded.numeric) > MOST_NODES and not run.settings.explain.draws("network")
    if not (hidden or model.weight_of(MLP).any()):
        return []
    if not is_printable(model) and (costly or is_rescored(run)):
        return []
    small, notes = printed(model, hidden, unseen_errors(run.metrics))
    stands_in = small.ensembles is not model.ensembles
    costs = dict(zip(model.targets, notes)) if stands_in else {}  # the other notes are for all
    return [
        Printed(
            each,
            stands_in,
            " ".join([costs.get(each.targets[0], ""), *notes[len(costs) :]]).strip(),
        )
        for each in networks_of(small)
        if each.ensembles[0].is_network
    ]
