"""Simulated designed experiments, under the default settings."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import PolynomialFeatures

from annlab import Regressor
from annlab.data.designs import is_design, runs_of
from annlab.design import optimize


def central_composite(factors, centres=5):
    axes = 2 ** (factors / 4) * np.eye(factors)
    cube = list(product([-1, 1], repeat=factors))
    return np.vstack([cube, axes, -axes, np.zeros((centres, factors))])


def dome(x):
    return 70 - ((x - 0.3) ** 2) @ np.linspace(6, 11, x.shape[1]) + 2 * x[:, 0] * x[:, 1]


@pytest.mark.parametrize("factors", [2, 3, 4])
def test_a_dome_is_found_and_the_quadratic_scores_as_press(factors):
    rng, x = np.random.default_rng(factors), central_composite(factors)
    y = pd.Series(dome(x) + rng.normal(size=len(x)), name="y")
    model = Regressor(bounds="none").fit(x, y)
    inside = rng.uniform(-1, 1, (300, factors))
    assert np.sqrt(np.mean((model.predict(inside) - dome(inside)) ** 2)) < 1

    terms = PolynomialFeatures(2).fit_transform(x)
    hat = terms @ np.linalg.pinv(terms)
    press = np.mean(((y - hat @ y) / (1 - hat.diagonal())) ** 2)
    rivals = model.metrics_["baselines"]["y"]
    assert rivals["quadratic"]["mse"] == pytest.approx(press)
    assert rivals["gp"]["rmse"] < 0.3 * rivals["mean"]["rmse"] and "mlp" in rivals

    networks = Regressor(model="mlp", split="none").fit(x, y)
    assert dome(inside)[networks.predict(inside).argmax()] > dome(inside).max() - 1.5


def test_a_saturating_response_is_not_forced_into_a_quadratic():
    rng, x = np.random.default_rng(0), central_composite(3)
    inside = rng.uniform(-1, 1, (300, 3))
    y, truth = (50 + 45 * np.tanh(0.5 + rows @ [1.2, 0.7, 0.4]) for rows in (x, inside))
    model = Regressor(split="none").fit(x, y + rng.normal(size=len(x)))
    assert np.sqrt(np.mean((model.predict(inside) - truth) ** 2)) < 2


def test_the_corners_of_a_rotatable_design_are_outside_and_no_optimum_lies_there():
    rng, x = np.random.default_rng(0), pd.DataFrame(central_composite(3), columns=list("abc"))
    y = (50 + 5 * x.sum(axis=1) + rng.normal(0, 0.3, len(x))).rename("y")
    model = Regressor(split="kfold").fit(x, y).model_
    corner, cube = np.full((1, 3), 1.68), rng.uniform(-1, 1, (100, 3))
    assert model.domain.contains(cube).all() and not model.domain.contains(corner).any()
    best = optimize(model, 1, maximize="y")[list("abc")].iloc[0]
    assert best.tolist() == pytest.approx([1, 1, 1], abs=0.15)


def test_only_extra_repeats_are_runs_of_their_own():
    assert runs_of(np.array([0, 1, 2, 2, 2, 3])).tolist() == [0, 1, 2, 3, 4, 5]
    assert runs_of(np.array([0, 1, 2, 0, 1, 2])).tolist() == [0, 1, 2, 0, 1, 2]


def test_what_counts_as_a_design():
    x = central_composite(3)
    settings = np.unique(x, axis=0, return_inverse=True)[1]
    assert is_design(x, settings, None)
    assert is_design(np.tile(x, (4, 1)), np.tile(settings, 4), None)
    assert not is_design(x, settings, np.arange(len(x)) // 4)
    assert not is_design(np.random.default_rng(0).random(x.shape), np.arange(len(x)), None)
