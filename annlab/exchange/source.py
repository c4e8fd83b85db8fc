"""What several exports say about a model, and how they write it down."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files

import numpy as np

from annlab.data.encoding import BLANK, Input
from annlab.exchange.operations import Distance, Step
from annlab.io.wording import listed
from annlab.model.model import Model

SIMULATED = "It was fitted to simulated data, not to measurements."
NO_INTERVAL = (
    "Some intervals are NaN: an empty input was estimated, or this model has none. "
    "annlab predict gives the interval for a row with empty inputs."
)


def template(name: str) -> str:
    return (files("annlab.exchange") / "templates" / name).read_text("utf-8")


def about(model: Model, named: bool = False) -> list[str]:
    """The sentences at the head of every export.

    They hold none of the user's text, unless the inputs are `named`, as a workbook's cells allow.
    """
    sentences = [f"Written by annlab. The model is {model.describe()}."]
    if model.simulated:
        sentences.append(SIMULATED)
    units = [f"input {n} is in {c.unit}" for n, c in enumerate(model.encoding.inputs, 1) if c.unit]
    units += [f"output {n} is in {u}" for n, u in enumerate(model.target_units.values(), 1) if u]
    if units:
        sentences.append(re.sub(r"[^\w %°/^.,-]", " ", f"As in training, {', '.join(units)}."))
    if open_ := _inputs(model, named, lambda column: blank_of(column) is not None):
        sentences.append(f"As in training, {open_} may be empty.")
    estimated = _inputs(model, named, lambda c: c.blank and c.blank.meaning in ("unknown", "own"))
    if estimated and model.calibration:
        sentences.append(
            f"Blanks in {estimated} are estimated. A row with one has no interval here; "
            "annlab predict gives it."
        )
    for outlier in model.outliers:
        place = model.targets.index(outlier.target) + 1
        unnamed = replace(outlier, target=f"output {place}" if len(model.targets) > 1 else "value")
        numbers = ", ".join(f"{value:g}" for value in outlier.features[model.encoding.numeric])
        where = f" That row's numeric inputs are {numbers}." if numbers else ""
        sentences.append(f"Do not rely on it near {unnamed}.{where}")
    return sentences


def _inputs(model: Model, named: bool, chosen: Callable[[Input], object]) -> str:
    """Such as "inputs 2 and 5", or with their names; empty if none is chosen."""
    inputs = enumerate(model.encoding.inputs, 1)
    found = [each.name if named else str(number) for number, each in inputs if chosen(each)]
    return f"input{'s' * (len(found) > 1)} {listed(found, len(found))}" if found else ""


def blank_of(column: Input) -> float | str | None:
    """The number or the level that an empty cell becomes, if training had any."""
    return column.blank.code if column.blank else BLANK if BLANK in column.levels else None


def ranges(model: Model) -> list[tuple[float, float] | None]:
    """Each input's training range; None for a category, or if it is unknown."""
    if (domain := model.domain) is None:
        return [None] * len(model.encoding.inputs)
    ends = dict(zip(model.encoding.owners, zip(domain.low.tolist(), domain.high.tolist())))
    return [None if column.levels else ends[column.name] for column in model.encoding.inputs]


def palette(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, and the place of each value among them. Training rows repeat most."""
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, places.reshape(values.shape)


def number_lines(values: np.ndarray) -> list[str]:
    """The values with all their digits, separated by commas."""
    texts = [repr(value or 0) for value in values.tolist()]
    count = 88 // (max(map(len, texts), default=0) + 2)
    lines = [", ".join(texts[start : start + count]) for start in range(0, len(texts), count)]
    return [f"{line}," for line in lines[:-1]] + lines[-1:]


def repeats(steps: Sequence[Step]) -> Iterator[tuple[Step, bool]]:
    """Each step, and whether it measures distances from the centres that were last written."""
    last = None
    for step in steps:
        yield step, isinstance(step, Distance) and step.centres is last
        last = step.centres if isinstance(step, Distance) else last
