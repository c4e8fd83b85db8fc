"""Labels such as `Slag` and `SLAG` become one, unless the targets tell them apart."""

import numpy as np
import pandas as pd

from annlab.data.effects import Effects
from annlab.io.labels import label_key

MOST_TARGETS = 20


def merge_spellings(
    x: pd.DataFrame, y: pd.DataFrame, chosen: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """`x`, and a note of each decision. Only the chosen rows are looked at."""
    notes = []
    for name, column in x.select_dtypes(exclude=float).items():
        if not (sets := spellings(column[chosen])):
            continue
        joined, same = x.assign(**{name: merged(column, sets)})[chosen], []
        tests = [Effects(joined.drop(columns=t, errors="ignore"), y.loc[chosen, [t]]) for t in y]
        for each in sets:
            first, *others = map(repr, each)
            if any(test.of_labels(column.where(column.isin(each), "")[chosen]) for test in tests):
                notes.append(f"In {name!r}, {first} is not {' or '.join(others)}: results differ.")
            else:
                notes.append(f"In {name!r}, merged {', '.join(others)} into {first}.")
                same.append(each)
        x = x.assign(**{name: merged(column, same)})
    return x, notes


def merge_without_target(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The same, where any column of numbers may be the target. Names of rows stay as they are."""
    text = table.select_dtypes(exclude="number")
    labels = [
        n
        for n, c in text.items()
        if (s := spellings(c)) and merged(c, s).nunique() <= len(c) / 2 + 1
    ]
    if not labels:
        return table, []
    numbers = table.select_dtypes("number").astype(float)
    few = text.loc[:, text.columns.isin(labels) | (3 * text.nunique() < len(text))]
    x, notes = merge_spellings(
        numbers.join(few), numbers.iloc[:, -MOST_TARGETS:], np.ones(len(table), bool)
    )
    return table.assign(**{name: x[name] for name in labels}), notes


def spellings(labels: pd.Series) -> list[list[str]]:
    """The sets of labels that share a key, each with its commonest spelling first."""
    counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    alike: dict[str, list[str]] = {}
    # Thousands of distinct cells are names or notes, which nothing gains from merging.
    for label in counts.index if len(counts) < 5_000 else []:
        alike.setdefault(label_key(label), []).append(label)
    return [each for each in alike.values() if len(each) > 1]


def merged(labels: pd.Series, sets: list[list[str]]) -> pd.Series:
    """The labels, with each of these sets of spellings written as its first."""
    return labels.replace({other: first for first, *others in sets for other in others})
