"""Members of one form are cut into batches, and each batch trains as one population."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from annlab.fitting.candidates import Candidate
from annlab.fitting.choose import optimizer_of
from annlab.nn.family import Basis, Family
from annlab.nn.mlp import MLP
from annlab.optim.autodiff import module_problem
from annlab.optim.hinges import Falls, straightened
from annlab.optim.laplace import posterior
from annlab.optim.optimizers import DIRECT, Start
from annlab.optim.population import batch_slices, epoch_seconds
from annlab.optim.problem import Problem, network_problem
from annlab.optim.training import Stop, Stopping, train
from annlab.settings.training import Settings

EPOCHS = 1000  # at most, unless the settings or the candidate say otherwise


@dataclass
class Member:
    """One set of weights to find and, afterwards, what became of it."""

    subsets: dict[str, tuple[Tensor, Tensor, Tensor]]  # x, y and factors, from `Samples.scaled`
    weights: np.ndarray
    seed: int
    error_scale: float  # the user's squared units per squared residual
    groups: np.ndarray | None = None  # of the training rows
    record: Callable[[dict[str, float]], None] | None = None  # told of each epoch

    stop: Stop | None = None  # until it has trained
    epochs: int = 0
    best_epoch: int = 0
    # (1 or 2, rows, outputs) each row predicted without itself, and then without its group
    left_out: Tensor = field(init=False)
    leverage: float = field(init=False)  # the rows' mean
    noise: float = field(init=False)
    draws: np.ndarray = field(init=False)
    penalty: np.ndarray = field(init=False)
    falls: Falls | None = None  # if it is to be straightened


@dataclass
class Batch:
    """Only networks train together, and on a GPU. Any other member is a batch of its own."""

    family: Family
    candidate: Candidate
    members: list[Member]
    draws: int

    @property
    def seconds(self) -> float:
        """About how long it takes on one core."""
        residuals = self.members[0].subsets["train"][1].numel()
        epochs = 1 if isinstance(self.family, Basis) else self.candidate.epochs
        return len(self.members) * epochs * epoch_seconds(self.family.size, residuals)

    def cut(self, device: torch.device, alone: bool) -> list["Batch"]:
        if not isinstance(self.family, MLP):
            return [replace(self, members=[member]) for member in self.members]
        residuals = max(member.subsets["train"][1].numel() for member in self.members)
        parts = batch_slices(self.family.architecture, len(self.members), residuals, device, alone)
        return [replace(self, members=self.members[part]) for part in parts]

    def train(self, settings: Settings, device: torch.device, interrupt: Event) -> None:
        members, given = self.members, settings.optimizer
        optimizer = optimizer_of(settings, self.family)
        architecture = self.family.architecture if isinstance(self.family, MLP) else None
        device = device if architecture else torch.device("cpu")
        watched = {i: member for i, member in enumerate(members) if member.record}
        needed = {"train", "validation"} if optimizer.stops_early else {"train"}
        names = needed.union(*(member.subsets for member in watched.values()))
        problems = {
            name: self._problem(name, device)
            for name in sorted(names)
            if any(name in member.subsets for member in members)
        }
        problem = problems.pop("train")

        def watch(training: np.ndarray, seen: dict[str, np.ndarray]) -> None:
            for number, member in watched.items():
                at = np.searchsorted(training, number)
                if member.record and at < len(training) and training[at] == number:
                    scales = dict.fromkeys(member.subsets, member.error_scale)
                    member.record({k: float(v[at]) * scales.get(k, 1) for k, v in seen.items()})

        first = torch.tensor(np.stack([member.weights for member in members]), device=device)
        ridge = self.family.penalty if isinstance(self.family, Basis) else 0.0
        start = Start(
            problem, first, architecture, self.candidate.prior, given.learning_rate, ridge
        )
        usual = self.candidate.epochs if optimizer.uses_prior else EPOCHS
        epochs = usual if given.max_epochs is None or optimizer is DIRECT else given.max_epochs
        goals = given.goal / np.array([member.error_scale for member in members])
        stopping = Stopping(epochs, given.max_fail, goals, optimizer.min_gradient)
        watcher = watch if watched else None
        outcome = train(optimizer.method(start), stopping, problems, watcher, interrupt)

        for i, member in enumerate(members):
            member.stop = outcome.stops[i]
            member.epochs, member.best_epoch = int(outcome.epochs[i]), int(outcome.best_epochs[i])
        self._keep(problem, outcome.weights, outcome.penalty)

    def straighten(self, device: torch.device) -> None:
        """Train networks on against their `falls`."""
        assert isinstance(self.family, MLP)
        problem, members = self._problem("train", device), self.members
        weights = torch.tensor(np.stack([member.weights for member in members]), device=device)
        penalty = weights.new_tensor(np.stack([member.penalty for member in members]))
        pools = zip(*(member.falls for member in members if member.falls))
        padded = (pad_sequence([t.transpose(0, -2) for t in each], True) for each in pools)
        falls = Falls(*(each.transpose(1, -2).to(device) for each in padded))
        weights = straightened(problem, self.family.architecture, weights, penalty, falls)
        self._keep(problem, weights, penalty)

    def _keep(self, problem: Problem, weights: Tensor, penalty: Tensor | None) -> None:
        """Give each member its weights, and what Laplace's approximation says there."""
        seeds = [member.seed for member in self.members]
        groups = {id(m.groups): m.groups for m in self.members if m.groups is not None}
        sets = {key: _blocks(each) for key, each in groups.items()}
        blocks = [sets[id(member.groups)] for member in self.members if sets]
        found = posterior(problem, weights, penalty, seeds, self.draws, blocks)
        weights, noise, draws = weights.cpu(), found.noise.cpu(), found.draws.float().cpu()
        leverages, penalty = problem.by_row(found.leverages).cpu(), found.penalty.cpu()
        left_out = torch.stack([problem.by_row(each) for each in found.left_out], 1).cpu()
        for i, member in enumerate(self.members):
            _, y, factors = member.subsets["train"]
            member.left_out = y + left_out[i, :, : len(y)] / factors
            member.leverage = float(leverages[i].sum() / factors.count_nonzero())
            member.weights, member.draws = weights[i].numpy(), draws[i].numpy()
            member.noise, member.penalty = float(noise[i]), penalty[i].numpy()

    def _problem(self, subset: str, device: torch.device) -> Problem:
        """Members with fewer rows are padded, by rows whose residuals count for nothing."""
        family, empty = self.family, tuple(part[:0] for part in self.members[0].subsets["train"])
        parts = zip(*(member.subsets.get(subset, empty) for member in self.members))
        x, y, factors = (pad_sequence(list(part), batch_first=True).to(device) for part in parts)
        if isinstance(family, MLP):
            return network_problem(family.architecture, x, y, factors)
        if isinstance(family, Basis):
            basis = family.training_basis(x[0], self.members[0].groups)
            return network_problem(family.head, basis, y, factors)
        return module_problem(
            lambda w, rows: family.evaluate(w[None], rows)[0], x[0], y[0], factors[0], family.size
        )


def _blocks(groups: np.ndarray) -> list[np.ndarray]:
    """The rows of the groups, as an array (groups, size) for each size."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    own = sizes[groups[order]]
    return [order[own == size].reshape(-1, size) for size in np.unique(own)]
