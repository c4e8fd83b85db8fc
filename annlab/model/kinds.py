"""The kinds of network that are tried for a table, and how many of each the effort buys.

No kind wins on every table, so several are trained and then weighed (see shares.py). The plan
depends on the table's size alone, never on the machine: one seed gives one result.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from annlab.optim.evidence import Prior
from annlab.settings.training import Settings

SPARSE = Prior(first_layer_tie=0.3)  # each unit listens to few inputs: sums of simple effects
DEEP = Prior(first_layer_tie=0.5, smoothing=1.5, caution=1.2)
DENSE = Prior(input_tie=0.1, smoothing=1.5)
STIFF = Prior(input_tie=0.3, smoothing=3.0)  # noisy, nearly linear tables

# Seconds of one core that the saved model may take for each target, by the table's rows.
ROWS, SECONDS = (85, 1000, 10_000, 100_000), (0.45, 13.0, 55.0, 130.0)
SCORING = 1.8  # all the models that score it may take this many times as long, together
MOST_MEMBERS = 8  # of one kind, at an effort of 1


@dataclass(frozen=True)
class Kind:
    hidden: tuple[int, ...]
    members: int = 1
    epochs: int = 1000
    prior: Prior = field(default_factory=Prior)
    warp: str = "skewed"  # which inputs turn logarithmic: none, skewed or all
    warp_target: bool = False


@dataclass(frozen=True)
class Shape:
    """What the plan knows of a table."""

    rows: int
    features: int
    outputs: int = 1
    skewed: bool = False  # whether the target is non-negative, with a tail of large values

    def seconds(self, kind: Kind) -> float:
        """About how long one member takes on one core: forming J, then J'J, then factorising."""
        sizes = (self.features, *kind.hidden, self.outputs)
        weights, values = sum((a + 1) * b for a, b in pairwise(sizes)), self.rows * self.outputs
        side = min(weights, values)
        return kind.epochs * (1e-4 + values * weights * (3e-9 + side / 5e10) + side**3 / 3e10)


def kinds_for(settings: Settings, shape: Shape, scorers: int = 0) -> list[Kind]:
    """For the saved model, or for one of several `scorers`, which have fewer members."""
    model, epochs = settings.model, settings.optimizer.max_epochs
    if settings.optimizer.name != "bayes":
        hidden = (10,) if model.layers is None else model.layers
        members = 1 if model.members == "auto" else model.members
        warp = "skewed" if model.transform == "auto" else "none"
        return [Kind(hidden, members, 1000 if epochs is None else epochs, warp=warp)]

    seconds = model.effort * float(
        np.exp(np.interp(np.log(shape.rows), np.log(ROWS), np.log(SECONDS)))
    )
    kinds = []
    for kind in _menu(shape, model.effort):
        kind = kind if epochs is None else replace(kind, epochs=epochs)
        if model.layers is not None:
            kind = replace(kind, hidden=model.layers)
        elif not isinstance(model.activation, str):
            kind = replace(kind, hidden=kind.hidden[:1])
        while model.layers is None and shape.seconds(kind) > seconds / 5 and max(kind.hidden) > 4:
            kind = replace(kind, hidden=tuple(max(int(0.9 * units), 3) for units in kind.hidden))
        if model.transform == "none":
            kind = replace(kind, warp="none", warp_target=False)
        kinds.append(kind)
    kinds = list(dict.fromkeys(kinds))

    if model.members != "auto":  # the best that many are kept
        return [replace(kind, members=-(-model.members // len(kinds))) for kind in kinds]
    share = min(SCORING / scorers, 0.5) if scorers else 1.0
    affordable = np.cumsum([shape.seconds(kind) for kind in kinds]) <= max(share * seconds, 1.0)
    kinds = kinds[: max(affordable.sum(), 2)]
    each, most = share * seconds / len(kinds), share * MOST_MEMBERS * model.effort
    return [
        replace(
            kind,
            members=max(
                round(min(each / shape.seconds(kind), most / (1 + 3 * (kind.prior == STIFF)))), 1
            ),
        )
        for kind in kinds
    ]


def _menu(shape: Shape, effort: float) -> list[Kind]:
    """The most useful first. Widths grow with the rows, and so do the epochs that pay."""
    size = max(shape.rows, 40) / 85
    epochs = round(
        float(np.interp(shape.rows, (85, 700, 10_000, 100_000), (45, 80, 70, 50))) * effort**0.2
    )
    wide = min(round(10 * size**0.55), 48)
    deep = (min(round(8 * size**0.26), 28), min(round(4 * size**0.28), 16))
    deeper = (round(1.5 * deep[0]), round(1.6 * deep[1]))
    narrow = (min(round(10 * size**0.3), 24),)
    many = shape.rows >= 400
    menu = [
        Kind(deep, 1, epochs, DEEP),
        Kind((wide,), 1, epochs, SPARSE),
        Kind(
            deep if many else (wide,),
            1,
            epochs,
            DEEP if many else replace(SPARSE, later_tie=2.0),
            "none",
        ),
        Kind((3,), 1, epochs * 2 // 3, STIFF, "none"),
        Kind(narrow, 1, epochs, DENSE, "all"),
    ]
    if shape.skewed:
        menu.append(Kind(narrow, 1, epochs, DENSE, "all", warp_target=True))
    if many:
        menu.append(Kind(deeper, 1, epochs, replace(DEEP, caution=1.4)))
    return menu
