"""Where the rows come from, and what each column is for."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class DatasetSettings:
    """A setting that names columns takes one name or a list of names."""

    name: str | None = None  # a built-in table; `path` swaps in other rows
    path: str | None = None
    sheet: Any = None
    target: Any = None
    inputs: Any = None  # by default, every other column that can be an input
    ignore: Any = None
    categorical: Any = None  # categories that are coded as numbers
    group: Any = "auto"  # the column that says which rows are one experiment, `auto` or `none`
    weight: Any = None
    bounds: Any = field(default="auto")  # `auto`, `none`, [low, high] or {target: [low, high]}
    external: str | None = None  # a second file to score
