import numpy as np
import pytest
import torch

from annlab.nn.architecture import Architecture
from annlab.nn.initial import random_weights

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=no_gpu)])
def device(request):
    return request.param


@pytest.fixture
def population(device):
    """Makes an architecture, weights, x and y; each member has its own rows of a smooth law."""

    def make(rows, hidden=(6,), outputs=1, members=3, noise=0.05):
        rng = np.random.default_rng(0)
        shape = Architecture((2, *hidden, outputs), ("tanh",) * len(hidden) + ("linear",))
        weights = np.stack([random_weights(shape, rng) for _ in range(members)])
        x = rng.uniform(-1.5, 1.5, (members, rows, 2))
        y = np.sin(2 * x[..., :1] + np.arange(outputs)) + 0.5 * x[..., 1:] ** 2
        y += rng.normal(0, noise, y.shape)
        return shape, *(torch.tensor(values, device=device) for values in (weights, x, y))

    return make
