"""Several models are fitted at once: folds, repeats, targets and members are all one population."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from threading import Event

import numpy as np
import torch

from annlab.model.batches import DRAWS, Batch, Network
from annlab.model.ensemble import Ensemble
from annlab.model.kinds import Kind, kinds_for
from annlab.model.rows import Rows, scalings
from annlab.model.scaling import Scaling
from annlab.model.shares import shares_of
from annlab.nn.initial import nguyen_widrow, random_weights
from annlab.nn.mlp import Architecture
from annlab.optim.choose import MATLAB_TRAINERS
from annlab.optim.cores import own_threads, spread
from annlab.optim.population import batch_slices, choose_device
from annlab.settings.errors import UserError
from annlab.settings.training import Settings


class Observer:
    """Hears how fitting goes, from any thread, and can interrupt it."""

    def __init__(self) -> None:
        self.interrupt = Event()

    def progress(self, done: float) -> None:
        """`done` is the share of the work, in 0..1."""

    def epoch(self, target: str, record: dict[str, float]) -> None:
        """One epoch of the network that is followed for this target."""


@dataclass
class Task:
    """One model to fit. Its subsets are positions among the rows; "train" must be there."""

    rows: Rows
    subsets: dict[str, np.ndarray]
    seed: int
    saved: bool = False  # the model that is kept, rather than one that only scores it
    followed: bool = False  # whether one network's epochs are recorded
    start: np.ndarray | None = None  # MATLAB's starting weights; then all rows set the scaling

    ensembles: list[Ensemble] = field(default_factory=list)
    networks: list[Network] = field(default_factory=list)
    history: dict[str, list[dict[str, float]]] = field(default_factory=dict)


@dataclass
class Candidate:
    """A task's networks of one kind for some of its targets."""

    kind: Kind
    architecture: Architecture
    rows: Rows
    inputs: Scaling
    outputs: Scaling
    networks: list[Network]


def target_sets(settings: Settings, count: int) -> list[tuple[int, ...]]:
    return [tuple(range(count))] if settings.model.shared else [(i,) for i in range(count)]


def architecture_of(settings: Settings, kind: Kind, features: int, outputs: int) -> Architecture:
    activations = settings.model.activations(len(kind.hidden))
    return Architecture((features, *kind.hidden, outputs), activations)


def fit(
    tasks: list[Task],
    settings: Settings,
    numeric: np.ndarray,
    names: tuple[str, ...],
    observer: Observer,
) -> None:
    """Fill in each task's ensembles. `numeric` marks the features, and `names` are the targets'."""
    with own_threads():
        parts = [(task, part) for task in tasks for part in target_sets(settings, len(names))]
        candidates = [_candidates(*part, settings, numeric, names, observer) for part in parts]
        populations: dict[tuple, list[Network]] = defaultdict(list)
        for (task, _), kinds in zip(parts, candidates):
            draws = -(-DRAWS // sum(len(c.networks) for c in kinds))
            for c in kinds:
                key = (c.architecture, replace(c.kind, members=0), draws, task.saved)
                populations[key] += c.networks
        whole = [
            Batch(architecture, kind, networks, draws)
            for (architecture, kind, draws, saved), networks in sorted(
                populations.items(), key=lambda item: not item[0][3]
            )  # the saved model first, in case of an interruption
        ]
        _train(whole, settings, observer)
        for (task, targets), kinds in zip(parts, candidates):
            _assemble(task, targets, kinds)


def _train(populations: list[Batch], settings: Settings, observer: Observer) -> None:
    total, done = sum(population.work for population in populations) or 1.0, 0.0
    device = choose_device(settings.device, total)
    batches = [batch for population in populations for batch in population.cut(device)]

    def work(batch: Batch) -> float:
        if batch is batches[0] or not observer.interrupt.is_set():
            with torch.inference_mode(False), torch.enable_grad():
                batch.train(settings.optimizer, device, observer.interrupt)
        return batch.work

    try:
        for amount in map(work, batches) if device.type == "cuda" else spread(work, batches):
            done += amount
            observer.progress(min(done / total, 1.0))
    except BaseException:
        observer.interrupt.set()  # or the other threads would train on
        raise


def _candidates(
    task: Task,
    targets: tuple[int, ...],
    settings: Settings,
    numeric: np.ndarray,
    names: tuple[str, ...],
    observer: Observer,
) -> list[Candidate]:
    optimizer, name = settings.optimizer, ", ".join(names[target] for target in targets)
    subsets = {key: task.rows.take(rows, targets) for key, rows in task.subsets.items()}
    subsets = {key: rows for key, rows in subsets.items() if len(rows)}
    if "train" not in subsets or np.isnan(subsets["train"].y).all(axis=0).any():
        raise UserError(
            f"{name} is measured in too few rows or groups to be both fitted and scored. Leave it "
            "out of dataset.target, or try dataset.group=none."
        )
    if optimizer.name == "bayes":
        subsets["train"] = subsets["train"].merged()
    if not optimizer.stops_early and "validation" in subsets:
        subsets["unused validation"] = subsets.pop("validation")
    train = subsets["train"]
    everything = np.arange(len(task.rows))
    basis = train if task.start is None else task.rows.take(everything, targets)

    candidates = []
    for index, kind in enumerate(kinds_for(settings, len(train), len(numeric), task.saved)):
        architecture = architecture_of(settings, kind, len(numeric), len(targets))
        batch_slices(architecture, 1, train.y.size, torch.device("cpu"))  # refuses a huge one
        inputs, outputs = scalings(basis, numeric, kind, settings.model)
        scaled = {key: rows.scaled(inputs, outputs) for key, rows in subsets.items()}
        unit = float(np.mean(outputs.unit**2))
        if optimizer.name in ("trainlm", "trainbr") or task.start is not None:
            units, unit = torch.from_numpy(outputs.unit), 1.0  # MATLAB's errors are not scaled
            scaled = {key: (x, y, factors * units) for key, (x, y, factors) in scaled.items()}
        networks = []
        for member in range(kind.members):
            rng = np.random.default_rng([task.seed, index, member])
            if task.start is not None and member == 0:
                weights = task.start
            elif optimizer.name in MATLAB_TRAINERS:
                ranges = torch.stack(scaled["train"][0].aminmax(dim=0), 1).numpy()
                weights = nguyen_widrow(architecture, rng.random, ranges)
            else:
                weights = random_weights(architecture, rng, kind.gain)
            networks.append(Network(scaled, weights, int(rng.integers(2**31)), unit))
        candidates.append(Candidate(kind, architecture, train, inputs, outputs, networks))

    if task.followed:
        history = task.history.setdefault(name, [])

        def record(seen: dict[str, float]) -> None:
            if not history or seen["epoch"] > history[-1]["epoch"]:
                history.append({k.removeprefix("unused "): float(v) for k, v in seen.items()})
                observer.epoch(name, history[-1])

        candidates[0].networks[0].record = record
    return candidates


def _assemble(task: Task, targets: tuple[int, ...], candidates: list[Candidate]) -> None:
    """Weigh the trained networks, and keep those that have a share."""
    for c in candidates:
        c.networks = [network for network in c.networks if hasattr(network, "left_out")]
    candidates = [c for c in candidates if c.networks]
    errors = []
    for c in candidates:
        left_out = c.outputs.invert(torch.stack([network.left_out for network in c.networks]))
        error = (left_out.numpy() - c.rows.y) / candidates[0].outputs.unit
        errors.append((error * np.sqrt(c.rows.weights)[:, None])[:, np.isfinite(c.rows.y)])
    for c, shares in zip(candidates, shares_of(errors) if errors else []):
        kept = [network for network, share in zip(c.networks, shares) if share > 0]
        if kept:
            noise = np.sqrt(np.mean([network.noise**2 * network.unit for network in kept]))
            task.networks += kept
            task.ensembles.append(
                Ensemble(
                    c.architecture,
                    np.stack([network.weights for network in kept]),
                    c.inputs,
                    c.outputs,
                    targets,
                    shares[shares > 0],
                    np.full(len(targets), noise / np.sqrt(np.mean(c.outputs.unit**2))),
                    np.stack([network.draws for network in kept]),
                )
            )
