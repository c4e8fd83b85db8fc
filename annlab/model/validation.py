"""A data set and settings become a run: a model, and scores on rows that it did not see."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from annlab.data.dataset import Dataset
from annlab.data.encoding import Encoding
from annlab.model.baselines import baselines
from annlab.model.calibration import Calibration, Errors, Experiments
from annlab.model.domain import Domain
from annlab.model.findings import findings_of
from annlab.model.fitting import Observer, fit
from annlab.model.metrics import score
from annlab.model.model import Model
from annlab.model.protocol import Protocol, protocol_for
from annlab.model.rows import Rows
from annlab.model.run import Fold, Predictions, Run
from annlab.optim.cores import own_threads
from annlab.settings.training import Settings

Scores = dict[str, dict[str, dict[str, Any]]]  # by target, subset and metric


def train_run(dataset: Dataset, settings: Settings, observer: Observer | None = None) -> Run:
    """After an interruption, the run holds the model so far and no score that would mislead."""
    settings.check()
    observer = observer or Observer()
    encoding, names = Encoding.of(dataset.x), tuple(dataset.y.columns)
    weights = np.ones(len(dataset.y)) if dataset.weights is None else dataset.weights
    rows = Rows(encoding.encode(dataset.x), dataset.y.to_numpy(float, copy=True), weights)
    seeds = range(settings.seed, settings.seed + settings.repeats)
    protocols = [protocol_for(rows, dataset.grouping, settings, seed) for seed in seeds]
    first = protocols[0]
    first.scorers[first.headline][0][0].followed = True
    for protocol in protocols[1:]:  # only their scores are kept
        if protocol.saved is not protocol.scorers[protocol.headline][0][0]:
            protocol.scorers = {
                k: v for k, v in protocol.scorers.items() if v[0][0] is not protocol.saved
            }
    scrambled = _scrambled(rows, dataset, settings) if settings.split.scramble else []
    tasks = [task for protocol in protocols + scrambled for task in protocol.tasks]
    fit(tasks, settings, encoding.numeric, names, observer)
    interrupted = observer.interrupt.is_set()
    if interrupted:
        if {t for e in first.saved.ensembles for t in e.targets} != set(range(len(names))):
            raise KeyboardInterrupt
        scorers = {k: v for k, v in first.scorers.items() if all(t is first.saved for t, _ in v)}
        first.scorers = {"train": first.scorers["all"]} | scorers
        protocols, scrambled = [first], []

    bounds = np.array([dataset.bounds[name] for name in names], float).T
    blank = Model(encoding, names, [], bounds, simulated=dataset.simulated)
    with own_threads():
        run = _scored(dataset, settings, first, blank)
        metrics = run.metrics | {"interrupted": interrupted}
        if len(protocols) > 1:
            others = [_scores(p, _predict(p, blank), names) for p in protocols[1:]]
            metrics["repeats"] = _over_repeats([metrics["targets"], *others], list(seeds))
        for protocol in scrambled:
            scores = _scores(protocol, _predict(protocol, blank), names)
            metrics["scrambled"] = {name: scores[name][protocol.headline] for name in names}
    run = replace(run, metrics=metrics)
    return replace(run, findings=findings_of(run))


def _scrambled(rows: Rows, dataset: Dataset, settings: Settings) -> list[Protocol]:
    shuffled = replace(rows, y=np.random.default_rng(settings.seed).permutation(rows.y))
    protocol = protocol_for(shuffled, dataset.grouping, settings, settings.seed)
    protocol.scorers = {protocol.headline: protocol.scorers[protocol.headline]}
    return [protocol]


def _scored(dataset: Dataset, settings: Settings, protocol: Protocol, blank: Model) -> Run:
    rows, names, headline = protocol.saved.rows, blank.targets, protocol.headline
    seen = np.concatenate([v for k, v in protocol.saved.subsets.items() if k != "test"])
    predicted = _predict(protocol, blank)
    model = replace(
        blank,
        ensembles=protocol.saved.ensembles,
        domain=Domain.of(rows.features[seen], blank.encoding),
        calibration=_calibration(dataset, protocol, predicted, seen),
    )
    predictions = {}
    for subset, (mean, deviation) in predicted.items():
        kind = "new" if subset in ("cv", "test", "validation") else "known"
        errors = getattr(model.calibration, kind, [])
        half = deviation * ([e.multiplier(0.95) for e in errors] or np.nan)
        predictions[subset] = Predictions(mean, *np.clip([mean - half, mean + half], *model.bounds))
    scores = _scores(protocol, predicted, names)
    if dataset.external:
        features = model.encoding.encode(dataset.external.x)
        predictions["external"] = found = Predictions(*model.interval(features))
        for place, name in enumerate(names):
            measured = np.where(
                np.isnan(found.predicted[:, place]), np.nan, dataset.external.y[name]
            )
            scores[name]["external"] = score(measured, found.predicted[:, place])

    scorers = protocol.scorers[headline] if headline != "train" else []
    folds = [
        Fold(replace(blank, ensembles=t.ensembles), t.subsets["train"], test) for t, test in scorers
    ]
    followed = next((task for task in protocol.tasks if task.followed), protocol.saved)
    networks = protocol.saved.networks
    metrics = {
        "format": 1,
        "headline": headline,
        "simulated": dataset.simulated,
        "source": dataset.source,
        "split": protocol.name,
        "grouping": dataset.grouping.description,
        "targets": scores,
        "baselines": _baselines(protocol, blank) if scorers else {},
        "model": {
            "description": model.describe(),
            "networks": len(networks),
            "weights": sum(ensemble.weights.size for ensemble in model.ensembles),
            "epochs": max(network.epochs for network in networks),
            "best_epoch": max(network.best_epoch for network in networks),
            "stops": dict(Counter(network.stop.value for network in networks)),
        },
    }
    history = {name: pd.DataFrame(records) for name, records in followed.history.items() if records}
    return Run(
        settings,
        dataset,
        model,
        protocol.name,
        protocol.subsets,
        folds,
        predictions,
        metrics,
        history,
    )


def _predict(protocol: Protocol, blank: Model) -> dict[str, np.ndarray]:
    """For each subset, the prediction and its deviation: (2, rows, targets), NaN outside it."""
    found = {}
    for subset, scorers in protocol.scorers.items():
        found[subset] = np.full((2, *protocol.saved.rows.y.shape), np.nan)
        for task, rows in scorers:
            model, features = replace(blank, ensembles=task.ensembles), task.rows.features
            found[subset][:, rows] = _unseen(
                model, features[rows], features[task.subsets["train"]].any(axis=0)
            )
    return found


def _unseen(model: Model, features: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """(2, rows, targets). A category that was not `seen` is averaged over those that were."""

    def work(rows: slice) -> tuple[torch.Tensor, torch.Tensor]:
        mean, doubt, noise = model.moments(torch.tensor(features[rows]))
        return mean, (doubt + noise).sqrt()

    found = np.array(model.in_blocks(work, features))
    for column, place in zip(model.encoding.inputs, model.encoding.slices.values()):
        strangers = features[:, place][:, ~seen[place]].any(axis=1) & bool(column.levels)
        if strangers.any():
            levels = np.eye(column.width)[seen[place]]
            copies = np.tile(features[strangers], (len(levels), 1, 1))
            copies[:, :, place] = levels[:, None]
            others = seen | np.isin(np.arange(len(seen)), np.arange(place.stop))
            each = _unseen(model, copies.reshape(-1, len(seen)), others)
            means, deviations = each.reshape(2, len(levels), strangers.sum(), -1)
            spread = np.sqrt(means.var(axis=0) + (deviations**2).mean(axis=0))
            found[:, strangers] = means.mean(axis=0), spread
    return found


def _scores(protocol: Protocol, predicted: dict[str, np.ndarray], names: tuple[str, ...]) -> Scores:
    y = protocol.saved.rows.y
    scores: Scores = {name: {} for name in names}
    for subset, scorers in protocol.scorers.items():
        rows = np.concatenate([rows for _, rows in scorers])
        for place, name in enumerate(names):
            scores[name][subset] = score(y[rows, place], predicted[subset][0, rows, place])
    return scores


def _calibration(
    dataset: Dataset, protocol: Protocol, predicted: dict[str, np.ndarray], seen: np.ndarray
) -> Calibration | None:
    rows, grouping = protocol.saved.rows, dataset.grouping

    def errors(subsets: list[str], units: np.ndarray) -> list[Errors]:
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = [abs(predicted[s][0] - rows.y) / predicted[s][1] for s in subsets]
        return [Errors.of(column, units) for column in np.fmax.reduce(ratios).T]

    unseen = [subset for subset in ("cv", "validation", "test") if subset in predicted]
    if not unseen:
        return None
    grouped = grouping.groups is not None and protocol.name != "matlab"
    new = errors(unseen, grouping.groups if grouped else grouping.replicates)
    if "cv_rows" not in predicted:
        return Calibration(new, new)
    known = errors(["cv_rows"], grouping.replicates)
    return Calibration(new, known, Experiments.of(rows.features, grouping, seen))


def _baselines(protocol: Protocol, blank: Model) -> Scores:
    """The scores of the mean, a plane and a quadratic, on the rows and folds of the headline."""
    rows, scorers = protocol.saved.rows, protocol.scorers[protocol.headline]
    tested = np.concatenate([test for _, test in scorers])
    scores: Scores = {}
    for place, name in enumerate(blank.targets):
        y, folds = rows.y[:, place], []
        for task, test in scorers:
            train = task.subsets["train"]
            if protocol.name == "kfold":
                train = np.delete(np.arange(len(rows)), test)
            folds.append(
                baselines(rows.features, blank.encoding.numeric, y, train, test, rows.weights)
            )
        scores[name] = {
            rival: score(
                y[tested], np.concatenate([f[rival] for f in folds]).clip(*blank.bounds[:, place])
            )
            for rival in folds[0]
        }
    return scores


def _over_repeats(repeats: list[Scores], seeds: list[int]) -> dict[str, Any]:
    def summary(values: list[float | None]) -> dict[str, Any]:
        if None in values:
            return {"mean": None, "std": None, "values": values}
        return {"mean": np.mean(values), "std": np.std(values, ddof=1), "values": values}

    targets = {
        name: {
            subset: {
                metric: summary([r[name][subset][metric] for r in repeats]) for metric in found
            }
            for subset, found in subsets.items()
        }
        for name, subsets in repeats[-1].items()
    }
    return {"seeds": seeds, "targets": targets}
