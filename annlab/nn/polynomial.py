"""A plane and a quadratic response surface, by ordinary least squares."""

import torch
from torch import Tensor

from annlab.nn.family import Basis, Layers, Training
from annlab.settings.errors import UserError

MOST_CELLS = 2 * 10**8  # rows x terms
MOST_TERMS = 5000


class Linear(Basis):
    title = "linear model"
    details = ", by ordinary least squares"
    robust = False

    def basis(self, x: Tensor) -> Tensor:
        return x

    def layers(self, weights: Tensor) -> Layers:
        return [(*self.split(weights), "linear")]


class Quadratic(Basis):
    """Every input, each product of two numbers, and the square of each that has three levels."""

    title = "quadratic surface"
    robust = False
    prior_weights = (0.3, 0.3)  # the Gaussian process has a quadratic trend too
    pairs: Tensor  # (2, products) the inputs that are multiplied

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("pairs", torch.zeros(2, 0, dtype=torch.int64))

    def prepare(self, rows: Training) -> None:
        x, numeric = rows.x, rows.numeric
        low, high = x.aminmax(dim=0)
        varied, bent = torch.from_numpy(numeric) & (high > low), ((x > low) & (x < high)).any(0)
        left, right = pairs = torch.triu_indices(self.inputs, self.inputs)
        self.pairs = pairs[:, varied[left] & varied[right] & ((left != right) | bent[left])]
        if (terms := self.inputs + self.pairs.shape[1]) > min(MOST_TERMS, MOST_CELLS // len(x)):
            raise UserError(
                f"A quadratic in these inputs has {terms:,} terms, too many for {len(x):,} rows. "
                "Name fewer in dataset.inputs, or use model=auto."
            )

    def basis(self, x: Tensor) -> Tensor:
        return torch.cat([x, x[:, self.pairs[0]] * x[:, self.pairs[1]]], 1)

    def form(self, weights: Tensor) -> Tensor:
        """One output's (terms,) -> F, such that their weighted sum is [x, 1] F [x, 1]'."""
        form = weights.new_zeros((self.inputs + 1, self.inputs + 1))
        form[*self.pairs], form[:-1, -1] = weights[self.inputs :], weights[: self.inputs]
        return form

    def layers(self, weights: Tensor) -> Layers:
        """The canonical form: a square along each principal axis of the curvature.

        The linear part u is two more squares, since u = ((u + 1)^2 - (u - 1)^2) / 4.
        """
        slopes, constants = self.split(weights)
        forms = torch.stack([self.form(column) for column in slopes.T])
        axes, sizes = [], []
        for form in (forms + forms.mT) / 2:
            curvatures, directions = torch.linalg.eigh(form[:-1, :-1])
            axes += [directions, 2 * form[:-1, -1:].expand(-1, 2)]
            sizes.append(torch.cat([curvatures, weights.new_tensor([0.25, -0.25])])[:, None])
        biases = weights.new_tensor([0] * self.inputs + [1, -1]).repeat(self.outputs)
        return [
            (torch.cat(axes, 1), biases, "square"),
            (torch.block_diag(*sizes), constants + forms[:, -1, -1], "linear"),
        ]


class ChosenQuadratic(Quadratic):
    """The terms that were chosen for the rows' response surface, or else all of them."""

    details = ", by ordinary least squares"
    coding: Tensor  # these two and `pairs` are as in `Terms`; empty if none were chosen
    mixing: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        for name in ("coding", "mixing"):
            self.register_buffer(name, torch.zeros(0, dtype=torch.float64))

    def prepare(self, rows: Training) -> None:
        if rows.terms is None:
            super().prepare(rows)
        else:
            self.coding, self.pairs, self.mixing = map(torch.tensor, rows.terms)

    def basis(self, x: Tensor) -> Tensor:
        if not len(self.coding):
            return super().basis(x)
        z = x @ self.coding[:-1] + self.coding[-1]
        return (z[:, self.pairs[0]] * z[:, self.pairs[1]]) @ self.mixing

    def form(self, weights: Tensor) -> Tensor:
        if not len(self.coding):
            return super().form(weights)
        left, right = (self.coding[:, side] for side in self.pairs)
        return left * (self.mixing @ weights) @ right.T
