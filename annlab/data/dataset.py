"""A table whose columns have been given their roles."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from annlab.data.blanks import Blanks
from annlab.data.designs import is_design, is_planned
from annlab.data.encoding import Encoding
from annlab.data.run_sheet import are_separate_runs

FEWEST_GROUPS = 3


@dataclass(frozen=True)
class Grouping:
    """Which rows belong together, as codes 0, 1, ... for each row.

    Rows with equal inputs are replicates, and never straddle a split. Rows of one experiment are
    a group; replicates always share their group.
    """

    replicates: np.ndarray
    groups: np.ndarray | None = None
    labels: list[str] = field(default_factory=list)  # a name for each group
    column: str | None = None  # the identifier that the groups came from, if any
    along: str | None = None  # the input that runs along each group, if groups are curves
    description: str = ""  # a sentence for the console and the report

    @property
    def clusters(self) -> np.ndarray:
        """(rows,) what is independent, and held out whole: a group, or else a set of replicates."""
        return self.replicates if self.groups is None else self.groups

    def if_enough(self) -> "Grouping":
        """Without its groups, if they are too few to hold one out."""
        if len(self.labels) >= FEWEST_GROUPS:
            return self
        text = (
            f"{self.description} That is too few groups to score a new one ({FEWEST_GROUPS} are "
            "needed), so the scores hold only for new points of these."
        )
        return replace(self, groups=None, labels=[], column=None, description=text)


@dataclass(frozen=True)
class Dataset:
    """`x`, `y`, `weights` and `grouping` hold the usable rows, in the table's order.

    `x` has an estimate for each number that was not reported. `measured` shows which those are.
    """

    table: pd.DataFrame  # every row and column, as read
    x: pd.DataFrame  # float64 columns, and text columns for categories; nothing is missing
    y: pd.DataFrame  # float64; NaN where a row lacks one of several targets
    grouping: Grouping
    bounds: dict[str, tuple[float, float]]  # of each target; infinite where there is none
    row_numbers: np.ndarray  # as the user sees them in the file
    weights: np.ndarray | None = None
    source: str = ""  # the file's or the built-in table's name
    simulated: bool = False
    notes: list[str] = field(default_factory=list)  # what was left out and why, a sentence each
    external: "Dataset | None" = None  # further rows to score, with the same columns
    units: dict[str, str] = field(default_factory=dict)  # of columns whose cells named one
    spreadsheet: bool = False  # whether its owner is better served by .xlsx than by .csv
    blanks: Blanks = field(default_factory=Blanks)
    unmeasured: pd.DataFrame | None = None  # the inputs of failed and pending experiments
    blocks: pd.DataFrame | None = None  # of a design: one column, with each row's label

    @property
    def encoding(self) -> Encoding:
        return Encoding.of(self.x, self.units, self.blanks.meanings, self.blanks.carried)

    @property
    def coded(self) -> pd.DataFrame:
        """`x` as a model takes it, with a `Blank.code` in each blank."""
        return self.blanks.coded(self.x)

    @property
    def lent(self) -> np.ndarray:
        """(rows, features) with a value that another row has in each blank."""
        return self.encoding.encode(self.blanks.filled(self.x, lent=True))

    @property
    def measured(self) -> pd.DataFrame:
        """`x` with NaN in each blank, unless that means zero."""
        return self.x.mask(self.blanks.gaps(self.x))

    @property
    def planned(self) -> bool:
        """Whether it has a classical analysis: a design, or a like table that is larger."""
        sheet = are_separate_runs(self.table)
        return self.designed or is_planned(self.measured, self.grouping.groups, sheet)

    @property
    def designed(self) -> bool:
        """Whether the rows are the runs of a designed experiment."""
        numbers = self.measured.select_dtypes("number").to_numpy()
        sheet = are_separate_runs(self.table)
        return is_design(numbers, self.grouping.replicates, self.grouping.groups, sheet)
