"""The column that a table was most likely made to predict: a proposal, for the user to confirm."""

import pandas as pd

from annlab.data.results import companions
from annlab.data.roles import why_not_input, why_suspect
from annlab.data.run_sheet import STANDARD, not_factors


def likely_targets(table: pd.DataFrame) -> list[str]:
    """A run sheet's responses, or else the last measured number that comes from no other column."""
    names = list(table.columns)
    numbers = [n for n in names if _mostly_numbers(table[n]) and not why_not_input(table[n])]
    if placed := not_factors(table):
        responses = [n for n in names[names.index(STANDARD) + 1 :] if n in placed]
        return [name for name in responses if name in numbers] or responses
    measured = [name for name in numbers if not why_suspect(table[name])][-20:]
    derived = {name for each in measured for name in companions(names, [each])}
    return [name for name in measured if name not in derived][-1:] or numbers[-1:]


def _mostly_numbers(column: pd.Series) -> bool:
    """A result may have a stray cell, such as `<0.5`."""
    first = column.dropna().head(1000)
    return 2 * pd.to_numeric(first.astype(object), errors="coerce").count() > len(first)
