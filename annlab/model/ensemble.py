"""Networks of one shape and scaling, with their shares in a model's average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.model.scaling import Scaling
from annlab.nn.jacobian import LayerJacobian
from annlab.nn.mlp import MLP, Architecture, as_columns


@dataclass(frozen=True)
class Ensemble:
    architecture: Architecture
    weights: np.ndarray  # (members, size)
    inputs: Scaling
    outputs: Scaling
    targets: tuple[int, ...]  # which of the model's targets its outputs are
    ensemble_weights: (
        np.ndarray
    )  # (members,); over a model's ensembles they sum to 1 for each target
    noise: np.ndarray | None = None  # (outputs,) deviation of a measurement, in scaled units
    draws: np.ndarray | None = None  # (members, draws, size) weight errors, by Laplace

    @cached_property
    def network(self) -> MLP:
        return MLP(self.architecture, torch.tensor(self.weights))

    def forward(self, features: Tensor) -> Tensor:
        """(rows, features) -> (members, rows, outputs), both in the user's units."""
        return self.outputs.invert(self.network(self.inputs.apply(features)))

    def linearised(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """`forward`, and how each draw would change it: (members, draws, rows, outputs)."""
        assert self.draws is not None
        members, count, _ = self.draws.shape
        with torch.enable_grad():
            columns = as_columns(self.inputs.apply(features), members)
            traced = self.architecture.propagate(self.network.weights, columns, track=True)
            jacobian = LayerJacobian.of(self.architecture, *traced, features.requires_grad)
        scaled = traced[0].mT if features.requires_grad else traced[0].mT.detach()
        values = self.outputs.invert(scaled)
        changes = jacobian.times_many(torch.tensor(self.draws, dtype=torch.float64))
        changes = changes.view(members, count, len(self.targets), -1).mT
        return values, changes * self.outputs.slope(values).unsqueeze(1)
