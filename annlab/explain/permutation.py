"""How much worse the predictions get when an input's values are shuffled among the rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from annlab.constraints.moves import Moves
from annlab.explain.intervals import Refits, Variance, row_variance
from annlab.explain.leading import leading, leading_of
from annlab.explain.study import Estimate, Importance, Study, around
from annlab.explain.tables import long_table, measured_rows, sample, shares, usable_rows
from annlab.model.model import Model

SWAPS = 260
BLOCK_ENTRIES = 2**20  # features that exist at a time


def permutation(
    model: Model, table: pd.DataFrame, rows: int = 1000, repeats: int = 10, seed: int = 0
) -> pd.DataFrame:
    """Columns `target, input, value`: the rise in RMSE, in the target's units.

    The table needs the target, and should hold rows that the model has not seen. Each of at most
    `rows` rows takes the input from `repeats` others in turn.
    """
    features, y, _ = measured_rows(model, table)
    chosen = sample(len(features), rows, seed)
    moves = Moves.of(model, features)
    donors = features[draw_donors(len(features), chosen, repeats, seed)]
    terms = error_terms(*shuffled(model, moves, features[chosen], donors), y[chosen])
    return long_table(model.targets, {"input": moves.names}, value=rise(terms.mean(axis=(0, 1))))


def draw_donors(count: int, chosen: np.ndarray, repeats: int, seed: int) -> np.ndarray:
    """(repeats, chosen) among `count` rows. In a shuffled ring, each takes from rows further on."""
    random = np.random.default_rng(seed)
    ring = random.permutation(count)
    ahead = 1 + random.permutation(max(count - 1, 1))[:repeats]
    return ring[(np.argsort(ring)[chosen] + ahead[:, None]) % count]


def shuffled(
    model: Model, moves: Moves, features: np.ndarray, donors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The predictions (rows, targets), and (repeats, rows, factors, targets) with one factor from
    the donor."""
    count, own = len(moves.factors), np.tile(features, (len(donors), 1))
    one = np.broadcast_to(np.eye(count, dtype=bool), (len(own), count, count))
    changed = predict_mixed(model, moves, own, donors.reshape(own.shape), one)
    changed = changed.reshape(len(donors), len(features), count, -1)
    return evaluate_distinct(model, features), changed


def predict_mixed(
    model: Model, moves: Moves, own: np.ndarray, other: np.ndarray, taken: np.ndarray
) -> np.ndarray:
    """(pairs, mixes, targets) for `own` with the `taken` (pairs, mixes, factors) from `other`."""
    found = np.empty((*taken.shape[:2], len(model.targets)))
    length = max(BLOCK_ENTRIES // max(taken.shape[1] * own.shape[1], 1), 1)
    for start in range(0, len(own) if found.size else 0, length):
        block = slice(start, start + length)
        mixed = moves.mix(own[block, None], other[block, None], taken[block])
        found[block] = evaluate_distinct(model, mixed)
    return found


def evaluate_distinct(model: Model, features: np.ndarray) -> np.ndarray:
    """(..., features) -> (..., targets), with one evaluation for rows that are equal.

    Experiments repeat their settings, so that taking an input from another often changes nothing.
    """
    rows = np.ascontiguousarray(features).reshape(-1, features.shape[-1])
    whole = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, same = np.unique(whole, return_index=True, return_inverse=True)
    return model.evaluate(rows[first])[same].reshape(*features.shape[:-1], len(model.targets))


def error_terms(predicted: np.ndarray, changed: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(repeats, rows, 2 + factors, targets) whether the row is measured, its squared error, and
    that with each factor shuffled."""
    plain = np.stack([~np.isnan(y), (predicted - y) ** 2], axis=1)
    parts = [np.broadcast_to(plain, (len(changed), *plain.shape)), (changed - y[:, None]) ** 2]
    return np.nan_to_num(np.concatenate(parts, axis=2))


def rise(means: np.ndarray) -> np.ndarray:
    """(factors, targets) from the mean of `error_terms`."""
    with np.errstate(invalid="ignore"):
        return np.sqrt(means[2:] / means[0]) - np.sqrt(means[1] / means[0])


@dataclass(frozen=True)
class Swaps:
    """A few hundred shuffles that need no target: a quick look at what moves the prediction."""

    model: Model
    moves: Moves
    features: np.ndarray  # (rows, features) of the whole table
    rows: np.ndarray  # (swaps, features)
    donors: np.ndarray  # (swaps, features)
    predicted: np.ndarray  # (swaps, targets)
    changes: np.ndarray  # (factors, swaps, targets) in the prediction, with one factor swapped

    @classmethod
    def of(cls, model: Model, table: pd.DataFrame | None) -> "Swaps":
        features, _ = usable_rows(model, table)
        moves, chosen = Moves.of(model, features), sample(len(features), SWAPS)
        donors = features[draw_donors(len(features), chosen, SWAPS // len(chosen), 0)]
        rows, donors = np.tile(features[chosen], (len(donors), 1)), np.vstack(list(donors))
        few = leading(model, moves, features)  # the others count as changing nothing
        predicted, (changed,) = shuffled(model, few, rows, donors[None])
        changes = np.zeros((len(moves.factors), *predicted.shape))
        changes[np.isin(moves.names, few.names)] = changed.swapaxes(0, 1) - predicted
        return cls(model, moves, features, rows, donors, predicted, changes)

    def swapped(self, factor: int) -> np.ndarray:
        """(swaps, features)"""
        return self.moves.mix(self.rows, self.donors, np.arange(len(self.changes)) == factor)

    def ranked(self) -> list[int]:
        """The factors, by their share of the squared changes, added over the targets."""
        weight = shares((self.changes**2).mean(axis=1)).sum(axis=1)
        return np.argsort(-weight, kind="stable").tolist()


def _estimate(study: Study) -> Estimate:
    """Each row is predicted by the model that did not see it."""
    moves = study.once(leading_of)
    folds, count = study.run.folds, len(moves.factors)
    unseen = np.concatenate([fold.test for fold in folds])
    chosen, repeats = study.effort(count, 12_000, 2, 24, len(unseen))
    rows = unseen[chosen]
    donors = draw_donors(len(study.features), rows, repeats, study.seed)

    def predictions(model: Model, some: np.ndarray, repeats: int) -> tuple[np.ndarray, ...]:
        given = study.features[donors[:repeats, some]]
        return shuffled(model, moves, study.features[rows[some]], given)

    predicted, y = np.empty((len(rows), study.y.shape[1])), study.y[rows]
    changed = np.empty((*donors.shape, count, y.shape[1]))
    for fold in folds:
        if (own := np.isin(rows, fold.test)).any():
            predicted[own], changed[:, own] = predictions(fold.model, own, repeats)
    terms = np.concatenate(error_terms(predicted, changed, y))
    means = terms.mean(axis=0)
    if study.run.dataset.designed and len(folds) > 2 and len(rows) == len(study.features):
        # Other measurements would have the same settings, so only their noise counts. The fit then
        # carries the interval, and Laplace's is too narrow: it knows nothing of model selection.
        refits, variances = Refits.jackknife(folds), [_noise_variance(predicted, changed, y)]
    else:
        pairs = study.clusters[np.column_stack([np.tile(rows, len(donors)), donors.ravel()])]
        refits, variances = study.refits, row_variance(terms, pairs, rise)

    # The other models have seen these rows. Had they not, each squared error would rise by
    # about the square of the change in the prediction.
    few, refitted = sample(len(rows), 100, study.seed), []
    for model in refits.models:
        predicted, changed = predictions(model, few, 2)
        change = ((changed - predicted[:, None]) ** 2).mean(axis=(0, 1))
        refitted.append(rise(np.vstack([means[:2], means[1] + means[0] * change])))
    return around(rise(means), variances + refits.variance(refitted))


def _noise_variance(predicted: np.ndarray, changed: np.ndarray, y: np.ndarray) -> Variance:
    """Of the rise, from the noise in the targets that score it, by the delta method.

    The held-out error stands for that noise. The arrays are as `error_terms` takes them.
    """
    errors, misses = (y - predicted)[:, None], y[:, None] - changed
    plain = np.sqrt(np.nanmean(errors**2, axis=0))
    mixed = np.sqrt(np.nanmean(misses**2, axis=(0, 1)))
    slopes = misses.mean(axis=0) / mixed.clip(1e-100) - errors / plain.clip(1e-100)
    counts = np.isfinite(y).sum(axis=0)
    return Variance(plain**2 * np.nansum(slopes**2, axis=0) / counts**2, counts.min() - 1)


PERMUTATION = Importance(
    _estimate,
    "Permutation",
    "Rise in RMSE ({unit})",
    "the rise in RMSE on unseen rows when an input is shuffled",
    trust=5,
    applies=lambda run: bool(run.folds),
    costly=True,
)
