"""A target value with a slipped decimal point is found, and the model fitted again without it.

A robust loss would also discount the hard rows of a clean table, and measured worse. So a row is
left out only if it is several times its prediction, or a small part of it, with an error far
beyond every other row's, and a model that never saw it agrees. Only training rows are looked at.
"""

from dataclasses import replace

import numpy as np

from annlab.model.fitting import Observer, fit
from annlab.model.model import Model
from annlab.model.task import Task
from annlab.settings.training import Settings

FEWEST_ROWS = 15
RATIO = 4.0  # between a suspect value and its prediction
DEVIATIONS = 6.0  # of its error, against the others' root mean square
MOST = 0.02  # of the rows can be suspects: more are a property of the data


def refit_without_typos(
    tasks: list[Task], settings: Settings, blank: Model, observer: Observer
) -> None:
    """Replace the networks of those tasks that hold typos, and mark them in `Task.typos`."""
    doubts = [(task, cells) for task in tasks if (cells := _suspects(task)).any()]
    twins = [
        replace(
            task, rows=replace(task.rows, y=np.where(cells, np.nan, task.rows.y)), followed=False
        )
        for task, cells in doubts
    ]
    if twins:
        fit(twins, settings, blank, observer)
    for (task, cells), twin in zip(doubts, twins):
        if not observer.interrupt.is_set() and _confirmed(task, twin, cells, blank):
            task.ensembles, task.networks, task.typos = twin.ensembles, twin.networks, cells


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
        odd |= reach > 3 * np.sort(reach)[-most - 1] if np.median(reach) else False
        cells[rows, place] = odd & (odd.sum() <= most)
    return cells


def _slipped(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    small = (y != 0) & (RATIO * np.abs(y) < np.abs(predicted))  # a zero is seldom a slip
    return small | (np.abs(y) > RATIO * np.abs(predicted))


def _confirmed(task: Task, twin: Task, cells: np.ndarray, blank: Model) -> bool:
    rows = np.flatnonzero(cells.any(axis=1))
    predicted, deviation = replace(blank, ensembles=twin.ensembles).deviations(
        task.rows.features[rows]
    )
    y, others = task.rows.y[rows], np.abs(twin.left_out - twin.rows.y)
    floor = np.maximum(DEVIATIONS * deviation, 2 * np.nanmax(others, axis=0))
    return bool((_slipped(y, predicted) & (np.abs(y - predicted) > floor))[cells[rows]].all())
