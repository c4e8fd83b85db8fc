"""Multilayer perceptrons of one shape."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from annlab.nn.architecture import Architecture, as_columns
from annlab.nn.family import Family, Layers
from annlab.nn.initial import random_weights
from annlab.nn.jacobian import LayerJacobian


class MLP(Family):
    title = "network"
    prior_weights = (1.0, 0.6)  # they take a group's rows as independent, which flatters them

    def __init__(
        self, inputs: int, outputs: int, hidden: Sequence[int], activations: Sequence[str]
    ) -> None:
        super().__init__(inputs, outputs, hidden=hidden, activations=activations)
        self.architecture = Architecture((inputs, *hidden, outputs), tuple(activations))

    @classmethod
    def of(cls, architecture: Architecture) -> "MLP":
        inputs, *hidden, outputs = architecture.sizes
        return cls(inputs, outputs, hidden, architecture.activations)

    @property
    def size(self) -> int:
        return self.architecture.size

    @property
    def width(self) -> int:
        return sum(self.architecture.sizes)

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        return self.architecture.propagate(weights, as_columns(x, len(weights)))[0].mT

    def terms(self, weights: Tensor, x: Tensor) -> Tensor:
        return self.architecture.propagate(weights, as_columns(x, len(weights)))[1][-1][:, :-1].mT

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return random_weights(self.architecture, rng)

    def layers(self, weights: Tensor) -> Layers:
        layers = zip(self.architecture.layers(weights[None]), self.architecture.activations)
        return [(both[0, :-1], both[0, -1], activation) for both, activation in layers]

    def linearised(self, weights: Tensor, draws: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        with torch.enable_grad():
            traced = self.architecture.propagate(weights, as_columns(x, len(weights)), track=True)
            jacobian = LayerJacobian.of(self.architecture, *traced, x.requires_grad)
        changes = jacobian.times_many(draws).view(*draws.shape[:2], self.outputs, -1)
        return traced[0].mT if x.requires_grad else traced[0].mT.detach(), changes.mT
