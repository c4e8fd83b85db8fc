"""The shape of a layered network, and its forward pass for many members at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


class QuickTanh(torch.autograd.Function):
    """tanh n = 2 sigmoid(2n) - 1, which a CPU computes in half the time."""

    @staticmethod
    def forward(context: Any, n: Tensor) -> Tensor:
        value = (n + n).sigmoid_().mul_(2).sub_(1)
        context.save_for_backward(value)
        return value

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(gradient, *context.saved_tensors)


def tanh(n: Tensor) -> Tensor:
    return QuickTanh.apply(n) if n.nbytes > 200_000 and n.is_cpu else torch.tanh(n)


def matern(n: Tensor) -> Tensor:
    """Matern's 5/2 kernel, of five times a squared distance."""
    root = n.clamp_min(1e-20).sqrt()
    return (1 + root + n / 3) * torch.exp(-root)


FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": tanh,
    "sigmoid": torch.sigmoid,
    "linear": lambda n: n,
    "relu": torch.relu,
    "satlin": lambda n: functional.hardtanh(n, 0.0, 1.0),
    "satlins": functional.hardtanh,
    "gaussian": lambda n: torch.exp(-n * n),
    "square": torch.square,
}


@dataclass(frozen=True)
class Architecture:
    """The shape of a network whose weights are one flat vector.

    The vector holds each layer in turn as an (inputs + 1, units) matrix, with the biases last.
    """

    sizes: tuple[int, ...]  # inputs, hidden units..., outputs
    activations: tuple[str, ...]  # one for each layer

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        return [(inputs + 1, units) for inputs, units in pairwise(self.sizes)]

    @cached_property
    def counts(self) -> list[int]:
        return [inputs * units for inputs, units in self.shapes]

    @property
    def size(self) -> int:
        return sum(self.counts)

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    def layers(self, weights: Tensor) -> list[Tensor]:
        """Views (members, inputs + 1, units) of weights (members, size)."""
        parts = weights.split_with_sizes(self.counts, 1)
        return [part.view(-1, *shape) for part, shape in zip(parts, self.shapes)]

    def propagate(
        self, weights: Tensor, columns: Tensor, track: bool = False
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The outputs (members, outputs, rows), and each layer's inputs and pre-activations.

        `columns` comes from `as_columns`. With `track`, autograd follows the pre-activations.
        """
        inputs: list[Tensor] = []
        sums: list[Tensor] = []
        signal, ones = columns, columns.narrow(1, -1, 1)
        for layer, activation in zip(self.layers(weights), self.activations):
            inputs.append(torch.cat((signal, ones), 1) if inputs else signal)
            sums.append(torch.bmm(layer.mT, inputs[-1]))  # (members, units, rows)
            signal = FUNCTIONS[activation](sums[-1].requires_grad_() if track else sums[-1])
        return signal, inputs, sums


def as_columns(x: Tensor, members: int) -> Tensor:
    """([members,] rows, inputs) becomes (members, inputs + 1, rows), with ones for the biases.

    Rows run along the last axis so that elementwise work is vectorised however narrow a layer is.
    """
    return functional.pad(x.mT, (0, 0, 0, 1), value=1.0).contiguous().expand(members, -1, -1)
