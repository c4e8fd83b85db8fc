"""For some targets of a task, networks of several kinds compete for shares in the model."""

from dataclasses import dataclass

import numpy as np
import torch

from annlab.fitting.batches import Network
from annlab.fitting.candidates import PLANE, Candidate, Shape, candidates_for
from annlab.fitting.ensemble_weights import ensemble_weights, trusted
from annlab.fitting.samples import scalings, skew
from annlab.fitting.task import Task
from annlab.model.ensemble import Ensemble
from annlab.model.scaling import Scaling
from annlab.nn.initial import nguyen_widrow, random_weights
from annlab.nn.mlp import Architecture
from annlab.optim.choose import MATLAB_TRAINERS
from annlab.optim.population import check_memory
from annlab.settings.errors import UserError
from annlab.settings.training import Settings


@dataclass
class Population:
    """The networks of one kind."""

    candidate: Candidate
    architecture: Architecture
    inputs: Scaling
    outputs: Scaling
    networks: list[Network]


def architecture_of(settings: Settings, candidate: Candidate, shape: Shape) -> Architecture:
    activations = settings.model.activations(len(candidate.hidden))
    return Architecture((shape.features, *candidate.hidden, shape.outputs), activations)


class Selection:
    def __init__(
        self,
        task: Task,
        targets: tuple[int, ...],
        name: str,
        numeric: np.ndarray,
        settings: Settings,
    ) -> None:
        """Set up the untrained teams. `numeric` marks the features that are numbers."""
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
        if settings.optimizer.name == "bayes":
            self.subsets["train"], self.indices = self.subsets["train"].merged()

        y = self.subsets["train"].y
        skewed = len(targets) == 1 and y.min() >= 0 and skew(y[:, 0]) > 1
        shape = Shape(task.size, len(numeric), len(targets), bool(skewed))
        candidates = candidates_for(settings, shape, task.scorers)
        self.populations = [
            self._team(candidate, shape, index) for index, candidate in enumerate(candidates)
        ]

    def _team(self, candidate: Candidate, shape: Shape, index: int) -> Population:
        task, optimizer, basis = self.task, self.settings.optimizer.name, self.subsets["train"]
        architecture = architecture_of(self.settings, candidate, shape)
        check_memory(architecture, basis.y.size, candidate.members)
        if task.start is not None:
            basis = task.rows.take(np.arange(len(task.rows)), self.targets)
        inputs, outputs = scalings(basis, self.numeric, candidate, self.settings.model)
        scaled = {key: rows.scaled(inputs, outputs) for key, rows in self.subsets.items()}
        unit = float(np.mean(outputs.scale**2))
        if optimizer in ("trainlm", "trainbr") or task.start is not None:
            units, unit = torch.from_numpy(outputs.scale), 1.0  # MATLAB's errors are not scaled
            scaled = {key: (x, y, factors * units) for key, (x, y, factors) in scaled.items()}

        networks = []
        for member in range(candidate.members):
            rng = np.random.default_rng([task.seed, index, member])
            if task.start is not None and index == member == 0:
                weights = task.start
            elif optimizer in MATLAB_TRAINERS:
                ranges = torch.stack(scaled["train"][0].aminmax(dim=0), 1).numpy()
                weights = nguyen_widrow(architecture, rng.random, ranges)
            else:
                weights = random_weights(architecture, rng)
            networks.append(Network(scaled, weights, int(rng.integers(2**31)), unit))
        return Population(candidate, architecture, inputs, outputs, networks)

    def settle(self) -> None:
        """Weigh the trained networks, and give the task those that have a share."""
        rows, task, members = self.subsets["train"], self.task, self.settings.model.members
        for population in self.populations:  # an interruption leaves some untrained
            population.networks = [network for network in population.networks if network.stop]
        populations = [population for population in self.populations if population.networks]
        if not populations:
            return
        left_out = [
            population.outputs.invert(
                torch.stack([network.left_out for network in population.networks])
            ).numpy()
            for population in populations
        ]
        factors = np.sqrt(rows.weights)[:, None] / populations[0].outputs.scale
        leverages = [
            np.array([network.leverage for network in population.networks])
            for population in populations
        ]
        measured = np.isfinite(rows.y)
        errors = trusted([((v - rows.y) * factors)[:, measured] for v in left_out], leverages)
        plane = next(
            (i for i, population in enumerate(populations) if population.candidate.prior == PLANE),
            None,
        )
        shares = ensemble_weights(errors, leverages, plane, None if members == "auto" else members)

        average = rows.y.copy()
        average[measured] += (
            sum(s[s > 0] @ e[s > 0] for s, e in zip(shares, errors)) / factors[measured]
        )
        task.left_out[self.trained[:, None], self.targets] = average[self.indices]
        for population, share in zip(populations, shares):
            if kept := [population.networks[member] for member in np.flatnonzero(share)]:
                variance = np.mean([network.noise**2 * network.unit for network in kept])
                noise = np.full(
                    len(self.targets), np.sqrt(variance / np.mean(population.outputs.scale**2))
                )
                weights = np.stack([network.weights for network in kept])
                draws = np.stack([network.draws for network in kept])
                scaling = (population.inputs, population.outputs)
                task.networks += kept
                task.ensembles.append(
                    Ensemble(
                        population.architecture,
                        weights,
                        *scaling,
                        self.targets,
                        share[share > 0],
                        noise,
                        draws,
                    )
                )
