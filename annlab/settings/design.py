"""What is asked of `optimize` and `suggest`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from annlab.settings.checks import check_level, check_seed
from annlab.settings.errors import UserError

CANDIDATES = 5
MOST_ROWS = 200


@dataclass
class DesignSettings:
    """The dicts go by column name."""

    maximize: Any = None  # a target, a numeric input or a defined name; or a list of them
    minimize: Any = None
    hit: dict[str, Any] = field(default_factory=dict)  # the value that each target should take
    define: dict[str, Any] = field(default_factory=dict)  # formulas of inputs and targets
    desire: dict[str, Any] = field(default_factory=dict)  # [worst, best] or [low, best, high]
    importance: dict[str, Any] = field(default_factory=dict)  # a goal's weight in the desirability
    pareto: int | None = None  # the number of points of the front, in place of one compromise
    fix: dict[str, Any] = field(default_factory=dict)  # an input's value, or a list to choose from
    at_least: dict[str, Any] = field(default_factory=dict)  # of inputs, targets and formulas
    at_most: dict[str, Any] = field(default_factory=dict)
    continuous: Any = None  # inputs that may leave their whole-number levels; `all`, `none`
    extrapolate: bool | None = None  # by default only `suggest` leaves the domain
    cautious: bool = True  # a target's limit holds at the interval's end, not just the prediction
    level: float = 0.95
    seed: int = 0

    def arguments(self) -> list[str]:
        """Those that differ from the defaults, as they are typed."""

        def text(value: Any) -> str:
            if isinstance(value, list | tuple):
                return f"[{','.join(map(text, value))}]"
            return str(value).lower() if isinstance(value, bool) else str(value)

        found = []
        for key, default in vars(DesignSettings()).items():
            if isinstance(value := getattr(self, key), Mapping):
                found += [f"{key}.{name}={text(own)}" for name, own in value.items()]
            elif value != default:
                found.append(f"{key}={text(value)}")
        return found

    def check(self) -> None:
        for key in (each.name for each in fields(self) if each.default_factory is dict):
            if not isinstance(given := getattr(self, key), Mapping):
                raise UserError(f"{key} is {given!r}. Give it by name: {key}={{NAME: VALUE}}.")
        if self.pareto is not None:
            check_count("pareto", self.pareto)
        check_level(self.level)
        check_seed(self.seed)


def check_count(key: str, count: int) -> None:
    if not 1 <= count <= MOST_ROWS:
        raise UserError(f"{key} must be between 1 and {MOST_ROWS}, but is {count}. Try {key}=5.")
