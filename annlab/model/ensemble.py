"""Models of one form and scaling, with their weights in the whole model's average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.model.scaling import Scaling
from annlab.nn.family import Family
from annlab.nn.mlp import MLP


@dataclass(frozen=True)
class Ensemble:
    family: Family
    weights: np.ndarray  # (members, size)
    inputs: Scaling
    outputs: Scaling
    targets: tuple[int, ...]  # which of the model's targets its outputs are
    ensemble_weights: np.ndarray  # (members,); over a model they sum to 1 for each target
    noise: np.ndarray | None = None  # (outputs,) deviation of a measurement, in scaled units
    draws: np.ndarray | None = None  # (members, draws, size) weight errors, by Laplace

    @cached_property
    def module(self) -> Family:
        """The torch module that holds the members."""
        return self.family.holding(torch.tensor(self.weights))

    @property
    def is_network(self) -> bool:
        return isinstance(self.family, MLP)

    def forward(self, features: Tensor) -> Tensor:
        """(rows, features) -> (members, rows, outputs), both in the user's units."""
        return self.outputs.invert(self.module(self.inputs.apply(features)))

    def linearised(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """`forward`, and how each draw would change it: (members, draws, rows, outputs)."""
        draws, x = torch.tensor(self.draws, dtype=torch.float64), self.inputs.apply(features)
        scaled, changes = self.module.linearised(self.module.weights, draws, x)
        values = self.outputs.invert(scaled)
        return values, changes * self.outputs.slope(values).unsqueeze(1)

    def layers(self, member: int) -> list[tuple[np.ndarray, np.ndarray, str]]:
        """One member as a layered network: weights (inputs, units), biases and an activation."""
        layers = self.module.layers(self.module.weights[member])
        return [(weights.numpy(), biases.numpy(), name) for weights, biases, name in layers]
