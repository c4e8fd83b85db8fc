"""Rows that depend on one another, though no column says so.

Each search asks whether rows are closer in their inputs than independent rows would be: in all
inputs, in some of them, or to their neighbours in time. A model would recognise such a row in
its training data, and recall its target.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import bdtrc, fdtri, ndtri

from annlab.data.equal_rows import equal_rows, fingerprints, first_rows

CHANCE = 0.001  # the level of every test
FEWEST = 5  # groups; fewer are the levels of a factor
MOST_LEVELS = 10  # of an input that was set by design
MOST_INPUTS = 200  # that are searched, evenly spread over a wider table
MOST_REPEATS = 50  # of one setting
GAP = 3  # other settings are this many times as far away as a repeat is
ERRORS = np.geomspace(1e-6, 0.25, 80)  # measuring errors, in standard deviations of an input


def searched(x: pd.DataFrame) -> pd.DataFrame:
    """The inputs that vary."""
    x = x.iloc[:, :: -(-x.shape[1] // MOST_INPUTS)]
    return x.loc[:, x.nunique() > 1]


def near_repeats(x: pd.DataFrame) -> np.ndarray | None:
    """(rows,) a code for each setting, if distinct rows differ only by their measuring error.

    Of rows scattered at random, at most 4 in 27 have a neighbour within some distance and no
    other within three times that. The share is highest on a line, and lower in more dimensions.
    """
    numbers = x.select_dtypes("number")
    if len(x) < 2 * FEWEST or numbers.empty:
        return None
    values = numbers.to_numpy(float)
    points = (values - values.mean(axis=0)) / values.std(axis=0) / np.sqrt(values.shape[1])
    labels = [pd.factorize(column)[0] for _, column in x.drop(columns=numbers.columns).items()]
    points = np.ascontiguousarray(np.column_stack([points, *labels]))
    sample = np.random.default_rng(0).permutation(len(x))[:300]
    distances, nearest = map(np.array, zip(*(_nearest(points, row) for row in sample)))
    near, far = ((distances[..., None] <= k * ERRORS).sum(axis=1) for k in (1, GAP))
    isolated = (near > 1) & (near == far) & (far < distances.shape[1])
    best = isolated.sum(axis=0).argmax()
    found = isolated[:, best]
    # Two rows that are each other's neighbour are one piece of evidence.
    if bdtrc(found.sum() // 2 - 1, len(sample) // 2, 4 / 27) > CHANCE:
        return None
    # Close levels of a design, such as doses of 1, 2, 50 and 100, differ in one input at a time.
    differ = values[sample[found]] != values[nearest[found, 1]]
    if (differ @ np.where(numbers.nunique() > MOST_LEVELS, 2, 1) > 1).mean() < 0.25:
        return None
    reach = np.sqrt(GAP) * ERRORS[best]
    linked = KDTree(points).query(points, MOST_REPEATS, distance_upper_bound=reach)[1]
    rows, places = np.nonzero(linked < len(x))
    links = coo_array((np.ones(len(rows)), (rows, linked[rows, places])), (len(x), len(x)))
    count, codes = connected_components(links, directed=False)
    return codes if count >= FEWEST else None


def _nearest(points: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and places of the points nearest to one, in order, itself among them."""
    distances, count = cdist(points[[row]], points)[0], min(MOST_REPEATS, len(points))
    places = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
    places = places[distances[places].argsort(kind="stable")[:count]]
    return distances[places], places


def shared_inputs(x: pd.DataFrame, y: pd.DataFrame) -> list[str]:
    """The inputs that distinct rows repeat together, as those of a material or a mix, if any.

    Such rows must also share a part of the target that other groups do not predict. Where a
    design or rounding would repeat the inputs too, that part must be large.
    """
    levels = x.nunique().to_numpy()
    if not (tied := np.flatnonzero(levels <= 0.9 * len(x))).size:
        return []
    prints, ranks, targets = fingerprints(c for _, c in x.items()), _ranks(x), _ranks(y)
    many = (levels > MOST_LEVELS) & np.array([kind.kind in "iuf" for kind in x.dtypes])
    # An input that is mostly one value, such as 0 for no additive, tells few rows apart.
    telling = many & np.array([c.value_counts(normalize=True).max() < 0.25 for _, c in x.items()])
    together = tied[_held_together(prints[tied])]
    alone = sorted(tied[telling[tied]], key=lambda place: levels[place])[:10]
    for proposed in [together] * (len(together) > 0) + [[place] for place in alone]:
        groups = equal_rows(prints[proposed])
        held = (prints == prints[:, first_rows(groups)[groups]]).all(axis=1)
        if held.all() or (np.bincount(groups) > 1).sum() < FEWEST:
            continue
        # An input and its logarithm have the same ranks, and count as one.
        several = np.linalg.matrix_rank(ranks[:, held & telling]) > 1
        on_grid = (~held).sum() > 1 and not many[~held].any()
        least = 0.02 if several and not on_grid else 0.45
        if _own_share(groups, ranks[:, held], ranks[:, ~held], targets) > least:
            return list(x.columns[held])
    return []


def _held_together(prints: np.ndarray) -> np.ndarray:
    """The inputs in which the most alike rows agree, if they repeat more than when shuffled.

    A design's factors are crossed, so they repeat together no more than that.
    """
    random = np.random.default_rng(0)
    codes = np.array([pd.factorize(column)[0] for column in prints], np.int32)
    agreements = []
    for row in random.permutation(codes.shape[1])[:100]:
        same = codes == codes[:, [row]]
        same[:, row] = False
        alike = same.sum(axis=0, dtype=np.uint8)
        agreements.append(same[:, alike == alike.max()].mean(axis=1))
    alike = np.sum(agreements, axis=1).round()
    held = np.flatnonzero(np.array(agreements)[alike >= np.median(alike)].mean(axis=0) > 0.85)
    found, shuffled = (
        len(pd.unique(part.sum(axis=0)))
        for part in (prints[held], random.permuted(prints[held], axis=1))
    )
    return held if found < 0.8 * shuffled else held[:0]


def _own_share(groups: np.ndarray, held: np.ndarray, rest: np.ndarray, y: np.ndarray) -> float:
    """The share of a target's variance that a group's rows share, and other groups do not predict.

    It is about what scoring single rows would add to R2, and 0 unless an F test confirms it.
    """
    sizes = np.bincount(groups)

    def means(values: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values).groupby(groups).mean().to_numpy()

    spare, accompanied = len(groups) - len(sizes), (sizes[groups] > 1).mean()
    rest = np.hstack([rest, rest**2])[:, : min(spare // 3, 40)]
    within = rest - means(rest)[groups]
    y = y - rest @ np.linalg.solve(within.T @ within + np.eye(rest.shape[1]), within.T @ y)
    spare -= rest.shape[1]
    noise = ((y - means(y)[groups]) ** 2).sum(axis=0) / spare
    some = np.argsort(sizes == 1, kind="stable")[:300]
    points, offsets, sizes = means(held)[some], means(y)[some], sizes[some]
    # Each group is left out of a kernel ridge regression in turn, at the smoothness that suits.
    weights = sizes * (sizes > 1)
    distances = cdist(points, points, "sqeuclidean") / held.shape[1]
    errors = []
    for width, ridge in product((0.3, 3, 30), (0.001, 0.03, 1, 30)):
        inverse = np.linalg.inv(1 + np.exp(-distances / width) + np.diag(ridge / sizes))
        errors.append(weights @ (inverse @ offsets / np.diag(inverse)[:, None]) ** 2)
    between = np.min(errors, axis=0) / (count := np.count_nonzero(weights))
    confirmed = between > noise * fdtri(count, spare, 1 - CHANCE)
    return ((between - noise) * confirmed).max() * count / weights.sum() * accompanied


def drifting_blocks(x: pd.DataFrame, y: pd.DataFrame, measured: pd.DataFrame) -> np.ndarray | None:
    """(rows,) a code for each stretch of rows, if an input and the target drift in this order.

    Both must be serially correlated, the target beyond what a plane in the inputs explains.
    `measured` is `x` with its blanks, whose stand-ins would hide how the table was sorted.
    """
    count = len(x)
    keys = _sort_keys(pd.concat([measured, y], axis=1))
    if count < 4 * FEWEST or keys[x.shape[1] :].any():
        return None
    keys, levels = keys[: x.shape[1]], x.nunique().to_numpy()
    ranks = _ranks(x.assign(**measured.loc[:, keys].ffill().bfill()))
    free = pd.DataFrame(ranks[:, ~keys & (levels > MOST_LEVELS)])
    if keys.any():
        # Sorting puts a trend into whatever goes with its keys. Only drift about that counts.
        steps = ranks[:, keys & (levels <= MOST_LEVELS)].T
        stretches = np.arange(count) // int(2 * np.sqrt(count))
        by = [stretches, *steps]
        place = pd.Series(np.arange(count, dtype=float))
        place -= place.groupby(by).transform("mean")
        place /= np.sqrt((place**2).groupby(by).transform("sum")) + 1e-9
        trend = free.mul(place, axis=0).groupby(by).transform("sum").mul(place, axis=0)
        free -= free.groupby(by).transform("mean") + trend
    least = max(ndtri(1 - CHANCE) / np.sqrt(count), 0.3)
    if _serial(free.to_numpy()) < least:
        return None
    if (serial := _serial(_residuals(ranks, _ranks(y), count // 10))) < least:
        return None
    return _stretches(count, serial)


def ordered_blocks(x: pd.DataFrame, y: pd.DataFrame) -> np.ndarray:
    """(rows,) a code for each stretch of rows that are known to be dependent in this order."""
    return _stretches(len(x), _serial(_residuals(_ranks(x), _ranks(y), 1 + len(x) // 10)))


def _stretches(count: int, serial: float) -> np.ndarray:
    """A block is many times as long as the drift's memory, so that few rows are near its ends."""
    blocks = int(np.clip(count * (1 - serial) / 20, FEWEST, 20))
    return np.arange(count) * blocks // count


def _sort_keys(table: pd.DataFrame) -> np.ndarray:
    """(columns,) true for each that only rises or only falls, wherever the other keys are tied."""
    numbers = pd.DataFrame(np.transpose([_numbered(column) for _, column in table.items()]))
    steps, across = np.diff(numbers.T), np.diff(numbers.ffill().T)  # the second spans blanks
    keys = np.zeros(len(steps), bool)
    while (tied := (steps[keys] == 0).all(axis=0)).sum() >= 2 * FEWEST:
        moves = (steps if keys.any() else across)[:, tied]
        found = (moves < 0).any(axis=1) != (moves > 0).any(axis=1)
        if not found.any():
            break
        keys |= found
    return keys


def _serial(columns: np.ndarray) -> float:
    """The highest correlation of any column with itself, one row later."""
    products = (columns[1:] * columns[:-1]).sum(axis=0)
    return (products / ((columns**2).sum(axis=0) + 1e-9)).max(initial=0)


def _residuals(inputs: np.ndarray, targets: np.ndarray, most: int) -> np.ndarray:
    """What a plane in the `most` inputs that go best with the targets leaves of them."""
    inputs = inputs[:, np.argsort(-np.abs(inputs.T @ targets).max(axis=1))[:most]]
    return targets - inputs @ np.linalg.lstsq(inputs, targets)[0]


def _ranks(table: pd.DataFrame) -> np.ndarray:
    """(rows, columns) standardised ranks, which no outlier sways; 0 for an empty cell."""
    ranks = pd.DataFrame(np.transpose([_numbered(column) for _, column in table.items()])).rank()
    return ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()


def _numbered(column: pd.Series) -> np.ndarray:
    return column.to_numpy(float) if column.dtype.kind in "iuf" else pd.factorize(column)[0]
