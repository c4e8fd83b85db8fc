"""The limits that a target's predictions keep to."""

import re
from collections.abc import Mapping
from math import inf
from typing import Any

import pandas as pd

from annlab.data.columns import as_list, match_setting
from annlab.settings.errors import UserError

# A rate such as %/min can pass 100.
_PERCENTAGE = re.compile(r"%(?! ?/)|(?<![a-z])(pct|percent|percentage|per cent)(?![a-z])", re.I)


def find_bounds(y: pd.DataFrame, setting: Any) -> dict[str, tuple[float, float]]:
    """Each target's (low, high), infinite where it has none."""
    given = dict.fromkeys(y.columns, setting)
    if isinstance(setting, Mapping):
        given = {match_setting("bounds", name, y.columns)[0]: setting[name] for name in setting}
    return {name: _bounds(y[name], given.get(name)) for name in y.columns}


def _bounds(target: pd.Series, setting: Any) -> tuple[float, float]:
    word = setting.lower() if isinstance(setting, str) else ""
    if setting is None or word == "auto":
        percentage = _PERCENTAGE.search(str(target.name)) and target.max() <= 100
        return 0.0 if target.min() >= 0 else -inf, 100.0 if percentage else inf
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
            "null for an open end, as in 'dataset.bounds=[0,null]'."
        )
    if target.between(low, high).sum() < target.count() / 2:
        raise UserError(
            f"Most values of {target.name!r} ({target.min():g} to {target.max():g}) lie outside "
            f"dataset.bounds={setting}. Give the bounds in the target's units."
        )
    return low, high
