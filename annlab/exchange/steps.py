"""A model's prediction as a list of steps, which every export and the profiler render.

Steps read and write variables that hold a vector for each row. `features` holds the inputs, with
each category one-hot and each blank as its code, and `inputs` their expansion, if the model has one. `total` starts at zero
and ends as the prediction.

A `Map`'s formula uses + - * /, the functions in FUNCTIONS, the value `x`, and named
constants. That is valid in each of the languages once its names are replaced.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from annlab.constraints.expression import Expression, parse
from annlab.constraints.knowledge import base_and_gate
from annlab.data.donors import LARGEST, powers
from annlab.data.filling import Filling
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.settings.errors import UserError

FUNCTIONS = ("tanh", "exp", "sqrt", "asinh", "sinh", "min", "max")
ACTIVATION_FORMULAS = {
    "tanh": "tanh(x)",
    "sigmoid": "(1 + tanh(x / 2)) / 2",  # 1 / (1 + exp(-x)), which overflows in a spreadsheet
    "linear": "x",
    "relu": "max(x, 0)",
    "satlin": "min(max(x, 0), 1)",
    "satlins": "min(max(x, -1), 1)",
    "gaussian": "exp(-x * x)",
    "square": "x * x",
    "matern": "(1 + sqrt(max(x, 0)) + x / 3) * exp(-sqrt(max(x, 0)))",
}
KNOWN = (
    "min(max(x - code, code - x) * steep, 1)"  # 0 for a blank's code, and 1 for any other number
)
STEEP = 1e100


@dataclass(frozen=True)
class Map:
    """result = source, with `formula` applied to the `columns`."""

    title: str
    result: str
    source: str
    width: int
    formula: str
    columns: np.ndarray
    constants: dict[str, np.ndarray] = field(default_factory=dict)  # each is (columns,)

    @property
    def whole(self) -> bool:
        return len(self.columns) == self.width


@dataclass(frozen=True)
class Layer:
    """result = source @ weights + biases"""

    title: str
    result: str
    source: str
    weights: np.ndarray  # (inputs, units)
    biases: np.ndarray  # (units,)


@dataclass(frozen=True)
class Share:
    """result[columns] += share * source"""

    title: str
    result: str
    source: str
    columns: np.ndarray
    share: float


@dataclass(frozen=True)
class Column:
    """result = source, with one column computed from columns of any variables.

    The column may be the one after the source's last. A value that is not finite is an error.
    """

    title: str  # none of the user's text
    result: str
    source: str
    column: int
    name: str  # the user's name for the column
    formula: Expression
    reads: dict[str, tuple[str, int]]  # the variable and the column of each name in the formula

    def written(self, cell: Callable[[str, int], str], forms: Mapping[str, str]) -> str:
        """The formula in a language that writes a variable's column as `cell` does."""
        return self.formula.written(lambda name: cell(*self.reads[name]), forms)


Step = Map | Layer | Share | Column


def steps_of(model: Model) -> list[Step]:
    if not model.scaled:
        raise UserError(
            "These weights came without their scaling, so they cannot predict. Import them again "
            "with the ranges of the inputs and the target, or export them with format=weights."
        )
    steps: list[Step] = [*expansion_steps(model)]
    source = steps[-1].result if steps else "features"
    count = 0
    for ensemble in model.ensembles:
        members = np.flatnonzero(ensemble.ensemble_weights).tolist()
        steps += input_steps(ensemble, source) if members else []
        for member in members:
            count += 1
            name, share = (
                f"{'Network' if ensemble.is_network else 'Member'} {count}",
                float(ensemble.ensemble_weights[member]),
            )
            steps += layer_steps(ensemble, member, name)
            steps += output_steps(ensemble, name)
            columns = np.array(ensemble.targets)
            steps.append(Share(f"{name}: add its share", "total", "signal", columns, share))
    return [*steps, *known_steps(model, source), *bound_steps(model)]


def known_steps(model: Model, inputs: str = "features") -> Iterator[Column]:
    for place, target in enumerate(model.targets):
        if known := [each for each in model.known if each.target == target]:
            base, gate = base_and_gate(known)
            fitted = Expression("name", name=target)
            formula = Expression("+", (base, Expression("*", (gate, fitted))))
            reads = {name: (inputs, s.start) for name, s in model.expanded.slices.items()}
            reads = {name: reads.get(name, ("total", place)) for name in formula.names}
            title = "Pass through the known values"
            yield Column(title, "total", "total", place, target, formula, reads)


def expansion_steps(model: Model) -> Iterator[Step]:
    source, places, encoding = "features", model.expanded.slices, model.encoding
    if (absent := encoding.with_blanks("absent")).any():
        title, formula = "Replace the numbers that do not apply", f"x + shift * (1 - {KNOWN})"
        codes = {"code": encoding.codes, "steep": np.full(len(absent), STEEP)}
        shift = encoding.typical - encoding.codes
        yield _map(title, "given", source, formula, absent, shift=shift, **codes)
        source = "given"
    if (filling := model.expansion.filling) and filling.estimated.any():
        yield from filling_steps(filling, encoding.owners.tolist(), source)
        source = "inputs"
    for number, (name, formula) in enumerate(model.expansion.derived.items(), 1):
        reads = {each: (source, places[each].start) for each in formula.names}
        title = f"Compute derived input {number}"
        yield Column(title, "inputs", source, places[name].start, name, formula, reads)
        source = "inputs"
    marked = np.flatnonzero(encoding.with_blanks("own")).tolist()
    for column, place in enumerate(marked, len(model.expanded.numeric) - len(marked)):
        name = str(encoding.owners[place])
        yield _column("Mark a blank", "inputs", source, column, name, "1 - k", k=("known", place))


def filling_steps(filling: Filling, names: list[str], given: str) -> Iterator[Step]:
    """`Filling.filled`, from the variable `given` to `inputs`. `known` is 0 for a blank, and else 1.

    `parts` holds the standardised features, their squares and `known`.
    """
    width, wanted, donors = len(names), filling.estimated, filling.donors
    places, every, eye = np.flatnonzero(wanted).tolist(), np.ones(width, bool), np.eye(width)
    codes = {"code": filling.codes, "steep": np.full(width, STEEP)}
    scales = {"offset": filling.offset, "unit": filling.scale}
    yield _map("Find the blanks", "known", given, KNOWN, wanted, **codes)
    yield Layer("Copy the inputs", "parts", given, np.tile(eye, 3), np.zeros(3 * width))

    def part(title: str, formula: str, where: np.ndarray, *blocks: int, **own: np.ndarray) -> Map:
        chosen = np.concatenate([where & (block in blocks) for block in range(3)])
        tiled = {name: np.tile(values, 3) for name, values in own.items()}
        return _map(f"Blanks: {title}", "parts", "parts", formula, chosen, **tiled)

    for warped, x in ((filling.knee > 0, "asinh(x / knee)"), (filling.knee == 0, "x")):
        own = scales | ({"knee": filling.knee} if "knee" in x else {})
        for where, factor, more in (
            (warped & wanted, f" * {KNOWN}", codes),
            (warped & ~wanted, "", {}),
        ):
            if where.any():
                yield part("scale", f"({x} - offset) / unit{factor}", where, 0, 1, **own, **more)
    yield part("square", "x * x", every, 1)
    yield part("find them", KNOWN, wanted, 2, **codes)

    source, offered = "parts", np.zeros((3 * width, 2 * len(places)))
    if len(donors.rows):
        by_known, by_value, by_square = donors.slopes
        slopes = np.vstack([by_value, by_square, by_known * wanted[:, None]])
        yield Layer("Blanks: compare with rows", "signal", source, slopes, ~wanted @ by_known)
        source, each = "signal", np.ones(len(donors.rows), bool)
        formula = f"exp(min(max(x, -{2 * LARGEST:g}), {LARGEST:g}))"
        yield _map("Blanks: weigh those rows", source, source, formula, each)
        offered = np.hstack(list(powers(donors.values)[:2, :, places]))
    doubt = donors.doubt[places]
    yield Layer("Blanks: add up their values", "sums", source, offered, np.append(doubt, 0 * doubt))
    for step in range(len(filling.slopes) + 1):
        if step:
            slopes = np.vstack(
                [filling.slopes[step - 1][:, places], np.zeros((2 * width, len(places)))]
            )
            intercepts = filling.intercepts[step - 1, places]
            yield Layer("Blanks: regress", "signal", "parts", slopes * doubt, intercepts * doubt)
        for number, place in enumerate(places):
            reads = {"k": ("known", place), "z": ("parts", place), "w": ("sums", number)}
            reads |= {"s": ("sums", len(places) + number), "r": ("signal", number)}
            formula = f"k * z + (1 - k) * {'(s + r)' if step else 's'} / w"
            yield _column(
                "Blanks: estimate", "parts", "parts", place, names[place], formula, **reads
            )
        yield part("gather the estimates", "x", wanted, 0)
    yield part("undo the scaling", "x * unit + offset", wanted, 0, **scales)
    if (warped := wanted & (filling.knee > 0)).any():
        yield part("undo the compression", "knee * sinh(x)", warped, 0, knee=filling.knee)
    ends = {"low": filling.limits[0], "high": filling.limits[1]}
    yield part("keep to the measured range", "min(max(x, low), high)", wanted, 0, **ends)
    for place in places:
        reads = {"k": ("known", place), "x": (given, place), "e": ("parts", place)}
        source = given if place == places[0] else "inputs"
        formula = "k * x + (1 - k) * e"
        yield _column("Fill in a blank", "inputs", source, place, names[place], formula, **reads)


def input_steps(ensemble: Ensemble, source: str = "features") -> Iterator[Map]:
    scaling = ensemble.inputs
    if (warped := scaling.knee > 0).any():
        title = "Compress skewed inputs"
        yield _map(title, "scaled", source, "asinh(x / knee)", warped, knee=scaling.knee)
        source = "scaled"
    constants = {"offset": scaling.offset, "unit": scaling.scale}
    every = np.ones_like(warped)
    yield _map("Scale the inputs", "scaled", source, "(x - offset) / unit", every, **constants)


def layer_steps(ensemble: Ensemble, member: int, name: str) -> Iterator[Layer | Map]:
    source = "scaled"
    for number, (weights, biases, activation) in enumerate(ensemble.layers(member), 1):
        title = f"{name}, layer {number}"
        yield Layer(title, "signal", source, weights, biases)
        source = "signal"
        if (formula := ACTIVATION_FORMULAS[activation]) != "x":
            every = np.ones(len(biases), bool)
            yield _map(f"{title}: {activation}", source, source, formula, every)


def output_steps(ensemble: Ensemble, name: str) -> Iterator[Map]:
    scaling = ensemble.outputs
    warped = scaling.knee > 0
    constants = {"offset": scaling.offset, "unit": scaling.scale}
    title, every = f"{name}: undo the target's", np.ones_like(warped)
    yield _map(f"{title} scaling", "signal", "signal", "x * unit + offset", every, **constants)
    if warped.any():
        formula = "knee * sinh(x)"
        yield _map(f"{title} compression", "signal", "signal", formula, warped, knee=scaling.knee)


def bound_steps(model: Model) -> Iterator[Map]:
    for name, function, bound in zip(("lowest", "highest"), ("max", "min"), model.bounds):
        if (finite := np.isfinite(bound)).any():
            title, formula = f"Keep to the {name} possible value", f"{function}(x, {name})"
            yield _map(title, "total", "total", formula, finite, **{name: bound})


def _map(
    title: str, result: str, source: str, formula: str, where: np.ndarray, **constants: np.ndarray
) -> Map:
    chosen = {name: values[where].astype(float) for name, values in constants.items()}
    return Map(title, result, source, len(where), formula, np.flatnonzero(where), chosen)


def _column(
    title: str,
    result: str,
    source: str,
    column: int,
    name: str,
    text: str,
    **reads: tuple[str, int],
) -> Column:
    formula = parse(text, list(reads), title)
    return Column(
        title, result, source, column, name, formula, {n: reads[n] for n in formula.names}
    )


def spell(formula: str, names: Mapping[str, str]) -> str:
    """`formula` in another language. Names that `names` lacks stay as they are."""
    return re.sub(r"[a-z]+", lambda found: names.get(found[0], found[0]), formula)
