"""From the features, which are the user's raw inputs, to the inputs that the families see."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from annlab.constraints.expression import Expression
from annlab.data.encoding import Encoding, Input


@dataclass(frozen=True)
class Expansion:
    """The features keep their places, and the derived inputs follow them.

    Every method takes the `encoding` of the features.
    """

    derived: dict[str, Expression] = field(default_factory=dict)  # each may read those before it

    def inputs(self, encoding: Encoding) -> Encoding:
        """The names, places and `numeric` mask of the families' inputs."""
        return Encoding((*encoding.inputs, *map(Input, self.derived)))

    def apply(self, features: Tensor, encoding: Encoding) -> Tensor:
        """(rows, features) -> (rows, inputs), differentiably. NaN where a formula is undefined."""
        if not self.derived:
            return features
        columns = {name: features[:, place.start] for name, place in encoding.slices.items()}
        for name, formula in self.derived.items():
            values = formula.value(columns)
            columns[name] = torch.where(values.isfinite(), values, torch.nan)
        return torch.column_stack([features, *(columns[name] for name in self.derived)])

    def array(self, features: np.ndarray, encoding: Encoding) -> np.ndarray:
        """`apply` for an array."""
        return self.apply(torch.tensor(features), encoding).numpy()
