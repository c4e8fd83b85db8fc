"""A data set and settings become a run: a model, and scores on rows that it did not see."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from annlab.constraints.domain import Domain
from annlab.data.dataset import Dataset
from annlab.fitting.choose import family_of, is_plain, optimizer_of
from annlab.fitting.extremes import outliers_of, settle_extremes
from annlab.fitting.fit import Observer, fit
from annlab.fitting.samples import Samples
from annlab.model.calibration import multipliers
from annlab.model.expansion import Expansion
from annlab.model.metrics import Metrics
from annlab.model.model import Model
from annlab.model.run import Fold, Predictions, Run
from annlab.optim.cores import own_threads
from annlab.optim.optimizers import DIRECT
from annlab.settings.training import Settings
from annlab.validation.blanks import with_blank_weights
from annlab.validation.declared import domain_of, with_derived
from annlab.validation.findings import findings_of
from annlab.validation.knowledge import declared_scores, denials, with_knowledge
from annlab.validation.protocol import HELD_OUT, Protocol, protocol_for
from annlab.validation.scores import score
from annlab.validation.scoring import (
    Scores,
    baseline_scores,
    calibration_of,
    over_repeats,
    predict_subsets,
    rivals_of,
    scores_of,
)
from annlab.validation.surfaces import fit_surfaces


def train_run(dataset: Dataset, settings: Settings, observer: Observer | None = None) -> Run:
    """After an interruption, the run holds the model so far and no score that would mislead."""
    settings.check()
    observer = observer or Observer()
    encoding, names = dataset.encoding, tuple(dataset.y.columns)
    bounds = np.array([dataset.bounds[name] for name in names], float).T
    units = {name: dataset.units.get(name, "") for name in names}
    untrained = Model(encoding, names, [], bounds, simulated=dataset.simulated, target_units=units)
    unmeasured = None if dataset.unmeasured is None else encoding.encode(dataset.unmeasured)
    expansion = Expansion(filling=dataset.blanks.filling)
    untrained = replace(untrained, expansion=expansion, unmeasured=unmeasured)
    untrained = with_derived(untrained, dataset, settings.dataset)
    weights = np.ones(len(dataset.y)) if dataset.weights is None else dataset.weights
    features, groups = encoding.encode(dataset.coded), dataset.grouping.groups
    untrained = with_knowledge(untrained, features, settings)
    y = dataset.y.to_numpy(float, copy=True)
    rows = Samples(features, y, weights, groups, dataset.designed)

    seeds = list(range(settings.seed, settings.seed + settings.repeats))
    grouping, inputs = dataset.grouping, len(untrained.expanded.numeric)
    main, *repeats = (protocol_for(rows, grouping, settings, seed, inputs) for seed in seeds)
    domain = domain_of(untrained, dataset, main.seen, settings.dataset)
    repeats = [protocol.for_scores_only() for protocol in repeats]
    scrambled = []
    if settings.split.scramble:
        shuffled = replace(rows, y=np.random.default_rng(settings.seed).permutation(rows.y))
        scrambled = [protocol_for(shuffled, grouping, settings, seeds[0], inputs).for_scores_only()]
    main.scorers[main.headline][0][0].followed = True
    tasks = [task for protocol in (main, *repeats, *scrambled) for task in protocol.tasks]
    fit_surfaces([main, *repeats, *scrambled], dataset, settings.model, untrained)

    with own_threads():
        fit(tasks, settings, untrained, observer)
        if (
            family_of(settings).robust
            and not is_plain(settings)
            and not observer.interrupt.is_set()
        ):
            settle_extremes(tasks, settings, untrained, observer)
        if interrupted := observer.interrupt.is_set():
            if len({t for ensemble in main.saved.ensembles for t in ensemble.targets}) < len(names):
                raise KeyboardInterrupt
            main, repeats, scrambled = main.for_saved_model_only(), [], []
        run = _scored(dataset, settings, main, untrained, domain)
        run.metrics["interrupted"] = interrupted
        if declared := declared_scores(main, dataset, untrained, settings, observer):
            run.metrics["declared"] = declared
        if denied := list(denials(main.saved, run.model, dataset.row_numbers)):
            run.metrics["denials"] = denied
        if repeats:
            others = [scores_of(p, predict_subsets(p, untrained), untrained) for p in repeats]
            spreads = over_repeats([run.metrics["targets"], *others])
            run.metrics["repeats"] = {"seeds": seeds, "targets": spreads}
        for protocol in scrambled:
            scores = scores_of(protocol, predict_subsets(protocol, untrained), untrained)
            run.metrics["scrambled"] = {name: scores[name][protocol.headline] for name in names}
    return replace(run, findings=findings_of(run))


def _scored(
    dataset: Dataset, settings: Settings, protocol: Protocol, untrained: Model, domain: Domain
) -> Run:
    untrained = with_blank_weights(protocol, untrained)
    saved, predicted = protocol.saved, predict_subsets(protocol, untrained)
    model = replace(
        saved.model(untrained),
        domain=domain,
        calibration=calibration_of(protocol, predicted, dataset),
    )
    model = replace(model, outliers=outliers_of(saved, model, dataset.row_numbers))
    predictions = {}
    for subset, (mean, deviation) in predicted.items():
        errors = getattr(model.calibration, "new" if subset in HELD_OUT else "known", [])
        half = deviation * (
            multipliers(errors, torch.tensor(mean), 0.95).numpy() if errors else np.nan
        )
        predictions[subset] = Predictions(mean, *np.clip([mean - half, mean + half], *model.bounds))
    scores = scores_of(protocol, predicted, untrained)
    if dataset.external:
        found = Predictions(*model.interval(model.encoding.encode(dataset.external.x)))
        predictions["external"] = found
        for name, values in zip(model.targets, found.predicted.T):
            measured = np.where(np.isnan(values), np.nan, dataset.external.y[name])
            scores[name]["external"] = score(measured, values)

    held = protocol.scorers[protocol.headline] if protocol.headline in HELD_OUT else []
    followed = next((task for task in protocol.tasks if task.followed), saved)
    rivals = rivals_of(protocol, model, dataset.planned)
    return Run(
        settings,
        dataset,
        model,
        protocol.name,
        protocol.subsets,
        [Fold(t.model(untrained), t.subsets["train"], rows) for t, rows in held],
        predictions,
        _metrics(dataset, settings, protocol, model, scores, rivals),
        {name: pd.DataFrame(epochs) for name, epochs in followed.history.items() if epochs},
        rivals=rivals,
    )


def _metrics(
    dataset: Dataset,
    settings: Settings,
    protocol: Protocol,
    model: Model,
    scores: Scores,
    rivals: dict[str, np.ndarray],
) -> Metrics:
    saved, members = protocol.saved, protocol.saved.members

    def numbers(cells: np.ndarray) -> dict[str, list[int]]:
        marked = zip(model.targets, cells.T)
        return {name: dataset.row_numbers[rows].tolist() for name, rows in marked if rows.any()}

    return {
        "format": 1,
        "headline": protocol.headline,
        "simulated": dataset.simulated,
        "source": dataset.source,
        "split": protocol.name,
        "grouping": dataset.grouping.description,
        "targets": scores,
        "baselines": baseline_scores(protocol, rivals, model),
        "outliers": numbers(saved.outliers),
        "extremes": numbers(saved.extremes),
        "model": {
            "description": model.describe(),
            "family": settings.model.name,
            "optimizer": None if optimizer_of(settings) is DIRECT else settings.optimizer.name,
            "networks": len(members),
            "weights": sum(ensemble.weights.size for ensemble in model.ensembles),
            "epochs": max(member.epochs for member in members),
            "best_epoch": max(member.best_epoch for member in members),
            "stops": dict(Counter(member.stop.value for member in members if member.stop)),
        },
    }
