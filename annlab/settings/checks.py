"""Whether a setting has a value that it may take."""

from numbers import Integral, Real
from typing import Any

from annlab.settings.errors import UserError, unknown


def check_one_of(key: str, value: str, valid: tuple[str, ...]) -> None:
    if value not in valid:
        raise unknown(key, value, valid)


def whole_number(key: str, value: Any, least: int, example: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UserError(
            f"{key} needs whole numbers of at least {least}, but got {value!r}. Try {example}."
        )
    return int(value)


def check_between(key: str, value: Any, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise UserError(f"{key} must be between {low:g} and {high:g}, but is {value!r}.")


def check_level(level: float) -> None:
    """Of an interval."""
    if not 0 < level < 1:
        raise UserError(f"level must be between 0 and 1, but is {level:g}. Try 0.95.")


def check_seed(seed: Any) -> None:
    whole_number("seed", seed, 0, "0")
