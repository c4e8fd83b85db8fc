"""Which pairs of inputs act together, by mixed second differences and second derivatives."""

from itertools import combinations

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import gradient
from annlab.explain.permutation import Swaps
from annlab.explain.tables import long_table, shares, usable_rows
from annlab.model.model import Model

STEP = 0.005  # of an input's range, to each side


def interactions(model: Model, table: pd.DataFrame | None = None, most: int = 10) -> pd.DataFrame:
    """Columns `target, first, second, mean, strength, share`; each target's strongest pair first.

    The pairs are those of the `most` inputs that move the prediction most, since no interaction
    is larger than its inputs' whole effect. `strength` is the standard deviation, in the target's
    units, of what the two do together beyond the sum of what each does. `share` is the pair's part
    of all squared strengths. `mean` is the mean mixed second derivative in the user's units:
    positive where raising one input raises the other's slope, and NaN with a category.
    """
    features, _ = usable_rows(model, table)
    moves = Moves.of(model, features)
    swaps = Swaps.of(model, moves, features)
    leading = sorted(swaps.ranked()[:most])
    pairs = list(combinations(leading, 2))
    strength = strengths(swaps, pairs)
    curvature = {
        index: _curvature(swaps.model, moves, swaps.rows[:100], index) for index in leading
    }
    mean = np.reshape([curvature[first][second] for first, second in pairs], strength.shape)
    first, second = np.array(moves.names)[np.array(pairs, int).reshape(-1, 2).T]
    found = long_table(
        model.targets,
        {"first": first, "second": second},
        mean=mean,
        strength=strength,
        share=shares(strength**2),
    )
    order = np.lexsort((-found["strength"], pd.factorize(found["target"])[0]))
    return found.iloc[order].reset_index(drop=True)


def strengths(swaps: Swaps, pairs: list[tuple[int, int]]) -> np.ndarray:
    """(pairs, targets) half the root mean square of f(both swapped) - f(first) - f(second) + f.

    The steps are those between real rows. Derivatives times ranges would favour small wiggles,
    and inputs with a long tail.
    """
    model, moves, rows = swaps.model, swaps.moves, swaps.rows
    found = np.empty((len(pairs), len(model.targets)))
    for place, pair in enumerate(pairs):
        one, two = (swaps.changes[index] for index in pair)
        steps = [swaps.swapped(index) - rows for index in pair]
        size = 1.0
        if any(set(pair) <= set(moves.owners[indices]) for indices in moves.mixtures):
            size = 0.5  # two whole steps could leave the blends, but their mean is a blend
            one, two = (model.evaluate(rows + size * step) - swaps.predicted for step in steps)
        both = model.evaluate(rows + size * sum(steps)) - swaps.predicted
        found[place] = np.sqrt(((both - one - two) ** 2).mean(axis=0)) / (2 * size**2)
    return found


def _curvature(model: Model, moves: Moves, rows: np.ndarray, index: int) -> np.ndarray:
    """(factors, targets) how each mean derivative changes per unit of one factor.

    These are central differences of autograd's first derivatives. A second pass of autograd would
    find no curvature at all in a relu network.
    """
    lead = moves.factors[index].indices[0]
    found = np.full((len(moves.factors), len(model.targets)), np.nan)
    if moves.spans[lead] and len(moves.factors[index].free):
        ends = moves.around(rows, lead, STEP)
        below, above = (gradient(model, moves.assign(rows, {lead: end})) for end in ends)
        change = moves.along(above - below, rows) / (ends[1] - ends[0])[:, None, None]
        for other, factor in enumerate(moves.factors):
            if len(factor.free):
                found[other] = change[:, factor.free[0]].mean(axis=0)
    return found
