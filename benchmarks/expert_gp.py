"""A Gaussian process as an expert would build it. It shares no code with annlab's.

Its kernel is linear + quadratic + an RBF for each input + Matern 5/2 with a length for each input,
fitted by MAP under log-normal priors. With groups, each has an offset and a smooth deviation.
"""

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor


def expert_gp(
    x: np.ndarray, y: np.ndarray, new: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A new measurement's mean and deviation, averaged over plain and log-like inputs.

    The third is the mean on log-like inputs alone.
    """
    varied = np.ptp(x, axis=0) > 0
    x, new = x[:, varied], new[:, varied]
    knees = np.array([np.quantile(c[c > 0], 0.1) if c.min() >= 0 else np.nan for c in x.T])
    warped = [np.where(np.isnan(knees), rows, np.arcsinh(rows / knees)) for rows in (x, new)]
    means, deviations = np.array([_fit(a, b, y, groups) for a, b in ((x, new), warped)]).swapaxes(
        0, 1
    )
    return means.mean(0), np.sqrt((deviations**2).mean(0) + means.var(0)), means[1]


def _fit(x: np.ndarray, new: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> tuple:
    a, b = (torch.tensor((rows - x.mean(0)) / x.std(0)) for rows in (x, new))
    target, inputs = torch.tensor((y - y.mean()) / y.std()), x.shape[1]
    same = torch.zeros(1) if groups is None else torch.tensor(groups[:, None] == groups)
    # Matern's lengths, the RBFs' lengths and amplitudes; linear, quadratic, Matern, offset,
    # deviation and its relative length, noise.
    usual = np.log([1.5 * inputs**0.5] * inputs + [1.5] * inputs + [0.3 / inputs**0.5] * inputs)
    usual = np.append(usual, np.log([0.3, 0.1, 0.7, 0.1, 0.1, 1, 0.15]))

    def matern(u: Tensor, v: Tensor) -> Tensor:
        r = (
            (5 * (u.square().sum(1)[:, None] + v.square().sum(1) - 2 * u @ v.T))
            .clamp_min(1e-18)
            .sqrt()
        )
        return (1 + r + r * r / 3) * torch.exp(-r)

    def kernel(p: Tensor, u: Tensor, v: Tensor) -> Tensor:
        lengths, widths, sizes, (linear, quadratic, smooth, *_) = p.split([inputs] * 3 + [7])
        dot = u @ v.T / inputs
        total = (
            1
            + linear**2 * dot
            + (quadratic * dot) ** 2
            + smooth**2 * matern(u / lengths, v / lengths)
        )
        for i in range(inputs):  # on each input's distinct values, which is quicker
            (s, si), (t, ti) = (rows[:, i].unique(return_inverse=True) for rows in (u, v))
            total = (
                total
                + (sizes[i] ** 2 * torch.exp(-(((s[:, None] - t) / widths[i]) ** 2) / 2))[si][:, ti]
            )
        return total

    def covariance(p: Tensor) -> Tensor:
        offset, deviation, length, noise = p[-4:]
        total = kernel(p, a, a)
        total = total + (noise**2 + 1e-8 * total.diagonal()).diag()
        if groups is None:
            return total
        scaled = a / p[:inputs] / length
        return total + same * (offset**2 + deviation**2 * matern(scaled, scaled))

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = torch.tensor(values, requires_grad=True)
        matrix = covariance(logs.exp())
        factor = torch.linalg.cholesky(matrix.detach())
        inverse = torch.cholesky_inverse(factor)
        alpha = inverse @ target
        (slope,) = torch.autograd.grad(matrix, logs, (inverse - alpha.outer(alpha)) / 2)
        value = float(alpha @ target / 2 + factor.diagonal().log().sum())
        return value + ((values - usual) ** 2).sum() / 4.5, slope.numpy() + (values - usual) / 2.25

    found = minimize(objective, usual, jac=True, bounds=[(u - 6, u + 5) for u in usual], tol=1e-5)
    p = torch.tensor(found.x).exp()
    cross = kernel(p, b, a)
    solved = torch.linalg.solve(covariance(p), cross.T)
    own = p[-1] ** 2 + (groups is not None) * (p[-4] ** 2 + p[-3] ** 2)
    variance = kernel(p, b, b).diagonal() - (cross * solved.T).sum(1) + own
    return y.mean() + y.std() * (target @ solved).numpy(), y.std() * variance.sqrt().numpy()
