"""Several models are fitted at once: folds, repeats, targets and members are all one population."""

from dataclasses import replace
from threading import Event, Semaphore

import torch

from annlab.model.batches import Batch
from annlab.model.contest import Contest
from annlab.model.model import Model
from annlab.model.task import Task
from annlab.optim.cores import one_thread, own_threads, spread
from annlab.optim.population import choose_device
from annlab.settings.training import Settings

DRAWS = 64  # from the weights' posterior, over all the networks for a target


class Observer:
    """Hears how fitting goes, from any thread, and can interrupt it."""

    def __init__(self) -> None:
        self.interrupt = Event()

    def progress(self, done: float) -> None:
        """`done` is the share of the work, in 0..1."""

    def epoch(self, target: str, record: dict[str, float]) -> None:
        """One epoch of the network that is followed for this target."""


def fit(tasks: list[Task], settings: Settings, blank: Model, observer: Observer) -> None:
    """Fill in each task's ensembles, for the inputs and targets of `blank`."""
    places = tuple(range(len(blank.targets)))
    target_sets = [places] if settings.model.shared else [(place,) for place in places]
    with own_threads():
        contests = [
            Contest(
                task,
                targets,
                ", ".join(blank.targets[t] for t in targets),
                blank.encoding.numeric,
                settings,
            )
            for task in sorted(tasks, key=lambda task: task.scorers)  # in case of an interruption
            for targets in target_sets
        ]
        populations: dict[object, Batch] = {}
        for contest in contests:
            if contest.task.followed:
                _follow(contest, observer)
            draws = -(-DRAWS // sum(len(team.networks) for team in contest.teams))
            for team in contest.teams:
                key = (team.architecture, replace(team.kind, members=0), contest.task.scorers)
                fresh = Batch(team.architecture, team.kind, [], draws)
                populations.setdefault(key, fresh).networks.extend(team.networks)
        _train(list(populations.values()), settings, observer)
        for contest in contests:
            contest.settle()


def _follow(contest: Contest, observer: Observer) -> None:
    history = contest.task.history.setdefault(contest.name, [])

    def record(seen: dict[str, float]) -> None:
        if not history or seen["epoch"] > history[-1]["epoch"]:
            history.append(seen)
            observer.epoch(contest.name, seen)

    contest.teams[0].networks[0].record = record


def _train(populations: list[Batch], settings: Settings, observer: Observer) -> None:
    total, done = sum(population.seconds for population in populations) or 1.0, 0.0
    device = choose_device(settings.device, total)
    batches = [
        batch
        for population in populations
        for batch in population.cut(device, len(populations) == 1)
    ]
    # The followed networks start at once, beside the saved model's first, so that curves are live.
    batches[1:] = sorted(batches[1:], key=lambda b: not any(n.record for n in b.networks))

    # Small batches are mostly Python, which threads cannot share: 16 take twice as long as 2.
    at_once = Semaphore(max(round(total**0.5), 2))

    def work(batch: Batch) -> float:
        with at_once, torch.inference_mode(False), torch.enable_grad():
            if batch is batches[0] or not observer.interrupt.is_set():
                batch.train(settings.optimizer, device, observer.interrupt)
        return batch.seconds

    try:
        with one_thread(device.type == "cuda"):
            for amount in spread(work, batches):
                done += amount
                observer.progress(min(done / total, 1.0))
    except BaseException:
        observer.interrupt.set()  # or the other threads would train on
        raise
