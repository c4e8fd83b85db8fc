"""The kinds of network that are tried for a table, and how many of each the effort buys.

No kind wins on every table, so several are trained and then weighed (see shares.py). The plan
depends on the table's size alone, never on the machine: one seed gives one result.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from annlab.nn.mlp import Architecture
from annlab.optim.evidence import Prior
from annlab.optim.population import epoch_seconds
from annlab.settings.training import Settings

SPARSE = Prior(first_layer_strength=0.3)  # each unit listens to few inputs: sums of simple effects
DEEP = Prior(first_layer_strength=0.5, smoothing=1.5, caution=1.2)
DENSE = Prior(input_strength=0.1, smoothing=1.5)
STIFF = Prior(input_strength=0.3, smoothing=3.0)  # noisy tables with a gentle bend
PLANE = Prior(input_strength=5.0, later_variance=200.0, smoothing=1.0)  # all but linear

# Seconds of one core that the saved model may take for each target, by the table's rows.
ROWS, SECONDS = (85, 1000, 10_000, 100_000), (0.4, 11.5, 55.0, 120.0)
ESSENTIAL = 3  # kinds at the top of the menu that are trained whatever they cost
SCORING = 1.8  # all the models that score it may take this many times as long, together


@dataclass(frozen=True)
class Candidate:
    hidden: tuple[int, ...]
    epochs: int
    prior: Prior = field(default_factory=Prior)
    warp: str = "skewed"  # which inputs turn logarithmic: none, spaced, skewed or all
    warp_target: bool = False
    members: int = 8  # on the menu, the most that pay at an effort of 1


@dataclass(frozen=True)
class Shape:
    """What the plan knows of a table."""

    rows: int
    features: int
    outputs: int = 1
    skewed: bool = False  # whether the target is non-negative, with a tail of large values

    def seconds(self, candidate: Candidate) -> float:
        """About how long one member takes on one core."""
        size = Architecture((self.features, *candidate.hidden, self.outputs), ()).size
        return candidate.epochs * epoch_seconds(size, self.rows * self.outputs)

    def too_slow(self, candidate: Candidate, budget: float) -> bool:
        """Whether it should, and can, be narrowed."""
        return self.seconds(candidate) > max(budget / 5, 0.05) and max(candidate.hidden) > 4


def candidates_for(settings: Settings, shape: Shape, scorers: int = 0) -> list[Candidate]:
    """For the saved model, or for one of several `scorers`, which have fewer members."""
    model, epochs = settings.model, settings.optimizer.max_epochs
    budget = model.effort * np.exp(np.interp(np.log(shape.rows), np.log(ROWS), np.log(SECONDS)))
    bayes = settings.optimizer.name == "bayes"
    candidates = []
    for candidate in _menu(shape, model.effort) if bayes else [Candidate((10,), 1000)]:
        if model.layers is not None:
            candidate = replace(candidate, hidden=model.layers)
        elif not isinstance(model.activation, str):
            candidate = replace(candidate, hidden=candidate.hidden[:1])
        while bayes and model.layers is None and shape.too_slow(candidate, budget):
            candidate = replace(
                candidate, hidden=tuple(max(int(0.9 * units), 3) for units in candidate.hidden)
            )
        if model.transform == "none":
            candidate = replace(candidate, warp="none", warp_target=False)
        candidates.append(candidate if epochs is None else replace(candidate, epochs=epochs))
    candidates = list(dict.fromkeys(candidates))

    if model.members != "auto" or not bayes:  # the best that many are kept
        count = 1 if model.members == "auto" else model.members
        return [
            replace(candidate, members=-(-count // len(candidates))) for candidate in candidates
        ]
    share = min(SCORING / scorers, 0.5) if scorers else 1.0
    affordable = np.cumsum([shape.seconds(candidate) for candidate in candidates]) <= max(
        share * budget, 1.0
    )
    candidates = candidates[: max(affordable.sum(), ESSENTIAL)]
    each = budget / max(len(candidates) - 1.5, 1)  # the smallest kinds cost next to nothing
    counts = [
        min(each / shape.seconds(candidate), candidate.members * model.effort)
        for candidate in candidates
    ]
    return [
        replace(k, members=max(round(share * count), 1)) for k, count in zip(candidates, counts)
    ]


def _menu(shape: Shape, effort: float) -> list[Candidate]:
    """The most useful first. Widths grow with the rows, and so do the epochs that pay."""
    size, many = max(shape.rows, 40) / 85, shape.rows >= 400
    usual = np.interp(shape.rows, (85, 700, 10_000, 100_000), (54, 96, 84, 60))
    epochs = round(usual * effort**0.2)
    wide, narrow = (min(round(10 * size**0.55), 48),), (min(round(10 * size**0.3), 24),)
    deep = (min(round(8 * size**0.26), 28), min(round(4 * size**0.28), 16))
    sparser = Candidate(wide, epochs, replace(SPARSE, later_strength=2.0), "spaced")
    menu = [
        Candidate(deep, epochs, DEEP),
        Candidate(wide, epochs, SPARSE),
        Candidate((1,), 24, PLANE, "none", members=1),
        Candidate(deep, epochs, DEEP, "spaced") if many else sparser,
        Candidate((3,), epochs * 2 // 3, STIFF, "none", members=2),
        Candidate(narrow, epochs, DENSE, "all"),
    ]
    if shape.skewed:
        menu.append(Candidate(narrow, epochs, DENSE, "all", warp_target=True))
    if many:
        larger = (round(1.5 * deep[0]), round(1.6 * deep[1]))
        menu.append(Candidate(larger, epochs, replace(DEEP, caution=1.4)))
    return menu
