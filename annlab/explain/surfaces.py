"""The prediction over two inputs, with the others held, and a panel for each level."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.factors import Factor
from annlab.constraints.moves import Moves
from annlab.data.encoding import Encoding
from annlab.explain.held import given_values, held_row
from annlab.explain.interactions import strengths
from annlab.explain.permutation import Swaps
from annlab.explain.profiles import in_domain, notes
from annlab.explain.tables import long_table, shares
from annlab.io.columns import match_column
from annlab.model.model import Model
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings, axis_pairs

MOST_PANELS = 6
POINTS = 25  # along each axis
COLUMNS = ["target", "surface", "x_name", "y_name", "category", "level", "x", "y", "in_domain"]


@dataclass(frozen=True)
class Axis:
    name: str
    place: int
    per: int | None = None  # the place of a ratio's denominator


def surfaces(
    model: Model,
    table: pd.DataFrame | None = None,
    pairs: Any = "auto",
    at: dict[str, Any] | None = None,
    points: int = POINTS,
) -> pd.DataFrame:
    """Columns `target, surface, x_name, y_name, category, level, x, y, in_domain, predicted`.

    `pairs` is a pair of axes or a list of pairs. An axis is an input, or a ratio "a/b", in which
    a varies and b is held. `auto` takes the two numbers that matter most, and then the other pair
    of the first five that interacts most.

    `surface` numbers the pairs from 1. Each has a panel for each of the commonest `level`s of the
    `category` that matters most and is not in `at`; both are "" if there is none. A panel has
    points x points rows, and x changes fastest. `prediction_note` is as in `profiles`.
    `followers` names any other inputs that change within the panel, as "a & b".
    """
    return surfaces_in(Swaps.of(model, table), pairs, at, points)


def surfaces_in(
    swaps: Swaps, pairs: Any, at: dict[str, Any] | None, points: int = POINTS
) -> pd.DataFrame:
    model, moves, named = swaps.model, swaps.moves, axis_pairs(pairs)
    row = held_row(model, moves, swaps.features, at)
    ranked = [moves.factors[index] for index in swaps.ranked()]
    chosen = _choose(swaps) if named is None else _axes(model.encoding, named)
    given = given_values(model.encoding, at).keys()
    category = next((f for f in ranked if len(f.levels) > 1 and not given & f.inputs), None)
    same = {p: f.indices[0] for f in moves.factors if len(f.free) == 1 for p in f.indices}
    parts = []
    for number, (across, up) in enumerate(chosen, 1):
        _check_apart(across, up, same)
        for level, start in _panels(category, row).items():
            x, y = np.meshgrid(
                *(
                    _values(moves, axis, other, start[0], points)
                    for axis, other in ((across, up), (up, across))
                )
            )
            grid = _grid(moves, start, {across: x.ravel(), up: y.ravel()})
            labels = [number, across.name, up.name, category.name if category else "", level]
            labels += [x.ravel(), y.ravel(), in_domain(model, moves, grid)]
            columns = dict(zip(COLUMNS[1:], labels))
            columns["followers"] = " & ".join(_followers(moves, grid, across, up))
            values = {"predicted": model.evaluate(grid), **notes(model, grid)}
            parts.append(long_table(model.targets, columns, **values))
    if not parts:
        return pd.DataFrame(columns=[*COLUMNS, "followers", "predicted"])
    return pd.concat(parts, ignore_index=True)


def check_settings(settings: ExplainSettings, encoding: Encoding) -> None:
    """Raises if the settings name what the inputs do not have. It needs no trained model."""
    settings.check()
    given_values(encoding, settings.at)
    _axes(encoding, axis_pairs(settings.surfaces) or [])


def _followers(moves: Moves, grid: np.ndarray, *axes: Axis) -> list[str]:
    moved = np.ptp(grid[np.isfinite(grid).all(axis=1)], axis=0) > 1e-9 * moves.spans
    moved[[axis.place for axis in axes]] = False
    return list(dict.fromkeys(moves.input_at[place] for place in np.flatnonzero(moved)))


def _choose(swaps: Swaps) -> list[tuple[Axis, Axis]]:
    """An input with only two values makes no surface."""
    moves = swaps.moves
    indices = [
        place
        for index in swaps.ranked()
        for place in moves.factors[index].free
        if len(np.unique(moves.rows[:, place])) > 2
    ]
    pairs = list(combinations(indices[:5], 2))
    if others := [(a, b) for a, b in pairs[1:] if moves.owners[a] != moves.owners[b]]:
        found = strengths(swaps, [(moves.owners[a], moves.owners[b]) for a, b in others])
        pairs[1] = others[shares(found**2).sum(axis=1).argmax()]
    return [(Axis(moves.input_at[a], a), Axis(moves.input_at[b], b)) for a, b in pairs[:2]]


def _axes(encoding: Encoding, pairs: list[tuple[str, str]]) -> list[tuple[Axis, Axis]]:
    try:
        found = [(_axis(encoding, first), _axis(encoding, second)) for first, second in pairs]
    except UserError as error:
        raise UserError(f"explain.surfaces: {error}") from None
    for across, up in found:
        _check_apart(across, up, {})
    return found


def _check_apart(across: Axis, up: Axis, same: dict[int | None, int]) -> None:
    """`same` gives one place to all the inputs that always change together."""
    first, second = ({same.get(p, p) for p in (axis.place, axis.per)} for axis in (across, up))
    if first == second or len(first) < 2 or len(second) < 2:
        raise UserError(
            f"explain.surfaces: {across.name} and {up.name} cannot vary apart. Name inputs that "
            "differ, and that do not always change together."
        )


def _axis(encoding: Encoding, text: str) -> Axis:
    """Units hold slashes too, so a name is tried whole, and then cut at each slash."""

    def number(name: str) -> int:
        if not encoding.numeric[place := encoding.slices[name].start]:
            raise UserError(f"{name!r} is a category. It makes panels; an axis needs a number.")
        return place

    readings = [[text]] + [[text[:i], text[i + 1 :]] for i, c in enumerate(text) if c == "/"]
    if text not in encoding.names:
        readings.append(readings.pop(0))  # or `a/m` would be the input a, in metres
    errors = []
    for reading in readings:
        try:
            names = [match_column(part.strip(), encoding.names) for part in reading]
        except UserError as error:
            errors.append(error)
        else:
            return Axis(" / ".join(names), *map(number, names))
    raise errors[0] if len(errors) == 2 else errors[-1]  # one slash: the half that is wrong


def _panels(category: Factor | None, row: np.ndarray) -> dict[str, np.ndarray]:
    if category is None:
        return {"": row}
    panels = {}
    for level in np.sort(np.argsort(-category.frequencies, kind="stable")[:MOST_PANELS]):
        panels[category.levels[level]] = start = row.copy()
        start[:, category.indices] = category.states[level]
    return panels


def _values(moves: Moves, axis: Axis, other: Axis, row: np.ndarray, points: int) -> np.ndarray:
    """Over an input's range, or the measured ratios that its numerator's range can reach."""
    low, high = moves.limits[:, axis.place]
    if axis.per is not None:
        usable = moves.rows[moves.rows[:, axis.per] != 0]
        if not row[axis.per] or not len(usable):
            raise UserError(
                f"explain.surfaces: the denominator of {axis.name} is held at 0. Give it another "
                "value with explain.at."
            )
        ratios = usable[:, axis.place] / usable[:, axis.per]
        reach = np.sort(moves.limits[:, axis.place] / row[axis.per])
        low, high = ratios.min(), ratios.max()
        shared = {axis.place, axis.per} & {other.place, other.per}
        if not shared and reach[0] < high and reach[1] > low:
            low, high = max(low, reach[0]), min(high, reach[1])
    return np.linspace(low, high, points)


def _grid(moves: Moves, row: np.ndarray, axes: dict[Axis, np.ndarray]) -> np.ndarray:
    """(points, features). A ratio sets its numerator, unless the other axis has done so."""
    first, second = axes
    values: dict[int, Any] = {}
    for axis in (second, first) if second.per is None or first.per == second.place else axes:
        if axis.per is None:
            values[axis.place] = axes[axis]
        elif axis.place in values:
            with np.errstate(all="ignore"):
                values[axis.per] = np.where(axes[axis], values[axis.place] / axes[axis], np.nan)
        else:
            values[axis.place] = axes[axis] * values.setdefault(axis.per, row[0, axis.per])
    return moves.assign(row.repeat(len(axes[first]), axis=0), values)
