"""What a run's score was taken on. The console asks before torch has loaded."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from annlab.model.run import Run


def is_rescored(run: "Run") -> bool:
    """Whether a finished model, such as an imported one, was only scored on these rows."""
    return "stops" not in run.metrics.get("model", {})


def by_groups(run: "Run") -> bool:
    """Whether whole groups were held out. MATLAB's split ignores them."""
    return run.dataset.grouping.groups is not None and run.split != "matlab"


def by_runs(run: "Run") -> bool:
    """Whether a design's runs were left out one at a time."""
    return run.split == "kfold" and run.settings.split.name == "auto" and run.dataset.designed


def clusters_of(run: "Run") -> np.ndarray:
    """(rows,) each row's group if groups were held out, and else its set of replicates."""
    grouping = run.dataset.grouping
    return np.asarray(grouping.groups if by_groups(run) else grouping.replicates)
