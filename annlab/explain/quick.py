"""A model for the methods that sample: faster, and exact to about six digits."""

from dataclasses import fields, replace
from functools import cached_property

import torch
from torch import Tensor

from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.nn.mlp import MLP


class _Single(Ensemble):
    """Networks in single precision. Scaling stays in double, as an offset may dwarf a range."""

    @cached_property
    def network(self) -> MLP:
        return MLP(self.architecture, torch.tensor(self.weights, dtype=torch.float32))

    def forward(self, features: Tensor) -> Tensor:
        return self.outputs.invert(self.network(self.inputs.apply(features).float()).double())


def quick(model: Model) -> Model:
    ensembles: list[Ensemble] = [
        _Single(**{field.name: getattr(e, field.name) for field in fields(e)})
        for e in model.ensembles
    ]
    return replace(model, ensembles=ensembles)
