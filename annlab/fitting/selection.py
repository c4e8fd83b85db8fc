"""For some targets of a task, the candidates are set up, and afterwards weighed."""

from dataclasses import dataclass

import numpy as np
import torch

from annlab.fitting.batches import Member
from annlab.fitting.candidates import PLANE, Candidate, Shape, built, candidates_for
from annlab.fitting.choose import merges_replicates, optimizer_of
from annlab.fitting.ensemble_weights import ensemble_weights, trusted
from annlab.fitting.samples import scalings, skew
from annlab.fitting.task import Task
from annlab.model.ensemble import Ensemble
from annlab.model.scaling import Scaling
from annlab.nn.family import Family
from annlab.nn.initial import nguyen_widrow
from annlab.nn.mlp import MLP
from annlab.optim.population import check_memory
from annlab.settings.errors import UserError
from annlab.settings.training import Settings


@dataclass
class Population:
    """The members of one candidate."""

    candidate: Candidate
    family: Family
    inputs: Scaling
    outputs: Scaling
    members: list[Member]

    def ensemble(self, targets: tuple[int, ...], weights: np.ndarray) -> Ensemble:
        """Of the members whose ensemble weight is not zero."""
        kept = [self.members[number] for number in np.flatnonzero(weights)]
        variance = np.mean([member.noise**2 * member.error_scale for member in kept])
        return Ensemble(
            self.family,
            np.stack([member.weights for member in kept]),
            self.inputs,
            self.outputs,
            targets,
            weights[weights > 0],
            np.full(len(targets), np.sqrt(variance / np.mean(self.outputs.scale**2))),
            np.stack([member.draws for member in kept]),
        )


class Selection:
    def __init__(
        self,
        task: Task,
        targets: tuple[int, ...],
        name: str,
        numeric: np.ndarray,
        settings: Settings,
    ) -> None:
        """Set up the untrained populations. `numeric` marks the features that are numbers."""
        self.task, self.targets, self.name = task, targets, name
        self.numeric, self.settings = numeric, settings
        useful = {key: task.rows.useful(rows, targets) for key, rows in task.subsets.items()}
        self.subsets = {k: task.rows.take(rows, targets) for k, rows in useful.items() if len(rows)}
        if "train" not in self.subsets or np.isnan(self.subsets["train"].y).all(axis=0).any():
            raise UserError(
                f"{name} is measured in too few rows or groups to be both fitted and scored. Leave "
                "it out of dataset.target, or try dataset.group=none."
            )
        self.trained, self.indices = useful["train"], np.arange(len(useful["train"]))
        if merges_replicates(settings):
            self.subsets["train"], self.indices = self.subsets["train"].merged()

        y = self.subsets["train"].y
        skewed = len(targets) == 1 and y.min() >= 0 and skew(y[:, 0]) > 1
        shape = Shape(task.size, len(numeric), len(targets), bool(skewed))
        candidates = enumerate(candidates_for(settings, shape, task.scorers))
        self.populations = [self._population(each, shape, index) for index, each in candidates]

    def _population(self, candidate: Candidate, shape: Shape, index: int) -> Population:
        task, optimizer, basis = self.task, optimizer_of(self.settings), self.subsets["train"]
        family = built(self.settings, candidate, shape)
        architecture = family.architecture if isinstance(family, MLP) else None
        if architecture:
            check_memory(architecture, basis.y.size, candidate.members)
        if task.start is not None:
            basis = task.rows.take(np.arange(len(task.rows)), self.targets)
        inputs, outputs = scalings(basis, self.numeric, candidate, self.settings.model)
        scaled = {key: rows.scaled(inputs, outputs) for key, rows in self.subsets.items()}
        family.prepare(*scaled["train"], self.numeric)
        error_scale = float(np.mean(outputs.scale**2))
        if optimizer.unscaled or (architecture and task.start is not None):
            scale, error_scale = torch.from_numpy(outputs.scale), 1.0
            scaled = {key: (x, y, factors * scale) for key, (x, y, factors) in scaled.items()}

        members = []
        for number in range(candidate.members):
            rng = np.random.default_rng([task.seed, index, number])
            if architecture and task.start is not None and index == number == 0:
                weights = task.start
            elif architecture and optimizer.nguyen_widrow:
                ranges = torch.stack(scaled["train"][0].aminmax(dim=0), 1).numpy()
                weights = nguyen_widrow(architecture, rng.random, ranges)
            else:
                weights = family.start(rng)
            members.append(Member(scaled, weights, int(rng.integers(2**31)), error_scale))
        return Population(candidate, family, inputs, outputs, members)

    def settle(self) -> None:
        """Weigh the trained members, and give the task those that count."""
        rows, task, count = self.subsets["train"], self.task, self.settings.model.members
        for each in self.populations:  # an interruption leaves some untrained
            each.members = [member for member in each.members if member.stop]
        if not (trained := [each for each in self.populations if each.members]):
            return
        left_out = [
            each.outputs.invert(torch.stack([member.left_out for member in each.members])).numpy()
            for each in trained
        ]
        factors = np.sqrt(rows.weights)[:, None] / trained[0].outputs.scale
        leverages = [np.array([member.leverage for member in each.members]) for each in trained]
        measured = np.isfinite(rows.y)
        errors = trusted([((v - rows.y) * factors)[:, measured] for v in left_out], leverages)
        plane = next((i for i, each in enumerate(trained) if each.candidate.prior == PLANE), None)
        weights = ensemble_weights(errors, leverages, plane, None if count == "auto" else count)

        average = rows.y.copy()
        average[measured] += (
            sum(w[w > 0] @ e[w > 0] for w, e in zip(weights, errors)) / factors[measured]
        )
        task.left_out[self.trained[:, None], self.targets] = average[self.indices]
        for each, own in zip(trained, weights):
            if own.any():
                task.members += [each.members[number] for number in np.flatnonzero(own)]
                task.ensembles.append(each.ensemble(self.targets, own))
