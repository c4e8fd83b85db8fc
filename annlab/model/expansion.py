"""From the features, which are the user's raw inputs, to the inputs that the families see."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from annlab.constraints.expression import Expression
from annlab.data.encoding import Encoding, Input
from annlab.data.filling import Filling


@dataclass(frozen=True)
class Expansion:
    """The features keep their places, with estimates in their blanks. The derived inputs follow
    them, and then a mark for each input whose blanks tell something.

    Every method takes the `encoding` of the features.
    """

    derived: dict[str, Expression] = field(default_factory=dict)  # each may read those before it
    filling: Filling | None = None

    def inputs(self, encoding: Encoding) -> Encoding:
        """The names, places and `numeric` mask of the families' inputs."""
        marks = [f"{name} is blank" for name in encoding.owners[encoding.with_blanks("own")]]
        return Encoding((*encoding.inputs, *map(Input, [*self.derived, *marks])))

    def among(self, rows: np.ndarray) -> "Expansion":
        """For a model of these training rows, whose blanks no other row may fill."""
        return replace(self, filling=self.filling and self.filling.among(rows))

    def apply(self, features: Tensor, encoding: Encoding) -> Tensor:
        """(rows, features) -> (rows, inputs), differentiably. NaN where a formula is undefined.

        The slope in a blank is the slope at its estimate, and estimates count as constants.
        """
        marks = []
        if self.filling:
            given = features.detach().numpy()
            marked = (given == encoding.codes).T[encoding.with_blanks("own")]
            marks, zeros = list(features.new_tensor(marked)), features - features.detach()
            features = features.new_tensor(self.filling.filled(given)) + zeros
        if not (self.derived or marks):
            return features
        columns = encoding.columns(features)
        for name, formula in self.derived.items():
            values = formula.value(columns)
            columns[name] = torch.where(values.isfinite(), values, torch.nan)
        return torch.column_stack([features, *(columns[name] for name in self.derived), *marks])

    def array(self, features: np.ndarray, encoding: Encoding) -> np.ndarray:
        """`apply` for an array."""
        return self.apply(torch.tensor(features), encoding).numpy()
