"""The region of inputs that the training rows speak for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annlab.constraints.constraint import Constraint, obeyed
from annlab.constraints.formula_search import find_formulas
from annlab.constraints.inequalities import Inequality, find_inequalities
from annlab.constraints.linear import find_linear, is_new
from annlab.constraints.setting import AUTO, Declared, texts_of
from annlab.data.curves import curve_axis
from annlab.data.encoding import Encoding
from annlab.data.equal_rows import equal_rows, fingerprints, first_rows
from annlab.data.resolution import has_levels

SAMPLE = 1500  # anchors drawn at random from a large table, before its outlying rows are added
MOST_ANCHORS = 4000
SMALLEST_RADIUS = 0.05  # however dense the rows, a twentieth of the range is not far


@dataclass(frozen=True)
class Domain:
    """Inside means: in range, true to the constraints, within every band, and near a row."""

    low: np.ndarray  # (features,)
    high: np.ndarray  # (features,)
    constraints: tuple[Constraint, ...]
    anchors: np.ndarray  # (anchors, features) distinct training rows, in the user's units
    radius: float  # the largest distance that is still near
    scale: np.ndarray  # (features,) the unit of distance: the range, or more for a spaced setting
    bands: np.ndarray  # (features, bands) directions in which the rows fill part of the ranges
    band_limits: np.ndarray  # (2, bands) the least and the greatest of features @ bands
    inequalities: tuple[Inequality, ...] = ()  # usual ones for recipes, that no formula can say
    sphere: float | None = None  # of a design: how far from the middle it goes; see `from_middle`

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        encoding: Encoding,
        designed: bool = False,
        declared: Declared = AUTO,
    ) -> "Domain":
        """The domain of these training rows, (rows, features)."""
        prints = fingerprints(features.T)
        distinct = first_rows(equal_rows(prints))
        rows = features[distinct]
        low, high = rows.min(axis=0), rows.max(axis=0)
        # Another category is as far as the other end of a range: it changes two features by 1.
        scale = np.where(encoding.numeric, np.where(high > low, high - low, 1.0), np.sqrt(2))
        unit, varied = (rows - low) / scale, encoding.numeric & (high > low)
        order = np.random.default_rng(0).permutation(len(rows))
        spacing = max(_spacing(unit[order[:SAMPLE]]), SMALLEST_RADIUS)

        # Rows crowd along a curve while its settings stand far apart. Those get a longer unit, so
        # that one radius spans the gaps between settings without hiding holes in other inputs.
        settings, reach = _settings(unit, prints[:, distinct], varied)
        scale[settings] *= max(1, reach / spacing)
        radius = float(np.hypot(spacing, min(reach, spacing)))
        chosen, radius = _cover((rows[order] - low) / scale, radius)
        anchors = rows[np.sort(order[chosen])]
        constraints, usual, bands = _constraints(rows, encoding, declared)
        directions = np.reshape([band.direction for band in bands], (-1, len(low))).T
        limits = np.reshape([(band.least, band.greatest) for band in bands], (-1, 2)).T
        found = cls(low, high, constraints, anchors, radius, scale, directions, limits, usual)
        if not designed:
            return found
        return replace(found, sphere=1.05 * float(found.from_middle(rows).max()))

    def from_middle(self, features: Any) -> Any:
        """(rows,) in ranges, for an array or a tensor."""
        like = getattr(features, "new_tensor", np.asarray)
        spans = np.where(self.high > self.low, self.high - self.low, 1)
        return (((features - like((self.low + self.high) / 2)) / like(spans)) ** 2).sum(1) ** 0.5

    @property
    def equalities(self) -> tuple[Constraint, ...]:
        return tuple(each for each in self.constraints if each.is_equality)

    @property
    def firm(self) -> tuple[Constraint, ...]:
        return tuple(each for each in self.constraints if not each.usual)

    @property
    def binding(self) -> tuple[Constraint, ...]:
        """Those that can put a row outside: all but the usual inequalities."""
        return tuple(each for each in self.constraints if each.is_equality or not each.usual)

    @property
    def setting(self) -> list[str]:
        """The `dataset.constraints` that gives these constraints."""
        return texts_of(self.constraints)

    def distance(self, features: np.ndarray) -> np.ndarray:
        """(rows,) the norm of (row - nearest anchor) / scale; NaN where a row is not finite."""
        finite = np.isfinite(features).all(axis=1)
        distance = np.full(len(features), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            distance[finite] = _nearest(
                (features[finite] - self.low) / self.scale, (self.anchors - self.low) / self.scale
            )
        return distance

    def contains(self, features: np.ndarray) -> np.ndarray:
        """(rows,) whether each row is in the domain."""
        slack = 1e-9 * np.maximum(np.abs(self.low), np.abs(self.high))  # for converted units
        inside = ((features >= self.low - slack) & (features <= self.high + slack)).all(axis=1)
        inside[inside] = obeyed(self.constraints, features[inside])
        if self.sphere:
            inside[inside] = self.from_middle(features[inside]) <= self.sphere
        across, (least, greatest) = features[inside] @ self.bands, self.band_limits
        inside[inside] = ((across >= least) & (across <= greatest)).all(axis=1)
        inside[inside] = self.distance(features[inside]) <= self.radius
        return inside


def _constraints(
    rows: np.ndarray, encoding: Encoding, declared: Declared
) -> tuple[tuple[Constraint, ...], tuple[Inequality, ...], list[Inequality]]:
    """Those declared and found, the inequalities that no formula can say, and the bands."""
    every = declared.on(rows, encoding)
    known = [each for each in every if each.is_equality]
    if declared.search:
        found = [e for e in find_linear(rows, encoding) if not known or is_new(e, known, rows)]
        found += find_formulas(rows, encoding, known + found)
        every, known = every + found, known + found
    texts, unnamed, bands = find_inequalities(rows, encoding, known)
    for text in texts * declared.search:
        every += Declared.of(text, encoding).on(rows, encoding)
    return tuple(every), tuple(unnamed) * bool(every or declared.search), bands


def _nearest(points: np.ndarray, anchors: np.ndarray, skip_own: bool = False) -> np.ndarray:
    """(points,) the distance to the nearest anchor; with `skip_own`, point i ignores anchor i."""
    # The nearest anchor a has the largest p.a - |a|^2 / 2, which is one product for many points.
    extended = np.vstack([anchors.T, -0.5 * (anchors**2).sum(axis=1)])
    distance = np.empty(len(points))
    for start in range(0, len(points), 128):
        block = points[start : start + 128]
        closeness = np.column_stack([block, np.ones(len(block))]) @ extended
        if skip_own:
            np.fill_diagonal(closeness[:, start:], -np.inf)
        gaps = block - anchors[closeness.argmax(axis=1)]
        distance[start : start + 128] = np.linalg.norm(gaps, axis=1)
    return distance


def _spacing(points: np.ndarray) -> float:
    """How far a fresh point can be expected to lie from these, judged by leaving each one out."""
    usual, wide = np.quantile(_nearest(points, points, skip_own=True), [0.9, 0.99])
    return 1.25 * float(min(wide, 3 * usual))  # one stray row must not make everything near


def _settings(unit: np.ndarray, prints: np.ndarray, varied: np.ndarray) -> tuple[np.ndarray, float]:
    """The features that the experimenter set, and the distance that spans their gaps."""
    half_gaps = np.zeros(len(varied))
    for place in np.flatnonzero(varied):
        if has_levels(unit[:, place]):
            half_gaps[place] = np.diff(np.unique(unit[:, place])).max() / 2
    settings = half_gaps > 0
    reach = 1.05 * float(np.linalg.norm(half_gaps))  # from the middle of a cell to its corners
    axis = curve_axis(prints, np.flatnonzero(varied).tolist(), shortest=3)
    if axis is not None:
        conditions = varied & (np.arange(len(varied)) != axis)
        curves = first_rows(equal_rows(prints[conditions]))
        curves = np.random.default_rng(0).permutation(curves)[:SAMPLE]
        between = _spacing(unit[curves][:, conditions])
        reach = max(reach, float(np.hypot(between, half_gaps[axis])))
        settings |= conditions
    return settings, reach


def _cover(points: np.ndarray, radius: float) -> tuple[np.ndarray, float]:
    """Indices of anchors among shuffled points, and a radius that leaves no point outside."""
    chosen = added = np.arange(min(SAMPLE, len(points)))
    outside = np.arange(len(chosen), len(points))
    distance = np.full(len(outside), np.inf)
    while True:
        # The margin keeps a point inside whatever the rounding of a later product.
        distance = np.minimum(distance, 1.001 * _nearest(points[outside], points[added]))
        outside, distance = outside[distance > radius], distance[distance > radius]
        if not len(outside) or len(chosen) >= MOST_ANCHORS:
            return chosen, float(distance.max(initial=radius))
        added = outside[np.argsort(-distance, kind="stable")[:250]]
        chosen = np.concatenate([chosen, added])
