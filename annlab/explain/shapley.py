"""Shapley values: each input's fair part of the gap between a prediction and the mean one.

An input that is left out of a coalition takes its value from a background row. So a row's value
is the mean, over the background, of the value in the game between that pair of rows.
"""

from collections.abc import Collection
from math import comb

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.leading import leading_of
from annlab.explain.permutation import evaluate_distinct, predict_mixed
from annlab.explain.study import Estimate, Importance, Study
from annlab.explain.tables import long_table, sample, usable_rows
from annlab.model.model import Model


def shapley_values(
    model: Model,
    table: pd.DataFrame | None = None,
    background: pd.DataFrame | None = None,
    rows: int = 500,
    evaluations: int = 300_000,
    seed: int = 0,
    inputs: Collection[str] | None = None,
) -> pd.DataFrame:
    """Columns `target, input, row, value`, for at most `rows` rows; `row` is a position.

    A row's values sum to its prediction less the mean over the `background`, which is by default
    those rows themselves. They are exact if that takes at most `evaluations` of the model, and
    are otherwise estimated with about so many. With `inputs`, only those have values, and all the
    others play as one.
    """
    features, usable = usable_rows(model, table)
    moves, chosen = Moves.of(model, features).only(inputs), sample(len(features), rows, seed)
    features, count = features[chosen], len(moves.factors)
    others = features if background is None else usable_rows(model, background)[0]
    if background is None and len(features) ** 2 * 2**count > evaluations:
        partners = max(evaluations // (2 * count * len(features)), 2)
        values = ring_values(model, moves, features, partners, seed)
    else:
        most = max(evaluations // (min(2 * count, 2**count) * len(features)), 100)
        others = others[sample(len(others), most, seed)]
        pairs = np.repeat(features, len(others), axis=0), np.tile(others, (len(features), 1))
        each = evaluations // len(pairs[0])
        values = (
            _enumerated(model, moves, *pairs)
            if 2**count <= max(each, 2 * count)
            else _walked(model, moves, *pairs, max(each // (2 * count), 1), seed)
        )
        values = values.reshape(len(features), len(others), count, -1).mean(axis=1)
    labels = {"input": np.tile(moves.names, len(chosen)), "row": np.repeat(usable[chosen], count)}
    return long_table(model.targets, labels, value=values.reshape(-1, len(model.targets)))


def shapley(model: Model, table: pd.DataFrame | None = None, seed: int = 0) -> pd.DataFrame:
    """Columns `target, input, value`: the mean of |Shapley value|, in the target's units."""
    values = shapley_values(model, table, evaluations=50_000, seed=seed)
    sizes = values.assign(value=values["value"].abs())
    return sizes.groupby(["target", "input"], sort=False, as_index=False)["value"].mean()


def ring_values(
    model: Model, moves: Moves, features: np.ndarray, partners: int, seed: int
) -> np.ndarray:
    """(rows, factors, targets) against the rows themselves, from a few pairs for each row.

    The value between rows a and b is u(a) - u(b), where u is what we seek, plus a part that comes
    from interactions alone. So u is fitted to the pairs by least squares: that is exact for an
    additive model from any connected pairs, and for every model from all pairs. Rows stand in a
    shuffled ring and are paired at fixed distances, which lets a Fourier transform solve it.
    """
    count, random = len(features), np.random.default_rng(seed)
    if count < 2:
        return np.zeros((count, len(moves.factors), len(model.targets)))
    ring = random.permutation(count)
    distances = _distances(count, partners, random)
    ahead = ring[(np.arange(count) + distances[:, None]) % count]
    own = np.tile(features[ring], (len(distances), 1))
    gaps = _walked(model, moves, own, features[ahead.ravel()], 1, seed)
    gaps = gaps.reshape(*ahead.shape, *gaps.shape[1:])
    net = sum(gap - np.roll(gap, distance, axis=0) for gap, distance in zip(gaps, distances))
    stiffness = _stiffness(count, distances)
    stiffness[0] = np.inf  # the values have a mean of zero
    values = np.fft.irfft(np.fft.rfft(net, axis=0) / stiffness[:, None, None], count, axis=0)
    return values[np.argsort(ring)]


def _distances(count: int, partners: int, random: np.random.Generator) -> np.ndarray:
    """Of a few random sets of distances, the one whose fit has the least variance."""
    sets = [np.append(1, 2 + random.permutation(count // 2 - 1)[: partners - 1]) for _ in range(20)]
    return min(sets, key=lambda distances: (1 / _stiffness(count, distances)[1:]).sum())


def _stiffness(count: int, distances: np.ndarray) -> np.ndarray:
    """The eigenvalues of the ring's Laplacian, for each frequency of a real transform."""
    angles = 2 * np.pi * np.outer(np.arange(count // 2 + 1), distances) / count
    return (2 - 2 * np.cos(angles)).sum(axis=1)


def _walked(
    model: Model, moves: Moves, own: np.ndarray, other: np.ndarray, walks: int, seed: int
) -> np.ndarray:
    """(pairs, factors, targets) by switching the factors in random orders, and in their reverse.

    One order with its reverse is exact where no more than two inputs act together.
    """
    count, random = len(moves.factors) + bool(moves.rest), np.random.default_rng(seed)
    turns = random.random((len(own), walks, count)).argsort(axis=2)
    turns = np.concatenate([turns, count - 1 - turns], axis=1)
    taken = turns[:, :, None] < np.arange(1, count)[:, None]
    between = predict_mixed(
        model, moves, other, own, taken.reshape(len(own), 2 * walks * (count - 1), count)
    )
    shape = (len(own), 2 * walks, 1, len(model.targets))
    ends = evaluate_distinct(model, np.stack([other, own]))
    start, end = np.broadcast_to(ends[:, :, None, None], (2, *shape))
    between = between.reshape(*shape[:2], count - 1, shape[3])
    gains = np.diff(np.concatenate([start, between, end], axis=2), axis=2)
    return np.take_along_axis(gains, turns[..., None], axis=2).mean(axis=1)[:, : len(moves.factors)]


def _enumerated(model: Model, moves: Moves, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(pairs, factors, targets) by Shapley's formula over every coalition."""
    count = len(moves.factors) + bool(moves.rest)
    taken = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
    weight = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    signed = np.where(taken, 1, -1) * weight[taken.sum(axis=1, keepdims=True) - taken]
    coalitions = np.broadcast_to(taken, (len(own), *taken.shape))
    return signed.T[: len(moves.factors)] @ predict_mixed(model, moves, other, own, coalitions)


def _estimate(study: Study) -> Estimate:
    moves = study.once(leading_of)
    rows, partners = study.effort(2 * len(moves.factors), 6_000, 2, 12)
    values = [
        ring_values(model, moves, study.features[rows], partners, study.seed)
        for model in (study.model, *study.refits.models)
    ]
    value, low, high = study.of_rows(rows, list(map(np.abs, values)), lambda means: means)
    real = study.refits.real_part(values)
    # Each further level is one more number fitted to noise. A category keeps the noise of one.
    fitted = np.array([[max(len(factor.levels) - 1, 1)] for factor in moves.factors])
    fair = value * np.sqrt(real**2 + (1 - real**2) / fitted)
    return fair, (low - value * (1 - real)).clip(0), high


SHAPLEY = Importance(
    _estimate,
    "Shapley",
    "Mean |value| ({unit})",
    "the mean size of the Shapley values",
    4,
    costly=True,
)
