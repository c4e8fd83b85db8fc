"""The values at which the other inputs are held while one or two are varied."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from annlab.constraints.constraint import obeyed
from annlab.constraints.moves import Moves
from annlab.data.conform import conform
from annlab.data.encoding import Encoding
from annlab.explain.tables import sample, usable_rows
from annlab.io.columns import matched
from annlab.model.model import Model
from annlab.settings.errors import UserError, unknown


def held_values(
    model: Model, table: pd.DataFrame | None = None, at: dict[str, Any] | None = None
) -> dict[str, Any]:
    """A number or a level for each input: those in `at`, and typical ones for the rest.

    Typical are the medians and the commonest levels. If no row like that was measured, a row
    stands in whose inputs and prediction rank near the middle, and of which the model is surer.
    """
    features, _ = usable_rows(model, table)
    row = held_row(model, Moves.of(model, features), features, at)
    held = model.encoding.decode(row).to_dict("records")[0]
    # An input that follows others is computed, and would show the last bits of the arithmetic.
    return {name: v if isinstance(v, str) else float(f"{v:.13g}") for name, v in held.items()}


def held_row(
    model: Model, moves: Moves, features: np.ndarray, at: dict[str, Any] | None
) -> np.ndarray:
    """(1, features)"""
    features = model.filled(_free(model, features))
    row = quantile_row(moves, features, 0.5)
    if model.domain is not None:
        row, features = moves.obeying(row), moves.obeying(features)
        if (obeying := obeyed(moves.firm, features)).any():
            features = features[obeying]
        # By ranks, or a skewed input such as age would count for nothing.
        rows = features[sample(len(features), 2000)]
        ranks = pd.DataFrame(np.vstack([row, rows])).rank(pct=True).to_numpy()
        middle = np.where(model.encoding.numeric, 0.5, ranks[0])
        gaps = ((ranks[1:] - middle) ** 2).sum(axis=1)
        gaps += 2 * ((pd.DataFrame(model.evaluate(rows)).rank(pct=True) - 0.5) ** 2).values.mean(1)
        nearest = rows[np.argsort(gaps, kind="stable")[: 1 + len(rows) // 50]]
        if not model.domain.contains(row)[0] or _doubtful(model, row, nearest):
            sure = _deviations(model, nearest)
            row = nearest[[np.argmax(sure <= np.median(sure))]]
    return with_values(moves, row, at)


def _free(model: Model, features: np.ndarray) -> np.ndarray:
    """The rows away from known values, if any are. At one, no other input has an effect."""
    _, gates = model.gates(model.expand(torch.tensor(features)))
    away = (gates.abs() > 0.5).all(dim=1).numpy()
    return features[away] if away.any() else features


def _doubtful(model: Model, row: np.ndarray, nearest: np.ndarray) -> bool:
    """Medians can make a mix that nobody would: the model is then far less sure than nearby."""
    return bool(_deviations(model, row)[0] > 1.5 * np.median(_deviations(model, nearest)))


def _deviations(model: Model, features: np.ndarray) -> np.ndarray:
    """(rows,) the targets' geometric mean; all alike for a model without intervals."""
    if model.calibration is None:
        return np.ones(len(features))
    return np.exp(np.log(model.deviations(features)[1] + 1e-300).mean(axis=1))


def quantile_row(moves: Moves, features: np.ndarray, quantile: float) -> np.ndarray:
    """(1, features) each free number at a quantile, the commonest levels, and the mean blend."""
    row = features.mean(axis=0, keepdims=True)
    for formula in moves.formulas:  # the mean of a ratio is not the ratio of the means
        row[:, formula.subject] = formula.value(row)
    free = [p for factor in moves.factors for p in factor.free if not moves.fractions[p]]
    # A value that was measured, so that an input of 0 or 1 is not held at a half.
    values = [np.quantile(features[:, place], quantile, method="lower") for place in free]
    row = moves.assign(row, dict(zip(free, values)))
    for factor in moves.factors:
        if factor.levels:
            row[:, factor.indices] = factor.states[features[:, factor.marks].sum(axis=0).argmax()]
    return row


def with_values(moves: Moves, row: np.ndarray, at: dict[str, Any] | None) -> np.ndarray:
    """(1, features) the row with the values that a user gave, and all that follows from them."""
    encoding, row = moves.encoding, row.copy()
    given = given_values(encoding, at)
    for factor in moves.factors:
        for name in given.keys() & factor.inputs if factor.levels else ():
            where = np.isin(factor.indices, np.arange(len(row.T))[encoding.slices[name]])
            for state in factor.states[(factor.states[:, where] == given[name]).all(axis=1)][:1]:
                row[:, factor.indices] = state
    numbers = {}
    for name, values in given.items():
        place = encoding.slices[name]
        if encoding.numeric[place.start]:
            numbers[place.start] = values[0]
        else:
            row[:, place] = values
    moved = moves.obeying(moves.assign(row, numbers), numbers)
    for indices in moves.mixtures:
        total, found = row[0, indices].sum(), moved[0, indices].sum()
        if abs(found / total - 1) > 0.02 or moved[0, indices].min() < 0:
            names = ", ".join(moves.input_at[place] for place in indices)
            raise UserError(
                f"explain.at: {names} are parts of a total of {total:.3g}, and these values do "
                "not fit that. Give smaller ones, or leave one out to fill the rest."
            )
    return moved


def given_values(encoding: Encoding, at: dict[str, Any] | None) -> dict[str, np.ndarray]:
    """The features of each input that `at` names."""
    given = {}
    for key, value in (at or {}).items():
        name = matched("explain.at", key, encoding.names)
        column = encoding.inputs[encoding.names.index(name)]
        alone = Encoding((column,))
        if isinstance(value, list | tuple | dict):
            raise UserError(f"explain.at: {name} is {value!r}. Give one number or level.")
        x, (reason,) = conform(pd.DataFrame({name: [value]}), alone)
        if reason and column.levels:
            raise unknown(f"explain.at level of {name}", value, column.levels)
        if reason:
            raise UserError(f"explain.at: {reason}. Give one number.")
        given[name] = alone.encode(x)[0]
    return given
