"""Derivatives of each row's outputs with respect to the weights.

Rows are independent, so one backward pass of an output's sum gives every row's derivative D with
respect to each layer's pre-activations. With A the layer's inputs, the layer's block of the
Jacobian J is the row-wise outer product of A and D. Only J'J needs J itself.
"""

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor

from annlab.nn.architecture import Architecture
from annlab.nn.matrices import gram_of


@dataclass
class LayerJacobian:
    """J (members, residuals, weights) as factors. Residuals run output by output, then by row.

    Products with it are computed in the precision of the factors.
    """

    architecture: Architecture
    inputs: list[Tensor]  # A: (members, inputs + 1, residuals) for each layer
    deltas: list[Tensor]  # D: (members, units, residuals)

    @classmethod
    def of(
        cls,
        architecture: Architecture,
        outputs: Tensor,
        inputs: list[Tensor],
        sums: list[Tensor],
        differentiable: bool = False,
    ) -> "LayerJacobian":
        """From what `Architecture.propagate` tracked; `outputs` may have been rescaled since."""
        count = outputs.shape[1]
        passes = [
            torch.autograd.grad(total, sums, retain_graph=True, create_graph=differentiable)
            for total in (outputs.sum((0, 2)) if count > 1 else [outputs.sum()])
        ]
        inputs = inputs if differentiable else [a.detach() for a in inputs]
        if count == 1:
            return cls(architecture, inputs, list(passes[0]))
        tiled = [a.repeat(1, 1, count) for a in inputs]
        return cls(architecture, tiled, [torch.cat(layer, 2) for layer in zip(*passes)])

    def times(self, v: Tensor) -> Tensor:
        """Jv: (members, weights) -> (members, residuals)"""
        layers = self.architecture.layers(v.to(self.inputs[0].dtype))
        terms = (
            (torch.bmm(layer, d) * a if a.shape[1] < d.shape[1] else torch.bmm(layer.mT, a) * d)
            for layer, a, d in zip(layers, self.inputs, self.deltas)
        )
        return reduce(torch.add, (term.sum(1) for term in terms))

    def times_many(self, vectors: Tensor) -> Tensor:
        """Jv for each of (members, count, weights): (members, count, residuals)"""
        members, count, _ = vectors.shape
        terms = []
        for layer, a, d in zip(
            self.architecture.layers(vectors.flatten(0, 1)), self.inputs, self.deltas
        ):
            layer, wide, narrow = (layer, d, a) if a.shape[1] < d.shape[1] else (layer.mT, a, d)
            products = torch.bmm(layer.reshape(members, -1, wide.shape[1]), wide)
            terms.append((products.unflatten(1, (count, -1)) * narrow.unsqueeze(1)).sum(2))
        return reduce(torch.add, terms)

    def transposed_times(self, u: Tensor) -> Tensor:
        """J'u: (members, residuals) -> (members, weights)"""
        row = u.to(self.inputs[0].dtype).unsqueeze(1)
        blocks = [
            torch.bmm(a * row, d.mT) if a.shape[1] < d.shape[1] else torch.bmm(a, (d * row).mT)
            for a, d in zip(self.inputs, self.deltas)
        ]
        return torch.cat([block.flatten(1) for block in blocks], 1).to(u.dtype)

    def transposed(self, dtype: torch.dtype = torch.float64) -> Tensor:
        """J' itself: (members, weights, residuals)"""
        members, _, residuals = self.inputs[0].shape
        whole = self.inputs[0].new_empty((members, self.architecture.size, residuals), dtype=dtype)
        blocks = whole.split_with_sizes(self.architecture.counts, 1)
        for block, a, d in zip(blocks, self.inputs, self.deltas):
            out = block.view(members, a.shape[1], d.shape[1], residuals)
            torch.mul(a.to(dtype).unsqueeze(2), d.to(dtype).unsqueeze(1), out=out)
        return whole

    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor:
        """J'J: (members, weights, weights), or its estimate from every n-th residual."""
        if sample is None:
            return gram_of(self.transposed(dtype))
        inputs, deltas = ([t[..., sample] for t in part] for part in (self.inputs, self.deltas))
        return LayerJacobian(self.architecture, inputs, deltas).gram(dtype).mul_(sample.step)

    def kernel(self) -> Tensor:
        """JJ' = the sum over layers of (A'A) * (D'D), elementwise."""
        (a, d), *later = zip(self.inputs, self.deltas)
        total = torch.bmm(a.mT, a).mul_(torch.bmm(d.mT, d))
        for a, d in later:
            if d.shape[1] == 1:
                block = a * d
                total.baddbmm_(block.mT, block)
            else:
                total.addcmul_(torch.bmm(a.mT, a), torch.bmm(d.mT, d))
        return total
