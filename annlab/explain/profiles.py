"""Lek's profiles: the prediction along one input, with the others held."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import lever_names
from annlab.explain.held import held_row, quantile_row, with_values
from annlab.explain.tables import long_table, usable_rows
from annlab.model.model import Model


def profiles(
    model: Model,
    table: pd.DataFrame | None = None,
    at: dict[str, Any] | None = None,
    points: int = 41,
    quantiles: Sequence[float] = (),
    inputs: Collection[str] | None = None,
) -> pd.DataFrame:
    """Columns `target, input, x, level, in_domain, predicted, lower, upper`.

    A number runs over its range in `x`, and a category over its levels in `level`. For joint
    inputs, `x` is the first one's value. The others are at `held_values`. `lower` and `upper` span
    95% of measurements in a new experiment, and are NaN if the model has no intervals. If the
    model has outliers, `prediction_note` names those that each point is near.

    With `quantiles`, such as Lek's (0, 0.25, 0.5, 0.75, 1), the other numbers are held at each of
    those in turn, and a column `quantile` says at which. With `inputs`, only those are varied.
    """
    features = model.filled(usable_rows(model, table)[0])
    moves = Moves.of(model, features)
    if not len(quantiles):
        return _through(model, moves.only(inputs), held_row(model, moves, features, at), points)
    rows = [with_values(moves, quantile_row(moves, features, q), at) for q in quantiles]
    moves = moves.only(inputs)
    parts = [_through(model, moves, r, points).assign(quantile=q) for r, q in zip(rows, quantiles)]
    return pd.concat(parts, ignore_index=True)


def in_domain(model: Model, moves: Moves, features: np.ndarray) -> np.ndarray:
    """(rows,) by the model's domain or, if it has none, by the ranges of the table."""
    if model.domain is not None:
        return model.domain.contains(features) & ~model.encoding.needless(features)
    return ((features >= moves.limits[0]) & (features <= moves.limits[1])).all(axis=1)


def notes(model: Model, features: np.ndarray) -> dict[str, np.ndarray]:
    """For a model with outliers, `prediction_note` (rows, targets): those that each row is near."""
    found = [model.outlier_notes(features, target) for target in model.targets]
    return {"prediction_note": np.column_stack(found)} if model.outliers else {}


def _through(model: Model, moves: Moves, row: np.ndarray, points: int) -> pd.DataFrame:
    grids, labels = [], []
    low, high = moves.limits
    for factor in moves.factors:
        if factor.levels:
            grids.append(row.repeat(len(factor.levels), axis=0))
            grids[-1][:, factor.indices] = factor.states
            labels += [(factor.name, np.nan, level) for level in factor.levels]
        computed = [(f.left.name, f.places[f.left.name]) for f in factor.formulas]
        for name, place in [*zip(lever_names(moves, factor), factor.free), *computed]:
            values = np.linspace(low[place], high[place], points)
            grids.append(moves.assign(row.repeat(points, axis=0), {place: values}))
            labels += [(name, value, "") for value in values]
    features = np.vstack(grids)
    # Or the band would narrow at each point that happens to equal a known experiment.
    calibration = model.calibration and replace(model.calibration, experiments=None)
    predicted, lower, upper = replace(model, calibration=calibration).interval(features)
    columns: dict[str, Any] = dict(zip(("input", "x", "level"), zip(*labels)))
    columns["in_domain"] = in_domain(model, moves, features)
    ends = {"predicted": predicted, "lower": lower, "upper": upper}
    return long_table(model.targets, columns, **ends, **notes(model, features))
