"""A Gaussian process's mean, which is a radial-basis network (Rasmussen and Williams, 2006).

The response is a sum of parts, each with its own amplitude: a quadratic trend, a curve in each
input, a smooth function of all inputs (Matern 5/2, with a length for each), and a finer one. Rows
of one experiment share the finer one, or an offset if their inputs do not mark them as one.

With K = LL' the Matern kernels among the centres, the basis k(x, centres) L'^-1 has weights of unit
prior variance. So a ridge fit whose penalty is the noise variance gives the posterior mean.
"""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annlab.nn.architecture import matern
from annlab.nn.family import Basis, Training
from annlab.nn.likelihood import minimum, negative_log_likelihood
from annlab.nn.matrices import inverse_of
from annlab.nn.polynomial import Quadratic

MOST_CENTRES, MOST_CELLS = 1000, 3 * 10**7  # the latter are rows x centres
TUNING_ROWS = 300  # that the hyperparameters are estimated from
PIVOTS = 64  # centres that `unspanned` conditions on together
SOFT = 1e-6  # keeps a row on a centre from being infinitely sure
KNOTS = 8  # of each input's curve
MOST_CURVED = 20  # inputs; with more, the trend is a plane and there are no curves
SPREAD = 1.5  # of the priors on the hyperparameters' logarithms
COPY = 0.1  # a row this near another, with the same target, would pass for a lack of noise
JITTER = 1e-8  # keeps K definite


class Sizes(NamedTuple):
    """The hyperparameters."""

    lengths: Tensor  # (inputs,)
    curves: Tensor  # (inputs,) amplitudes
    width: Tensor  # of the curves' knots
    linear: Tensor
    quadratic: Tensor
    smooth: Tensor
    fine: Tensor
    across: Tensor  # the fine part's lengths over the smooth part's, in what an experiment holds
    along: Tensor  # and in what varies within one
    offset: Tensor
    noise: Tensor

    @classmethod
    def of(cls, logs: Tensor) -> "Sizes":
        both, rest = logs.exp().tensor_split([-9])
        return cls(*both.chunk(2), *rest)


class GaussianProcess(Basis):
    title = "Gaussian process"
    details = (
        ", whose kernel sums a quadratic trend, a curve in each input and two Matérn 5/2 kernels, "
        "with the hyperparameters that maximise the marginal likelihood under log-normal priors"
    )
    warps: ClassVar[tuple[str, ...]] = ("spaced", "all")
    prior_weights = (0.8, 1.0)
    logs: Tensor  # of the Sizes
    centres: Tensor  # (centres, inputs)
    pivots: Tensor  # the places of some centres; all of them if it is empty
    knots: Tensor  # (knots,) values
    owners: Tensor  # (knots,) their inputs
    gaps: Tensor  # (inputs,) between their values; nothing shorter can be learnt
    held: Tensor  # (inputs,) true for those that are constant within each experiment
    offsets: Tensor  # the number of experiments that have one

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.trend = Quadratic(inputs, outputs)
        for name in ("logs", "centres", "pivots", "knots", "owners", "gaps", "held", "offsets"):
            self.register_buffer(name, torch.zeros(0))

    def prepare(self, rows: Training) -> None:
        x, groups = rows.x, rows.groups
        order = np.random.default_rng(0).permutation(len(x))
        self.centres = x[order[: min(MOST_CENTRES, MOST_CELLS // len(x))]]
        curved = np.flatnonzero(rows.numeric & (rows.numeric.sum() <= MOST_CURVED))
        if len(curved):
            self.trend.prepare(rows)
        knots = [(i, value) for i in curved for value in _knots(x[:, i].unique())]
        self.owners = torch.tensor([i for i, _ in knots], dtype=torch.int64)
        self.knots = x.new_tensor([value for _, value in knots])
        self.gaps = x.new_tensor([_gap(column.unique()) for column in x.T])
        self.held, self.offsets = torch.ones(self.inputs, dtype=torch.bool), torch.tensor(0)
        order = order[rows.factors[order].all(1).numpy()]
        if groups is not None:
            _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
            self.held = (x == x[first][codes]).all(0)
            marked = len(np.unique((x[first] * self.held).numpy(), axis=0))
            self.offsets = torch.tensor(len(first) * (marked < len(first) <= MOST_CENTRES))
            order = order[_by_experiment(codes[order])]
        a, y = x[order := order[:TUNING_ROWS]], rows.y[order]
        copies = (torch.cdist(a, a) < COPY) & (torch.cdist(y, y) < COPY**2)
        self._tune(rows, order[~copies.tril(-1).any(1).numpy()])
        self.pivots = _pivots(self._kernel(self.sizes, self.centres, self.centres))

    def _tune(self, rows: Training, chosen: np.ndarray) -> None:
        count, fine = self.inputs, 0.05 if rows.groups is None else 0.15
        by_input = [1.5 * count**0.5] * count + [0.3 / count**0.5] * count
        usual = np.log([*by_input, 1.5, 0.3, 0.3, 0.4, fine, 0.1, 1, 0.2, 0.15])  # as in Sizes
        spread = np.where(np.arange(len(usual)) == 2 * count, SPREAD / 2, SPREAD)
        x, y, weights = rows.x[chosen], rows.y[chosen], rows.factors[chosen, 0].square()
        trend, shared = self.trend.basis(x), []
        if rows.groups is not None and self.offsets:
            shared = [torch.from_numpy(rows.groups[chosen, None] == rows.groups[chosen]).to(x)]

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            sizes = Sizes.of(logs := torch.tensor(values, requires_grad=True))
            variances = torch.stack([sizes.smooth, sizes.fine, sizes.offset]).square()
            kernels = list(zip(variances, self._correlations(sizes, x, x) + shared))
            terms, noise = self._terms(sizes, x, trend), sizes.noise**2 / weights
            value, slopes = negative_log_likelihood(y, kernels, terms, noise, logs)
            away = (values - usual) / spread
            return value + away @ away / 2, slopes + away / spread

        curvatures = np.repeat([10.0, 3, 10, 2 * len(x)], [count, count, 8, 1])  # roughly
        self.logs = torch.from_numpy(minimum(objective, usual, curvatures, (usual - 5, usual + 4)))

    def _scales(self, sizes: Sizes) -> list[tuple[Tensor, Tensor]]:
        """Each Matern kernel's lengths and variance."""
        lengths = sizes.lengths + self.gaps
        along = sizes.lengths * sizes.along + self.gaps
        finer = torch.where(self.held, lengths * sizes.across, along)
        return [(lengths, sizes.smooth**2), (finer, sizes.fine**2)]

    def points(self, x: Tensor) -> Tensor:
        """The rows, in the space in which the kernels measure distance."""
        return x

    def stretches(self, sizes: Sizes) -> list[tuple[Tensor, Tensor]]:
        """Each kernel's factors on the `points`, and its variance."""
        return [(5**0.5 / lengths, variance) for lengths, variance in self._scales(sizes)]

    def _correlations(self, sizes: Sizes, a: Tensor, b: Tensor) -> list[Tensor]:
        """(a's rows, b's rows) by the smooth kernel, and by the fine one."""
        a, b = self.points(a), self.points(b)
        return [_Matern.apply(a * stretch, b * stretch) for stretch, _ in self.stretches(sizes)]

    def _kernel(self, sizes: Sizes, a: Tensor, b: Tensor) -> Tensor:
        smooth, fine = self._correlations(sizes, a, b)
        return torch.add(sizes.smooth**2 * smooth, fine, alpha=sizes.fine.item() ** 2)

    def knot_widths(self, sizes: Sizes) -> Tensor:
        return sizes.width.maximum(self.gaps[self.owners])

    def amplitudes(self, sizes: Sizes) -> tuple[Tensor, Tensor]:
        """Of the trend's terms, and of the knots."""
        linear = (sizes.linear / self.inputs**0.5).expand(self.inputs)
        products = (sizes.quadratic / self.inputs * 2**0.5).expand(self.trend.pairs.shape[1])
        return torch.cat([linear, products]), sizes.curves[self.owners] / 2

    def _terms(self, sizes: Sizes, x: Tensor, trend: Tensor) -> Tensor:
        bumps = matern(5 * ((x[:, self.owners] - self.knots) / self.knot_widths(sizes)).square())
        return torch.cat([trend, bumps], 1) * torch.cat(self.amplitudes(sizes))

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes.of(self.logs)

    @property
    def penalty(self) -> float:
        return float(self.sizes.noise**2)

    @cached_property
    def whitening(self) -> Tensor:
        """(centres, centres) L'^-1"""
        return self._whitening(self.centres)

    def _whitening(self, centres: Tensor) -> Tensor:
        kernel = self._kernel(self.sizes, centres, centres)
        kernel.diagonal().add_(JITTER * kernel[0, 0].item())
        return inverse_of(torch.linalg.cholesky(kernel[None].mT))[0].T

    @cached_property
    def conditioning(self) -> tuple[Tensor, Tensor, Tensor]:
        """The pivots, their whitening, and (centres,) the say of each other centre.

        Centres that the fine kernel cannot tell apart share one say.
        """
        pivots = self.pivots if len(self.pivots) else torch.arange(len(self.centres))
        alike = self._correlations(self.sizes, self.centres, self.centres)[1].square().sum(1)
        chosen = self.centres[pivots]
        return chosen, self._whitening(chosen), (1 / alike).index_fill(0, pivots, 0)

    def unspanned(self, x: Tensor) -> Tensor:
        """(rows,) the prior variance that is left once the values at the centres are known.

        It is conditioned on the pivots together, and then on each other centre alone, as a
        Bayesian committee does (Tresp, 2000). So no export needs a matrix over all the centres.
        """
        sizes, (pivots, whitening, says) = self.sizes, self.conditioning
        spanned = (self._kernel(sizes, x, pivots) @ whitening).square().sum(1)
        fine = self.stretches(sizes)[1][0]
        shared = _Matern.apply(self.points(x) * fine, self.points(self.centres) * fine).square()
        left = (sizes.smooth**2 + sizes.fine**2 - spanned).clamp_min(1e-20)
        offset = sizes.offset**2 * bool(self.offsets)
        return left / (1 + (shared / (1 + SOFT - shared)) @ says) + offset

    def basis(self, x: Tensor) -> Tensor:
        return self.training_basis(x, None)

    def training_basis(self, x: Tensor, groups: np.ndarray | None) -> Tensor:
        own = x.new_zeros((len(x), int(self.offsets)))
        if groups is not None and self.offsets:
            own[range(len(x)), np.unique(groups, return_inverse=True)[1]] = self.sizes.offset
        radial = self._kernel(self.sizes, x, self.centres) @ self.whitening
        return torch.cat([radial, self._terms(self.sizes, x, self.trend.basis(x)), own], 1)

    @property
    def width(self) -> int:
        return len(self.centres) // 2 + 1

    def parts(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The weights of the centres' kernels, of the other terms, and the constants."""
        slopes, constants = self.split(weights)
        count, end = len(self.centres), slopes.shape[-2] - int(self.offsets)
        radial = torch.einsum("ct,...to->...co", self.whitening, slopes[..., :count, :])
        return radial, slopes[..., count:end, :], constants

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        """Whitening the weights is cheaper than whitening every row."""
        radial, slopes, constants = self.parts(weights)
        smooth, fine = self._correlations(self.sizes, x, self.centres)
        parts = [
            (smooth, self.sizes.smooth**2 * radial),
            (fine, self.sizes.fine**2 * radial),
            (self._terms(self.sizes, x, self.trend.basis(x)), slopes),
        ]
        return sum((torch.einsum("rt,mto->mro", *part) for part in parts), constants[:, None])

    def linearised(self, weights: Tensor, draws: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """With one more draw, for the prior variance that the centres do not span."""
        values, changes = super().linearised(weights, draws, x)
        rest = self.unspanned(x).sqrt()
        count, rest = draws.shape[1], rest[:, None].expand_as(changes[:, :1])
        return values, torch.cat([changes / count**0.5, rest], 1) * (count + 1) ** 0.5


def _pivots(kernel: Tensor) -> Tensor:
    """Each is the centre of which those before it tell least: a pivoted Cholesky factorisation."""
    left, factor, chosen = kernel.diagonal(), kernel[:, :0], list[int]()
    while len(chosen) < PIVOTS and left.max() > JITTER * kernel[0, 0]:
        chosen.append(place := int(left.argmax()))
        column = (kernel[:, place] - factor @ factor[place]) / left[place].sqrt()
        left, factor = left - column.square(), torch.column_stack([factor, column])
    return torch.tensor(chosen)


def _knots(levels: Tensor) -> list[float]:
    """Evenly spaced among an input's values. Two values make no curve."""
    chosen = torch.linspace(0, len(levels) - 1, min(len(levels), KNOTS)).round().long()
    return levels[chosen].tolist() if len(levels) > 2 else []


def _gap(levels: Tensor) -> float:
    """The second widest, so that one stray value has no say."""
    return float(levels.diff().sort().values[-2]) if len(levels) > 2 else 0.0


def _by_experiment(groups: np.ndarray) -> np.ndarray:
    """An order that starts with whole experiments, or with a few rows of each if they are long."""
    turn = pd.Series(groups).groupby(groups).cumcount()
    luck = np.random.default_rng(0).permutation(groups.max() + 1)
    return np.lexsort((luck[groups], turn >= max(TUNING_ROWS // len(luck), 8)))


class _Matern(torch.autograd.Function):
    """`matern` of the squared distances between two sets of rows, in few passes over them."""

    @staticmethod
    def forward(context: Any, a: Tensor, b: Tensor) -> Tensor:
        squares = (a.square().sum(1, keepdim=True) + b.square().sum(1)).addmm_(a, b.T, alpha=-2)
        # With rsqrt and exp2, which some processors compute in half the time of sqrt and exp.
        root = squares.clamp_min_(1e-30).rsqrt().mul_(squares)
        decay = root.mul(-np.log2(np.e)).exp2_()
        slope = root.add_(1).mul_(decay)  # -6 times the slope in the squared distance
        context.save_for_backward(a, b, slope)
        return torch.addcmul(slope, squares, decay, value=1 / 3, out=decay)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b, slope = context.saved_tensors
        pull = gradient * slope
        return (pull @ b - pull.sum(1)[:, None] * a) / 3, (
            pull.T @ a - pull.sum(0)[:, None] * b
        ) / 3
