"""Every importance of a run in one table, each with its 95% interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.correlation import correlations
from annlab.explain.derivatives import mean_derivative, pad_terms
from annlab.explain.intervals import Refits, Variance, half_width, row_variance
from annlab.explain.permutation import draw_donors, error_terms, rise, shuffled
from annlab.explain.quick import quick
from annlab.explain.shapley import ring_values
from annlab.explain.tables import long_table, sample, shares
from annlab.explain.weights import garson, garson_values, olden, olden_values
from annlab.model.file import load_run
from annlab.model.model import Model
from annlab.model.run import Run
from annlab.optim.cores import own_threads
from annlab.settings.explain import IMPORTANCES, ExplainSettings

COLUMNS = ["target", "method", "input", "value", "low", "high"]
RANKED_BY = ("permutation", "shapley", "pad", "garson", "olden", "pearson")  # the first present
Estimate = tuple[np.ndarray, np.ndarray, np.ndarray]  # value, low and high: (factors, targets)


def importances(run: Run | str | Path, methods: Sequence[str] | None = None) -> pd.DataFrame:
    """Columns `target, method, input, value, low, high`, for the methods of `explain.methods`.

    `run` may be a run's folder.

    pearson: r with the measured target. garson, pad: shares that sum to 1. olden: signed, in
    scaled units. pad_mean: the mean derivative in the user's units. permutation: the rise in RMSE
    on unseen rows, left out if the run has none. shapley: the mean |value| in the target's units,
    for a category less what its further levels add by chance.
    Tied inputs are one `input`, named "a & b". An end that cannot be estimated is NaN.
    """
    run = run if isinstance(run, Run) else load_run(Path(run).expanduser())
    chosen = (run.settings.explain if methods is None else ExplainSettings(methods)).chosen
    parts = []
    with own_threads():
        study = _Study(run)
        for method in (m for m in IMPORTANCES if m in chosen and (run.folds or m != "permutation")):
            value, low, high = getattr(study, method)()
            labels = {"method": method, "input": study.moves.names}
            parts.append(long_table(run.model.targets, labels, value=value, low=low, high=high))
    return _joined(parts)


def weight_importances(model: Model, methods: Sequence[str] = IMPORTANCES) -> pd.DataFrame:
    """The same columns for a model alone: garson and olden, with no intervals."""
    parts = [
        method(model).assign(method=method.__name__, low=np.nan, high=np.nan)[COLUMNS]
        for method in (garson, olden)
        if method.__name__ in methods
    ]
    return _joined(parts)


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    found = pd.concat(parts)
    order = np.argsort(pd.factorize(found["target"])[0], kind="stable")
    return found.iloc[order].reset_index(drop=True)


def ranking(importance: pd.DataFrame) -> pd.DataFrame:
    """The rows of the most trustworthy method present, each target's largest |value| first."""
    method = next((m for m in RANKED_BY if (importance["method"] == m).any()), None)
    rows = importance[importance["method"] == method]
    size = rows["value"] if method == "permutation" else rows["value"].abs()
    order = np.lexsort((-size.to_numpy(float), pd.factorize(rows["target"])[0]))
    return rows.iloc[order].reset_index(drop=True)


@dataclass
class _Study:
    """What the methods share, and a method for each of IMPORTANCES."""

    run: Run

    def __post_init__(self) -> None:
        dataset, self.model = self.run.dataset, self.run.model
        self.features = self.model.encoding.encode(dataset.x)
        self.y = dataset.y[list(self.model.targets)].to_numpy(float)
        grouping = dataset.grouping
        self.clusters = grouping.replicates if grouping.groups is None else grouping.groups
        self.moves = Moves.of(self.model, self.features)
        self.refits = Refits.of(self.model, self.run.folds)
        self.seed = self.run.settings.seed

    def pearson(self) -> Estimate:
        found = correlations(self.model, self.moves, self.features, self.y, self.clusters)
        r, low, high = found[["r", "low", "high"]].to_numpy().T.reshape(3, len(self.y.T), -1)
        return r.T, low.T, high.T

    def garson(self) -> Estimate:
        value, low, high = self._of_weights(garson_values)
        return value, low.clip(0), high.clip(0, 1)

    def olden(self) -> Estimate:
        value, low, high = self._of_weights(olden_values)
        return value, np.where(self.moves.categories[:, None], low.clip(0), low), high

    def pad(self) -> Estimate:
        # The roots of the shares are about normal, even for an input that does nothing.
        value, low, high = self._of_rows(*self._slopes, lambda means: np.sqrt(shares(means[1])))
        low -= value * (1 - self._real_slopes)
        return value**2, low.clip(0) ** 2, high.clip(0, 1) ** 2

    def pad_mean(self) -> Estimate:
        value, low, high = self._of_rows(*self._slopes, partial(mean_derivative, self.moves))
        size = (low - value * (1 - self._real_slopes)).clip(0)
        return value, np.where(self.moves.categories[:, None], size, low), high

    def shapley(self) -> Estimate:
        rows, partners = self._effort(2 * len(self.moves.factors), 6_000, 2, 12)
        values = [
            ring_values(quick(model), self.moves, self.features[rows], partners, self.seed)
            for model in (self.model, *self.refits.models)
        ]
        value, low, high = self._of_rows(rows, list(map(np.abs, values)), lambda means: means)
        real = self.refits.real_part(values)
        # Each further level is one more number fitted to noise. A category keeps the noise of one.
        fitted = np.array([[max(len(factor.levels) - 1, 1)] for factor in self.moves.factors])
        fair = value * np.sqrt(real**2 + (1 - real**2) / fitted)
        return fair, (low - value * (1 - real)).clip(0), high

    def permutation(self) -> Estimate:
        """Each row is predicted by the model that did not see it."""
        folds, count = self.run.folds, len(self.moves.factors)
        unseen = np.concatenate([fold.test for fold in folds])
        chosen, repeats = self._effort(count, 12_000, 2, 24, len(unseen))
        rows = unseen[chosen]
        donors = draw_donors(len(self.features), rows, repeats, self.seed)

        def predictions(model: Model, some: np.ndarray, repeats: int) -> tuple[np.ndarray, ...]:
            given = self.features[donors[:repeats, some]]
            return shuffled(quick(model), self.moves, self.features[rows[some]], given)

        terms = np.empty((*donors.shape, 2 + count, self.y.shape[1]))
        for fold in folds:
            if (own := np.isin(rows, fold.test)).any():
                predicted, changed = predictions(fold.model, own, repeats)
                terms[:, own] = error_terms(predicted, changed, self.y[rows[own]])
        terms = terms.reshape(-1, *terms.shape[2:])
        means = terms.mean(axis=0)

        # The other models have seen these rows. Had they not, each squared error would rise by
        # about the square of the change in the prediction.
        few, refitted = sample(len(rows), 100, self.seed), []
        for model in self.refits.models:
            predicted, changed = predictions(model, few, 2)
            change = ((changed - predicted[:, None]) ** 2).mean(axis=(0, 1))
            refitted.append(rise(np.vstack([means[:2], means[1] + means[0] * change])))
        pairs = self.clusters[np.column_stack([np.tile(rows, len(donors)), donors.ravel()])]
        variances = row_variance(terms, pairs, rise) + self.refits.variance(refitted)
        return _around(rise(means), variances)

    @cached_property
    def _slopes(self) -> tuple[np.ndarray, list[np.ndarray]]:
        levels = sum(min(len(factor.levels), 16) for factor in self.moves.factors)
        rows = sample(len(self.features), max(10_000 // (10 + levels), 200), self.seed)
        models = (self.model, *map(quick, self.refits.models))
        return rows, [pad_terms(model, self.moves, self.features[rows]) for model in models]

    @cached_property
    def _real_slopes(self) -> np.ndarray:
        return self.refits.real_part([terms[:, 0] for terms in self._slopes[1]])

    def _effort(
        self, cost: int, evaluations: int, least: int, most: int, count: int | None = None
    ) -> tuple[np.ndarray, int]:
        """Rows, and the number of partners for each, at `cost` evaluations for a pair."""
        count = len(self.features) if count is None else count
        fewest = int(np.clip(15_000 // cost, 30, 150))
        rows = sample(count, max(evaluations // (cost * least), fewest), self.seed)
        return rows, int(np.clip(evaluations // (cost * len(rows)), least, most))

    def _of_weights(self, values: Callable[[Model, Moves], np.ndarray]) -> Estimate:
        refitted = [values(model, self.moves) for model in self.refits.models]
        return _around(values(self.model, self.moves), self.refits.variance(refitted))

    def _of_rows(
        self, rows: np.ndarray, terms: list[np.ndarray], figure: Callable[[np.ndarray], np.ndarray]
    ) -> Estimate:
        """figure(mean of terms), from the terms of the saved model and then of each refit."""
        value, *refitted = (figure(each.mean(axis=0)) for each in terms)
        variances = row_variance(terms[0], self.clusters[rows], figure)
        return _around(value, variances + self.refits.variance(refitted))


def _around(value: np.ndarray, variances: list[Variance]) -> Estimate:
    half = half_width(variances)
    return value, value - half, value + half
