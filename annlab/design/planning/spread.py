"""Space-filling designs, which assume nothing about the shape of the response."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from annlab.design.planning.region import Region
from annlab.settings.errors import UserError


def latin_hypercube(region: Region, count: int, random: np.random.Generator) -> np.ndarray:
    """Each factor has one run in each of `count` equal slices, paired for a low discrepancy."""
    sampler = qmc.LatinHypercube(
        len(region.factors), scramble=False, optimization="random-cd", rng=random
    )
    columns = [each.at(column) for each, column in zip(region.factors, sampler.random(count).T)]
    return region.rounded(np.column_stack(columns), finer=int(np.log10(max(count / 5, 1))))


def covering(
    region: Region, count: int, fixed: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Runs at the centres of equal parts of the region (k-means), around those that are fixed."""
    pool = np.unique(region.allowed(region.cloud), axis=0)
    if count > len(pool):
        raise UserError(
            f"The factors allow only {len(pool):,} different runs. Ask for fewer, or use "
            "kind=optimal, which repeats runs."
        )
    places, taken = _positions(region, pool), _positions(region, fixed)
    to_fixed = cdist(places, taken).min(axis=1, initial=1e9)
    chosen, gaps = [], to_fixed + 1e-3 * random.random(len(pool))
    for _ in range(count):  # each starts as far as it can from all before it
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, cdist(places, places[chosen[-1:]])[:, 0])
    centres = places[chosen]
    for _ in range(20):
        distances = cdist(places, centres)
        owners = np.where(distances.min(axis=1) <= to_fixed, distances.argmin(axis=1), -1)
        for run in np.unique(owners[owners >= 0]):
            own = np.flatnonzero(owners == run)
            centres[run] = places[own].mean(axis=0)
            chosen[run] = own[cdist(places[own], centres[[run]]).argmin()]
    return pool[chosen]


def _positions(region: Region, points: np.ndarray) -> np.ndarray:
    """Where two categories are as far apart as the ends of a range."""
    spans = np.ptp(region.cloud, axis=0)
    return np.column_stack(
        [
            (values[:, None] == each.levels) / np.sqrt(2) if each.labels else values / (span or 1)
            for each, values, span in zip(region.factors, points.T, spans)
        ]
    )
