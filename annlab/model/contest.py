"""For some targets of a task, networks of several kinds compete for shares in the model."""

from dataclasses import dataclass

import numpy as np
import torch

from annlab.model.batches import Network
from annlab.model.ensemble import Ensemble
from annlab.model.kinds import PLANE, Kind, Shape, kinds_for
from annlab.model.rows import scalings, skew
from annlab.model.scaling import Scaling
from annlab.model.shares import shares_of, trusted
from annlab.model.task import Task
from annlab.nn.initial import nguyen_widrow, random_weights
from annlab.nn.mlp import Architecture
from annlab.optim.choose import MATLAB_TRAINERS
from annlab.optim.population import check_memory
from annlab.settings.errors import UserError
from annlab.settings.training import Settings


@dataclass
class Team:
    """The networks of one kind."""

    kind: Kind
    architecture: Architecture
    inputs: Scaling
    outputs: Scaling
    networks: list[Network]


def architecture_of(settings: Settings, kind: Kind, shape: Shape) -> Architecture:
    activations = settings.model.activations(len(kind.hidden))
    return Architecture((shape.features, *kind.hidden, shape.outputs), activations)


class Contest:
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
        self.trained, self.places = useful["train"], np.arange(len(useful["train"]))
        if settings.optimizer.name == "bayes":
            self.subsets["train"], self.places = self.subsets["train"].merged()

        y = self.subsets["train"].y
        skewed = len(targets) == 1 and y.min() >= 0 and skew(y[:, 0]) > 1
        shape = Shape(task.size, len(numeric), len(targets), bool(skewed))
        kinds = kinds_for(settings, shape, task.scorers)
        self.teams = [self._team(kind, shape, index) for index, kind in enumerate(kinds)]

    def _team(self, kind: Kind, shape: Shape, index: int) -> Team:
        task, optimizer, basis = self.task, self.settings.optimizer.name, self.subsets["train"]
        architecture = architecture_of(self.settings, kind, shape)
        check_memory(architecture, basis.y.size, kind.members)
        if task.start is not None:
            basis = task.rows.take(np.arange(len(task.rows)), self.targets)
        inputs, outputs = scalings(basis, self.numeric, kind, self.settings.model)
        scaled = {key: rows.scaled(inputs, outputs) for key, rows in self.subsets.items()}
        unit = float(np.mean(outputs.unit**2))
        if optimizer in ("trainlm", "trainbr") or task.start is not None:
            units, unit = torch.from_numpy(outputs.unit), 1.0  # MATLAB's errors are not scaled
            scaled = {key: (x, y, factors * units) for key, (x, y, factors) in scaled.items()}

        networks = []
        for member in range(kind.members):
            rng = np.random.default_rng([task.seed, index, member])
            if task.start is not None and index == member == 0:
                weights = task.start
            elif optimizer in MATLAB_TRAINERS:
                ranges = torch.stack(scaled["train"][0].aminmax(dim=0), 1).numpy()
                weights = nguyen_widrow(architecture, rng.random, ranges)
            else:
                weights = random_weights(architecture, rng)
            networks.append(Network(scaled, weights, int(rng.integers(2**31)), unit))
        return Team(kind, architecture, inputs, outputs, networks)

    def settle(self) -> None:
        """Weigh the trained networks, and give the task those that have a share."""
        rows, task, members = self.subsets["train"], self.task, self.settings.model.members
        for team in self.teams:  # an interruption leaves some untrained
            team.networks = [network for network in team.networks if network.stop]
        teams = [team for team in self.teams if team.networks]
        if not teams:
            return
        left_out = [
            team.outputs.invert(
                torch.stack([network.left_out for network in team.networks])
            ).numpy()
            for team in teams
        ]
        factors = np.sqrt(rows.weights)[:, None] / teams[0].outputs.unit
        leverages = [np.array([network.leverage for network in team.networks]) for team in teams]
        measured = np.isfinite(rows.y)
        errors = trusted([((v - rows.y) * factors)[:, measured] for v in left_out], leverages)
        plane = next((i for i, team in enumerate(teams) if team.kind.prior == PLANE), None)
        shares = shares_of(errors, leverages, plane, None if members == "auto" else members)

        average = rows.y.copy()
        average[measured] += (
            sum(s[s > 0] @ e[s > 0] for s, e in zip(shares, errors)) / factors[measured]
        )
        task.left_out[self.trained[:, None], self.targets] = average[self.places]
        for team, share in zip(teams, shares):
            if kept := [team.networks[member] for member in np.flatnonzero(share)]:
                variance = np.mean([network.noise**2 * network.unit for network in kept])
                noise = np.full(
                    len(self.targets), np.sqrt(variance / np.mean(team.outputs.unit**2))
                )
                weights = np.stack([network.weights for network in kept])
                draws = np.stack([network.draws for network in kept])
                scaling = (team.inputs, team.outputs)
                task.networks += kept
                task.ensembles.append(
                    Ensemble(
                        team.architecture,
                        weights,
                        *scaling,
                        self.targets,
                        share[share > 0],
                        noise,
                        draws,
                    )
                )
