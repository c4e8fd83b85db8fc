"""Several models are fitted at once: folds, repeats, targets and members are all one population."""

from dataclasses import replace
from itertools import product
from threading import Event, Semaphore

import torch

from annlab.fitting.batches import Batch
from annlab.fitting.choose import family_of, mixes_families, optimizer_of
from annlab.fitting.monotone import Monotone
from annlab.fitting.selection import Selection
from annlab.fitting.task import Task
from annlab.model.model import Model
from annlab.nn.family import Family
from annlab.nn.mlp import MLP
from annlab.optim.cores import one_thread, own_threads, spread
from annlab.optim.optimizers import DIRECT
from annlab.optim.population import choose_device
from annlab.settings.training import Settings

DRAWS = 64  # from the weights' posterior, over all the networks for a target
PREPARING = 0.4  # roughly, of the work, where Gaussian processes are tuned before training
# Less work is mostly Python, which one thread runs faster than two that take turns.
THREADED_ROWS, THREADED_SECONDS = 200, 0.75


class Observer:
    """Hears how fitting goes, from any thread, and can interrupt it."""

    def __init__(self) -> None:
        self.interrupt = Event()

    def progress(self, done: float) -> None:
        """`done` is the share of the work, in 0..1."""

    def epoch(self, target: str, record: dict[str, float]) -> None:
        """One epoch of the network that is followed for this target."""


def fit(tasks: list[Task], settings: Settings, untrained: Model, observer: Observer) -> None:
    """Fill in each task's ensembles, for the inputs and targets of `untrained`."""
    indices = tuple(range(len(untrained.targets)))
    target_sets = [indices] if settings.model.shared else [(place,) for place in indices]

    def selection_for(pair: tuple[Task, tuple[int, ...]]) -> Selection:
        name = ", ".join(untrained.targets[t] for t in pair[1])
        with torch.inference_mode(False), torch.enable_grad():
            return Selection(*pair, name, untrained, settings)

    with own_threads():
        tasks = sorted(tasks, key=lambda task: task.scorers)  # in case of an interruption
        prepared = mixes_families(settings) or family_of(settings).prepare is not Family.prepare
        pairs, selections = list(product(tasks, target_sets)), []
        with one_thread(not prepared or tasks[0].size < THREADED_ROWS):
            for selection in spread(selection_for, pairs):
                selections.append(selection)
                observer.progress(PREPARING * prepared * len(selections) / len(pairs))
        groups: dict[object, Batch] = {}
        for selection in selections:
            if selection.task.followed and optimizer_of(settings) is not DIRECT:
                _follow(selection, observer)
            draws = -(-DRAWS // sum(len(each.members) for each in selection.populations))
            for each in selection.populations:
                form = each.family.architecture if isinstance(each.family, MLP) else each.family
                key = (form, replace(each.candidate, members=0), selection.task.scorers)
                fresh = Batch(each.family, each.candidate, [], draws)
                groups.setdefault(key, fresh).members.extend(each.members)
        _train(list(groups.values()), settings, observer, PREPARING * prepared)
        for selection in selections:
            selection.settle()
        _keep_directions(selections, list(groups.values()))
        for selection in selections:
            selection.task.ensembles += selection.ensembles()


def _keep_directions(selections: list[Selection], groups: list[Batch]) -> None:
    """Even after an interruption, since the model that is saved then must keep them too."""
    monotones = [Monotone(each) for each in selections if each.directions and each.kept]
    for monotone in monotones:
        monotone.set_hinges()
    cpu = torch.device("cpu")
    networks = [replace(each, members=[m for m in each.members if m.falls]) for each in groups]
    batches = [batch for each in networks if each.members for batch in each.cut(cpu, False)]

    def straighten(batch: Batch) -> None:
        with torch.inference_mode(False), torch.enable_grad():
            batch.straighten(cpu)

    list(spread(straighten, batches))
    list(spread(Monotone.project, monotones))


def _follow(selection: Selection, observer: Observer) -> None:
    history = selection.task.history.setdefault(selection.name, [])

    def record(seen: dict[str, float]) -> None:
        if not history or seen["epoch"] > history[-1]["epoch"]:
            history.append(seen)
            observer.epoch(selection.name, seen)

    selection.populations[0].members[0].record = record


def _train(groups: list[Batch], settings: Settings, observer: Observer, start: float) -> None:
    total, done = sum(population.seconds for population in groups) or 1.0, 0.0
    device = choose_device(settings.device, total)
    batches = [batch for population in groups for batch in population.cut(device, len(groups) == 1)]
    # The followed networks start at once, beside the saved model's first, so that curves are live.
    batches[1:] = sorted(batches[1:], key=lambda b: not any(n.record for n in b.members))

    # Small batches are mostly Python, which threads cannot share: 16 take twice as long as 2.
    at_once = Semaphore(max(round(total**0.5), 2))

    def work(batch: Batch) -> float:
        with at_once, torch.inference_mode(False), torch.enable_grad():
            if batch is batches[0] or not observer.interrupt.is_set():
                batch.train(settings, device, observer.interrupt)
        return batch.seconds

    try:
        with one_thread(device.type == "cuda" or total < THREADED_SECONDS):
            for amount in spread(work, batches):
                done += amount
                observer.progress(min(start + (1 - start) * done / total, 1.0))
    except BaseException:
        observer.interrupt.set()  # or the other threads would train on
        raise
