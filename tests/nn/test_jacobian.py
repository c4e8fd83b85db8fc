import numpy as np
import pytest
import torch

from annlab.nn.architecture import FUNCTIONS, Architecture
from annlab.nn.initial import random_weights
from annlab.nn.mlp import MLP
from annlab.optim.problem import NetworkProblem
from annlab.settings.activations import ACTIVATIONS


def close(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-10)


def test_every_named_activation_has_a_function():
    assert set(FUNCTIONS) == set(ACTIVATIONS)


@pytest.mark.parametrize("activation", FUNCTIONS)
@pytest.mark.parametrize("hidden", [(), (1,), (5,), (4, 3), (2, 5, 3)])
@pytest.mark.parametrize("outputs", [1, 3])
def test_the_per_layer_jacobian_and_its_products_match_jacrev(activation, hidden, outputs):
    rng = np.random.default_rng(0)
    shape = Architecture((3, *hidden, outputs), (activation,) * (len(hidden) + 1))
    weights = torch.tensor(np.stack([random_weights(shape, rng) for _ in range(2)]))
    x, y, scale = (torch.tensor(rng.normal(size=(2, 7, n))) for n in (3, outputs, outputs))

    def residuals(w, x, y, scale):
        for (inputs, units), part in zip(shape.shapes, w.split(shape.counts)):
            layer = part.view(inputs, units)
            x = FUNCTIONS[activation](x @ layer[:-1] + layer[-1])
        return ((x - y) * scale).T.flatten()

    found, request = NetworkProblem(shape, x, y, scale).evaluate(weights)
    jacobian = request()
    whole = torch.stack([torch.func.jacrev(residuals)(*each) for each in zip(weights, x, y, scale)])
    close(found, torch.stack([residuals(*each) for each in zip(weights, x, y, scale)]))
    close(((MLP.of(shape).holding(weights)(x) - y) * scale).mT.flatten(1), found)
    close(jacobian.transposed(), whole.mT)
    close(jacobian.gram(torch.float64), whole.mT @ whole)
    close(jacobian.kernel(), whole @ whole.mT)
    vectors = torch.tensor(rng.normal(size=(2, 4, shape.size)))
    close(jacobian.times_many(vectors), vectors @ whole.mT)
    close(jacobian.times(weights), (whole @ weights[..., None])[..., 0])
    close(jacobian.transposed_times(found), (found[:, None] @ whole)[:, 0])
