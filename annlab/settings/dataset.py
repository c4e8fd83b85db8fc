"""Where the rows come from, and what each column is for."""

from dataclasses import dataclass
from typing import Any


@dataclass
class DatasetSettings:
    """A setting that names columns takes one name or a list of names."""

    name: str | None = None  # a built-in table; `path` or `files` swaps in other rows
    path: str | None = None
    files: Any = None  # a list of {path: ..., COLUMN: constant, ...}; each file is a group
    sheet: Any = None
    header: int | None = None  # the row that holds the names, if it is not found
    columns: Any = None  # names for all the columns, in order, if the file has none
    decimal: str | None = None  # `point` or `comma`, if the file does not show which
    target: Any = None
    inputs: Any = None  # by default, every other column that can be an input
    include: Any = None  # inputs that would otherwise be left out; all are still checked for leaks
    ignore: Any = None
    categorical: Any = None  # categories that are coded as numbers
    empty: Any = "auto"  # blank inputs: `auto`, `drop`, or `unknown`, `zero` or `own` by column
    thin: int | None = None  # the most rows to keep of each file or curve
    group: Any = "auto"  # the column that says which rows are one experiment, `auto` or `none`
    order: Any = "auto"  # the column, or `rows`, along which neighbours depend; `auto` or `none`
    block: Any = "auto"  # the column that marks a design's blocks, `auto` or `none`
    weight: Any = None
    bounds: Any = "auto"  # `auto`, `none`, [low, high] or {target: [low, high]}
    derived: Any = None  # inputs that annlab computes, as {name: formula}
    increasing: Any = None  # inputs with which the targets never fall, or {target: [inputs]}
    decreasing: Any = None
    known: Any = None  # a list of "TARGET = FORMULA where INPUT = VALUE"
    constraints: Any = "auto"  # formulas that the inputs obey, `auto` or `none`
    external: Any = None  # a second file to score: a path, or an entry like those of `files`


@dataclass(kw_only=True)
class InputFile:
    """How a verb reads its `input=`. The keys mean what they do in `DatasetSettings`."""

    sheet: str | None = None
    header: int | None = None
    columns: Any = None
    decimal: str | None = None
