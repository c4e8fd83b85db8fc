"""What the user declared of the targets: what it did to the error, and the rows that deny it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from annlab.constraints.knowledge import directions, known_values
from annlab.data.dataset import Dataset
from annlab.fitting.choose import family_of
from annlab.fitting.fit import Observer, fit
from annlab.fitting.monotone import TOLERANCE
from annlab.fitting.pairs import Sampler
from annlab.fitting.task import Task
from annlab.io.rows import list_rows
from annlab.io.wording import listed
from annlab.model.ensemble import Ensemble
from annlab.model.metrics import Scores
from annlab.model.model import Model
from annlab.nn.family import Family
from annlab.settings.errors import UserError
from annlab.settings.training import Settings
from annlab.validation.protocol import HELD_OUT, Protocol
from annlab.validation.scoring import predict_subsets, scores_of
from annlab.validation.surfaces import fit_surfaces

DEVIATIONS = 3.5  # of the noise, by which a row must miss
LEAST_MISS = 0.01  # of the target's range


def with_knowledge(untrained: Model, features: np.ndarray, settings: Settings) -> Model:
    given, inputs = settings.dataset, untrained.expansion.array(features, untrained.encoding)
    columns = untrained.expanded.columns(inputs)
    numbers = [name for name in untrained.encoding.names if name in columns]
    found = directions(
        given.increasing, given.decreasing, numbers, untrained.targets, untrained.expansion.derived
    )
    if found and family_of(settings).terms is Family.terms:
        raise UserError(
            f"model={settings.model.name} cannot be kept monotone. Build that into the module, or "
            "leave out dataset.increasing and dataset.decreasing."
        )
    known, bounds = known_values(given.known, columns, untrained.targets), untrained.bounds.copy()
    for each in known:  # no bound may cut a known value off
        values = each.value.value(columns | {each.input: np.full(len(inputs), each.at)})
        ends = bounds[:, untrained.targets.index(each.target)]
        ends[:] = np.where(
            [values.min() < ends[0], values.max() > ends[1]], [-np.inf, np.inf], ends
        )
    return replace(untrained, known=known, directions=found, bounds=bounds)


def declared_scores(
    protocol: Protocol, dataset: Dataset, untrained: Model, settings: Settings, observer: Observer
) -> Scores:
    """The headline's scores as the declarations are added in turn, on the same folds."""
    free = replace(untrained, directions=())
    derived = replace(free, known=())
    stages = {"nothing": replace(derived, expansion=replace(untrained.expansion, derived={}))}
    stages |= {"derived": derived} if untrained.expansion.derived else {}
    stages |= {"known": free} if untrained.known else {}
    subset = protocol.headline
    if subset not in HELD_OUT or (len(stages) == 1 and not untrained.directions):
        return {}
    scorers = protocol.scorers[subset]

    def twinned(ensembles: list[list[Ensemble]]) -> Protocol:
        twins = [(replace(task, followed=False), rows) for task, rows in scorers]
        for (twin, _), own in zip(twins, ensembles):
            twin.ensembles = own
        return replace(protocol, scorers={subset: twins})

    def refitted(model: Model) -> Protocol:
        own = twinned([[] for _ in scorers])
        for twin, (task, _) in zip(own.tasks, scorers):
            twin.rows = replace(task.rows, y=np.where(task.outliers, np.nan, task.measured))
        fit_surfaces([own], dataset, settings.model, model)
        fit(own.tasks, settings, model, observer)
        return own

    *earlier, last = stages
    fitted = {name: refitted(stages[name]) for name in earlier}
    fitted[last] = twinned([task.free for task, _ in scorers])
    if untrained.directions:
        stages["directions"] = untrained
        fitted["directions"] = twinned([task.ensembles for task, _ in scorers])
    if observer.interrupt.is_set():
        return {}
    scores = {k: scores_of(p, predict_subsets(p, stages[k]), untrained) for k, p in fitted.items()}
    return {
        name: {k: each[name][subset] for k, each in scores.items()} for name in untrained.targets
    }


def denials(task: Task, model: Model, numbers: np.ndarray) -> Iterator[str]:
    """A sentence for each declaration that rows contradict, or that could not be kept."""
    if not (model.known or model.directions):
        return
    features, y = task.rows.features, task.rows.y
    free, spans = replace(model, ensembles=task.free), np.nanmax(y, axis=0) - np.nanmin(y, axis=0)
    ungated = replace(free, known=()).moments
    (noise,) = model.in_blocks(lambda rows: ungated(torch.tensor(features[rows]))[2:], features)
    limits = np.maximum(DEVIATIONS * np.sqrt(noise), LEAST_MISS * spans)
    misses, free_misses = (y - each.evaluate(features) for each in (model, free))
    inputs = model.expansion.array(features, model.encoding)
    for known in model.known:
        place, column = model.targets.index(known.target), model.expanded.slices[known.input].start
        there = np.abs(inputs[:, column] - known.at) < 0.02 * known.reach
        if (rows := there & (np.abs(misses) > limits)[:, place]).any():
            yield (
                f"The data contradict '{known}' beyond their noise, by up to "
                f"{np.abs(misses[rows, place]).max():.3g}, in {list_rows(numbers[rows])}. The "
                "model keeps to it. Check those rows, and dataset.known."
            )
    excess = np.nan_to_num((misses**2 - free_misses**2) / limits**2) * ~task.outliers
    # Many small misses count too, if together they are large, and larger than all the noise.
    many = excess.sum(axis=0) > np.maximum(3, len(y) / DEVIATIONS**2)
    denied = excess > np.where(many, np.minimum(excess.max(axis=0) / 4, 1), 1)
    for place, target in enumerate(model.targets):
        own, rows = [each for each in model.directions if each.target == target], denied[:, place]
        if own and rows.any():
            sampler, points = Sampler(model, own, features, 0), features[:: len(y) // 500 + 1]
            falls = np.array([_falls(sampler, free, points, i).mean() for i in range(len(own))])
            blamed = [str(each) for each, fall in zip(own, falls) if fall >= falls.max() / 4]
            yield (
                f"The data contradict that {listed(blamed)} beyond their noise, in "
                f"{list_rows(numbers[rows])}. The model keeps to it, and fits those rows badly. "
                "Check them, and the declaration. If both are right, try a more flexible model."
            )
    for each in model.directions:
        sampler = Sampler(model, [each], features, 1)
        falls = _falls(sampler, model, sampler.anywhere(1000).features[0], 0)
        if falls.mean() > TOLERANCE * spans[model.targets.index(each.target)] / 10:
            yield f"The model could not be made to obey that {each}. Does dataset.known deny it?"


def _falls(sampler: Sampler, model: Model, points: np.ndarray, direction: int) -> np.ndarray:
    """At each point, how steeply the prediction goes the wrong way, over the input's range."""
    pairs = sampler.at(points, np.full(len(points), direction))
    return (np.subtract(*sampler.ends(model, pairs)) / pairs.steps).clip(0)
