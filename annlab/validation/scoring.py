"""What a protocol's models predict for the rows that score them, and how well."""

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


def predict_subsets(protocol: Protocol, blank: Model) -> Predicted:
    found: Predicted = {}
    for subset, scorers in protocol.scorers.items():
        if subset == "all" and protocol.name in ("kfold", "none"):
            found["all"] = found["train"]
            continue
        found[subset] = np.full((2, *protocol.saved.rows.y.shape), np.nan)
        for task, rows in scorers:
            found[subset][:, rows] = _predicted(task.model(blank), task, rows)
    return found


def _predicted(model: Model, task: Task, rows: np.ndarray) -> np.ndarray:
    seen = task.rows.features[task.subsets["train"]].any(axis=0)
    return _over_known_levels(model, task.rows.features[rows], seen)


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


def scores_of(protocol: Protocol, predicted: Predicted, blank: Model) -> Scores:
    y = protocol.saved.rows.y
    scores: Scores = {name: {} for name in blank.targets}
    for subset, scorers in protocol.scorers.items():
        rows = np.concatenate([rows for _, rows in scorers])
        for place, name in enumerate(blank.targets):
            scores[name][subset] = score(y[rows, place], predicted[subset][0, rows, place])
    return scores


def baseline_scores(protocol: Protocol, blank: Model) -> Scores:
    """The scores of the model's families, the mean, a plane and a quadratic, on the same folds."""
    rows, scorers = protocol.saved.rows, protocol.scorers[protocol.headline]
    tested = np.concatenate([test for _, test in scorers])
    models = [task.model(blank) for task, _ in scorers]
    families = {name: family_named(name) for name in ("mlp", "gp")}
    mixed = all(model.weight_of(each).all() for model in models for each in families.values())
    alone = [
        {name: _predicted(model.part(each), *scorer)[0] for name, each in families.items() if mixed}
        for model, scorer in zip(models, scorers)
    ]
    # The simple fits get the same estimates and marks for blanks.
    plain = [replace(model.expansion, derived={}) for model in models]
    numeric = plain[0].inputs(blank.encoding).numeric
    scores: Scores = {}
    for place, name in enumerate(blank.targets):
        folds = []
        for (task, test), parts, expansion in zip(scorers, alone, plain):
            folded = protocol.name == "kfold"
            train = np.delete(np.arange(len(rows)), test) if folded else task.subsets["train"]
            y = np.where(task.outliers, np.nan, rows.y)[:, place]
            features = expansion.array(rows.features, blank.encoding)
            simple = baselines(features, numeric, y, train, test, rows.weights, rows.designed)
            folds.append({family: values[:, place] for family, values in parts.items()} | simple)
        joined = {rival: np.concatenate([fold[rival] for fold in folds]) for rival in folds[0]}
        scores[name] = {
            rival: score(rows.y[tested, place], values.clip(*blank.bounds[:, place]))
            for rival, values in joined.items()
        }
    return scores


def calibration_of(
    protocol: Protocol, predicted: Predicted, dataset: Dataset
) -> Calibration | None:
    rows, grouping = protocol.saved.rows, dataset.grouping
    # Among few rows, one extreme's error would set the width of every interval.
    y = np.where(protocol.saved.outliers | protocol.saved.extremes, np.nan, rows.y)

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
    experiments = Experiments.of(dataset.lent, dataset, protocol.seen, protocol.saved.seed)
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
