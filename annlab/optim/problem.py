"""Least-squares problems: the residuals of each member as a function of its weights."""

from collections.abc import Callable
from functools import reduce
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from annlab.nn.architecture import Architecture, as_columns
from annlab.nn.jacobian import LayerJacobian
from annlab.optim.cores import spread
from annlab.optim.members import PerMember

# Entries of one member's Jacobian that exist at a time: on a CPU, few enough to stay in cache.
CHUNK_ENTRIES = {"cpu": 2**21, "cuda": 2**27}
MOST_EAGER_CHUNKS = 50  # with more, a second forward pass spares holding two steps' factors


class Jacobian(Protocol):
    def times(self, v: Tensor) -> Tensor: ...
    def transposed_times(self, u: Tensor) -> Tensor: ...
    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor: ...


Evaluation = tuple[Tensor, Callable[[], Jacobian]]  # residuals, and their Jacobian on request


class Problem(Protocol):
    count: np.ndarray  # (members,) measured values, which a mean squared error divides by

    def __getitem__(self, members: np.ndarray | slice) -> Self: ...
    def residuals(self, weights: Tensor) -> Tensor: ...
    def evaluate(self, weights: Tensor) -> Evaluation: ...
    def by_row(self, values: Tensor) -> Tensor: ...


class NetworkProblem(PerMember):
    """Residuals (members, outputs x rows) = (network(x) - y) * scale.

    x is (members, rows, inputs), y and scale are (members, rows, outputs). A scale of zero marks
    a value that is missing, or a row that only pads a member to the length of the others. The
    network is evaluated in the precision of the weights that it is given.
    """

    per_member = ("columns", "y", "scale", "count")

    def __init__(
        self, architecture: Architecture, x: Tensor, y: Tensor, scale: Tensor | None = None
    ) -> None:
        self.architecture = architecture
        self.columns = as_columns(x, len(y))
        self.y = y.mT.contiguous()
        self.scale = None if scale is None or (scale == 1).all() else scale.mT.contiguous()
        counted = torch.ones_like(y) if scale is None else scale
        self.count: np.ndarray = counted.count_nonzero((1, 2)).cpu().numpy()

    def _errors(self, outputs: Tensor) -> Tensor:
        return outputs - self.y if self.scale is None else (outputs - self.y) * self.scale

    def residuals(self, weights: Tensor) -> Tensor:
        outputs = self.architecture.propagate(weights, self.columns.to(weights.dtype))[0]
        return self._errors(outputs).flatten(1)

    def evaluate(self, weights: Tensor) -> tuple[Tensor, Callable[[], LayerJacobian]]:
        columns = self.columns.to(weights.dtype)
        outputs, inputs, sums = self.architecture.propagate(weights, columns, track=True)
        errors = self._errors(outputs)
        return errors.detach().flatten(1), lambda: LayerJacobian.of(
            self.architecture, errors, inputs, sums
        )

    def by_row(self, values: Tensor) -> Tensor:
        """(members, residuals) -> (members, rows, outputs)"""
        return values.view(self.y.shape).mT


class ChunkedProblem(PerMember):
    """Problems over consecutive rows, joined. Their Jacobians are never whole at one time."""

    per_member = ("chunks", "count")

    def __init__(self, chunks: list[Problem], lengths: list[int]) -> None:
        self.chunks, self.lengths = chunks, lengths  # in residuals
        self.count = np.sum([chunk.count for chunk in chunks], axis=0)

    def residuals(self, weights: Tensor) -> Tensor:
        return torch.cat(list(spread(lambda chunk: chunk.residuals(weights), self.chunks)), 1)

    def evaluate(self, weights: Tensor) -> Evaluation:
        def linearise(chunk: Problem) -> tuple[Tensor, Jacobian]:
            """At once, while the chunk is in cache, and so that autograd's graph is let go."""
            residuals, jacobian = chunk.evaluate(weights)
            return residuals, jacobian()

        def whole() -> tuple[Tensor, Jacobian]:
            residuals, jacobians = zip(*spread(linearise, self.chunks))
            return torch.cat(residuals, 1), ChunkedJacobian(list(jacobians), self.lengths)

        if len(self.chunks) > MOST_EAGER_CHUNKS:
            return self.residuals(weights), lambda: whole()[1]
        residuals, jacobian = whole()
        return residuals, lambda: jacobian

    def by_row(self, values: Tensor) -> Tensor:
        parts = values.split_with_sizes(self.lengths, 1)
        return torch.cat([chunk.by_row(part) for chunk, part in zip(self.chunks, parts)], 1)


class ChunkedJacobian:
    def __init__(self, chunks: list[Jacobian], lengths: list[int]) -> None:
        self.chunks, self.lengths = chunks, lengths

    def times(self, v: Tensor) -> Tensor:
        return torch.cat(list(spread(lambda chunk: chunk.times(v), self.chunks)), 1)

    def transposed_times(self, u: Tensor) -> Tensor:
        pairs = list(zip(self.chunks, u.split_with_sizes(self.lengths, 1)))
        return reduce(torch.add, spread(lambda pair: pair[0].transposed_times(pair[1]), pairs))

    def gram(self, dtype: torch.dtype, sample: slice | None = None) -> Tensor:
        return reduce(Tensor.add_, spread(lambda chunk: chunk.gram(dtype, sample), self.chunks))


def chunks_of(whole: Problem | Jacobian) -> list[Any]:
    """Its parts over consecutive rows: itself alone, if it is not chunked."""
    return getattr(whole, "chunks", [whole])


def in_chunks(
    build: Callable[[slice], Problem], y: Tensor, size: int, entries: int | None = None
) -> Problem:
    """The problem that `build` makes of some rows, for all rows of y (members, rows, outputs).

    A problem with fewer residuals than weights (`size`) stays whole, to be solved in row space.
    """
    _, rows, outputs = y.shape
    residuals = max((entries or CHUNK_ENTRIES[y.device.type]) // size, 2 * size)
    chunks = -(-rows * outputs // residuals)
    if chunks == 1:
        return build(slice(None))
    length = -(-rows // (chunks + chunks % 2))  # an even number, to load the cores evenly
    parts = [slice(start, min(start + length, rows)) for start in range(0, rows, length)]
    return ChunkedProblem([build(p) for p in parts], [(p.stop - p.start) * outputs for p in parts])


def input_moments(problem: Problem) -> Tensor:
    """(members, inputs + 1, inputs + 1): the mean of xx' over a network problem's rows."""
    chunks: list[NetworkProblem] = chunks_of(problem)
    counted = (c.columns if c.scale is None else c.columns * c.scale.any(1, True) for c in chunks)
    sums = reduce(torch.add, (columns @ columns.mT for columns in counted))
    return sums / sums[:, -1:, -1:]


def network_problem(
    architecture: Architecture,
    x: Tensor,
    y: Tensor,
    scale: Tensor | None = None,
    entries: int | None = None,
) -> Problem:
    """A `NetworkProblem` of any number of rows, in bounded memory."""

    def build(rows: slice) -> Problem:
        part = None if scale is None else scale[:, rows]
        return NetworkProblem(architecture, x[..., rows, :], y[:, rows], part)

    return in_chunks(build, y, architecture.size, entries)
