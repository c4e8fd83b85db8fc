"""How many of a model's own standard deviations an interval must span, learnt on unseen rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from statistics import NormalDist
from typing import Any

import numpy as np
import torch
from torch import Tensor

from annlab.data.dataset import Dataset
from annlab.io.labels import as_label
from annlab.settings.checks import check_level

MOST_ERRORS = 2000
KNOTS = (0.02, 0.25, 0.5, 0.75, 0.98)  # quantiles of the predictions
STEP = 0.4  # the prior deviation of the errors' log size from one knot to the next


@dataclass(frozen=True)
class Errors:
    """One target's |error| / deviation on held-out rows, over the size usual at that prediction.

    Noise often grows with the prediction. So the log of that size may step between knots.
    """

    ratios: np.ndarray  # in rising order
    clusters: int  # the independent rows or groups that they came from
    knots: np.ndarray | None = None  # predictions
    steps: np.ndarray | None = None  # (knots - 1,)

    @classmethod
    def of(cls, ratios: np.ndarray, clusters: np.ndarray, predicted: np.ndarray) -> "Errors":
        from scipy.special import stdtrit

        seen = np.isfinite(ratios)
        ratios, predicted, count = ratios[seen], predicted[seen], len(np.unique(clusters[seen]))
        if not ratios.any():
            return cls(ratios, count)
        knots = np.unique(np.quantile(predicted, KNOTS))
        ramps = _ramps(torch.from_numpy(predicted), knots).numpy()
        steps = _steps(ratios / ratios.mean(), ramps, (count / len(ratios)) ** 0.5)
        # A few groups show the errors' size less surely than their many rows would.
        few, many = stdtrit(np.maximum([count - 1, len(ratios) - 1], 2), 0.975)
        ratios = np.sort(ratios / np.exp(ramps @ steps)) * few / many
        if len(ratios) > MOST_ERRORS:
            ratios = np.quantile(ratios, np.arange(1, MOST_ERRORS + 1) / (MOST_ERRORS + 1))
        return cls(ratios, count, knots, steps)

    def multipliers(self, predicted: Tensor, level: float) -> Tensor:
        """(rows,) the half-width of each prediction's interval, in deviations."""
        if self.knots is None:
            return torch.full_like(predicted, self.multiplier(level))
        logs = _ramps(predicted, self.knots) @ predicted.new_tensor(self.steps)
        return self.multiplier(level) * logs.exp()

    def multiplier(self, level: float) -> float:
        """The conformal quantile. Beyond what so few errors can show, a normal tail goes on."""
        check_level(level)
        count = len(self.ratios)
        if not count:
            return np.nan
        shown = min(level, count / (count + 1))
        normal = NormalDist().inv_cdf
        tail = normal((1 + level) / 2) / normal((1 + shown) / 2)
        return float(np.quantile(self.ratios, shown, method="weibull")) * tail


def _ramps(predicted: Tensor, knots: np.ndarray) -> Tensor:
    """(rows, knots - 1) each rises from 0 to 1 between two knots."""
    ends = predicted.new_tensor(knots)
    return ((predicted[:, None] - ends[:-1]) / ends.diff()).clamp(0, 1)


def _steps(sizes: np.ndarray, ramps: np.ndarray, worth: float) -> np.ndarray:
    """A ridge regression of exponential sizes with a log link, by Fisher scoring.

    Rows of one group are each `worth` less than one.
    """
    terms = np.column_stack([np.ones(len(ramps)), ramps])
    penalty = np.diag([0] + [STEP**-2 / worth] * ramps.shape[1])
    inverse, found = np.linalg.inv(terms.T @ terms + penalty), np.zeros(terms.shape[1])
    for _ in range(20):
        misfit = (sizes / np.exp(terms @ found)).clip(max=5) - 1  # one wild error has little say
        found += inverse @ (terms.T @ misfit - penalty @ found)
    return found[1:]


@dataclass(frozen=True)
class Experiments:
    """The experiments that a model has seen, by their labels or, for curves, their settings."""

    indices: np.ndarray  # the features that stay constant along each curve
    settings: np.ndarray  # (experiments, places)
    column: str | None  # their identifier, if they have one
    salt: str
    hashes: list[str]  # of their labels, which may name patients or customers

    @classmethod
    def of(
        cls, features: np.ndarray, dataset: Dataset, rows: np.ndarray, seed: int
    ) -> "Experiments | None":
        grouping = dataset.grouping
        if grouping.groups is None:
            return None
        features = features[rows]
        seen, first, group = np.unique(
            grouping.groups[rows], return_index=True, return_inverse=True
        )
        steady = (features == features[first][group]).all(axis=0)
        indices = np.flatnonzero(steady & (np.ptp(features, axis=0) > 0) & bool(grouping.along))
        labels = [grouping.labels[code] for code in seen] if grouping.column else []
        # A group's label may stand for several experiments, as "a + b" or "a + b + c + ...".
        if grouping.column in dataset.table:
            cells = dataset.table[grouping.column].loc[dataset.x.index[rows]]
            labels += map(as_label, cells.dropna().unique())
        else:
            labels += [part for label in labels for part in label.split(" + ")]
        return cls(indices, features[first][:, indices], grouping.column, **concealed(labels, seed))

    def known(self, features: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
        """(rows,) whether each row is a further point of one of them."""
        if labels is not None:
            distinct, indices = np.unique(labels.astype(str), return_inverse=True)
            return np.isin([_hashed(self.salt, label) for label in distinct], self.hashes)[indices]
        if not len(self.indices):
            return np.zeros(len(features), bool)
        both = np.vstack([self.settings, features[:, self.indices]]).astype(np.float32) + 0.0
        keys = np.ascontiguousarray(both).view(f"V{4 * len(self.indices)}")[:, 0]
        return np.isin(keys[len(self.settings) :], keys[: len(self.settings)])


def concealed(labels: Iterable[str], seed: int) -> dict[str, Any]:
    """The `salt` and the `hashes` of these labels. One seed gives one file."""
    distinct = sorted(set(labels))
    salt = _hashed(str(seed), "\n".join(distinct))
    return {"salt": salt, "hashes": sorted(_hashed(salt, label) for label in distinct)}


def _hashed(salt: str, label: str) -> str:
    return sha256(f"{salt} {label}".encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Calibration:
    new: list[Errors]  # for each target: on a new experiment, or any new row if there are none
    known: list[Errors]  # on a further point of a known experiment
    experiments: Experiments | None = None

    def multipliers(
        self, features: Tensor, predicted: Tensor, level: float, labels: np.ndarray | None = None
    ) -> Tensor:
        """(rows, targets) the half-width of the interval, in deviations."""
        new, known = (multipliers(errors, predicted, level) for errors in (self.new, self.known))
        if self.experiments is None:
            return new
        seen = self.experiments.known(features.detach().numpy(), labels)
        return torch.where(torch.from_numpy(seen)[:, None], known, new)


def multipliers(errors: list[Errors], predicted: Tensor, level: float) -> Tensor:
    return torch.stack([e.multipliers(own, level) for e, own in zip(errors, predicted.T)], 1)
