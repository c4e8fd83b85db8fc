"""The members of one candidate, with the scaling that they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import torch

from annlab.fitting.batches import Member
from annlab.fitting.candidates import PLANE, Candidate
from annlab.fitting.samples import Samples
from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.model.scaling import Scaling
from annlab.nn.family import Basis, Family

GROUPS = 0.5  # the errors on whole groups count for this much, being larger and less certain
MOST_EPISTEMIC = 0.3  # of the targets' deviation
BENT = 0.05  # of a network's variation, that a plane leaves unexplained
PROBES, WILD = 100, 5  # points, and the targets' ranges by which a prediction there explodes


@dataclass
class Population:
    candidate: Candidate
    family: Family
    inputs: Scaling
    outputs: Scaling
    members: list[Member]

    @property
    def weights(self) -> torch.Tensor:
        """(members, size)"""
        return torch.tensor(np.stack([member.weights for member in self.members]))

    @cached_property
    def is_plane(self) -> bool:
        """Whether it was meant to be all but linear, and has stayed so."""
        if self.candidate.prior != PLANE:
            return False
        x = self.members[0].subsets["train"][0]
        y, x = self.family.evaluate(self.weights[:1], x)[0].numpy(), np.c_[x, np.ones(len(x))]
        return bool((y - x @ np.linalg.lstsq(x, y)[0]).std() <= BENT * y.std() + 1e-9)

    def errors(self, rows: Samples, factors: np.ndarray) -> np.ndarray:
        """(members, values) on rows left out, and then on groups."""
        found = self.outputs.invert(torch.stack([member.left_out for member in self.members]))
        errors = (found.numpy() - rows.y)[:, :, np.isfinite(rows.y)] * factors
        errors[:, 1:] *= GROUPS
        return errors.reshape(len(errors), -1)

    def sound(self, rows: Samples, untrained: Model) -> "Population":
        """Without the members that explode at points crossed from two rows."""
        rng, raw = np.random.default_rng(0), len(untrained.encoding.numeric)
        a, b = rows.features[rng.integers(len(rows), size=(2, PROBES)), :raw]
        x = untrained.expand(torch.from_numpy(np.where(rng.random(a.shape) < 0.5, a, b)))
        x = self.inputs.apply(x[x.isfinite().all(dim=1)])
        linear = isinstance(self.family, Basis)  # then a draw shows the terms that no row fixes
        weights = torch.tensor(np.stack([m.weights + linear * m.draws[0] for m in self.members]))
        found = self.outputs.invert(self.family.evaluate(weights, x)).numpy()
        low, high = np.nanmin(rows.y, axis=0), np.nanmax(rows.y, axis=0)
        tame = (np.abs(found - (low + high) / 2) <= WILD * (high - low)).all(axis=(1, 2))
        return replace(self, members=list(compress(self.members, tame)))

    def ensemble(self, targets: tuple[int, ...], weights: np.ndarray) -> Ensemble:
        variance = np.mean([member.noise**2 * member.error_scale for member in self.members])
        return Ensemble(
            self.family,
            self.weights.numpy(),
            self.inputs,
            self.outputs,
            targets,
            weights,
            np.full(len(targets), np.sqrt(variance / np.mean(self.outputs.scale**2))),
            self._draws(),
        )

    def _draws(self) -> np.ndarray:
        """Laplace's approximation is linear, and so lets a steep network err without bound.

        Its draws are shrunk until, between the rows, they err by a part of the targets' spread.
        """
        draws, (x, y, _) = (
            np.stack([m.draws for m in self.members]),
            self.members[0].subsets["train"],
        )
        if isinstance(self.family, Basis):
            return draws
        rng = np.random.default_rng(0)
        probes = x[rng.integers(len(x), size=(2, PROBES))].mean(0)
        changes = self.family.linearised(self.weights, torch.tensor(draws).double(), probes)[1]
        sizes = changes.square().mean((2, 3)).sqrt() / (MOST_EPISTEMIC * y.std() + 1e-300)
        return draws / sizes.nan_to_num(1).clamp_min(1).float().numpy()[..., None]
