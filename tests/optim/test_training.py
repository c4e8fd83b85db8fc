from threading import Event

import numpy as np
import pytest
import torch

from annlab.fitting.choose import optimizer_of
from annlab.optim import shortcuts
from annlab.optim.optimizers import Start
from annlab.optim.problem import network_problem
from annlab.optim.training import Stop, Stopping, mean_squared_error, train
from annlab.settings.training import OptimizerSettings, Settings

NAMES = ["bayes", "lm", "gauss_newton", "scg", "adam", "trainlm", "trainbr"]


def run(name, shape, weights, x, y, stopping, scale=None, **options):
    problem = network_problem(shape, x, y, scale)
    optimizer = optimizer_of(Settings(optimizer=OptimizerSettings(name)))
    method = optimizer.method(Start(problem, weights, shape, learning_rate=0.05))
    return train(method, stopping, **options)


@pytest.mark.parametrize("name", NAMES)
def test_every_optimizer_gets_down_to_the_noise(population, name):
    shape, weights, x, y = population(150, (8,))
    outcome = run(name, shape, weights, x, y, Stopping(600 if name in ("scg", "adam") else 100))
    errors = mean_squared_error(network_problem(shape, x, y), outcome.weights)
    assert np.median(errors) < 1.5 * 0.05**2
    np.testing.assert_allclose(outcome.errors, errors)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("rows", [20, 60])
def test_a_member_trains_as_it_would_alone(population, name, rows):
    """Also when it is padded to the others' length, and when they leave the batch before it."""
    shape, weights, x, y = population(rows)
    scale = torch.ones_like(y)
    scale[1, -5:] = 0
    together = run(name, shape, weights, x, y, Stopping(12, goal=np.array([0.3, 0, 0.1])), scale)
    alone = run(name, shape, weights[1:2], x[1:2, :-5], y[1:2, :-5], Stopping(12))
    torch.testing.assert_close(together.weights[1], alone.weights[0], rtol=0, atol=1e-5)
    assert together.epochs[0] < together.epochs[1] == alone.epochs[0]


@pytest.mark.parametrize("name", NAMES)
def test_a_hopeless_member_stops_and_harms_no_other(population, name):
    shape, weights, x, y = population(30)
    weights[0, 3], x[2] = torch.nan, x[2] * 1e200
    outcome = run(name, shape, weights, x, y, Stopping(30))
    assert outcome.stops[0] == Stop.NOT_FINITE
    assert outcome.errors[1] < 0.2
    assert outcome.weights[1:].isfinite().all()


def test_a_singular_system_raises_the_damping_until_the_error_vanishes(population):
    shape, weights, x, y = population(5, (30,))
    outcome = run("lm", shape, weights, x.repeat(1, 40, 1), y.repeat(1, 40, 1), Stopping(10**9))
    assert (outcome.errors < 1e-20).all()


def test_validation_stops_training_and_restores_the_best_weights(population):
    shape, weights, x, y = population(60, (20,), noise=0.4)
    held, seen = network_problem(shape, x[:, 30:], y[:, 30:]), [[], [], []]

    def watch(members, record):
        for member, error in zip(members, record["validation"]):
            seen[member].append(error)

    options = {"subsets": {"validation": held}, "watch": watch}
    outcome = run("lm", shape, weights, x[:, :30], y[:, :30], Stopping(max_fail=4), **options)
    assert outcome.stops == [Stop.VALIDATION] * 3
    assert (outcome.epochs - outcome.best_epochs == 4).all()
    np.testing.assert_allclose(mean_squared_error(held, outcome.weights), [min(s) for s in seen])


def test_the_evidence_keeps_a_large_network_from_fitting_noise(population):
    shape, weights, x, y = population(80, (20,), noise=0.3)
    assert np.allclose(
        run("bayes", shape, weights, x, y, Stopping(80)).errors ** 0.5, 0.27, atol=0.07
    )
    assert (run("lm", shape, weights, x, y, Stopping(80)).errors ** 0.5 < 0.15).all()


def test_an_interruption_keeps_the_best_so_far(population):
    interrupt = Event()

    def watch(members, record):
        if record["epoch"].min() == 5:
            interrupt.set()

    outcome = run("lm", *population(60), Stopping(), watch=watch, interrupt=interrupt)
    assert outcome.stops == [Stop.INTERRUPTED] * 3
    assert (outcome.errors < 0.2).all()


def test_single_precision_gives_way_before_it_costs_accuracy(population, monkeypatch):
    exact = population(1000, (12,), members=12, noise=0)
    mixed = run("lm", *exact, Stopping(120)).errors
    monkeypatch.setattr(shortcuts, "LEAST_WORK", np.inf)
    double = run("lm", *exact, Stopping(120)).errors
    assert np.median(double) < 1e-6
    assert (mixed != double).all()
    assert np.exp(np.log(mixed / double).mean()) < 3, mixed / double


def test_a_sampled_gram_gives_way_before_it_costs_accuracy(population, monkeypatch):
    """Even where every other row is of another kind, so that a sample misleads."""
    shape, weights, x, y = population(4000, (6,), members=5)
    x[:, ::2, 1] = 0
    y = torch.sin(2 * x[..., :1]) + 0.5 * x[..., 1:] ** 2 + 0.05 * torch.sin(1e4 * y)
    sampled = run("lm", shape, weights, x, y, Stopping(50)).errors
    monkeypatch.setattr(shortcuts, "SAMPLE_PER_WEIGHT", 10**9)
    whole = run("lm", shape, weights, x, y, Stopping(50)).errors
    assert (sampled != whole).all()
    assert np.median(sampled) == pytest.approx(np.median(whole), rel=0.02)
