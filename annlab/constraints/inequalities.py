"""Inequality constraints, as on the masses of a concrete mix, which fill about one cubic metre.

Each has two extents. A recipe keeps to the usual one, as a search would otherwise end on the
sloppiest row. A new row need only be within a wider band, so that ordinary ones raise no alarm.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from math import comb, inf

import numpy as np

from annlab.constraints.factors import decided_by
from annlab.constraints.formula import Formula
from annlab.constraints.linear import BY_CHANCE, TYPED, LinearEquality, independent
from annlab.data.curves import equal_rows, fingerprints
from annlab.data.encoding import Encoding

NARROWEST = 0.2  # margin of a band, in standard deviations
THIN = 0.1  # a variance, of inputs that each have 1
USUAL = 2.5  # standard deviations
WIDER = 2.0  # how many times a new row's ratio may go beyond the usual ones


@dataclass(frozen=True)
class Inequality:
    """least <= features @ direction <= greatest"""

    direction: np.ndarray  # (features,)
    least: float
    greatest: float
    inputs: tuple[str, ...] = ()  # those that matter to it

    def misfit(self, features: np.ndarray) -> np.ndarray:
        """(rows,) zero within the limits."""
        across = features @ self.direction
        return across - across.clip(self.least, self.greatest)

    def slopes(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) of the misfit, outside the limits."""
        return np.broadcast_to(self.direction, features.shape)


def band_along(rows: np.ndarray, direction: np.ndarray) -> Inequality:
    """The rows' extent in a direction, which counts in standard deviations, with room for more."""
    across = rows @ direction
    # The more inputs a direction was fitted to, the thinner it looks in the rows that gave it.
    share = 0.25 + 4 * np.count_nonzero(direction) / len(rows)
    margin = max(share * np.ptp(across), NARROWEST)
    return Inequality(direction, across.min() - margin, across.max() + margin)


def find_inequalities(
    rows: np.ndarray,
    encoding: Encoding,
    linear: Sequence[LinearEquality],
    formulas: Sequence[Formula],
) -> tuple[tuple[Inequality, ...], list[Inequality]]:
    """The constraints of these distinct rows: to their usual extents, and as wider bands."""
    names = encoding.owners
    # What an equality already gives would only be found again, and less exactly.
    free = encoding.numeric & (np.ptp(rows, axis=0) > 0)
    free[[formula.subject for formula in formulas]] = False
    indices = np.flatnonzero(independent(free, linear))
    properties = list(_properties(rows, indices, encoding, names))
    found = [*_thin_directions(rows, indices, names), *_absent_together(rows, indices, names)]
    inequalities = (*properties, *(inequality for inequality, _ in found if inequality))
    return inequalities, [band for _, band in found if band]


def _properties(
    rows: np.ndarray, indices: np.ndarray, encoding: Encoding, names: np.ndarray
) -> Iterator[Inequality]:
    """Numbers that a category's level decides, as a material does its density.

    They need no band, since the domain already keeps a level to the values that it was measured at.
    """
    for column in (column for column in encoding.inputs if column.levels):
        marks = encoding.slices[column.name]
        decided, first = decided_by(rows, marks)
        for place in indices[decided[indices]]:
            direction = np.eye(rows.shape[1])[place]
            direction[marks] = -rows[first, place] @ rows[first, marks]
            yield Inequality(direction, 0.0, 0.0, (column.name, str(names[place])))


def _thin_directions(
    rows: np.ndarray, indices: np.ndarray, names: np.ndarray
) -> Iterator[tuple[Inequality | None, Inequality]]:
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
        across, reach = rows @ direction, USUAL * np.sqrt(variance)
        usual = np.clip(across.mean() + np.array([-reach, reach]), across.min(), across.max())
        parts = indices[np.abs(component) > 0.2 * np.abs(component).max()]
        inputs = tuple(names[parts].tolist())
        # The settings of a few curves line up by luck, however many rows the curves have.
        points = equal_rows(fingerprints(rows[:, parts].T)).max() + 1
        real = points >= 2 * len(indices) + 4 and variance < thin(points)
        inequality = Inequality(direction, usual[0], usual[1], inputs) if real else None
        yield inequality, band_along(rows, direction)


def _absent_together(
    rows: np.ndarray, indices: np.ndarray, names: np.ndarray
) -> Iterator[tuple[Inequality, Inequality | None]]:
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
            inputs = tuple(names[list(pair)].tolist())
            for one, other in permutations(pair):
                own, others = present[:, one], present[:, other]
                most = (own / others).max() if rising else own.max() / others.min()
                alone, beside = np.eye(rows.shape[1])[[one, other]]
                band = Inequality(alone - WIDER * most * beside, -inf, TYPED * own.max())
                yield Inequality(alone - most * beside, -inf, 0.0, inputs), band if rising else None
