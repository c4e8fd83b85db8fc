"""What an importance method is, and what the methods share while they look at one run."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np

from annlab.constraints.moves import Moves
from annlab.explain.intervals import Refits, Variance, half_width, row_variance
from annlab.explain.tables import sample
from annlab.model.run import Run
from annlab.settings.choices import IMPORTANCES

Estimate = tuple[np.ndarray, np.ndarray, np.ndarray]  # value, low and high: (factors, targets)
Result = TypeVar("Result")


class Study:
    def __init__(self, run: Run) -> None:
        self.run, self.model, self.seed = run, run.model, run.settings.seed
        self.features = run.model.encoding.encode(run.dataset.x)
        self.y = run.dataset.y[list(run.model.targets)].to_numpy(float)
        self.clusters = run.dataset.grouping.clusters
        self.moves = Moves.of(run.model, self.features)
        self.refits = Refits.of(run.model, run.folds)
        self._found: dict[object, Any] = {}

    def once(self, work: Callable[["Study"], Result]) -> Result:
        """For work that several methods need."""
        if work not in self._found:
            self._found[work] = work(self)
        return self._found[work]

    def effort(
        self, cost: int, evaluations: int, least: int, most: int, count: int | None = None
    ) -> tuple[np.ndarray, int]:
        """Rows, and the number of partners for each, at `cost` evaluations for a pair."""
        count = len(self.features) if count is None else count
        fewest = int(np.clip(15_000 // cost, 30, 150))
        rows = sample(count, max(evaluations // (cost * least), fewest), self.seed)
        return rows, int(np.clip(evaluations // (cost * len(rows)), least, most))

    def of_rows(
        self, rows: np.ndarray, terms: list[np.ndarray], figure: Callable[[np.ndarray], np.ndarray]
    ) -> Estimate:
        """figure(mean of terms), from the terms of the saved model and then of each refit."""
        value, *refitted = (figure(each.mean(axis=0)) for each in terms)
        variances = row_variance(terms[0], self.clusters[rows], figure)
        return around(value, variances + self.refits.variance(refitted))


def around(value: np.ndarray, variances: list[Variance]) -> Estimate:
    """With the ends of its 95% interval."""
    half = half_width(variances)
    return value, value - half, value + half


@dataclass(frozen=True)
class Importance:
    estimate: Callable[[Study], Estimate]
    title: str  # of its panel in the report; without one it has none
    axis: str  # `({unit})` is the target's unit, and `(%)` shows shares as percentages
    meaning: str  # ends "ranked by"
    trust: int = 0  # the most trusted method at hand ranks the inputs; a negative one never does
    signed: bool = False  # whether inputs are ranked by the value's size
    applies: Callable[[Run], bool] = lambda run: True
    costly: bool = False  # whether its estimate is of the `leading` factors alone


def importance_named(name: str) -> Importance:
    return resolve_name(IMPORTANCES[name])
