"""What an experiment varies. A run is a row of numbers in real units; a category is its index."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from annlab.io.columns import as_list
from annlab.settings.errors import UserError
from annlab.settings.plan import MOST_FACTORS, MOST_LEVELS
from annlab.settings.shell import typed


@dataclass(frozen=True)
class Factor:
    name: str
    low: float
    high: float
    levels: tuple[float, ...] = ()  # the only values that it takes; none if it is continuous
    labels: tuple[str, ...] = ()  # of the levels, if they are categories

    @property
    def middle(self) -> float:
        middle = (self.low + self.high) / 2
        return min(self.levels, key=lambda level: abs(level - middle), default=middle)

    def coded(self, values: np.ndarray) -> np.ndarray:
        """-1 at the low end and 1 at the high."""
        return (2 * values - self.low - self.high) / (self.high - self.low)

    def real(self, coded: np.ndarray) -> np.ndarray:
        return (self.low * (1 - coded) + self.high * (1 + coded)) / 2

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that it can take."""
        if not self.levels:
            return values.clip(self.low, self.high)
        levels = np.array(self.levels)
        return levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)]

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        """Values that are spread evenly over the range or the levels, if these are over [0, 1)."""
        if not self.levels:
            return self.real(2 * quantiles - 1)
        return np.array(self.levels)[(quantiles * len(self.levels)).astype(int)]


def decimals_for(span: float) -> int:
    """That divide a span into 100 to 1,000 steps, so that a setting can be read and made."""
    return int(np.ceil(2 - np.log10(span) - 1e-9))


def read_factors(given: Mapping[str, Any]) -> list[Factor]:
    if not isinstance(given, Mapping):
        raise UserError("factors needs a name for each range, as in {'pH': [3, 9]}.")
    if len(given) > MOST_FACTORS:
        raise UserError(f"There are {len(given)} factors; the limit is {MOST_FACTORS}.")
    return [_factor(str(name), as_list(values)) for name, values in given.items()]


def _factor(name: str, values: list[Any]) -> Factor:
    def mistake(what: str) -> UserError:
        shown = ",".join(map(str, values[:8])) + ",..." * (len(values) > 8)
        return UserError(
            f"factors.{name} is [{shown}]: {what}. Give a range, {typed(f'factors.{name}=[3,9]')}; "
            "three or more levels, [7,28,90]; or categories, [Fe,Cu]."
        )

    if any(isinstance(v, list | tuple | dict) or v is None or not str(v).strip() for v in values):
        raise mistake("each item must be a number or a label")
    if not 2 <= len(values) <= MOST_LEVELS:
        raise mistake(f"a factor needs 2 to {MOST_LEVELS} values")
    numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in values)
    if len(set(values if numeric else map(str, values))) < len(values):
        raise mistake("a value is repeated")
    if not numeric:
        places = tuple(map(float, range(len(values))))
        return Factor(name, 0.0, places[-1], places, tuple(map(str, values)))
    if not all(abs(value) < 1e100 for value in values):
        raise mistake("the numbers must be finite")
    levels = tuple(sorted(map(float, values)))
    if levels[-1] - levels[0] <= max(1e-8 * abs(levels[0]), 1e-100):
        raise mistake("the values are too close together")
    return Factor(name, levels[0], levels[-1], levels if len(levels) > 2 else ())
