"""What a run's score was taken on. The console asks before torch has loaded."""

from typing import TYPE_CHECKING

import numpy as np

from annlab.data.designs import is_design

if TYPE_CHECKING:
    from annlab.model.run import Run


def is_rescored(run: "Run") -> bool:
    """Whether a finished model, such as an imported one, was only scored on these rows."""
    return "stops" not in run.metrics.get("model", {})


def by_groups(run: "Run") -> bool:
    """Whether whole groups were held out. MATLAB's split ignores them."""
    return run.dataset.grouping.groups is not None and run.split != "matlab"


def is_designed(run: "Run") -> bool:
    numbers = run.dataset.x.select_dtypes("number").to_numpy()
    return is_design(numbers, run.dataset.grouping.groups)


def by_runs(run: "Run") -> bool:
    """Whether a design's runs were left out one at a time."""
    return run.split == "kfold" and run.settings.split.name == "auto" and is_designed(run)


def clusters_of(run: "Run") -> np.ndarray:
    """(rows,) each row's group if groups were held out, and else its set of replicates."""
    grouping = run.dataset.grouping
    return np.asarray(grouping.groups if by_groups(run) else grouping.replicates)
