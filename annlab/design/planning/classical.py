"""The classical designs that suit a set of factors. Each kind lists its usual one first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import comb, prod

import numpy as np
import pydoe

from annlab.design.planning.factors import Factor, decimals_for
from annlab.design.planning.fractions import fraction, resolution
from annlab.design.planning.region import Region
from annlab.io.units import unit_in
from annlab.io.wording import listed
from annlab.settings.errors import UserError
from annlab.settings.plan import MOST_RUNS, PlanSettings

ROMAN = dict(enumerate(["III", "IV", "V", "VI", "VII", "VIII or more"], 3))
CUBES = {5: 16, 6: 32, 7: 64, 8: 64, 9: 128, 10: 128, 11: 128}  # the fewest runs of resolution V
Built = tuple[str, np.ndarray]  # a name, and the runs in real units


@dataclass(frozen=True)
class Layout:
    size: int  # its runs, without those that are added at the centre
    build: Callable[[], Built]
    centre: int = 0  # how many are usually added
    fewest_centre: int = 0  # without which its model cannot be fitted
    note: str = ""


def factorial(region: Region, settings: PlanSettings) -> Iterator[Layout]:
    factors = region.factors
    levels = [each.levels or (each.low, each.high) for each in factors]
    size = prod(map(len, levels))
    if size <= MOST_RUNS:
        yield Layout(size, lambda: ("Full factorial", np.array(list(product(*levels)))))
    for runs in (64, 128, 256, 32, 16, 8, 4) if size == 2 ** len(factors) else ():
        if len(factors) < runs < size:
            yield Layout(runs, partial(_fraction, factors, runs))


def _fraction(factors: list[Factor], runs: int) -> Built:
    count = len(factors)
    name = f"Fractional factorial 2^({count}-{count - runs.bit_length() + 1})"
    name += f" of resolution {ROMAN[resolution(count, runs)]}"
    return name, _real(factors, fraction(count, runs))


def screening(region: Region, settings: PlanSettings) -> Iterator[Layout]:
    factors = region.factors
    if region.relations or any(len(each.labels) > 2 for each in factors):
        return
    count, numbers = len(factors), len(region.numeric)
    definitive = []
    if numbers and all(len(f.levels) < 4 for f in factors):
        order = np.argsort(np.argsort([bool(each.labels) for each in factors], kind="stable"))
        for fake in range(max(6 - count, 0), max(6 - count, 0) + 7):
            coded = pydoe.definitive_screening_design(numbers, count - numbers, n_fake_factors=fake)
            name = "Definitive screening design"
            definitive.append(Layout(len(coded), partial(_named, name, factors, coded[:, order])))
    two_level = [
        Layout(runs, partial(_two_level, factors, runs))
        for runs in range(4 * (count // 4 + 1), 49, 4)
        if runs <= 2**count
    ]
    few = count <= 12 and 2 * numbers > count
    yield from [*definitive, *two_level] if few else [*two_level, *definitive]


def _two_level(factors: list[Factor], runs: int) -> Built:
    """Where the runs are a power of two, Plackett and Burman's design is a regular fraction."""
    if runs == 2 ** len(factors):
        return _named("Full factorial", factors, pydoe.ff2n(len(factors)))
    if runs.bit_count() == 1:
        return _fraction(factors, runs)
    return _named("Plackett-Burman design", factors, pydoe.pbdesign(runs - 1)[:, : len(factors)])


def fold_over(region: Region, points: np.ndarray) -> Iterator[Layout]:
    """The mirror image of two-level runs, which frees the main effects from the interactions."""
    places = region.places(points)
    corners = points[np.isin(places, (0, 1)).all(axis=1)]
    if 2 * len(corners) > len(points):
        yield Layout(len(corners), lambda: ("Fold-over", region.low + region.high - corners))


def central_composite(region: Region, settings: PlanSettings) -> Iterator[Layout]:
    factors = _numbers(region, "central_composite", 2, max(CUBES))
    count = len(factors)
    for cube in dict.fromkeys([CUBES.get(count, 2**count), 2 ** min(count, 7)]):
        alpha, axial, note = cube**0.25, settings.axial or "rotatable", ""
        if not settings.axial:
            if any(len(each.levels) == 3 for each in factors):
                axial = "face"
            elif impossible := [each.name for each in factors if _oversteps(each, alpha)]:
                axial = "face"
                note = (
                    f"A rotatable design would take {listed(impossible)} past zero or 100%, so the "
                    "axial runs are on the faces. axial=inscribed is rotatable inside the ranges."
                )
        if axial == "rotatable":
            note = (
                f"The ranges are the corners, and the axial runs lie beyond them, at {alpha:.4g} "
                "in coded units. axial=face or axial=inscribed stays inside."
            )
        corners = pydoe.ff2n(count) if cube == 2**count else fraction(count, cube)
        star = pydoe.star(count)[0] * (1 if axial == "face" else alpha)
        coded = np.vstack([corners, star]) / (alpha if axial == "inscribed" else 1)
        name = {"face": "Face-centred", "inscribed": "Inscribed rotatable"}.get(axial, "Rotatable")
        name += " central composite design" + " on a fractional cube" * (cube < 2**count)
        centre = 3 if axial == "face" else 5 if count == 2 else 6
        yield _crossed(region, name, coded, centre, axial != "face", note)


def _oversteps(factor: Factor, alpha: float) -> bool:
    low, high = factor.real(np.array([-alpha, alpha]))
    percentage = "%" in unit_in(factor.name) or unit_in(factor.name) in ("pct", "percent")
    crosses = low < 0 <= factor.low or (percentage and factor.high <= 100 < high)
    return bool(crosses and not factor.levels)


def box_behnken(region: Region, settings: PlanSettings) -> Iterator[Layout]:
    count = len(_numbers(region, "box_behnken", 3, 12))
    coded = pydoe.bbdesign(count, center=0)
    yield _crossed(region, "Box-Behnken design", coded, 3 if count < 5 else 6, True)


def mixture(region: Region, settings: PlanSettings) -> Iterator[Layout]:
    if not region.simplex:
        return
    count = len(region.factors)

    def blends(name: str, *parts: Callable[[], np.ndarray]) -> Built:
        return name, region.blends(np.vstack([part() for part in parts]))

    lattice = partial(pydoe.simplex_lattice_design, count)
    name = f"Simplex lattice {{{count},2}} with axial check blends"
    parts = partial(lattice, 2), lambda: pydoe.mixture_axial_design(count)[1:]
    yield Layout(comb(count + 1, 2) + count, partial(blends, name, *parts), centre=3)
    centroid = partial(pydoe.simplex_centroid_design, count)
    yield Layout(2**count - 1, partial(blends, "Simplex centroid design", centroid))
    for degree in (2, 3):
        name = f"Simplex lattice {{{count},{degree}}}"
        size = comb(count + degree - 1, degree)
        yield Layout(size, partial(blends, name, partial(lattice, degree)))


LAYOUTS = {
    each.__name__: each for each in (factorial, screening, central_composite, box_behnken, mixture)
}


def _numbers(region: Region, kind: str, fewest: int, most: int) -> list[Factor]:
    if not fewest <= len(region.numeric) <= most:
        raise UserError(
            f"kind={kind} takes {fewest} to {most} numeric factors, but there are "
            f"{len(region.numeric)}. Use kind=auto, or kind=optimal."
        )
    return [region.factors[place] for place in region.numeric]


def _crossed(
    region: Region, name: str, coded: np.ndarray, centre: int, needs_centre: bool, note: str = ""
) -> Layout:
    """A design in the numeric factors, once for each combination of the categories."""
    others = [place for place, each in enumerate(region.factors) if each.labels]
    levels = [region.factors[place].levels for place in others]
    copies = prod(map(len, levels))

    def build() -> Built:
        numbers = _real([region.factors[place] for place in region.numeric], coded)
        points = np.empty((copies * len(coded), len(region.factors)))
        points[:, region.numeric] = np.tile(numbers, (copies, 1))
        points[:, others] = np.repeat(list(product(*levels)), len(coded), axis=0)
        return name + ", repeated for each category" * (copies > 1), points

    return Layout(copies * len(coded), build, max(centre, 2 * copies), int(needs_centre), note)


def _named(name: str, factors: list[Factor], coded: np.ndarray) -> Built:
    return name, _real(factors, coded)


def _real(factors: list[Factor], coded: np.ndarray) -> np.ndarray:
    """Listed levels take the coded ones' places in turn; a two-level design uses only the ends."""
    columns = []
    for factor, column in zip(factors, coded.T):
        values, used = factor.real(column), np.unique(column)
        if factor.levels and len(used) > 2:
            if len(used) != len(factor.levels):
                raise UserError(
                    f"This design sets {factor.name!r} to {len(used)} levels, but it has "
                    f"{len(factor.levels)}. Give it a range, [low,high], or use kind=optimal."
                )
            values = np.array(factor.levels)[np.searchsorted(used, column)]
        rounded = values.round(decimals_for(factor.high - factor.low) + 1)
        columns.append(np.where(np.isin(column, (-1, 0, 1)) | bool(factor.levels), values, rounded))
    return np.column_stack(columns)
