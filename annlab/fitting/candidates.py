"""The candidates that are tried for a table, and how many members of each the effort buys.

No network wins on every table, so several are trained and then weighed (see ensemble_weights.py).
The plan depends on the table's size alone, never on the machine: one seed gives one result.
"""

from dataclasses import dataclass, field, replace
from inspect import signature

import numpy as np

from annlab.fitting.choose import family_named, is_plain, mixes_families
from annlab.nn.architecture import Architecture
from annlab.nn.family import Family
from annlab.nn.mlp import MLP
from annlab.optim.evidence import Prior
from annlab.optim.population import epoch_seconds
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings, Settings

SPARSE = Prior(first_layer_strength=0.3)  # each unit listens to few inputs: sums of simple effects
DEEP = Prior(first_layer_strength=0.5, smoothing=1.5, caution=1.2)
DENSE = Prior(input_strength=0.1, smoothing=1.5)
STIFF = Prior(input_strength=0.3, smoothing=3.0)  # noisy tables with a gentle bend
PLANE = Prior(input_strength=5.0, later_variance=200.0, smoothing=1.0)  # all but linear

# Seconds of one core that the saved model may take for each target, by the table's rows.
ROWS, SECONDS = (85, 1000, 10_000, 100_000), (0.4, 8.0, 27.0, 72.0)
ESSENTIAL = 3  # candidates at the top of the menu that are trained whatever they cost
FREE = 0.6  # seconds, within which no candidate is left out
MOST_MIXED = (3000, 100)  # rows and features up to which `auto` has a Gaussian process
SCORING = 1.25  # all the models that score it may take this many times as long, together


@dataclass(frozen=True)
class Candidate:
    hidden: tuple[int, ...]
    epochs: int
    prior: Prior = field(default_factory=Prior)
    warp: str = "skewed"  # which inputs turn logarithmic: none, spaced, skewed or all
    warp_target: bool = False
    members: int = 8  # on the menu, the most that pay at an effort of 1
    family: str = "mlp"
    screened: bool = False  # whether it sees only the inputs that plainly matter


@dataclass(frozen=True)
class Shape:
    """What the plan knows of a table."""

    rows: int
    features: int
    outputs: int = 1
    skewed: bool = False  # whether the target is non-negative, with a tail of large values
    grouped: bool = False
    designed: bool = False

    @property
    def plentiful(self) -> bool:
        """With so many rows, a few deep networks do as well as many of all kinds."""
        return self.rows >= max(400, 20 * self.features)

    def seconds(self, candidate: Candidate) -> float:
        """About how long one member takes on one core."""
        size = Architecture((self.features, *candidate.hidden, self.outputs), ()).size
        return candidate.epochs * epoch_seconds(size, self.rows * self.outputs)

    def too_slow(self, candidate: Candidate, budget: float) -> bool:
        """Whether it should, and can, be narrowed."""
        most = budget / (3 if self.plentiful else 5)
        return self.seconds(candidate) > max(most, 0.05) and max(candidate.hidden) > 4


def candidates_for(settings: Settings, shape: Shape, scorers: int = 0) -> list[Candidate]:
    """For the saved model, or for one of several `scorers`, which have fewer members."""
    found = _of_family(settings.model.name, settings, shape, scorers)
    if mixes_families(settings) and np.less_equal((shape.rows, shape.features), MOST_MIXED).all():
        determined = shape.features * (shape.features + 3) / 2 < shape.rows and not shape.grouped
        names = ["gp"] + ["bounded_gp"] * (not shape.designed) + ["quadratic"] * determined
        more = [each for name in names for each in _of_family(name, settings, shape, scorers)]
        # Beside the bounded process, one on unwarped inputs adds nothing.
        found += [each for each in more if each.warp != "spaced" or shape.designed]
    return found


def _of_family(name: str, settings: Settings, shape: Shape, scorers: int) -> list[Candidate]:
    model, family = settings.model, family_named(name)
    budget = model.effort * np.exp(np.interp(np.log(shape.rows), np.log(ROWS), np.log(SECONDS)))
    if family is MLP and settings.split.name == "matlab" and is_plain(settings):
        found = [Candidate((10,) if model.layers is None else model.layers, 100)]
    elif family is MLP:
        found = [_sized(each, model, shape, budget) for each in _menu(shape, model.effort)]
    else:
        found = [
            Candidate((), 200, warp=w, members=family.starts, family=name) for w in family.warps
        ]
        found += [replace(found[-1], warp_target=True)] * (shape.skewed and "all" in family.warps)
    if model.transform == "none":
        found = [replace(each, warp="none", warp_target=False) for each in found]
    if plain := is_plain(settings):  # those that differ only in their priors are then one
        found = [replace(each, epochs=100, prior=Prior(), members=1) for each in found]
    found = list(dict.fromkeys(found))

    if plain or (model.members != "auto" and family.starts > 1):  # the best that many are kept
        count = 1 if model.members == "auto" else model.members
        return [replace(each, members=-(-count // len(found))) for each in found]
    if family is not MLP:
        return found
    found = _affordable(found, shape, budget)
    seconds = budget / max(len(found) - 1.5, 1)  # the smallest cost next to nothing
    found = [
        replace(c, members=max(round(min(seconds / shape.seconds(c), c.members * model.effort)), 1))
        for c in found
    ]
    if not scorers:
        return found
    part, spent = min(SCORING / scorers, 0.5), sum(c.members * shape.seconds(c) for c in found)
    found = _affordable(found, shape, part * spent)
    return [replace(each, members=max(round(part * each.members), 1)) for each in found]


def _affordable(menu: list[Candidate], shape: Shape, budget: float) -> list[Candidate]:
    """From the top, as many as can have one member each."""
    paid = np.cumsum([shape.seconds(each) for each in menu]) <= max(budget, FREE)
    return menu[: max(paid.sum(), ESSENTIAL)]


def built(settings: Settings, candidate: Candidate, shape: Shape) -> Family:
    """The candidate's module, as yet without weights."""
    model, family = settings.model, family_named(candidate.family)
    options = model.options | ({"_target_": model._target_} if model._target_ else {})
    if family is MLP:
        options |= {
            "hidden": candidate.hidden,
            "activations": model.activations(len(candidate.hidden)),
        }
    try:
        signature(family).bind(shape.features, shape.outputs, **options)
        if family.__init__ is Family.__init__ and options:
            raise TypeError(f"it takes no {', '.join(options)}")
    except TypeError as error:
        raise UserError(f"model={model.name}: {error}. Leave out that +model key.") from None
    return family(shape.features, shape.outputs, **options)


def _sized(candidate: Candidate, model: ModelSettings, shape: Shape, budget: float) -> Candidate:
    """With the user's layers, or else narrowed until it is affordable."""
    if model.layers is not None:
        return replace(candidate, hidden=model.layers)
    if not isinstance(model.activation, str):
        candidate = replace(candidate, hidden=candidate.hidden[:1])
    while shape.too_slow(candidate, budget):
        hidden = tuple(max(int(0.9 * units), 3) for units in candidate.hidden)
        candidate = replace(candidate, hidden=hidden)
    return candidate


def _menu(shape: Shape, effort: float) -> list[Candidate]:
    """The most useful first. Widths grow with the rows, and so do the epochs that pay."""
    size = max(shape.rows, 40) / 85
    usual = np.interp(shape.rows, (85, 700, 10_000, 100_000), (54, 96, 84, 60))
    epochs = round(usual * effort**0.2)
    wide, narrow = (min(round(10 * size**0.55), 48),), (min(round(10 * size**0.3), 24),)
    deep = (min(round(8 * size**0.26), 28), min(round(4 * size**0.28), 16))
    plane = Candidate((1,), 24, PLANE, "none", members=1)
    stiff = Candidate((3,), epochs * 2 // 3, STIFF, "none", members=2)
    dense = Candidate(narrow, epochs, DENSE, "all")
    logarithmic = [replace(dense, warp_target=True)] * shape.skewed
    if shape.plentiful:
        larger = (round(1.5 * deep[0]), round(1.6 * deep[1]))
        return [
            Candidate(deep, epochs, DEEP, members=3),
            Candidate(deep, epochs, DEEP, "spaced", members=3),
            plane,
            stiff,
            *(replace(each, members=2) for each in logarithmic),
            Candidate(larger, epochs, replace(DEEP, caution=1.4), members=3),
            Candidate(wide, epochs, SPARSE, members=1),
        ]
    return [
        Candidate(deep, epochs, DEEP),
        Candidate(wide, epochs, SPARSE),
        plane,
        Candidate(wide, epochs, replace(SPARSE, later_strength=2.0), "spaced"),
        stiff,
        dense,
        *logarithmic,
    ]
