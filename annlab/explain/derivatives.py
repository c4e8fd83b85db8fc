"""PaD: the partial derivatives of the prediction at each row, by autograd."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.constraints.factors import Factor
from annlab.constraints.moves import Moves
from annlab.explain.study import Estimate, Importance, Study
from annlab.explain.tables import long_table, sample, shares, usable_rows
from annlab.model.model import Model

MOST_LEVELS = 16  # that a row's own level is compared with


def derivatives(model: Model, table: pd.DataFrame | None = None, rows: int = 1000) -> pd.DataFrame:
    """Columns `target, input, row, x, level, derivative`, for at most `rows` rows of the table.

    `row` is a position in the table, and `derivative` is in the target's units per unit of the
    input, at its value `x`. Joint inputs have one derivative, per unit of the first. A category
    has `level` instead of `x`, and the prediction less its mean at the other levels.
    """
    features, usable = usable_rows(model, table)
    moves = Moves.of(model, features)
    chosen = sample(len(features), rows)
    features, positions = features[chosen], usable[chosen]
    slopes = moves.along(gradient(model, features), features)
    parts = []
    for factor in moves.factors:
        if factor.levels:
            level = np.array(factor.levels)[features[:, factor.marks].argmax(axis=1)]
            labels = {"input": factor.name, "row": positions, "x": np.nan, "level": level}
            change = contrasts(model, factor, features)[0]
            parts.append(long_table(model.targets, labels, derivative=change))
        for name, place in zip(lever_names(moves, factor), factor.free):
            labels = {"input": name, "row": positions, "x": features[:, place], "level": ""}
            parts.append(long_table(model.targets, labels, derivative=slopes[:, place]))
    return pd.concat(parts, ignore_index=True)


def pad(model: Model, table: pd.DataFrame | None = None, rows: int = 1000) -> pd.DataFrame:
    """Columns `target, input, mean, ssd, share`, over at most `rows` rows of the table.

    `mean` is the mean derivative in the user's units, `ssd` the sum of the squares of (derivative
    x the input's range), and `share` the input's part of all `ssd`. For a category, the difference
    between two levels stands for derivative x range, and `mean` is its root mean square.
    """
    features, _ = usable_rows(model, table)
    moves = Moves.of(model, features)
    terms = pad_terms(model, moves, features[sample(len(features), rows)])
    means = terms.mean(axis=0)
    return long_table(
        model.targets,
        {"input": moves.names},
        mean=mean_derivative(moves, means),
        ssd=terms[:, 1].sum(axis=0),
        share=shares(means[1]),
    )


def pad_terms(model: Model, moves: Moves, features: np.ndarray) -> np.ndarray:
    """(rows, 2, factors, targets) each derivative, and the square of derivative x range."""
    slopes = moves.along(gradient(model, features), features)
    terms = np.empty((len(features), 2, len(moves.factors), len(model.targets)))
    for index, factor in enumerate(moves.factors):
        if factor.levels:
            terms[:, 0, index], terms[:, 1, index] = contrasts(model, factor, features)
        else:
            scaled = slopes[:, factor.free] * moves.spans[factor.free, None]
            terms[:, 0, index], terms[:, 1, index] = slopes[:, factor.free[0]], (scaled**2).sum(1)
    return terms


def mean_derivative(moves: Moves, means: np.ndarray) -> np.ndarray:
    """(factors, targets) from the mean of `pad_terms`."""
    return np.where(moves.categories[:, None], np.sqrt(means[1]), means[0])


def gradient(model: Model, features: np.ndarray) -> np.ndarray:
    """(rows, features, targets). Rows are independent, so one pass for each target gives all."""

    def work(rows: slice) -> list[Tensor]:
        with torch.enable_grad():
            x = torch.tensor(features[rows], requires_grad=True)
            totals = model.forward(x).sum(0)
            return [torch.autograd.grad(total, x, retain_graph=True)[0] for total in totals]

    return np.stack(model.in_blocks(work, features), axis=2)


def contrasts(model: Model, factor: Factor, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the mean square (rows, targets) of a row's prediction less that at another
    level. The other levels count by how often they occur."""
    levels, frequencies = np.arange(len(factor.levels)), factor.frequencies
    if len(levels) > MOST_LEVELS:  # evenly spaced draws
        steps = (np.arange(MOST_LEVELS) + 0.5) / MOST_LEVELS
        levels, frequencies = np.unique(
            frequencies.cumsum().searchsorted(steps), return_counts=True
        )
    copies = np.tile(features, (len(levels) + 1, 1, 1))
    copies[1:, :, factor.indices] = factor.states[levels, None]
    predicted = model.evaluate(copies.reshape(-1, features.shape[1]))
    predicted = predicted.reshape(len(copies), len(features), -1)
    change = predicted[0] - predicted[1:]
    weights = frequencies[:, None] * (features[:, np.array(factor.marks)[levels]].T == 0)
    weights = (weights / weights.sum(axis=0).clip(1e-300))[..., None]
    return (weights * change).sum(axis=0), (weights * change**2).sum(axis=0)


def lever_names(moves: Moves, factor: Factor) -> list[str]:
    """A name for each free number of a factor: the factor's own, unless there are several."""
    names = [moves.input_at[place] for place in factor.free]
    return [factor.name] if len(names) == 1 else names


def _slopes(study: Study) -> tuple[np.ndarray, list[np.ndarray]]:
    levels = sum(min(len(factor.levels), MOST_LEVELS) for factor in study.moves.factors)
    rows = sample(len(study.features), max(10_000 // (10 + levels), 200), study.seed)
    models = (study.model, *study.refits.models)
    return rows, [pad_terms(model, study.moves, study.features[rows]) for model in models]


def _real_slopes(study: Study) -> np.ndarray:
    return study.refits.real_part([terms[:, 0] for terms in study.once(_slopes)[1]])


def _pad(study: Study) -> Estimate:
    # The roots of the shares are about normal, even for an input that does nothing.
    value, low, high = study.of_rows(*study.once(_slopes), lambda means: np.sqrt(shares(means[1])))
    low -= value * (1 - study.once(_real_slopes))
    return value**2, low.clip(0) ** 2, high.clip(0, 1) ** 2


def _pad_mean(study: Study) -> Estimate:
    value, low, high = study.of_rows(*study.once(_slopes), partial(mean_derivative, study.moves))
    size = (low - value * (1 - study.once(_real_slopes))).clip(0)
    return value, np.where(study.moves.categories[:, None], size, low), high


PAD = Importance(
    _pad,
    "PaD",
    "Share (%)",
    "the share of the squared derivatives, each times its input's range",
    3,
)
PAD_MEAN = Importance(_pad_mean, "", "", "the mean derivative", -1, signed=True)
