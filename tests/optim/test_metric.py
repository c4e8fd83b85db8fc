import numpy as np
import pytest
import torch

from annlab.optim import metric
from annlab.optim.metric import UnitChange, squared_length
from annlab.optim.optimizers import Start, plain_lm
from annlab.optim.problem import input_moments, network_problem
from annlab.optim.systems import linearise
from annlab.optim.training import Stopping, mean_squared_error, train


@pytest.mark.parametrize("entries", [1, 10**9])
def test_a_step_is_measured_unit_by_unit(population, monkeypatch, entries):
    monkeypatch.setattr(metric, "RIDGE", 0)
    shape, weights, x, y = population(300, (4, 3), members=1)
    scale = y.abs()
    scale[:, 250:] = 0
    problem, step = network_problem(shape, x, y, scale, entries), (7 * weights).sin()
    residuals, jacobian = problem.evaluate(weights)
    system = linearise(residuals, jacobian())
    matrix = UnitChange(shape, input_moments(problem)).at(weights, system)

    rows = torch.cat((x[0, :250], torch.ones_like(y[0, :250])), 1) / 250**0.5
    (first, second, _), steps = shape.layers(weights), shape.layers(step)
    expected = steps[2].square().sum()
    for sums, changes in ((rows @ first[0], rows @ steps[0][0]), (second[0], steps[1][0])):
        for n, change in zip(sums.T, changes.T):
            expected += change @ change - (change @ n) ** 2 / (1 + n @ n)
    torch.testing.assert_close(squared_length(step, matrix)[0], expected)


def test_the_inputs_units_of_measure_do_not_change_the_descent(population):
    shape, weights, x, y = population(150)
    units, converted = x.new_tensor([1e3, 1e-2]), weights.clone()
    shape.layers(converted)[0][:, :2] /= units[:, None]
    errors = []
    for start, inputs in ((weights, x), (converted, x * units)):
        method = plain_lm(Start(network_problem(shape, inputs, y), start, shape), uphill=0)
        method.damping.value[:] = 10.0
        errors.append(train(method, Stopping(10)).errors)
    np.testing.assert_allclose(*errors, rtol=1e-6)


def test_constant_and_repeated_inputs_do_no_harm(population):
    shape, weights, x, _ = population(400, (20,))
    x[0, :, 1], x[1, :, 1], x[2, :, 1] = 0, 5, x[2, :, 0]
    problem = network_problem(shape, x, (2 * x[..., :1]).sin())
    assert (
        train(plain_lm(Start(problem, weights, shape), uphill=10), Stopping(60)).errors < 1e-6
    ).all()


def test_after_uphill_steps_the_best_weights_are_returned(population):
    shape, weights, x, y = population(100, (12,), members=8, noise=0.3)
    problem, seen = network_problem(shape, x, y), [[] for _ in weights]

    def watch(members, record):
        for member, error in zip(members, record["train"]):
            seen[member].append(error)

    outcome = train(plain_lm(Start(problem, weights, shape), uphill=10), Stopping(25), watch=watch)
    assert any(errors[-1] > min(errors) for errors in seen)
    np.testing.assert_allclose(mean_squared_error(problem, outcome.weights), [*map(min, seen)])
