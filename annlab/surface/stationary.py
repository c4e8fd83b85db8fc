"""Where the surface is level, and its shape there: the canonical analysis."""

from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np

from annlab.surface.equation import polynomial
from annlab.surface.fitted import Surface

MOST_POINTS = 12  # one for each combination of the categories that change the shape
RIDGE = 0.05  # an eigenvalue below this share of the largest is nearly flat


@dataclass(frozen=True)
class StationaryPoint:
    nature: str  # "maximum", "minimum" or "saddle point"; or "ridge", which has no single point
    at: dict[str, Any]  # in real units; a category that only shifts the surface is averaged
    coded: dict[str, float]  # of the inputs that were solved for; the others in `at` were held
    value: float
    inside: bool  # whether it lies in the region that the runs cover
    eigenvalues: np.ndarray  # of the second-order coefficients, in coded units, rising

    @property
    def nearly_ridge(self) -> bool:
        sizes = np.abs(self.eigenvalues)
        return bool(sizes.min() < RIDGE * sizes.max())


def stationary_points(surface: Surface, features: np.ndarray) -> list[StationaryPoint]:
    """With y = c + b'x + x'Bx, it is x = -B^-1 b / 2 (Box and Wilson, 1951).

    There is none unless the surface has a square, or a mixture's product, of its own. Inputs in
    which it cannot bend are held at their centre.
    """
    coding, coded = surface.coding, surface.coding.coded(features)
    encoding, mixture = coding.encoding, list(coding.mixture)
    terms = surface.fit.terms
    if not any(t.kind == "square" or (t.kind == "product" and not t.parents) for t in terms):
        return []
    form = np.zeros((coded.shape[1],) * 2)  # y = z' form z, for z = [coded, 1]
    for key, weights in polynomial(surface).items():
        form[(*key, -1, -1)[:2]] += weights @ surface.fit.coefficients / 2
    form += form.T

    bent = {i for t in terms if t.kind == "square" for i, _ in t.columns[0]}
    bent |= {i for t in terms if t.kind == "product" for c in t.columns for p in c for i in p}
    pooled = {i for t in terms if t.kind == "curvature" for i, _ in t.columns[0]}
    free = [i for i in sorted(bent - pooled - {*mixture}) if len(np.unique(coded[:, i])) > 2]
    axes = np.eye(len(form))[:, free]
    start = np.append(np.zeros(len(form) - 1), 1)
    start[mixture] = coded[:, mixture].mean(axis=0)
    if any(term.kind == "product" and not term.parents for term in terms):
        along = np.linalg.svd(np.ones((1, len(mixture))))[2][1:]  # these keep the total
        axes, free = np.hstack([axes, np.eye(len(form))[:, mixture] @ along.T]), free + mixture

    choices, used = [], np.abs(form).sum(axis=0) > 0
    for column, place in zip(encoding.inputs, encoding.slices.values()):
        if column.levels:
            seen = place.start + np.flatnonzero(coded[:, place].any(axis=0))
            if form[place][:, free].any():
                choices.append(seen)
            else:
                start[seen] = 1 / len(seen)
    bend = axes.T @ form @ axes
    eigenvalues, points = np.linalg.eigvalsh(bend), []
    nature = (
        "maximum" if eigenvalues[-1] < 0 else "minimum" if eigenvalues[0] > 0 else "saddle point"
    )
    if np.abs(eigenvalues).min() <= 1e-9 * np.sqrt(surface.fit.total / surface.fit.rows):
        return [StationaryPoint("ridge", {}, {}, np.nan, False, eigenvalues)]
    for chosen in islice(product(*choices), MOST_POINTS):
        z = start.copy()
        z[list(chosen)] = 1
        z -= axes @ np.linalg.solve(bend, axes.T @ form @ z)
        real, names = coding.origin + coding.step * z[:-1], encoding.owners.tolist()
        numbers = [i for i in np.flatnonzero(encoding.numeric) if used[i] or i in mixture]
        at: dict[str, Any] = {names[i]: float(real[i]) for i in numbers}
        at |= dict(encoding.features[i] for i in chosen)
        solved = {names[i]: float(z[i]) for i in sorted(free)}
        inside = _covered(z[free], coded[:, free], np.isin(free, mixture))
        points.append(StationaryPoint(nature, at, solved, float(z @ form @ z), inside, eigenvalues))
    return points


def _covered(point: np.ndarray, runs: np.ndarray, components: np.ndarray) -> bool:
    """Within each input's range, and no further from the centre than the furthest run."""
    within = (point >= runs.min(axis=0) - 1e-9) & (point <= runs.max(axis=0) + 1e-9)
    radius = np.linalg.norm(runs[:, ~components], axis=1).max()
    return bool(within.all() and np.linalg.norm(point[~components]) <= radius + 1e-9)
