"""The errors on unseen rows say how far each input's blanks should widen an interval."""

from dataclasses import replace

import numpy as np

from annlab.model.model import Model
from annlab.validation.protocol import HELD_OUT, Protocol

MOST_ROWS = 3000
SHARED, OWN = 1.5, 0.7  # prior deviations of the weights' logarithms: of all, and of each input's
FREEDOM = 8  # of the errors' t distribution


def with_blank_weights(protocol: Protocol, untrained: Model) -> Model:
    """`untrained`, with the `blank_weights` under which the held-out errors are most likely."""
    if untrained.expansion.filling is None or protocol.headline not in HELD_OUT:
        return untrained
    table, width = protocol.saved.rows, len(untrained.encoding.numeric)
    errors, usual, added = [], [], []
    for task, rows in (scorers := protocol.scorers[protocol.headline]):
        rows = rows[:: len(rows) * len(scorers) // MOST_ROWS + 1]
        model, features = task.model(untrained), table.features[rows]
        unweighed = replace(model, blank_weights=np.zeros((width, len(untrained.targets))))
        predicted, deviation = unweighed.deviations(features)
        errors.append(predicted - table.y[rows])
        usual.append(deviation**2)
        lacking, places, variances = model.blank_variances(features)
        added.append(np.zeros((len(rows), width, len(untrained.targets))))
        added[-1][lacking, places] = variances
    each_target = zip(np.vstack(errors).T, np.vstack(usual).T, np.vstack(added).transpose(2, 0, 1))
    return replace(
        untrained, blank_weights=np.column_stack([_weights(*own) for own in each_target])
    )


def _weights(errors: np.ndarray, usual: np.ndarray, added: np.ndarray) -> np.ndarray:
    """(features,) for errors whose variance is proportional to usual + added @ weights."""
    from scipy.optimize import minimize

    seen = np.isfinite(errors) & (usual > 0)
    squares, added = errors[seen] ** 2 / usual[seen], added[seen] / usual[seen, None]
    spreads = np.r_[3, SHARED, np.full(added.shape[1], OWN)]

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        parts = added * np.exp(logs[1] + logs[2:])
        total = 1 + parts.sum(axis=1)
        ratios = squares / (FREEDOM * total * np.exp(logs[0]))
        value = (logs[0] + np.log(total) + (FREEDOM + 1) * np.log1p(ratios)).sum() / 2
        pull = (1 - (FREEDOM + 1) * ratios / (1 + ratios)) / 2
        own = (pull / total) @ parts
        away = logs / spreads
        return value + away @ away / 2, np.r_[pull.sum(), own.sum(), own] + away / spreads

    bounds = [(-15, 15)] * len(spreads)
    logs = minimize(objective, np.zeros(len(spreads)), jac=True, bounds=bounds).x
    return np.exp(logs[1] + logs[2:])
