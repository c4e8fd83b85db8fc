"""Which pairs of inputs act together, by mixed second differences and second derivatives."""

from itertools import chain, combinations

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import gradient
from annlab.explain.permutation import BLOCK_ENTRIES, Swaps, evaluate_distinct
from annlab.explain.tables import long_table, shares
from annlab.model.model import Model

MOST = 10  # inputs, whose pairs are looked at
STEP = 0.005  # of an input's range, to each side


def interactions(model: Model, table: pd.DataFrame | None = None, most: int = MOST) -> pd.DataFrame:
    """Columns `target, first, second, mean, strength, share`; each target's strongest pair first.

    The pairs are those of the `most` inputs that move the prediction most, since no interaction
    is larger than its inputs' whole effect. `strength` is the standard deviation, in the target's
    units, of what the two do together beyond the sum of what each does. `share` is the pair's part
    of all squared strengths. `mean` is the mean mixed second derivative in the user's units:
    positive where raising one input raises the other's slope, and NaN with a category.
    """
    return interactions_in(Swaps.of(model, table), most)


def interactions_in(swaps: Swaps, most: int = MOST) -> pd.DataFrame:
    model, moves, leading = swaps.model, swaps.moves, sorted(swaps.ranked()[:most])
    pairs = list(combinations(leading, 2))
    strength = strengths(swaps, pairs)
    curvature = {index: _curvature(model, moves, swaps.rows[:100], index) for index in leading[:-1]}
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
    steps = {index: swaps.swapped(index) - rows for index in set(chain(*pairs))}
    found = np.empty((len(pairs), len(model.targets)))
    length = max(BLOCK_ENTRIES // rows.size, 1)

    def changes(moved: list[np.ndarray]) -> np.ndarray:
        return evaluate_distinct(model, rows + np.stack(moved)) - swaps.predicted

    # Two whole steps could leave the blends, but their mean is a blend.
    blended = [any(set(p) <= set(moves.owners[each]) for each in moves.mixtures) for p in pairs]
    sized = list(zip(pairs, np.where(blended, 0.5, 1.0)))
    for start in range(0, len(pairs), length):
        some = sized[start : start + length]
        together = changes([size * (steps[a] + steps[b]) for (a, b), size in some])
        for place, ((pair, size), both) in enumerate(zip(some, together), start):
            one, two = (
                swaps.changes[list(pair)] if size == 1 else changes([size * steps[i] for i in pair])
            )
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
        moved = np.vstack([moves.assign(rows, {lead: end}) for end in ends])
        below, above = np.split(gradient(model, moved), 2)
        change = moves.along(above - below, rows) / (ends[1] - ends[0])[:, None, None]
        for other, factor in enumerate(moves.factors):
            if len(factor.free):
                found[other] = change[:, factor.free[0]].mean(axis=0)
    return found
