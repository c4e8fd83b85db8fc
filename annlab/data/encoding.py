"""Input columns become a matrix of features: numbers as they are, categories one-hot."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Input:
    name: str
    levels: tuple[str, ...] = ()  # empty for a number
    unit: str | None = None  # of its cells, as in `28 days`; "" if they had none, None if unknown

    @property
    def width(self) -> int:
        return len(self.levels) or 1


@dataclass(frozen=True)
class Encoding:
    inputs: tuple[Input, ...]

    @classmethod
    def of(cls, x: pd.DataFrame, units: Mapping[str, str] | None = None) -> "Encoding":
        """The encoding of a table in which every column that is not numeric is a category."""
        return cls(
            tuple(
                Input(
                    str(name),
                    () if pd.api.types.is_numeric_dtype(column) else tuple(sorted(column.unique())),
                    None if units is None else units.get(str(name), ""),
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

    @property
    def slices(self) -> dict[str, slice]:
        """Each input's place among the features."""
        ends = accumulate(column.width for column in self.inputs)
        return {c.name: slice(end - c.width, end) for c, end in zip(self.inputs, ends)}

    @property
    def numeric(self) -> np.ndarray:
        """(features,) true for the features that are numbers."""
        return np.repeat([not c.levels for c in self.inputs], [c.width for c in self.inputs])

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
        """The table that `encode` would turn into these features."""
        columns = {}
        for column, place in zip(self.inputs, self.slices.values()):
            block = features[:, place]
            columns[column.name] = (
                np.array(column.levels)[block.argmax(axis=1)] if column.levels else block[:, 0]
            )
        return pd.DataFrame(columns)
