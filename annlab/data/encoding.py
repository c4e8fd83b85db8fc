"""Input columns become a matrix of features: numbers as they are, categories one-hot."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

BLANK = "(blank)"  # the level of a category's empty cells


@dataclass(frozen=True)
class Blank:
    """What an empty cell of a number means.

    `unknown`: it was not reported. `zero`: there was none. `own`: it was not reported, and that
    itself tells something. `absent`: the number does not apply, as the input `cause` shows.
    """

    meaning: str
    typical: float  # the measured median
    cause: str | None = None
    levels: tuple[str, ...] = ()  # of the cause, at which the number is absent; none if at zero

    @property
    def code(self) -> float:
        """The number that stands for it among the features, where NaN is an unusable cell.

        It differs from `typical` in the tenth digit, so it upsets no range or scale.
        """
        near = float(f"{self.typical * (1 + 1.37e-9) or 1.37e-60:.12g}")
        return 0.0 if self.meaning == "zero" else near


@dataclass(frozen=True)
class Input:
    name: str
    levels: tuple[str, ...] = ()  # empty for a number
    unit: str | None = None  # of its cells, as in `28 days`; "" if they had none, None if unknown
    blank: Blank | None = None  # if it is a number of which training had blanks
    carried: bool = False  # whether training had it only at the top of each block of rows

    @property
    def width(self) -> int:
        return len(self.levels) or 1


@dataclass(frozen=True)
class Encoding:
    inputs: tuple[Input, ...]

    @classmethod
    def of(
        cls,
        x: pd.DataFrame,
        units: Mapping[str, str] | None = None,
        blanks: Mapping[str, Blank] | None = None,
        carried: Collection[str] = (),
    ) -> "Encoding":
        """The encoding of a table in which every column that is not numeric is a category."""
        return cls(
            tuple(
                Input(
                    str(name),
                    () if pd.api.types.is_numeric_dtype(column) else tuple(sorted(column.unique())),
                    None if units is None else units.get(str(name), ""),
                    (blanks or {}).get(str(name)),
                    name in carried,
                )
                for name, column in x.items()
            )
        )

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def owners(self) -> np.ndarray:
        """(features,) the name of each feature's input."""
        return np.repeat(self.names, [column.width for column in self.inputs])

    @cached_property
    def features(self) -> list[tuple[str, str | None]]:
        """Each feature's input, and its level if that is a category."""
        return [(column.name, level) for column in self.inputs for level in column.levels or [None]]

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Each input's place among the features."""
        ends = accumulate(column.width for column in self.inputs)
        return {c.name: slice(end - c.width, end) for c, end in zip(self.inputs, ends)}

    @property
    def numeric(self) -> np.ndarray:
        """(features,) true for the features that are numbers."""
        return np.repeat([not c.levels for c in self.inputs], [c.width for c in self.inputs])

    def columns(self, features: Any) -> dict[str, Any]:
        """Each number's column of an array or a tensor (rows, features), for a formula."""
        return {c.name: features[:, self.slices[c.name].start] for c in self.inputs if not c.levels}

    def with_blanks(self, *meanings: str) -> np.ndarray:
        """(features,) true for the numbers whose blanks have one of these meanings."""
        found = [c.blank is not None and c.blank.meaning in meanings for c in self.inputs]
        return np.repeat(found, [c.width for c in self.inputs])

    @property
    def codes(self) -> np.ndarray:
        """(features,) each `Blank.code`; NaN where there is none, or a blank is simply zero."""
        found = [(c.blank and c.blank.code) or np.nan for c in self.inputs]
        return np.repeat(found, [c.width for c in self.inputs])

    @property
    def typical(self) -> np.ndarray:
        """(features,) each `Blank.typical`; NaN where there is none."""
        found = [c.blank.typical if c.blank else np.nan for c in self.inputs]
        return np.repeat(found, [c.width for c in self.inputs])

    def absent(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) the numbers that do not apply to each row."""
        found, places = np.zeros(features.shape, bool), self.slices
        for column in self.inputs:
            if column.blank and (cause := column.blank.cause):
                levels = self.inputs[self.names.index(cause)].levels
                block = features[:, places[cause]]
                present = ~np.isin(levels, column.blank.levels) if levels else slice(None)
                found[:, places[column.name].start] = ~block[:, present].any(axis=1)
        return found

    def needless(self, features: np.ndarray) -> np.ndarray:
        """(rows,) those with a number that does not apply to them, which no training row had."""
        given = ~np.isclose(features, self.typical, rtol=1e-8, atol=1e-50)
        return (self.absent(features) & given).any(axis=1)

    def gaps(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) the blanks that hide a number."""
        return (features == self.codes) & ~self.absent(features)

    def coded(self, x: pd.DataFrame) -> pd.DataFrame:
        """The table with each number's `Blank.code` in its empty cells."""
        return x.fillna({c.name: c.blank.code for c in self.inputs if c.blank})

    def encode(self, x: pd.DataFrame) -> np.ndarray:
        """(rows, features) in the user's units; NaN for an empty cell or an unknown category."""
        blocks = []
        for column in self.inputs:
            if column.levels:
                codes = pd.Index(column.levels).get_indexer(x[column.name])[:, None]
                blocks.append(np.where(codes < 0, np.nan, codes == np.arange(column.width)))
            else:
                blocks.append(x[column.name].to_numpy(float)[:, None])
        return np.hstack(blocks)

    def decode(self, features: np.ndarray) -> pd.DataFrame:
        """The table that `encode` would turn into these features. A blank is NaN."""
        columns, features = {}, np.where(features == self.codes, np.nan, features)
        for column, place in zip(self.inputs, self.slices.values()):
            block = features[:, place]
            columns[column.name] = (
                np.array(column.levels)[block.argmax(axis=1)] if column.levels else block[:, 0]
            )
        return pd.DataFrame(columns)
