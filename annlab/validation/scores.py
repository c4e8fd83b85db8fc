"""The scores that papers report, in the target's units."""

from typing import Any

import numpy as np

SCORES = ("r", "r2", "mse", "rmse", "mae", "mbe", "mape")


def score(measured: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """`n` and each of SCORES over the rows that were measured; None where one is undefined.

    With e = predicted - measured: r is Pearson's, r2 = 1 - mean(e^2) / variance(measured),
    mbe = mean(e), and mape = 100 mean(|e / measured|) over the measured values that are not zero.
    """
    measured, predicted = np.asarray(measured, float), np.asarray(predicted, float)
    known = ~np.isnan(measured)
    measured, predicted = measured[known], predicted[known]
    scores = dict.fromkeys(SCORES, np.nan)
    if len(measured):
        with np.errstate(all="ignore"):
            error = predicted - measured
            mse = np.mean(error**2)
            scores.update(mse=mse, rmse=np.sqrt(mse), mae=np.abs(error).mean(), mbe=error.mean())
            if measured.any():
                scores["mape"] = 100 * np.abs(error / measured)[measured != 0].mean()
            if _varies(measured):
                scores["r2"] = 1 - mse / measured.var()
                if _varies(predicted):
                    scores["r"] = np.corrcoef(measured, predicted)[0, 1]
    defined = {name: float(value) if np.isfinite(value) else None for name, value in scores.items()}
    return {"n": len(measured), **defined}


def _varies(values: np.ndarray) -> bool:
    """Whether the values differ by more than the rounding of arithmetic."""
    return bool(np.ptp(values) > 1e-15 * np.abs(values).max())
