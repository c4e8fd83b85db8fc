"""Networks of one architecture are cut into batches, and each batch trains as one population."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from annlab.fitting.candidates import Candidate
from annlab.nn.mlp import Architecture
from annlab.optim.choose import MATLAB_TRAINERS, method_for
from annlab.optim.laplace import posterior
from annlab.optim.population import batch_slices, epoch_seconds
from annlab.optim.problem import Problem, network_problem
from annlab.optim.training import Stop, Stopping, train
from annlab.settings.training import OptimizerSettings


@dataclass
class Network:
    """One network to train and, afterwards, what became of it."""

    subsets: dict[str, tuple[Tensor, Tensor, Tensor]]  # x, y and factors, as `Rows.scaled` gives
    weights: np.ndarray
    seed: int
    unit: float  # the user's squared units per squared residual
    record: Callable[[dict[str, float]], None] | None = None  # told of each epoch

    stop: Stop | None = None  # until it has trained
    epochs: int = 0
    best_epoch: int = 0
    left_out: Tensor = field(init=False)  # (rows, outputs) each predicted without itself
    leverage: float = field(init=False)  # the rows' mean
    noise: float = field(init=False)
    draws: np.ndarray = field(init=False)


@dataclass
class Batch:
    architecture: Architecture
    candidate: Candidate
    networks: list[Network]
    draws: int

    @property
    def seconds(self) -> float:
        """About how long it takes on one core."""
        residuals = self.networks[0].subsets["train"][1].numel()
        epochs = len(self.networks) * self.candidate.epochs
        return epochs * epoch_seconds(self.architecture.size, residuals)

    def cut(self, device: torch.device, alone: bool) -> list["Batch"]:
        residuals = max(network.subsets["train"][1].numel() for network in self.networks)
        parts = batch_slices(self.architecture, len(self.networks), residuals, device, alone)
        return [
            Batch(self.architecture, self.candidate, self.networks[p], self.draws) for p in parts
        ]

    def train(self, settings: OptimizerSettings, device: torch.device, interrupt: Event) -> None:
        networks = self.networks
        watched = {i: network for i, network in enumerate(networks) if network.record}
        needed = {"train", "validation"} if settings.stops_early else {"train"}
        names = needed.union(*(network.subsets for network in watched.values()))
        problems = {
            name: self._problem(name, device)
            for name in sorted(names)
            if any(name in network.subsets for network in networks)
        }
        problem = problems.pop("train")

        def watch(members: np.ndarray, seen: dict[str, np.ndarray]) -> None:
            for member, network in watched.items():
                place = np.searchsorted(members, member)
                if network.record and place < len(members) and members[place] == member:
                    units = dict.fromkeys(network.subsets, network.unit)
                    network.record({k: float(v[place]) * units.get(k, 1) for k, v in seen.items()})

        start = torch.tensor(np.stack([network.weights for network in networks]), device=device)
        goals = settings.goal / np.array([network.unit for network in networks])
        least_gradient = MATLAB_TRAINERS.get(settings.name, 1e-12)
        outcome = train(
            method_for(settings, self.architecture, self.candidate.prior, problem, start),
            Stopping(self.candidate.epochs, settings.max_fail, goals, least_gradient),
            problems,
            watch if watched else None,
            interrupt,
        )

        seeds = [network.seed for network in networks]
        found = posterior(problem, outcome.weights, outcome.penalty, seeds, self.draws)
        weights, noise, draws, leverages, residuals = (
            t.cpu()
            for t in (
                outcome.weights,
                found.noise,
                found.draws.float(),
                problem.by_row(found.leverages),
                problem.by_row(found.residuals),
            )
        )
        for i, network in enumerate(networks):
            _, y, factors = network.subsets["train"]
            network.left_out = y + (residuals[i] / (1 - leverages[i]))[: len(y)] / factors
            network.leverage = float(leverages[i].sum() / factors.count_nonzero())
            network.weights, network.draws = weights[i].numpy(), draws[i].numpy()
            network.stop, network.noise = outcome.stops[i], float(noise[i])
            network.epochs, network.best_epoch = int(outcome.epochs[i]), int(outcome.best_epochs[i])

    def _problem(self, subset: str, device: torch.device) -> Problem:
        """Members with fewer rows are padded, by rows whose residuals count for nothing."""
        empty = tuple(part[:0] for part in self.networks[0].subsets["train"])
        parts = zip(*(network.subsets.get(subset, empty) for network in self.networks))
        x, y, factors = (pad_sequence(list(part), batch_first=True).to(device) for part in parts)
        return network_problem(self.architecture, x, y, factors)
