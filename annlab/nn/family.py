"""What a family of models offers. Everything else in annlab works through this."""

from copy import deepcopy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from annlab.nn.architecture import Architecture
from annlab.settings.errors import UserError
from annlab.surface.fitted import Terms

Layers = list[tuple[Tensor, Tensor, str]]  # weights (inputs, units), biases and an activation
NUDGE = 1e-6  # the part of a draw over which a derivative is taken


class Training(NamedTuple):
    """The rows that a model is to be fitted to, scaled."""

    x: Tensor  # (rows, inputs)
    y: Tensor  # (rows, outputs)
    factors: Tensor  # (rows, outputs) multiply the residuals; zero where y is missing
    numeric: np.ndarray  # (inputs,) false for a category's columns
    groups: np.ndarray | None  # (rows,) a code for each row's experiment
    terms: Terms | None = None  # of the rows' response surface, if the run has one


class Family(nn.Module):
    """Models of one form, each a flat vector of weights, on scaled inputs and targets.

    It is stored as its options, buffers and weights. A subclass gives `size` and `evaluate`.
    """

    title: ClassVar[str]  # what one such model is called in a sentence
    details: ClassVar[str] = ""  # follows the title in the report's methods
    warps: ClassVar[tuple[str, ...]] = ("none",)  # a candidate is fitted for each; see `knees`
    starts: ClassVar[int] = 4  # members of each candidate, from different starting weights
    robust: ClassVar[bool] = True  # whether a fit may be repeated without outliers
    # In `model=auto`, beside a family with the same error: on independent rows, and on groups.
    prior_weights: ClassVar[tuple[float, float]] = (1.0, 1.0)

    weights: nn.Parameter  # (members, size), once it is `holding` some

    def __init__(self, inputs: int, outputs: int, **options: Any) -> None:
        super().__init__()
        self.inputs, self.outputs, self.options = inputs, outputs, options

    @property
    def size(self) -> int:
        """The number of weights."""
        raise NotImplementedError

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        """(members, size) and (rows, inputs) -> (members, rows, outputs)"""
        raise NotImplementedError

    def prepare(self, rows: Training) -> None:
        """Set any buffers from the training rows."""

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """(size,) starting weights."""
        return rng.normal(0, 0.3, self.size)

    def layers(self, weights: Tensor) -> Layers:
        """One member (size,) as a layered network, which is what the exports write."""
        raise UserError(f"A {self.title} has no formula that annlab could write out.")

    def terms(self, weights: Tensor, x: Tensor) -> Tensor:
        """(members, rows, terms) what the last weights multiply, before the constants.

        A family that gives them can be kept monotone.
        """
        raise NotImplementedError

    def linearised(self, weights: Tensor, draws: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """`evaluate`, and its change (members, draws, rows, outputs) along each of the draws."""
        values = self.evaluate(weights, x)
        nudged = self.evaluate((weights[:, None] + NUDGE * draws).flatten(0, 1), x)
        return values, (nudged.unflatten(0, draws.shape[:2]) - values[:, None]) / NUDGE

    @property
    def width(self) -> int:
        """About how many numbers exist for each row and member while it is evaluated."""
        return self.inputs + self.size

    def holding(self, weights: Tensor) -> Self:
        """A copy with these members' weights, to be called as any module is."""
        twin = deepcopy(self)
        twin.weights = nn.Parameter(weights, requires_grad=False)
        return twin

    def forward(self, x: Tensor) -> Tensor:
        return self.evaluate(self.weights, x)


class Basis(Family):
    """A weighted sum of fixed functions, and a constant. A subclass gives `basis`.

    Its weights solve linear equations, so it needs no optimizer.
    """

    starts = 1

    def basis(self, x: Tensor) -> Tensor:
        """(rows, inputs) -> (rows, terms)"""
        raise NotImplementedError

    def training_basis(self, x: Tensor, groups: np.ndarray | None) -> Tensor:
        """For rows whose experiments are known, which may have terms of their own."""
        return self.basis(x)

    def terms(self, weights: Tensor, x: Tensor) -> Tensor:
        return self.basis(x).expand(len(weights), -1, -1)

    @property
    def penalty(self) -> float:
        """On the squared weights. This trace only chooses among fits that are equally good."""
        return 1e-8

    @property
    def head(self) -> Architecture:
        """The linear network that follows the basis."""
        terms = self.basis(torch.zeros(1, self.inputs, dtype=torch.float64)).shape[1]
        return Architecture((terms, self.outputs), ("linear",))

    @property
    def size(self) -> int:
        return self.head.size

    def split(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """(..., size) -> the terms' weights (..., terms, outputs) and the constants."""
        both = weights.unflatten(-1, (-1, self.outputs))
        return both[..., :-1, :], both[..., -1, :]

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        slopes, constants = self.split(weights)
        return torch.einsum("rt,mto->mro", self.basis(x), slopes) + constants[:, None]

    def linearised(self, weights: Tensor, draws: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        both = self.evaluate(torch.cat([weights[:, None], draws], 1).flatten(0, 1), x)
        both = both.unflatten(0, (len(weights), -1))
        return both[:, 0], both[:, 1:]
