"""A Gaussian process's mean, which is a radial-basis network (Rasmussen and Williams, 2006).

The kernel is Matern's 5/2, with a length for each input. With K = LL' the kernel among the centres,
the basis k(x, centres) L'^-1 has weights of unit prior variance, so that a ridge fit whose penalty
is the noise variance gives the posterior mean. The centres are the training rows, or a sample.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from annlab.nn.architecture import matern
from annlab.nn.family import Basis, Layers

MOST_CENTRES, MOST_CELLS = 1000, 3 * 10**7  # the latter are rows x centres
TUNING_ROWS = 500  # that the lengths, the amplitude and the noise are estimated from
PRIOR_SPREAD = 1.5  # of their logarithms
JITTER = 1e-8  # keeps K definite


class GaussianProcess(Basis):
    title = "Gaussian process"
    details = (
        ", with a Matérn 5/2 kernel whose length for each input, amplitude and noise maximise the "
        "marginal likelihood under log-normal priors"
    )
    warps = ("spaced", "all")
    centres: Tensor  # (centres, inputs)
    logs: Tensor  # (inputs + 2,) of each input's length, of the amplitude, and of the noise

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        usual = [1.5 * inputs**0.5] * inputs + [1.0, 0.2]
        self.register_buffer("logs", torch.tensor(usual, dtype=torch.float64).log())
        self.register_buffer("centres", torch.zeros(0, inputs, dtype=torch.float64))

    def prepare(self, x: Tensor, y: Tensor, factors: Tensor, numeric: np.ndarray) -> None:
        from scipy.optimize import minimize

        order = torch.from_numpy(np.random.default_rng(0).permutation(len(x)))
        self.centres = x[order[: min(MOST_CENTRES, MOST_CELLS // len(x))]]
        rows, usual = order[factors[order].all(1)][:TUNING_ROWS], self.logs

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            logs = torch.tensor(values, requires_grad=True)
            loss = _misfit(logs, x[rows], y[rows], factors[rows, 0])
            loss = loss + ((logs - usual) / PRIOR_SPREAD).square().sum() / 2
            return loss.item(), torch.autograd.grad(loss, logs)[0].numpy()

        bounds = [(-5, 9)] * self.inputs + [(-4, 4), (-7, 1)]
        found = minimize(objective, usual.numpy(), jac=True, bounds=bounds, tol=1e-5)
        self.logs = torch.from_numpy(found.x)

    @property
    def penalty(self) -> float:
        return float(self.logs[-1].exp() ** 2)

    @cached_property
    def whitening(self) -> Tensor:
        """(centres, centres) the amplitude times L'^-1"""
        identity = torch.eye(len(self.centres), dtype=torch.float64)
        kernel = _kernel(self.logs, self.centres, self.centres) + JITTER * identity
        factor = torch.linalg.cholesky(kernel, upper=True)
        return self.logs[-2].exp() * torch.linalg.solve_triangular(factor, identity, upper=True)

    def basis(self, x: Tensor) -> Tensor:
        return _kernel(self.logs, x, self.centres) @ self.whitening

    @property
    def width(self) -> int:
        return len(self.centres) // 2

    def evaluate(self, weights: Tensor, x: Tensor) -> Tensor:
        """Whitening the weights is cheaper than whitening every row."""
        slopes, constants = self.split(weights)
        slopes = torch.einsum("ct,mto->mco", self.whitening, slopes)
        kernel = _kernel(self.logs, x, self.centres)
        return torch.einsum("rc,mco->mro", kernel, slopes) + constants[:, None]

    def linearised(self, weights: Tensor, draws: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """With one more draw, for the prior variance that the centres do not span."""
        values, changes = super().linearised(weights, draws, x)
        rest = (self.logs[-2].exp() ** 2 - self.basis(x).square().sum(1)).clamp_min(1e-20)
        count, rest = draws.shape[1], rest.sqrt()[:, None].expand_as(changes[:, :1])
        return values, torch.cat([changes / count**0.5, rest], 1) * (count + 1) ** 0.5

    def layers(self, weights: Tensor) -> Layers:
        """|z - c|^2 is linear in z^2 and (z + 1)^2, for z = x / length."""
        slopes, constants = self.split(weights)
        lengths, ones = self.logs[:-2].exp(), weights.new_ones(self.inputs)
        c = (self.centres / lengths).T
        return [
            ((1 / lengths).diag().repeat(1, 2), torch.cat([0 * ones, ones]), "square"),
            (5 * torch.cat([1 + c, -c]), 5 * (c + c * c).sum(0), "matern"),
            (self.whitening @ slopes, constants, "linear"),
        ]


def _kernel(logs: Tensor, a: Tensor, b: Tensor) -> Tensor:
    a, b = (rows * (5**0.5 / logs[:-2].exp()) for rows in (a, b))
    return matern(a.square().sum(1, keepdim=True) + b.square().sum(1) - 2 * a @ b.T)


def _misfit(logs: Tensor, x: Tensor, y: Tensor, factors: Tensor) -> Tensor:
    """-log p(y), less a constant. Its slope in K is (K^-1 - aa') / 2, with a = K^-1 y."""
    amplitude, noise = (2 * logs[-2:]).exp()
    covariance = amplitude * _kernel(logs, x, x) + 1 + (noise / factors.square()).diag()
    with torch.no_grad():
        factor = torch.linalg.cholesky(covariance)
        inverse = torch.cholesky_inverse(factor)
        a, outputs = inverse @ y, y.shape[1]
        value = (a * y).sum() / 2 + outputs * factor.diagonal().log().sum()
    along = (covariance * (outputs * inverse - a @ a.T)).sum() / 2
    return value + along - along.detach()
