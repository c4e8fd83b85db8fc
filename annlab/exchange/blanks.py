"""The steps that fill blanks in and mark them. A blank arrives as its `Blank.code`."""

from collections.abc import Iterator

import numpy as np

from annlab.data.donors import LARGEST, powers
from annlab.data.encoding import Encoding
from annlab.data.filling import Filling
from annlab.exchange.operations import Column, Layer, Map, Step, computed, each, mapped
from annlab.model.model import Model

KNOWN = "min(max(x - code, code - x) * steep, 1)"  # 0 for a blank, and 1 for any other number
STEEP = 1e100


def blank_steps(model: Model) -> Iterator[Step]:
    """From `features` to the last step's result, which has a number in each blank."""
    source, encoding = "features", model.encoding
    if (absent := encoding.with_blanks("absent")).any():
        title, formula = "Replace the numbers that do not apply", f"x + shift * (1 - {KNOWN})"
        codes = {"code": encoding.codes, "steep": np.full(len(absent), STEEP)}
        shift = encoding.typical - encoding.codes
        yield mapped(title, "given", source, formula, absent, shift=shift, **codes)
        source = "given"
    if (filling := model.expansion.filling) and filling.estimated.any():
        yield from _estimates(filling, encoding.owners.tolist(), source)


def causes(encoding: Encoding) -> np.ndarray:
    """(features, features) in a number's column, those of which one is not 0 where it applies."""
    width = len(encoding.numeric)
    return encoding.absent(np.zeros((1, width))) & ~encoding.absent(np.eye(width))


def gap_steps(encoding: Encoding) -> Iterator[Step]:
    """`Encoding.gaps`, as the variable `gaps`."""
    coded, present = np.isfinite(encoding.codes), causes(encoding).astype(float)
    codes, width = np.nan_to_num(encoding.codes), len(coded)
    yield Layer("The numbers that apply", "part", "features", present, 1 - present.max(axis=0))
    formula = "coded * (1 - sign(x - code) * sign(x - code)) * sign(part * part)"
    yield each("Blanks that hide one", "gaps", "features", width, formula, coded=coded, code=codes)


def mark_steps(model: Model) -> Iterator[Column]:
    encoding, source = model.encoding, "inputs"
    marked = np.flatnonzero(encoding.with_blanks("own")).tolist()
    for column, place in enumerate(marked, len(model.expanded.numeric) - len(marked)):
        name = str(encoding.owners[place])
        yield computed("Mark a blank", "inputs", source, column, name, "1 - k", k=("known", place))


def _estimates(filling: Filling, names: list[str], given: str) -> Iterator[Step]:
    """`Filling.filled`, from `given` to `inputs`. `known` is 0 for a blank, and else 1.

    `parts` holds the standardised features, their squares and `known`.
    """
    width, wanted, donors = len(names), filling.estimated, filling.donors
    places, every, eye = np.flatnonzero(wanted).tolist(), np.ones(width, bool), np.eye(width)
    codes = {"code": filling.codes, "steep": np.full(width, STEEP)}
    scales = {"offset": filling.offset, "unit": filling.scale}
    yield mapped("Find the blanks", "known", given, KNOWN, wanted, **codes)
    yield Layer("Copy the inputs", "parts", given, np.tile(eye, 3), np.zeros(3 * width))

    def part(title: str, formula: str, where: np.ndarray, *blocks: int, **own: np.ndarray) -> Map:
        chosen = np.concatenate([where & (block in blocks) for block in range(3)])
        tiled = {name: np.tile(values, 3) for name, values in own.items()}
        return mapped(f"Blanks: {title}", "parts", "parts", formula, chosen, **tiled)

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
        source, rows = "signal", np.ones(len(donors.rows), bool)
        formula = f"exp(min(max(x, -{2 * LARGEST:g}), {LARGEST:g}))"
        yield mapped("Blanks: weigh those rows", source, source, formula, rows)
        offered = np.hstack(list(powers(donors.values)[:2, :, places]))
    fallback = donors.fallback[places]
    yield Layer(
        "Blanks: add up their values", "sums", source, offered, np.append(fallback, 0 * fallback)
    )
    for step in range(len(filling.slopes) + 1):
        if step:
            slopes = np.vstack(
                [filling.slopes[step - 1][:, places], np.zeros((2 * width, len(places)))]
            )
            intercepts = filling.intercepts[step - 1, places]
            yield Layer(
                "Blanks: regress", "signal", "parts", slopes * fallback, intercepts * fallback
            )
        for number, place in enumerate(places):
            reads = {"k": ("known", place), "z": ("parts", place), "w": ("sums", number)}
            reads |= {"s": ("sums", len(places) + number), "r": ("signal", number)}
            formula = f"k * z + (1 - k) * {'(s + r)' if step else 's'} / w"
            yield computed(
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
        yield computed("Fill in a blank", "inputs", source, place, names[place], formula, **reads)
