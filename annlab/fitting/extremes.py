"""Extreme target values: one that the other rows contradict is set aside, and the rest are fitted.

A robust loss would also discount the hard rows of a clean table, and measured worse. So a value is
set aside only if it is several times its prediction, or a small part of it, with an error far
beyond every other row's, a model that never saw it agrees, and no row near it bears it out. Only
training rows are looked at.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from annlab.fitting.choose import optimizer_of
from annlab.fitting.fit import Observer, fit
from annlab.fitting.samples import Samples
from annlab.fitting.task import Task
from annlab.model.model import Model
from annlab.model.outlier import Outlier, surroundings
from annlab.settings.training import Settings

FEWEST_ROWS = 15
RATIO = 4.0  # between a suspect value and its prediction
DEVIATIONS = 6.0  # of its error, against the others' root mean square
MOST = 0.02  # of the rows can be suspects: more are a property of the data
NEIGHBOURS = 4  # that can confirm a value, besides its replicates
APART = 0.5  # of the others' range in an input: they say nothing of a row that far beyond it
GAP = 3.0  # between the least of the extremes and the greatest of the rest
MISS = 0.1  # of an extreme's distance from the median: with a smaller error it is fitted
WEIGHT = 10.0  # of an extreme that is not, in a second fit


def settle_extremes(
    tasks: list[Task], settings: Settings, untrained: Model, observer: Observer
) -> None:
    """Mark each task's `outliers` and `extremes`, and fit it again where they call for that."""

    def twins(changed: dict[Task, Samples]) -> list[tuple[Task, Task]]:
        pairs = [(task, replace(task, rows=rows, followed=False)) for task, rows in changed.items()]
        if pairs and not observer.interrupt.is_set():
            fit([twin for _, twin in pairs], settings, untrained, observer)
        return [] if observer.interrupt.is_set() else pairs

    undecided = {}
    for task in tasks if settings.model.outliers == "auto" else []:
        suspects = _suspects(task)
        task.extremes = _alone(task, suspects)
        undecided[task] = suspects & ~task.extremes
    while pairs := twins(
        {t: _without(t.rows, cells) for t, cells in undecided.items() if cells.any()}
    ):
        for task, twin in pairs:
            cells = undecided.pop(task)
            contradicted, confirmed = _verdicts(task, twin, cells, untrained)
            if confirmed.any():
                task.extremes |= confirmed & contradicted
                undecided[task] = cells & ~confirmed
            elif contradicted[cells].all():
                task.adopt(twin)
                task.outliers = cells

    # The evidence takes a few extremes for noise, and the networks then meet them half-way.
    heavier = {}
    for task in tasks if optimizer_of(settings).uses_prior else []:
        if _missed(task, untrained, cells := _far_out(task)).any():
            task.extremes |= cells
            weights = task.rows.weights * np.where(cells.any(axis=1), WEIGHT, 1)
            heavier[task] = replace(_without(task.rows, task.outliers), weights=weights)
    for task, twin in twins(heavier):
        cells = _far_out(task)
        fewer = _missed(twin, untrained, cells).sum() < _missed(task, untrained, cells).sum()
        rows = np.flatnonzero(np.isfinite(task.left_out).any(axis=1))
        old, new = (np.nansum(_errors(each, untrained, rows), axis=0) for each in (task, twin))
        if fewer and (new < old)[cells.any(axis=0)].all():
            task.adopt(twin)


def outliers_of(task: Task, model: Model, numbers: np.ndarray) -> tuple[Outlier, ...]:
    """The values that were set aside, and the extremes that the networks miss.

    The latter are marked in `task.extremes`, if they were not yet.
    """
    features, y, found = task.rows.features, task.rows.y, {}
    surely = task.outliers | _missed(task, model, task.extremes | _far_out(task))
    # These count only outside the interval: a lone large error, and the flanks of a missed peak.
    perhaps = _missed(task, model, _beyond_gap(np.abs(y - task.left_out)))
    waiting = np.argwhere(surely | perhaps).tolist()
    for row, place in waiting:
        _, lower, upper = (end[0, place] for end in model.interval(features[[row]]))
        aside = bool(task.outliers[row, place])
        if (row, place) not in found and (
            surely[row, place] or not lower <= y[row, place] <= upper
        ):
            rows = np.flatnonzero(np.isfinite(task.left_out[:, place]))
            reach, sides = surroundings(features[rows], model.encoding.numeric, features[row])
            facts = model.targets[place], int(numbers[row]), float(y[row, place]), aside
            found[row, place] = Outlier(*facts, features[row], reach)
            task.extremes[row, place] = not aside
            if not aside and np.isfinite(lower):
                waiting += [[side, place] for side in rows[sides]]
    return tuple(found[cell] for cell in sorted(found))


def _without(rows: Samples, cells: np.ndarray) -> Samples:
    return replace(rows, y=np.where(cells, np.nan, rows.y))


def _reach(task: Task) -> np.ndarray:
    """(rows, targets) each fitted value's distance from their median; NaN for the others."""
    fitted = np.where(np.isfinite(task.left_out), task.rows.y, np.nan)
    return np.abs(fitted - pd.DataFrame(fitted).median().to_numpy())


def _far_out(task: Task) -> np.ndarray:
    return _beyond_gap(_reach(task))


def _missed(task: Task, untrained: Model, cells: np.ndarray) -> np.ndarray:
    """Those of `cells` that the task's networks do not fit, though no input is blank."""
    cells = cells & ~untrained.encoding.gaps(task.rows.features).any(axis=1, keepdims=True)
    missed, rows = cells.copy(), np.flatnonzero(cells.any(axis=1))
    if len(rows):
        missed[rows] &= _errors(task, untrained, rows) > MISS * _reach(task)[rows]
    return missed


def _errors(task: Task, untrained: Model, rows: np.ndarray) -> np.ndarray:
    """(rows, targets) the absolute errors; NaN for a value that was not fitted."""
    predicted = task.model(untrained).evaluate(task.rows.features[rows])
    return np.where(np.isfinite(task.left_out[rows]), np.abs(predicted - task.rows.y[rows]), np.nan)


def _beyond_gap(sizes: np.ndarray) -> np.ndarray:
    """(rows, targets) the largest of each column, up to a fifth, if a gap parts them off."""
    cells = np.zeros(sizes.shape, bool)
    for place, column in enumerate(sizes.T):
        if (count := np.isfinite(column).sum()) >= FEWEST_ROWS:
            top = np.sort(column)[count - count // 5 - 1 : count]
            above = top[1:][(top[1:] > GAP * top[:-1]) & (top[:-1] > 0)]
            cells[:, place] = column >= above.min(initial=np.inf)
    return cells


def _suspects(task: Task) -> np.ndarray:
    """(rows, targets)"""
    cells = np.zeros(task.rows.y.shape, bool)
    for place, left_out in enumerate(task.left_out.T):
        rows = np.flatnonzero(np.isfinite(left_out))
        if len(rows) < FEWEST_ROWS:
            continue
        y, predicted, most = task.rows.y[rows, place], left_out[rows], int(MOST * len(rows)) + 1
        errors = np.abs(y - predicted)
        usual = np.sqrt(np.mean(np.sort(errors)[:-most] ** 2))
        odd = _slipped(y, predicted) & (errors > DEVIATIONS * usual)
        odd &= errors > 1.5 * errors[~odd].max(initial=0)
        # A network can bend to one huge value, and then it has no error to show for it.
        reach = np.abs(y - np.median(y))
        odd |= reach > GAP * np.sort(reach)[-most - 1] if np.median(reach) else False
        cells[rows, place] = odd & (odd.sum() <= most)
    return cells


def _slipped(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    small = (y != 0) & (RATIO * np.abs(y) < np.abs(predicted))  # a zero is seldom a slip
    return small | (np.abs(y) > RATIO * np.abs(predicted))


def _alone(task: Task, suspects: np.ndarray) -> np.ndarray:
    """Those that no other row could contradict, such as the only rows of a category."""
    alone, features = np.zeros_like(suspects), task.rows.features
    for row, place in np.argwhere(suspects):
        others = features[np.isfinite(task.left_out[:, place]) & ~suspects[:, place]]
        beyond = np.maximum(others.min(axis=0) - features[row], features[row] - others.max(axis=0))
        alone[row, place] = (beyond > APART * np.ptp(others, axis=0)).any()
    return alone


def _verdicts(
    task: Task, twin: Task, cells: np.ndarray, untrained: Model
) -> tuple[np.ndarray, np.ndarray]:
    """Which `cells` the twin, fitted without them, contradicts; and which other rows confirm.

    A replicate or a neighbour confirms a value if the twin is far off there too, on the same side.
    """
    features, y = task.rows.features, task.rows.y
    model, errors = twin.model(untrained), y - twin.left_out
    contradicted, confirmed = np.zeros_like(cells), np.zeros_like(cells)
    worst = np.nanmax(np.abs(twin.left_out - twin.rows.y), axis=0)
    for row, place in np.argwhere(cells):
        predicted, deviation = (each[0, place] for each in model.deviations(features[[row]]))
        errors[row, place] = error = y[row, place] - predicted
        far = abs(error) > max(DEVIATIONS * deviation, 2 * worst[place])
        contradicted[row, place] = far and _slipped(y[row, place], predicted)
    for row, place in np.argwhere(cells):
        others = np.setdiff1d(np.flatnonzero(np.isfinite(errors[:, place])), row)
        near = (features[others] == features[row]).all(axis=1)
        _, sides = surroundings(features[others], untrained.encoding.numeric, features[row])
        near[sides[:NEIGHBOURS]] = True
        along = np.sign(errors[row, place]) * errors[others, place]
        rest = along[~near & ~cells[others, place]]
        confirmed[row, place] = (along[near] > DEVIATIONS * rest.std()).any() if len(rest) else 0
    return contradicted, confirmed
