import numpy as np
import pytest
import scipy.optimize
import torch

from annlab.nn.likelihood import minimum, negative_log_likelihood


def parts(logs, x):
    length, variance, slope, noise = logs.exp()
    kernel = torch.exp(-(((x - x.T) / length) ** 2))
    return [(variance, kernel)], slope * x, noise * (1 + x[:, 0] ** 2)


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    x = torch.tensor(rng.uniform(-2, 2, (70, 1)))
    return x, torch.cat([x.sin(), x.square()], 1) + torch.tensor(rng.normal(0, 0.1, (70, 2)))


def test_the_likelihood_and_its_slopes_are_those_of_a_normal_distribution(rows):
    (x, y), logs = rows, torch.tensor([0.2, -0.5, 0.3, -3.0]).double().requires_grad_()
    value, slopes = negative_log_likelihood(y, *parts(logs, x), logs)

    [(variance, kernel)], terms, noise = parts(logs, x)
    covariance = 1 + variance * kernel + terms @ terms.T + noise.diag()
    expected = -torch.distributions.MultivariateNormal(0 * noise, covariance).log_prob(y.T).sum()
    assert value + y.numel() * np.log(2 * np.pi) / 2 == pytest.approx(expected.item())
    np.testing.assert_allclose(slopes, torch.autograd.grad(expected, logs)[0])


@pytest.mark.parametrize("lowest", [-8.0, -2.0])  # the second keeps the noise from its best
def test_the_search_ends_where_scipys_does(rows, lowest):
    def function(values):
        logs = torch.tensor(values, requires_grad=True)
        return negative_log_likelihood(rows[1], *parts(logs, rows[0]), logs)

    start, bounds = np.zeros(4), (np.full(4, lowest), np.full(4, 3.0))
    found = minimum(function, start, np.array([10.0, 3, 3, 70]), bounds)
    best = scipy.optimize.minimize(function, start, jac=True, bounds=[*zip(*bounds)])
    assert function(found)[0] < best.fun + 0.3
    assert found.min() >= lowest


def test_the_search_steps_back_from_where_there_is_no_value():
    def function(point):
        return (50 * (point[0] - 0.4) ** 2 if point[0] < 0.45 else np.inf), 100 * (point - 0.4)

    found = minimum(function, np.zeros(1), np.ones(1), (np.full(1, -5.0), np.full(1, 5.0)))
    assert found[0] == pytest.approx(0.4, abs=0.03)
