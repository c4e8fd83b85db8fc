"""The limits that a target's predictions keep to."""

from collections.abc import Mapping
from math import inf
from typing import Any

import pandas as pd

from annlab.io.columns import as_list, match_setting
from annlab.settings.errors import UserError
from annlab.settings.shell import typed

BANDS = (0.01, 0.03, 0.1)  # of the values' range: the widths, below 100, in which they may crowd
FEWEST = 4  # values that make a crowd


def find_bounds(y: pd.DataFrame, setting: Any) -> dict[str, tuple[float, float]]:
    """Each target's (low, high), infinite where it has none."""
    given = dict.fromkeys(y.columns, setting)
    if isinstance(setting, Mapping):
        given = {match_setting("bounds", name, y.columns)[0]: setting[name] for name in setting}
    return {name: _bounds(y[name], given.get(name)) for name in y.columns}


def _bounds(target: pd.Series, setting: Any) -> tuple[float, float]:
    word = setting.lower() if isinstance(setting, str) else ""
    if setting is None or word == "auto":
        return 0.0 if target.min() >= 0 else -inf, 100.0 if _levels_off(target) else inf
    if word == "none":
        return -inf, inf
    try:
        low, high = as_list(setting)
        low, high = -inf if low is None else float(low), inf if high is None else float(high)
    except (TypeError, ValueError):
        low = high = 0.0
    if not low < high:
        raise UserError(
            f"dataset.bounds is {setting}. Give auto, none or [low,high] with low below high and "
            f"null for an open end, as in {typed('dataset.bounds=[0,null]')}."
        )
    if target.between(low, high).sum() < target.count() / 2:
        raise UserError(
            f"Most values of {target.name!r} ({target.min():g} to {target.max():g}) lie outside "
            f"dataset.bounds={setting}. Give the bounds in the target's units."
        )
    return low, high


def _levels_off(target: pd.Series) -> bool:
    """Whether the values crowd under 100 and never pass it, as a removal's or a conversion's do.

    Values that merely end there leave about a fifth of those in five bands in the top one.
    """
    short = 100 - target.dropna()
    for band in BANDS:
        width = band * min(short.max(), 100)
        top, below = (short <= width).sum(), (short <= 5 * width).sum()
        if top >= FEWEST and top > below / 5 + below**0.5:  # by 2.5 standard deviations
            return bool(short.min() >= 0)
    return bool(short.min() == 0 and (short == 0).sum() > 1)
