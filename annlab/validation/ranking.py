"""Model selection among runs: by cross-validation or validation rows, never by test rows."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from annlab.model.metrics import Metrics, SelectionScore


def selection_scores(runs: dict[int, Metrics]) -> dict[int, SelectionScore]:
    """Of the runs that can be ranked."""
    return {
        number: run["standing"]
        for number, run in runs.items()
        if (errors := [each["rmse"] for each in run["standing"]["targets"].values()])
        and None not in errors
    }


def units_differ(runs: Collection[Metrics]) -> bool:
    """Whether their errors can only be compared as shares of each target's deviation."""
    return len({(run["source"], target) for run in runs for target in run["targets"]}) > 1


def rank(scores: dict[int, SelectionScore], relative: bool) -> pd.DataFrame:
    """A row for each run, best first.

    `selected` marks the best, and the smallest within one standard error of it if that is another
    (Breiman and others, 1984).
    """
    rows = [_pooled(score, relative) for score in scores.values()]
    table = pd.DataFrame(rows, list(scores), ["ranked_on", "error", "standard_error", "weights"])
    table = table.sort_values(["error", "weights"], kind="stable")
    table = table.assign(rank=range(1, len(table) + 1), selected=None)
    if scores:
        best = table.iloc[0]
        near = table[table["error"] <= best["error"] + best["standard_error"]]
        table.loc[near["weights"].idxmin(), "selected"] = "smallest"
        table.loc[best.name, "selected"] = "best"
    return table.astype({"rank": "Int64", "weights": "Int64"})


def _pooled(score: SelectionScore, relative: bool) -> list[Any]:
    """Several targets count equally. Their errors are taken to move together, which is cautious."""
    pairs = [
        np.array([each["rmse"], each["error"]]) / (each["deviation"] if relative else 1)
        for each in score["targets"].values()
    ]
    return [score["subset"], *np.mean(pairs, axis=0), score["weights"]]
