"""What a protocol's models predict for the rows that score them, and how well."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from annlab.data.dataset import Dataset
from annlab.fitting.choose import family_named
from annlab.fitting.task import Task
from annlab.model.calibration import Calibration, Errors, Experiments
from annlab.model.metrics import Scores
from annlab.model.model import Model
from annlab.validation.baselines import baselines
from annlab.validation.protocol import HELD_OUT, Protocol
from annlab.validation.scores import score

Predicted = dict[str, np.ndarray]  # by subset: mean and deviation (2, rows, targets), NaN outside


def predict_subsets(protocol: Protocol, untrained: Model) -> Predicted:
    found: Predicted = {}
    for subset, scorers in protocol.scorers.items():
        if subset == "all" and protocol.name in ("kfold", "none"):
            found["all"] = found["train"]
            continue
        found[subset] = np.full((2, *protocol.saved.rows.y.shape), np.nan)
        for task, rows in scorers:
            found[subset][:, rows] = _predicted(task.model(untrained), task, rows)
    return found


def _predicted(model: Model, task: Task, rows: np.ndarray) -> np.ndarray:
    seen = task.rows.features[task.subsets["train"]].any(axis=0)
    found = _over_known_levels(model, task.rows.features[rows], seen)
    found[0] = _in_blocks(found[0], task, rows, model)
    return found


def _in_blocks(values: np.ndarray, task: Task, rows: np.ndarray, model: Model) -> np.ndarray:
    """(rows, targets) predictions for the average block become those for the rows' own."""
    shifts = np.broadcast_to(task.shifts, task.rows.y.shape)[rows]
    return (values + shifts).clip(*model.bounds)


def _over_known_levels(model: Model, features: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """(2, rows, targets). A category that was not `seen` is averaged over those that were."""
    found = np.array(model.deviations(features))
    for column, place in zip(model.encoding.inputs, model.encoding.slices.values()):
        strangers = features[:, place][:, ~seen[place]].any(axis=1) & bool(column.levels)
        if strangers.any():
            levels = np.eye(column.width)[seen[place]]
            copies = np.tile(features[strangers], (len(levels), 1, 1))
            copies[:, :, place] = levels[:, None]
            # A row is settled by its last strange column, which averages over the earlier ones.
            later = np.arange(len(seen)) >= place.start
            each = _over_known_levels(model, copies.reshape(-1, len(seen)), seen | later)
            means, deviations = each.reshape(2, len(levels), strangers.sum(), -1)
            spread = np.sqrt(means.var(axis=0) + (deviations**2).mean(axis=0))
            found[:, strangers] = means.mean(axis=0), spread
    return found


def scores_of(protocol: Protocol, predicted: Predicted, untrained: Model) -> Scores:
    y = protocol.saved.measured
    scores: Scores = {name: {} for name in untrained.targets}
    for subset, scorers in protocol.scorers.items():
        rows = np.concatenate([rows for _, rows in scorers])
        for place, name in enumerate(untrained.targets):
            scores[name][subset] = score(y[rows, place], predicted[subset][0, rows, place])
    return scores


def rivals_of(protocol: Protocol, untrained: Model, planned: bool) -> dict[str, np.ndarray]:
    """(rows, targets) held out, by the model's families, the mean, a plane and a quadratic.

    On a `planned` table that is the response surface, whose error is then that of PRESS.
    """
    scorers = protocol.scorers[protocol.headline] if protocol.headline in HELD_OUT else []
    models = [task.model(untrained) for task, _ in scorers]
    families = {name: family_named(name) for name in ("mlp", "gp")}
    mixed = all(model.weight_of(each).all() for model in models for each in families.values())
    found: dict[str, np.ndarray] = defaultdict(lambda: np.full(protocol.saved.rows.y.shape, np.nan))
    for model, (task, test) in zip(models, scorers):
        for name, each in families.items() if mixed else ():
            found[name][test] = _predicted(model.part(each), task, test)[0]
        rows, train = task.rows, protocol.fitted_by(task)
        plain = replace(model.expansion, derived={})  # the same estimates and marks for blanks
        features = plain.array(rows.features, untrained.encoding)
        inputs = plain.inputs(untrained.encoding)
        simple = [
            baselines(features, inputs.numeric, y, train, test, rows.weights)
            for y in np.where(task.outliers, np.nan, rows.y).T
        ]
        for fits, surface in zip(simple, task.surfaces if planned else []):
            expanded = model.expansion.array(rows.features[test], untrained.encoding)
            fits["quadratic"] = surface.predict(expanded)
        for name in simple[0]:
            values = np.column_stack([fits[name] for fits in simple])
            found[name][test] = _in_blocks(values, task, test, untrained)
    return dict(found)


def baseline_scores(protocol: Protocol, rivals: dict[str, np.ndarray], untrained: Model) -> Scores:
    tested = np.concatenate([test for _, test in protocol.scorers[protocol.headline]])
    y = protocol.saved.measured[tested]
    return {
        name: {rival: score(y[:, place], found[tested, place]) for rival, found in rivals.items()}
        for place, name in enumerate(untrained.targets)
        if rivals
    }


def calibration_of(
    protocol: Protocol, predicted: Predicted, dataset: Dataset
) -> Calibration | None:
    saved, grouping = protocol.saved, dataset.grouping
    # Among few rows, one extreme's error would set the width of every interval.
    y = np.where(saved.outliers | saved.extremes, np.nan, saved.measured)

    def errors(subsets: list[str], clusters: np.ndarray) -> list[Errors]:
        mean, deviation = np.fmax.reduce([predicted[subset] for subset in subsets])
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = abs(mean - y) / deviation
        return [Errors.of(column, clusters, own) for column, own in zip(ratios.T, mean.T)]

    held_out = [subset for subset in HELD_OUT if subset in predicted]
    if not held_out:
        return None
    new = errors(held_out, grouping.clusters)
    if "cv_rows" not in predicted:
        return Calibration(new, new)
    known = errors(["cv_rows"], grouping.replicates)
    experiments = Experiments.of(dataset.lent, dataset, protocol.seen, saved.seed)
    return Calibration(new, known, experiments)


def over_repeats(repeats: list[Scores]) -> Scores:
    """Each score's mean, deviation and values, for the subsets that every repeat has."""

    def summary(values: list[float]) -> dict[str, Any]:
        if None in values:
            return {"mean": None, "std": None, "values": values}
        return {"mean": np.mean(values), "std": np.std(values, ddof=1), "values": values}

    return {
        name: {
            subset: {
                metric: summary([r[name][subset][metric] for r in repeats]) for metric in found
            }
            for subset, found in subsets.items()
        }
        for name, subsets in repeats[-1].items()
    }
