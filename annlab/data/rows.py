"""A table that remembers where its rows came from, so that a message can point at one."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Rows:
    table: pd.DataFrame
    source: str
    numbers: np.ndarray  # of each row, as the user sees them in the file
    notes: list[str] = field(default_factory=list)
    files: np.ndarray | None = None  # of each row, if there are several

    def where(self, row: int) -> str:
        return f"{self.source if self.files is None else self.files[row]}, row {self.numbers[row]}"

    def listing(self, chosen: np.ndarray) -> str:
        """The rows of a mask, such as "rows 3, 7-9"."""
        if self.files is None:
            return list_rows(self.numbers[chosen])
        return "; ".join(
            f"{list_rows(self.numbers[chosen & (self.files == file)])} of {file}"
            for file in pd.unique(self.files[chosen])
        )


def list_rows(numbers: np.ndarray) -> str:
    starts = np.flatnonzero(np.diff(numbers, prepend=-1) != 1)
    ends = np.r_[starts[1:], len(numbers)] - 1
    spans = zip(numbers[starts[:300]], numbers[ends])
    text = ", ".join(
        str(a) if a == b else f"{a}, {b}" if b == a + 1 else f"{a}-{b}" for a, b in spans
    )
    more = f" and {len(numbers) - starts[300]:,} more" if len(starts) > 300 else ""
    return f"row{'s' * (len(numbers) > 1)} {text}{more}"
