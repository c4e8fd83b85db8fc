"""What is asked of `optimize` and `suggest`."""

from dataclasses import dataclass, field
from typing import Any

from annlab.settings.errors import UserError

CANDIDATES = 5
MOST_ROWS = 100


@dataclass
class DesignSettings:
    """The dicts go by column name."""

    maximize: str | None = None  # a target or a numeric input
    minimize: str | None = None
    hit: dict[str, Any] = field(default_factory=dict)  # the value that each target should take
    fix: dict[str, Any] = field(default_factory=dict)  # an input's value, or a list to choose from
    at_least: dict[str, Any] = field(default_factory=dict)  # of inputs and of targets
    at_most: dict[str, Any] = field(default_factory=dict)
    continuous: Any = None  # inputs that may leave their whole-number levels, or `all`
    extrapolate: bool | None = None  # by default only `suggest` leaves the domain, and in balance
    cautious: bool = True  # a target's limit holds at the interval's end, not just the prediction
    level: float = 0.95
    seed: int = 0

    @property
    def goals(self) -> list[str]:
        return [key for key in ("maximize", "minimize", "hit") if getattr(self, key)]

    def check(self) -> None:
        if len(self.goals) > 1:
            raise UserError(
                f"{' and '.join(self.goals)} are different goals. Keep one, and give the rest as "
                "limits: at_least.NAME=VALUE or at_most.NAME=VALUE."
            )
        if not 0 < self.level < 1:
            raise UserError(f"level must be between 0 and 1, but is {self.level:g}. Try 0.95.")
        if self.seed < 0:
            raise UserError(f"seed must be 0 or more, but is {self.seed}.")


def check_count(key: str, count: int) -> None:
    if not 1 <= count <= MOST_ROWS:
        raise UserError(f"{key} must be between 1 and {MOST_ROWS}, but is {count}. Try {key}=5.")
