"""A table that remembers where its rows came from, so that a message can point at one."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Rows:
    table: pd.DataFrame
    source: str
    numbers: np.ndarray  # of each row, as the user sees them in the file
    notes: list[str] = field(default_factory=list)
    files: np.ndarray | None = None  # of each row, if there are several
    units: dict[str, str] = field(default_factory=dict)  # of columns whose cells name one
    headings: dict[str, list[str]] = field(default_factory=dict)  # each column's header cells
    spreadsheet: bool = False  # a workbook, or text as a spreadsheet with decimal commas saves it
    typed: pd.DataFrame | None = None  # on request, every cell as the file has it

    def renamed(self, columns: list[str], names: list[str]) -> "Rows":
        """These columns alone, under other names."""
        units = {new: self.units[old] for old, new in zip(columns, names) if old in self.units}
        return replace(self, table=self.table[columns].set_axis(names, axis=1), units=units)

    @property
    def frame(self) -> pd.DataFrame:
        """The table, with the notes and the units in its `attrs`."""
        table = self.table.copy(deep=False)
        table.attrs = {"notes": self.notes, "units": self.units}
        return table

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
