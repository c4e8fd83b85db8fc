"""What the explanations and the report show."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ExplainSettings:
    at: dict[str, Any] = field(default_factory=dict)  # values at which other inputs are held
    surfaces: Any = "auto"  # pairs of axes; an axis is an input, or a ratio `a/b`
    formats: Any = "png"  # of the figures: png, and on request svg or pdf
