"""Which pairs of inputs act together: the mixed second derivatives of the prediction."""

import numpy as np
import pandas as pd

from annlab.explain.derivatives import gradient
from annlab.explain.factors import Factor
from annlab.explain.space import Space
from annlab.explain.tables import long_table, sample, shares, usable_rows
from annlab.model.model import Model

STEP = 0.005  # of an input's range, to each side


def interactions(model: Model, table: pd.DataFrame | None = None, rows: int = 100) -> pd.DataFrame:
    """Columns `target, first, second, mean, strength, share`; each target's strongest pair first.

    At each of at most `rows` rows, the mixed second derivative times both inputs' ranges says by
    how much, in the target's units, one input's effect over its range changes over the other's.
    `mean` is its mean (NaN with a category), `strength` its root mean square, and `share` the
    pair's part of all squared strengths. For a category, a change of level stands for the range.
    """
    features, _ = usable_rows(model, table)
    space = Space.of(model, features)
    mixed = second_derivatives(model, space, features[sample(len(features), rows)])
    first, second = np.triu_indices(len(space.factors), 1)
    category = np.array([bool(factor.levels) for factor in space.factors])
    mixed, names = mixed[:, first, second], np.array(space.names)
    found = long_table(
        model.targets,
        {"first": names[first], "second": names[second]},
        mean=np.where((category[first] | category[second])[:, None], np.nan, mixed.mean(axis=0)),
        strength=np.sqrt((mixed**2).mean(axis=0)),
        share=shares((mixed**2).mean(axis=0)),
    )
    order = np.lexsort((-found["strength"], pd.factorize(found["target"])[0]))
    return found.iloc[order].reset_index(drop=True)


def second_derivatives(model: Model, space: Space, features: np.ndarray) -> np.ndarray:
    """(rows, factors, factors, targets) times both ranges; the diagonal has no meaning.

    They are central differences of autograd's first derivatives. Unlike a second pass of autograd,
    these see the corners of relu and of the target's bounds, and they serve categories too.
    """
    random = np.random.default_rng(0)
    other = {
        index: _other_level(factor, features, random)
        for index, factor in enumerate(space.factors)
        if factor.levels
    }
    leads = [factor.places[0] for factor in space.factors]

    def switched(rows: np.ndarray, index: int) -> np.ndarray:
        rows = rows.copy()
        rows[..., space.factors[index].places] = other[index]
        return rows

    ends = []  # (2, rows, features) for each factor
    for index, lead in enumerate(leads):
        step = STEP * space.spans[lead]
        ends.append(
            [features, switched(features, index)]
            if index in other
            else [space.assign(features, {lead: features[:, lead] + s}) for s in (-step, step)]
        )
    moved = np.array(ends)
    slopes = gradient(model, moved.reshape(-1, features.shape[1])).reshape(*moved.shape, -1)
    change = space.along(slopes[:, 1] - slopes[:, 0], features)[:, :, leads]
    widths = np.array([1 if index in other else 2 * STEP for index in range(len(leads))])
    mixed = change.swapaxes(0, 1) * (space.spans[leads] / widths[:, None])[..., None]
    for index in other:
        mixed[:, :, index] = mixed[:, index]
    for index in other:
        for earlier in (i for i in other if i < index):
            corners = np.vstack([*moved[earlier], *switched(moved[earlier], index)])
            neither, one, two, both = np.split(model.evaluate(corners), 4)
            mixed[:, index, earlier] = mixed[:, earlier, index] = both - one - two + neither
    return mixed


def _other_level(factor: Factor, features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(rows, places) a level other than each row's own, drawn by how often it occurs."""
    odds = factor.frequencies * (features[:, factor.marks] == 0)
    return factor.states[(odds / random.exponential(size=odds.shape)).argmax(axis=1)]
