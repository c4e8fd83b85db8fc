"""For some targets of a task, the candidates are set up, and afterwards weighed."""

from dataclasses import replace
from itertools import compress

import numpy as np
import torch

from annlab.fitting.batches import Member
from annlab.fitting.candidates import PLANE, Candidate, Shape, built, candidates_for
from annlab.fitting.choose import merges_replicates, mixes_families, optimizer_of
from annlab.fitting.ensemble_weights import (
    ON_DESIGNS,
    TRACE,
    ensemble_weights,
    family_weights,
    plane_weight,
    trusted,
)
from annlab.fitting.population import Population
from annlab.fitting.samples import scalings, skew
from annlab.fitting.screening import FEWEST_INPUTS, MUTE, screened
from annlab.fitting.task import Task
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.nn.family import Basis, Training
from annlab.nn.initial import nguyen_widrow
from annlab.nn.mlp import MLP
from annlab.optim.population import check_memory
from annlab.settings.errors import UserError
from annlab.settings.training import Settings

MOST_GROUPED_ROWS = 20_000  # up to which whole groups are left out; that holds all of J at once
SHUT = 0.1  # a gate at which a row says next to nothing beyond the known value


class Selection:
    def __init__(
        self,
        task: Task,
        targets: tuple[int, ...],
        name: str,
        untrained: Model,
        settings: Settings,
    ) -> None:
        """Set up the untrained populations. Their rows hold the expanded inputs of `untrained`."""
        self.task, self.targets, self.name = task, targets, name
        self.untrained, self.settings = untrained, settings
        self.numeric = untrained.expanded.numeric
        features = task.model(untrained).expansion.array(task.rows.features, untrained.encoding)
        self.rows = replace(task.rows, features=features)
        self.bases, self.gates = (
            each.numpy() for each in untrained.gates(torch.from_numpy(features))
        )
        names = [untrained.targets[place] for place in targets]
        self.directions = [each for each in untrained.directions if each.target in names]
        if gated := any(each.target in names for each in untrained.known):
            y = (task.rows.y - self.bases) / np.where(abs(self.gates) < SHUT, np.nan, self.gates)
            weights = task.rows.weights * (self.gates[:, targets] ** 2).mean(axis=1)
            self.rows = replace(self.rows, y=y, weights=weights)
        self.kept: list[tuple[Population, np.ndarray]] = []  # with their ensemble weights
        useful = {key: self.rows.useful(rows, targets) for key, rows in task.subsets.items()}
        self.subsets = {k: self.rows.take(rows, targets) for k, rows in useful.items() if len(rows)}
        if "train" not in self.subsets or np.isnan(self.subsets["train"].y).all(axis=0).any():
            raise UserError(
                f"{name} is measured in too few rows or groups to be both fitted and scored. Leave "
                "it out of dataset.target, or try dataset.group=none."
            )
        self.trained, self.indices = useful["train"], np.arange(len(useful["train"]))
        if merges_replicates(settings):
            self.subsets["train"], self.indices = self.subsets["train"].merged()

        y = self.subsets["train"].y
        skewed = len(targets) == 1 and not gated and y.min() >= 0 and skew(y[:, 0]) > 1
        kinds = bool(skewed), task.rows.groups is not None, task.rows.designed
        shape = Shape(task.size, len(self.numeric), len(targets), *kinds)
        candidates = candidates_for(settings, shape, task.scorers)
        self.heard = np.ones(len(self.numeric), bool)
        if mixes_families(settings) and self.numeric.sum() > FEWEST_INPUTS:
            self.heard = screened(self.subsets["train"].features, y[:, 0])
            candidates += [
                replace(each, screened=True) for each in candidates[:2] if self.heard.any()
            ]
        self.populations = [self._population(each, shape, i) for i, each in enumerate(candidates)]

    def _population(self, candidate: Candidate, shape: Shape, index: int) -> Population:
        family = built(self.settings, candidate, shape)
        task, optimizer = self.task, optimizer_of(self.settings, family)
        basis = self.subsets["train"]
        architecture = family.architecture if isinstance(family, MLP) else None
        if architecture:
            check_memory(architecture, basis.y.size, candidate.members)
        if task.start is not None:
            basis = self.rows.take(np.arange(len(task.rows)), self.targets)
        inputs, outputs = scalings(basis, self.numeric, candidate, self.settings.model)
        if candidate.screened:
            inputs = replace(inputs, scale=inputs.scale * np.where(self.heard, 1, MUTE))
        scaled = {key: rows.scaled(inputs, outputs) for key, rows in self.subsets.items()}
        blocked = len(self.targets) == 1 and len(task.rows) <= MOST_GROUPED_ROWS
        groups = self.subsets["train"].groups if blocked else None
        terms = None
        if task.surfaces:
            terms = task.surfaces[self.targets[0]].terms_of(inputs.offset, inputs.scale)
        family.prepare(Training(*scaled["train"], self.numeric, groups, terms))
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
            members.append(Member(scaled, weights, int(rng.integers(2**31)), error_scale, groups))
        return Population(candidate, family, inputs, outputs, members)

    def settle(self) -> None:
        """Weigh the trained members, and keep those that count."""
        rows, task = self.subsets["train"], self.task
        for each in self.populations:  # an interruption leaves some untrained
            each.members = [member for member in each.members if member.stop]
        if not (trained := [each for each in self.populations if each.members]):
            return
        if self.settings.model.members == "auto":
            tamed = (each.sound(rows, self.untrained) for each in trained)
            sound = [each for each in tamed if each.members]
            if sound and sound[0].candidate.family == trained[0].candidate.family:
                trained = sound
        measured = np.isfinite(rows.y)
        factors = (np.sqrt(rows.weights)[:, None] / trained[0].outputs.scale)[measured]
        families: dict[tuple[str, bool], list[Population]] = {}
        for each in trained:
            families.setdefault((each.candidate.family, each.candidate.screened), []).append(each)
        weighed = [self._weighed(own, factors) for own in families.values()]
        within, errors, leverages = zip(*weighed)
        planes = (each.errors(rows, factors) for each in trained if each.candidate.prior == PLANE)
        plane = float(np.abs(next(planes, 0)).mean())
        kinds = [type(own[0].family) for own in families.values()]
        between = family_weights(kinds, np.array(errors), np.array(leverages), rows, plane)
        weights = [whole * own for whole, parts in zip(between, within) for own in parts]
        error = between @ errors
        for each, own, share in zip(trained, weights, within[0]):
            found = rows.designed or (share.sum() > 0.99 and rows.groups is None)
            if len(families) > 1 and each.is_plane and found:
                linear = each.errors(rows, factors)[0]
                weight = plane_weight(linear, np.array(errors[1:]))
                for part in weights:
                    part *= 1 - weight
                own[0] += weight
                error += weight * (linear - error)

        average = rows.y.copy()
        average[measured] += error[: len(factors)] / factors
        cells = self.trained[:, None], self.targets
        task.left_out[cells] = self.bases[cells] + self.gates[cells] * average[self.indices]
        if not task.scorers:
            _one_member_for_a_trace(trained, weights)
        for each, own in zip(trained, weights):
            if members := list(compress(each.members, own)):
                if each.candidate.family == trained[0].candidate.family:
                    task.members += members
                self.kept.append((replace(each, members=members), own[own > 0]))
        task.free += self.ensembles()

    def ensembles(self) -> list[Ensemble]:
        return [each.ensemble(self.targets, weights) for each, weights in self.kept]

    def _weighed(
        self, populations: list[Population], factors: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray, float]:
        """Within one family: the members' weights, and their average's errors and leverage.

        The errors are those of each value left out and, after them, of each group left out.
        """
        rows, count = self.subsets["train"], self.settings.model.members
        leverages = [np.array([m.leverage for m in each.members]) for each in populations]
        errors = trusted([each.errors(rows, factors) for each in populations], leverages)
        plane = next((i for i, p in enumerate(populations) if p.is_plane), None)
        exact = isinstance(populations[0].family, Basis)  # a linear fit's errors need no charge
        charged = [h * (not exact) * ON_DESIGNS**rows.designed for h in leverages]
        count = None if count == "auto" else count
        weights = ensemble_weights(errors, charged, plane, count, rows.groups is not None)
        joined = np.concatenate(weights)
        return weights, joined @ np.concatenate(errors), joined @ np.concatenate(leverages)


def _one_member_for_a_trace(populations: list[Population], weights: list[np.ndarray]) -> None:
    """A family that is saved only to be explained needs no more, and every export is shorter."""
    for family in {each.candidate.family for each in populations}:
        own = [w for each, w in zip(populations, weights) if each.candidate.family == family]
        total, best = sum(map(np.sum, own)), max(own, key=np.max)
        if total <= 2 * TRACE:
            place = best.argmax()
            for each in own:
                each[:] = 0
            best[place] = total
