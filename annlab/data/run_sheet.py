"""The layout of the sheet that `annlab design` writes: RUN, the factors, STANDARD, the responses.

It tells each column's role in any file format, however many of the runs have been made.
"""

import re

import pandas as pd

RUN, STANDARD = "Run", "Std order"
BLOCKS = re.compile("blocks?|blk|blocs?|bloques?|blocos?|blocco")


def not_factors(table: pd.DataFrame) -> dict[str, str]:
    """What a run sheet's other columns hold. Nothing, for a table in another layout."""
    names = list(table.columns)
    if names[:1] != [RUN] or STANDARD not in names[2:]:
        return {}
    after = [n for n in names[names.index(STANDARD) + 1 :] if not BLOCKS.fullmatch(str(n).lower())]
    results = dict.fromkeys(after, f"among the responses, after {STANDARD!r}")
    return {RUN: "the order of the runs", STANDARD: "their order in the design"} | results


def are_separate_runs(columns: pd.DataFrame) -> bool:
    """Whether each row is a run of its own, even if a factorial's rows look like curves."""
    return STANDARD in columns and RUN in columns and columns[RUN].is_unique
