"""Pearson's r between each input and the measured target."""

from typing import Any

import numpy as np
import pandas as pd

from annlab.constraints.factors import Factor
from annlab.constraints.moves import Moves
from annlab.data.conform import conform
from annlab.explain.intervals import critical_t
from annlab.explain.study import Estimate, Importance, Study
from annlab.explain.tables import measured_rows
from annlab.model.model import Model

# Each band's largest |r|, rounded to two decimals.
BANDS = {"negligible": 0.2, "weak": 0.35, "moderate": 0.67, "strong": 0.9, "very strong": 1.0}


def pearson(model: Model, table: pd.DataFrame, groups: Any = None) -> pd.DataFrame:
    """Columns `target, input, r, low, high, band`: each input's correlation with the target.

    A category has the correlation ratio, less what its number of levels gives by chance. The 95%
    interval comes from leaving out each row, or each of the `groups` (a label for each row).
    """
    features, y, usable = measured_rows(model, table)
    clusters = usable if groups is None else pd.factorize(np.asarray(groups)[usable])[0]
    given = model.encoding.encode(conform(table, model.encoding)[0])[usable]
    return correlations(model, Moves.of(model, features), given, y, clusters)


def correlations(
    model: Model, moves: Moves, features: np.ndarray, y: np.ndarray, clusters: np.ndarray
) -> pd.DataFrame:
    """`pearson`, from features, targets and each row's independent unit. Blanks do not count."""
    records, blanks = [], features == model.encoding.codes
    for target, measured in zip(model.targets, y.T):
        for factor in moves.factors:
            known = ~np.isnan(measured) & ~blanks[:, factor.regressors].any(axis=1)
            blocks = pd.factorize(clusters[known])[0]
            if blocks.max(initial=0) >= 200:
                blocks = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks] % 200
            values = _correlation(
                factor, features[:, factor.regressors][known], measured[known], blocks
            )
            r, low, high = _jackknifed(values, signed=len(factor.free) == 1)
            records.append((target, factor.name, r, low, high, band(r)))
    return pd.DataFrame(records, columns=["target", "input", "r", "low", "high", "band"])


def _jackknifed(values: np.ndarray, signed: bool) -> np.ndarray:
    """r and its interval: from r on Fisher's scale, or from the adjusted R^2 as it is."""
    scaled = np.arctanh(values.clip(-1 + 1e-15, 1 - 1e-15)) if signed else values
    others = scaled[1:][np.isfinite(scaled[1:])]
    freedom = len(others) - 1
    half = critical_t(freedom) * np.sqrt(freedom * others.var()) if freedom > 0 else np.nan
    ends = scaled[0] + np.array([0, -half, half])
    return np.tanh(ends) if signed else np.sqrt(ends.clip(0, 1))


def band(r: float) -> str:
    """The name of a correlation's strength; empty if it is undefined."""
    return next((name for name, most in BANDS.items() if round(abs(r), 2) <= most), "")


def _correlation(factor: Factor, x: np.ndarray, y: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """(1 + blocks,) on all rows, then without each block: r of a number, else adjusted R^2."""

    def sums(values: np.ndarray | None) -> np.ndarray:
        each = np.bincount(blocks, values)
        return each.sum() - np.append(0, each)

    count = sums(None)
    with np.errstate(all="ignore"):
        y = (y - y.sum() / len(y)) * (len(y) and np.ptp(y) > 0)
        total = sums(y * y) - sums(y) ** 2 / count
        if factor.levels:
            sizes, totals = (np.array([sums(v * level) for level in x.T]) for v in (1, y))
            explained = (totals**2 / sizes.clip(1)).sum(axis=0) - sums(y) ** 2 / count
            fitted = (sizes > 0).sum(axis=0) - 1
        else:
            x = (x - x[:1]).T
            means = np.array([sums(a) for a in x]).T / count[:, None]
            cross = np.array([sums(a * y) for a in x]).T - means * sums(y)[:, None]
            square = np.array([[sums(a * b) for a in x] for b in x]).T
            square -= count[:, None, None] * means[:, None] * means[:, :, None]
            if len(x) == 1:
                varies = square[:, 0, 0] > 1e-12 * square[0, 0, 0]
                r = cross[:, 0] / np.sqrt(square[:, 0, 0] * total)
                return np.where(varies, r.clip(-1, 1), np.nan)
            inverse = np.linalg.pinv(np.nan_to_num(square))
            explained, fitted = np.einsum("bi,bij,bj->b", cross, inverse, cross), len(x)
        adjusted = 1 - (1 - explained / total) * (count - 1) / (count - 1 - fitted)
        return np.where(count - 1 > fitted, adjusted, np.nan)


def _estimate(study: Study) -> Estimate:
    given = study.model.encoding.encode(study.run.dataset.coded)
    found = correlations(study.model, study.moves, given, study.y, study.clusters)
    r, low, high = found[["r", "low", "high"]].to_numpy().T.reshape(3, len(study.y.T), -1)
    return r.T, low.T, high.T


PEARSON = Importance(_estimate, "Pearson", "r", "Pearson's r", 0, signed=True)
