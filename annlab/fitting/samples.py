"""The training rows of one model for some of its targets, scaled for one candidate."""

from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
import torch
from torch import Tensor

from annlab.data.designs import runs_of
from annlab.fitting.candidates import Candidate
from annlab.model.scaling import RANGES, Scaling
from annlab.settings.activations import ACTIVATIONS, activation_name
from annlab.settings.training import ModelSettings


@dataclass(frozen=True)
class Samples:
    features: np.ndarray  # (rows, features), in the user's units
    y: np.ndarray  # (rows, targets); NaN where a value is missing
    weights: np.ndarray  # (rows,)
    groups: np.ndarray | None = None  # (rows,) a code for each row's experiment
    designed: bool = False  # see `Dataset.designed`

    def __len__(self) -> int:
        return len(self.y)

    def useful(self, rows: np.ndarray, targets: tuple[int, ...]) -> np.ndarray:
        """Those of `rows` that say something about `targets`."""
        return rows[np.isfinite(self.y[rows][:, targets]).any(axis=1) & (self.weights[rows] > 0)]

    def take(self, rows: np.ndarray, targets: tuple[int, ...]) -> "Samples":
        groups = None if self.groups is None else self.groups[rows]
        y = self.y[rows][:, targets]
        return Samples(self.features[rows], y, self.weights[rows], groups, self.designed)

    def merged(self) -> tuple["Samples", np.ndarray]:
        """Replicates become one row, at their mean and with their summed weight, in sorted order.

        The least-squares fit is the same. But replicates are rarely independent: counted one by
        one they make the evidence overfit, and each gives away its twin when that is left out.
        A design's centre runs stay apart. Also returns where each row went.
        """
        keys = np.column_stack([self.features, np.isnan(self.y)])
        order = np.lexsort(np.column_stack([keys, self.y])[:, ::-1].T)
        keys, y, weights = keys[order], self.y[order], self.weights[order]
        fresh = np.append(True, (keys[1:] != keys[:-1]).any(axis=1))
        if self.designed:
            fresh[1:] = np.diff(runs_of(np.cumsum(fresh) - 1)) > 0
        starts, indices = np.flatnonzero(fresh), np.cumsum(fresh) - 1
        totals = np.add.reduceat(weights, starts)
        shifts = (y - y[starts][indices]) * weights[:, None]
        means = y[starts] + np.add.reduceat(shifts, starts) / totals[:, None]
        firsts = self.take(order[starts], ())
        return replace(firsts, y=means, weights=totals), indices[np.argsort(order)]

    def scaled(self, inputs: Scaling, outputs: Scaling) -> tuple[Tensor, Tensor, Tensor]:
        """x, y and the factor on each residual, which is zero where y is missing."""
        y = outputs.apply(torch.from_numpy(self.y))
        factors = torch.from_numpy(np.sqrt(self.weights / self.weights.mean()))[:, None]
        return (
            inputs.apply(torch.from_numpy(self.features)),
            y.nan_to_num(0),
            factors * y.isfinite(),
        )


def scalings(
    rows: Samples, numeric: np.ndarray, candidate: Candidate, settings: ModelSettings
) -> tuple[Scaling, Scaling]:
    """Of the inputs and of the targets."""
    input_knees = knees(rows.features, candidate.warp) * numeric
    target_knees = knees(rows.y, "all" if candidate.warp_target else "none")
    span = RANGES.get(settings.scaling)
    low, high = ACTIVATIONS[activation_name(settings.output_activation)].output
    target_span = (low, min(high, 1.0)) if isfinite(low) else span
    return (
        Scaling.onto(rows.features, input_knees, *span)
        if span
        else Scaling.standard(rows.features, input_knees, numeric),
        Scaling.onto(rows.y, target_knees, *target_span)
        if target_span
        else Scaling.standard(rows.y, target_knees, np.array(True)),
    )


def knees(values: np.ndarray, warp: str) -> np.ndarray:
    """(columns,) where each turns logarithmic, or zero if it does not.

    Doses, times and rates tend to act through their ratios, so "all" warps every non-negative
    column. "skewed" warps, and more strongly, those with a tail of large values. "spaced" warps
    only those of them that were stepped by ratios, such as 1, 2, 5, ... 100: unwarped, a network
    fits the close steps with units so steep that it swings freely between the far ones.
    """
    found = np.zeros(values.shape[1])
    for place, column in enumerate(values.T if warp != "none" else []):
        column = column[np.isfinite(column)]
        low, high = column.min(), column.max()
        many_levels = ((column > low) & (column < high)).any()
        if low >= 0 and many_levels and (warp == "all" or skew(column) > 0.3):
            positive = column[column > 0]
            small = np.partition(positive, len(positive) // 10)[len(positive) // 10]
            knee = small if warp == "all" else 0.3 * small
            if (column == 0).mean() > 0.1:  # an optional ingredient: no row shows a slope at zero
                knee = max(knee, 0.6 * np.median(positive))
            if warp != "spaced" or _stepped_by_ratios(np.unique(column), knee):
                found[place] = knee
    return found


def _stepped_by_ratios(levels: np.ndarray, knee: float) -> bool:
    """Whether a wide stretch has no level, and the steps are far more even once warped."""
    plain, warped = np.diff(levels), np.diff(np.arcsinh(levels / knee))
    evener = plain.max() * warped.min() > 4 * warped.max() * plain.min()
    return bool(evener and plain.max() > 0.3 * plain.sum())


def skew(column: np.ndarray) -> float:
    centred = column - column.mean()
    centred /= np.abs(centred).max() or 1.0
    return float(np.mean(centred * centred * centred) / (np.mean(centred * centred) or 1.0) ** 1.5)
