import numpy as np
import torch

from annlab.nn.architecture import Architecture
from annlab.optim.evidence import Evidence, Prior
from annlab.optim.problem import network_problem
from annlab.optim.systems import linearise


def test_an_update_follows_mackays_formulas():
    """On a network small enough to write J, and each variance, out in full."""
    rng = np.random.default_rng(0)
    shape, rows = Architecture((2, 3, 1), ("tanh", "linear")), 40
    x, y = torch.tensor(rng.normal(size=(rows, 2))), torch.tensor(rng.normal(size=(1, rows, 1)))
    weights, problem = torch.tensor(rng.normal(size=(1, shape.size))), network_problem(shape, x, y)
    evidence = Evidence((2, 3), Prior(input_strength=0.4, smoothing=1.5, caution=1.2), weights)
    before = evidence.penalty[0].numpy()
    residuals, jacobian = problem.evaluate(weights)
    evidence.update(linearise(residuals, jacobian()), weights, problem.count, np.ones(1, bool))

    j = torch.autograd.functional.jacobian(lambda w: problem.residuals(w[None])[0], weights[0])
    w, j = weights[0].numpy(), j.numpy()
    gamma = 1 - before * np.diag(np.linalg.inv(j.T @ j + np.diag(before)))
    noise = residuals.square().sum().item() / (rows - 1.2 * gamma.sum())
    variance = np.full(shape.size, common := (w @ w + 0.01 * 0.1) / (gamma.sum() + 0.01))
    for own in (slice(0, 3), slice(3, 6)):  # each input's weights
        variance[own] = (w[own] @ w[own] + 0.4 * common) / (gamma[own].sum() + 0.4) / 1.5
    np.testing.assert_allclose(evidence.penalty[0], noise / variance, rtol=1e-9)
    np.testing.assert_allclose(evidence.effective, gamma.sum())
