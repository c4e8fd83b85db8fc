"""Inequality constraints, as on the masses of a concrete mix, which fill about one cubic metre.

Each has two extents. A recipe keeps to the usual one, as a search would otherwise end on the
sloppiest row. A new row need only be within a wider band, so that ordinary ones raise no alarm.
Bands also cut off empty parts of the ranges, which distance would miss among many inputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, permutations, product
from math import comb, inf
from typing import ClassVar

import numpy as np

from annlab.constraints.constraint import TYPED, Constraint
from annlab.constraints.expression import quoted
from annlab.constraints.factors import decided_by
from annlab.constraints.linear import BY_CHANCE, independent
from annlab.constraints.setting import weighted_sum
from annlab.data.encoding import Encoding
from annlab.data.equal_rows import equal_rows, fingerprints

CORRELATED = 0.7  # from here on, two inputs leave some combinations out however few the rows
PARTNERS = 3  # of each input, the most correlated ones
MARGIN = 0.05  # of an input's range, beyond the values that a category was measured at
MOST_LOST = 0.01  # the share of fresh rows that the categories' limits may exclude
NARROWEST = 0.2  # margin of a band, in standard deviations
THIN = 0.1  # a variance, of inputs that each have 1
USUAL = 2.5  # standard deviations
MOST_TERMS = 15  # of an inequality that is written out
WIDER = 2.0  # how many times a new row's ratio may go beyond the usual ones


@dataclass(frozen=True)
class Inequality:
    """least <= features @ direction <= greatest"""

    direction: np.ndarray  # (features,)
    least: float
    greatest: float
    inputs: tuple[str, ...] = ()  # those that matter to it
    usual: ClassVar[bool] = True  # as in `Constraint`

    def meets(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """(...) whether it holds anywhere in each box, whose ends are (..., features)."""
        least, most = np.sort([low * self.direction, high * self.direction], axis=0).sum(axis=-1)
        return (least <= self.greatest) & (most >= self.least)


def _band(rows: np.ndarray, direction: np.ndarray) -> Inequality:
    """The rows' extent in a direction, which counts in standard deviations, with room for more."""
    across = rows @ direction
    # The more inputs a direction was fitted to, the thinner it looks in the rows that gave it.
    share = 0.25 + 4 * np.count_nonzero(direction) / len(rows)
    margin = max(share * np.ptp(across), NARROWEST)
    return Inequality(direction, across.min() - margin, across.max() + margin)


def find_inequalities(
    rows: np.ndarray, encoding: Encoding, equalities: Sequence[Constraint]
) -> tuple[list[str], list[Inequality], list[Inequality]]:
    """The usual extents of these distinct rows, and their wider bands.

    The first are entries of `dataset.constraints`. The second are those that no formula can say,
    as they name a level or very many inputs.
    """
    names = encoding.owners
    varied = encoding.numeric & (np.ptp(rows, axis=0) > 0)
    # What an equality already gives would only be found again, and less exactly.
    computed = [each.indices[-1] if each.subject is None else each.subject
                for each in equalities if not each.is_linear]  # fmt: skip
    linear = [each for each in equalities if each.is_linear]
    free = np.flatnonzero(independent(varied & ~np.isin(np.arange(len(varied)), computed), linear))
    every = np.flatnonzero(varied)
    found = [*_thin_directions(rows, free, names), *_absent_together(rows, free, names)]
    texts = [each for each, _ in found if isinstance(each, str)]
    unnamed = [each for each, _ in found if isinstance(each, Inequality)]
    bands = [*(band for _, band in found if band), *_of_correlations(rows, every)]
    unnamed += _properties(rows, free, encoding)
    return texts, unnamed, bands + _of_levels(rows, every, encoding)


def _properties(rows: np.ndarray, indices: np.ndarray, encoding: Encoding) -> Iterator[Inequality]:
    """Numbers that a category's level decides, as a material does its density.

    They need no band, since the domain already keeps a level to the values that it was measured at.
    """
    for column in (column for column in encoding.inputs if column.levels):
        marks = encoding.slices[column.name]
        decided, first = decided_by(rows, marks)
        for place in indices[decided[indices]]:
            direction = np.eye(rows.shape[1])[place]
            direction[marks] = -rows[first, place] @ rows[first, marks]
            yield Inequality(direction, 0.0, 0.0, (column.name, str(encoding.owners[place])))


def _thin_directions(
    rows: np.ndarray, indices: np.ndarray, names: np.ndarray
) -> Iterator[tuple[str | Inequality | None, Inequality]]:
    """The principal components in which the rows hardly vary."""

    def thin(points: int) -> float:
        """Chance gives variances down to (1 - sqrt(inputs / points))^2 (Marchenko and Pastur)."""
        return min(THIN, max(1 - np.sqrt(len(indices) / points), 0) ** 2 / 4)

    if not 1 < len(indices) <= len(rows) / 2:
        return
    variances, components = np.linalg.eigh(np.corrcoef(rows[:, indices].T))
    for variance, component in zip(variances, components.T):
        if not 1e-6 < variance < thin(len(rows)):
            continue
        direction = np.zeros(rows.shape[1])
        direction[indices] = component / rows[:, indices].std(axis=0)
        parts = indices[np.abs(component) > 0.2 * np.abs(component).max()]
        # The settings of a few curves line up by luck, however many rows the curves have.
        points = equal_rows(fingerprints(rows[:, parts].T)).max() + 1
        real = points >= 2 * len(indices) + 4 and variance < thin(points)
        yield _usual(rows, direction, names) if real else None, _band(rows, direction)


def _usual(rows: np.ndarray, direction: np.ndarray, names: np.ndarray) -> str | Inequality:
    """The rows' usual extent in a direction, in the units of the input that matters most to it."""

    def extent(direction: np.ndarray) -> np.ndarray:
        across = rows @ direction
        reach = USUAL * across.std() * np.array([-1, 1])
        return np.clip(across.mean() + reach, across.min(), across.max())

    sizes = np.abs(direction) * rows.std(axis=0)
    matter = sizes > 0.2 * (rows @ direction).std()  # any other widens it by 2% at most
    if matter.sum() > MOST_TERMS:
        inputs = tuple(names[sizes > 0.2 * sizes.max()].tolist())
        low, high = extent(direction)
        return Inequality(direction, low, high, inputs)
    weights = np.array([float(f"{w:.3g}") for w in matter * direction / direction[sizes.argmax()]])
    ends = extent(weights)
    decimals = 2 - int(np.floor(np.log10(np.ptp(ends))))
    least, greatest = (f"{round(end, decimals):.12g}" for end in ends)
    return f"usually {least} <= {weighted_sum(zip(weights, names.tolist()), 3)} <= {greatest}"


def _absent_together(
    rows: np.ndarray, indices: np.ndarray, names: np.ndarray
) -> Iterator[tuple[str, Inequality | None]]:
    """Two inputs that are zero in the same rows, as an additive's mass and its volume or size.

    Each is at most some multiple of the other: the largest ratio if they rise together, and else
    that of their ranges' ends, which guides a recipe but refuses no row.
    """
    alike: dict[bytes, list[int]] = {}
    for place in indices[rows[:, indices].min(axis=0) == 0]:
        alike.setdefault((rows[:, place] > 0).tobytes(), []).append(place)
    for group in alike.values():
        present = rows[rows[:, group[0]] > 0]
        ways = comb(min(len(rows), 200), min(len(present), len(rows) - len(present), 100))
        # Each is compared with the first of its group, which constrains them all.
        for pair in ((group[0], other) for other in group[1:]):
            logs = np.log(np.unique(present[:, pair], axis=0))
            rising = len(logs) > 5 and np.diff(logs).std() < logs.std(axis=0).min() / 3
            if len(logs) <= 5 or not (rising or ways * BY_CHANCE > len(indices)):
                continue
            for one, other in permutations(pair):
                own, others = present[:, one], present[:, other]
                most = (own / others).max() if rising else own.max() / others.min()
                alone, beside = np.eye(rows.shape[1])[[one, other]]
                band = Inequality(alone - WIDER * most * beside, -inf, TYPED * own.max())
                # The multiple is never rounded down.
                multiple = weighted_sum([(1.0005 * most, str(names[other]))], 4)
                yield f"usually {quoted(str(names[one]))} <= {multiple}", band if rising else None


def _of_correlations(rows: np.ndarray, indices: np.ndarray) -> list[Inequality]:
    """The band that two inputs fill if their correlation is strong or beyond chance."""
    spread = rows[:, indices].std(axis=0)
    standard = (rows[:, indices] - rows[:, indices].mean(axis=0)) / spread
    correlation = standard.T @ standard / len(rows)
    partners = np.argsort(-np.abs(correlation - np.eye(len(indices))), axis=1)[:, :PARTNERS]
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(partners) for j in row if i != j}
    alone = np.eye(rows.shape[1])[indices] / spread[:, None]
    return [
        _band(rows, alone[first] - np.sign(correlation[first, second]) * alone[second])
        for first, second in sorted(pairs)
        if abs(correlation[first, second]) > min(CORRELATED, 4 / np.sqrt(len(rows)))
    ]


def _of_levels(rows: np.ndarray, indices: np.ndarray, encoding: Encoding) -> list[Inequality]:
    """Each level keeps to the values that it was measured at, unless these were left to chance.

    A limit is tried by leaving each row out: it loses a row that stands alone at its level's end.
    The inputs that lose fewest are taken, while they lose at most MOST_LOST of the rows together.
    """
    categories = [np.r_[encoding.slices[c.name]] for c in encoding.inputs if c.levels]
    low, span = rows[:, indices].min(axis=0), np.ptp(rows[:, indices], axis=0)
    unit = (rows[:, indices] - low) / span
    lost = np.zeros(len(indices))
    pushes = np.zeros((2, rows.shape[1], len(indices)))  # from a level's two ends to the range's
    for level in chain(*categories):
        own = np.sort(unit[rows[:, level] > 0.5], axis=0)
        if len(own) > 2:  # fewer rows say nothing about a range
            lost += (own[[1, -1]] - own[[0, -2]] > MARGIN).sum(axis=0)
            pushes[:, level] = -own[0], 1 - own[-1]
    order = np.argsort(lost, kind="stable")
    taken = order[np.cumsum(lost[order]) <= MOST_LOST * len(rows)]
    bands = []
    for index, levels, push in product(taken, categories, pushes):
        if np.abs(push[levels, index]).max() > MARGIN:
            # The input, as a share of its range and pushed by its row's level, stays in that range.
            direction, start = np.zeros(rows.shape[1]), low[index] / span[index]
            direction[indices[index]], direction[levels] = 1 / span[index], push[levels, index]
            bands.append(Inequality(direction, start - MARGIN, start + 1 + MARGIN))
    return bands
