"""What a leaderboard needs to know of a run. It is kept in metrics.json."""

import hashlib

import numpy as np

from annlab.model.metrics import Score, SelectionScore
from annlab.model.run import Run
from annlab.validation.held_out import clusters_of


def selection_score(run: Run) -> SelectionScore:
    y = run.dataset.y.to_numpy(float)
    subset = next((name for name in ("cv", "validation") if name in run.predictions), None)
    rows = y.tobytes() + (run.subsets == "validation").tobytes()
    if subset == "cv":
        rows += run.subsets.astype("U10").tobytes()
    return {
        "subset": subset,
        "rows": hashlib.sha256(rows).hexdigest()[:16],
        "weights": max(ensemble.weights.shape[1] for ensemble in run.model.ensembles),
        "targets": {
            target: _error(run, subset, place) | {"deviation": float(np.nanstd(y[:, place]))}
            for place, target in enumerate(run.model.targets)
            if subset
        },
    }


def _error(run: Run, subset: str, place: int) -> Score:
    """The RMSE, over all repeats, and its standard error."""
    target = run.model.targets[place]
    rmse = first = run.metrics["targets"][target][subset]["rmse"]
    if repeats := run.metrics.get("repeats"):
        summary = repeats["targets"][target][subset]["rmse"]
        rmse = summary["mean"]
        if rmse is not None and subset == "validation":  # each repeat drew other rows
            return {"rmse": rmse, "error": summary["std"] / np.sqrt(len(repeats["seeds"]))}
    if not first or rmse is None:
        return {"rmse": rmse, "error": rmse}
    squares = (run.predictions[subset].predicted[:, place] - run.dataset.y[target].to_numpy()) ** 2
    scored = np.isfinite(squares)
    if not np.ptp(clusters := clusters_of(run)[scored]):  # one group has no spread
        clusters = run.dataset.grouping.replicates[scored]
    return {"rmse": rmse, "error": rmse * relative_error(squares[scored], clusters)}


def relative_error(squares: np.ndarray, clusters: np.ndarray) -> float:
    """The standard error of sqrt(mean(squares)), as a share of it. Rows of a cluster err together.

    With G clusters, and S the sum of squares - mean over one's rows, the mean has the variance
    G / (G - 1) sum(S^2) / rows^2 (Liang and Zeger, 1986). A root has half the relative error.
    """
    sums = np.bincount(np.unique(clusters, return_inverse=True)[1], squares / squares.mean() - 1)
    return float(np.sqrt(len(sums) / max(len(sums) - 1, 1) * (sums @ sums)) / len(squares) / 2)
