"""A model for the methods that sample: faster, and exact to about six digits."""

from dataclasses import fields, replace
from functools import cached_property

import torch
from torch import Tensor

from annlab.model.ensemble import Ensemble
from annlab.model.model import Model
from annlab.nn.family import Family


class _Single(Ensemble):
    """Networks in single precision. Scaling stays in double, as an offset may dwarf a range."""

    @cached_property
    def module(self) -> Family:
        return self.family.holding(torch.tensor(self.weights, dtype=torch.float32))

    def forward(self, features: Tensor) -> Tensor:
        return self.outputs.invert(self.module(self.inputs.apply(features).float()).double())


def quick(model: Model) -> Model:
    ensembles = [
        _Single(**{field.name: getattr(e, field.name) for field in fields(e)})
        if e.is_network
        else e
        for e in model.ensembles
    ]
    return replace(model, ensembles=ensembles)
