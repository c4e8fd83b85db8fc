"""The simple fits that a network has to beat: the mean, a plane and a quadratic surface."""

import numpy as np

from annlab.data.ridge import ridge

MOST_TERMS = 300  # of second order; more than these are screened
MOST_CELLS = 4_000_000  # rows x terms of the quadratic fit; further rows would hardly change it


def baselines(
    features: np.ndarray,
    numeric_mask: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    weights: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Predictions for the `test` rows by "mean", "linear" and "quadratic" fits to `train`.

    `features` is (rows, features), `numeric_mask` (features,), and `y` and `weights` (rows,).
    """
    weights = np.ones(len(y)) if weights is None else weights
    train = train[~np.isnan(y[train]) & (weights[train] > 0)]
    known, y, weights = features[train], y[train], weights[train]
    mean = np.full(len(test), np.average(y, weights=weights) if len(y) else np.nan)
    if len(y) < 3 or not (varied := np.ptp(known, axis=0) > 0).any():
        return {name: mean.copy() for name in ("mean", "linear", "quadratic")}
    weights, numeric = weights / weights.sum(), numeric_mask[varied]
    known = known[:, varied]
    # A rare category is not blown up to unit variance, which would spare it the penalty.
    centre, scale = known.mean(axis=0), np.where(numeric, known.std(axis=0), 0.5)
    known, new = (known - centre) / scale, (features[test][:, varied] - centre) / scale

    _, slopes, intercept = ridge(known, y, weights, plain_from=2)
    residual = y - known @ slopes - intercept
    quadratic = _quadratic(known, new, numeric, y, weights, residual)
    return {"mean": mean, "linear": new @ slopes + intercept, "quadratic": quadratic}


def _quadratic(
    known: np.ndarray,
    new: np.ndarray,
    numeric: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
) -> np.ndarray:
    """(new rows,) from the features, and the squares and products of the numeric ones."""
    numbers = known[:, numeric]
    left, right = _pairs(numbers, weights * residual)
    size = max(MOST_CELLS // (known.shape[1] + len(left)), 1000)
    rows = np.random.default_rng(0).permutation(len(y))[:size]
    products = numbers[rows][:, left] * numbers[rows][:, right]
    # Scaling the second-order terms down penalises them more, so the fit can fall back to a plane.
    fits = {
        share: ridge(np.hstack([known[rows], share * products]), y[rows], weights[rows])
        for share in ((1.0, 0.2, 0.0) if len(rows) < 20 * len(left) else (1.0,))
    }
    share = min(fits, key=lambda share: (fits[share][0] ** 2).sum())
    _, slopes, intercept = fits[share]
    curvature = np.zeros((numbers.shape[1],) * 2)
    curvature[left, right] = share * slopes[known.shape[1] :]
    # A parabola runs away outside the data, and one such row would decide the score.
    held = _near(new[:, numeric], numbers)
    bend = ((held @ curvature) * held).sum(axis=1)
    return _near(new @ slopes[: known.shape[1]] + bend + intercept, y)


def _near(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The values, kept within the range of those seen, extended by its own length each way."""
    span = np.ptp(seen, axis=0)
    return np.clip(values, seen.min(axis=0) - span, seen.max(axis=0) + span)


def _pairs(numbers: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns to multiply: all pairs, or of too many those that the plane's residual calls for.

    A pair stays if its score statistic passes sqrt(2 log pairs), which noise seldom does (Donoho
    and Johnstone, 1994). Keeping the best few regardless would fool the choice of penalty.
    """
    left, right = np.triu_indices(numbers.shape[1])
    if len(left) <= MOST_TERMS:
        return left, right
    weighted = numbers * residual[:, None]
    spread = np.sqrt((weighted**2).T @ numbers**2)
    statistic = (np.abs(weighted.T @ numbers) / np.where(spread > 0, spread, 1))[left, right]
    best = np.argsort(-statistic)[:MOST_TERMS]
    best = best[statistic[best] > np.sqrt(2 * np.log(len(left)))]
    return left[best], right[best]
