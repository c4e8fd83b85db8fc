from copy import deepcopy

import pytest
import torch
from torch import nn

import annlab
from annlab.nn.sequential import recognise


@pytest.fixture
def data(device):
    torch.manual_seed(0)
    x = torch.rand(80, 2, device=device) * 2 - 1
    return x, torch.sin(2 * x[:, :1]) * x[:, 1:]


def network(x, activation=nn.Tanh, units=8):
    return nn.Sequential(nn.Linear(2, units), activation(), nn.Linear(units, 1)).to(x.device)


def error(module, x, y):
    return (module(x) - y).square().mean().item()


@pytest.mark.parametrize("activation", [nn.Tanh, nn.Sigmoid, nn.SiLU])
def test_a_module_is_trained_in_place_until_the_goal(data, activation):
    module = network(data[0], activation)
    assert (recognise(module) is None) == (activation is nn.SiLU)
    fit = annlab.fit_least_squares(module, *data, goal=1e-5)
    assert 1e-7 < fit.mse <= 1e-5
    assert error(module, *data) == pytest.approx(fit.mse, rel=0.02)
    assert "goal" in fit.reason
    assert module[0].weight.dtype == torch.float32


def test_a_list_of_any_shapes_trains_as_each_would_alone(data):
    x, y = data
    modules = [network(x), network(x, nn.SiLU), network(x, units=3), network(x)]
    twins = deepcopy(modules)
    fits = annlab.fit_least_squares(modules, x, y[:, 0], max_epochs=10)
    for module, twin, fit in zip(modules, twins, fits):
        assert annlab.fit_least_squares(twin, x, y, 10).mse == pytest.approx(fit.mse, rel=1e-4)
        assert error(module, x, y) == pytest.approx(fit.mse, rel=1e-3)


def test_modules_of_two_precisions_train_together(data):
    x, y = data
    single, double = network(x), network(x).double()
    fits = annlab.fit_least_squares([single, double], x, y, max_epochs=10)
    errors = error(single, x, y), error(double, x.double(), y)
    assert errors == pytest.approx([fit.mse for fit in fits], rel=1e-3)


def test_frozen_parameters_stay(data):
    module = network(data[0])
    frozen, before = module[0].weight.requires_grad_(False).clone(), error(module, *data)
    with torch.no_grad():
        annlab.fit_least_squares(module, *data, max_epochs=20)
    assert torch.equal(module[0].weight, frozen)
    assert error(module, *data) < before / 5


def test_a_linear_layer_gives_ordinary_least_squares(data):
    x, y = (values.double() for values in data)
    module = nn.Linear(2, 1, bias=False).to(x)
    annlab.fit_least_squares(module, x, y)
    torch.testing.assert_close(module.weight.T, torch.linalg.lstsq(x, y).solution)


@pytest.mark.parametrize("activation", [nn.Tanh, nn.SiLU])
def test_mismatched_data_are_refused(data, activation):
    x, y = data
    for bad in (y[:-1], y.repeat(1, 2), y * torch.nan):
        with pytest.raises(annlab.UserError):
            annlab.fit_least_squares(network(x, activation), x, bad)


@pytest.mark.parametrize(("offset", "spread"), [(0, 1), (1e6, 1), (0, 1e-6), (0, 1e25)])
def test_single_precision_never_shows_in_the_result(device, offset, spread):
    """An exact law is fitted far below float32's rounding, whatever the target's size."""
    torch.manual_seed(0)
    x = torch.randn(3000, 20, dtype=torch.float64, device=device)
    y = offset + spread * x.sum(1, keepdim=True)
    module = nn.Sequential(nn.Linear(20, 1)).to(x)
    fit = annlab.fit_least_squares(module, x, y)
    assert error(module, x, y) ** 0.5 < 1e-13 * (offset + spread)
    assert fit.epochs < 100
