"""A Gaussian process's marginal likelihood, and the search for its best hyperparameters."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from annlab.nn.matrices import cholesky, gram_of, inverse_of

EVALUATIONS = 50
LONGEST = 1.0  # step in any variable
TOLERANCE = 0.05  # of the value: two steps in a row that gain less end the search


def negative_log_likelihood(
    y: Tensor, kernels: list[tuple[Tensor, Tensor]], terms: Tensor, noise: Tensor, logs: Tensor
) -> tuple[float, np.ndarray]:
    """-log p(y) but for a constant, and its slopes in the `logs` that the other parts depend on.

    K = 1 + terms terms' + diag(noise) + the sum of each variance times its kernel. The slope in K
    is W = (K^-1 - aa') / 2, with a = K^-1 y, and autograd takes it on from the parts of K.
    """
    with torch.no_grad():
        matrix = gram_of(terms.detach()[None])[0].add_(1)
        matrix.diagonal().add_(noise)
        for variance, kernel in kernels:
            matrix.add_(kernel, alpha=variance.item())
        factor = cholesky(matrix[None])
        if factor[0, 0, 0].isnan():
            return np.inf, np.zeros(len(logs))
        inverse = gram_of(inverse_of(factor).mT)[0]
        a, outputs = inverse @ y, y.shape[1]
        value = (a * y).sum() / 2 + outputs * factor[0].diagonal().log().sum()
        w = inverse.addmm_(a, a.T, beta=outputs / 2, alpha=-0.5)
    total = 2 * (terms * (w @ terms.detach())).sum() + noise @ w.diagonal()
    for variance, kernel in kernels:
        total = total + variance * (kernel.flatten() @ w.flatten())
    return value.item(), torch.autograd.grad(total, logs)[0].numpy()


def minimum(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    curvatures: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """By BFGS (Nocedal and Wright, 2006). `function` gives its value, maybe infinite, and slopes.

    Told rough `curvatures`, it needs three quarters of the evaluations of SciPy's L-BFGS-B, whose
    import alone lasts as long as a small table's tuning.
    """
    point, (value, slopes), inverse = start, function(start), np.diag(1 / curvatures)
    length, calm = 1.0, 0
    for _ in range(EVALUATIONS):
        free = np.clip(point - 1e-6 * np.sign(slopes), *bounds) != point
        step = -(inverse @ (slopes * free)) * free
        step *= length / max(np.abs(step).max() / LONGEST, 1)
        step = np.clip(point + step, *bounds) - point
        after, new_slopes = function(point + step)
        change = new_slopes - slopes
        if np.isfinite(after) and (bend := step @ change) > 1e-12:
            turn = np.eye(len(point)) - np.outer(step, change) / bend
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / bend
        calm = calm + 1 if abs(value - after) < TOLERANCE else 0
        if after < value:
            point, value, slopes, length = point + step, after, new_slopes, 1.0
        else:
            length /= 2
        if calm == 2:
            break
    return point
