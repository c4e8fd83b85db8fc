"""An input that is computed from others, as water/cement is, never parts from them."""

import numpy as np
import pandas as pd
import pytest
import torch

from annlab import explain
from annlab.constraints.moves import Moves


@pytest.fixture(scope="module")
def mixes():
    random = np.random.default_rng(0)
    cement, water, age = random.uniform([250, 140, 1], [500, 220, 90], (80, 3)).T
    x = pd.DataFrame({"ratio": water / cement, "cement": cement, "water": water, "age": age})
    return x.assign(y=20 / x.ratio + np.log(age))


@pytest.fixture
def spied(make, mixes):
    """A model that reads the ratio alone, and all the features that it has been asked about."""
    seen = []

    def function(x):
        seen.append(x.detach().numpy().T)
        return 20 / x[0] + torch.log(x[3])

    return make.formula(mixes.drop(columns="y"), function), seen


@pytest.mark.parametrize(
    "method", [explain.permutation, explain.shapley, explain.interactions, explain.surfaces]
)
def test_the_model_is_asked_only_about_rows_that_keep_the_ratio(spied, mixes, method):
    model, seen = spied
    method(model, mixes)
    ratio, cement, water, _ = np.vstack(seen).T
    assert ratio == pytest.approx(water / cement)


def test_parts_have_their_effect_through_the_ratio(spied, mixes):
    model, _ = spied
    slopes = explain.derivatives(model, mixes).groupby("input")["derivative"]
    assert slopes.get_group("cement").to_numpy() == pytest.approx(20 / mixes.water)
    assert slopes.get_group("water").to_numpy() == pytest.approx(-20 / mixes.ratio / mixes.water)

    held, profiles = explain.held_values(model), explain.profiles(model).groupby("input")
    water, ratio = profiles.get_group("water"), profiles.get_group("ratio")
    expected = 20 * held["cement"] / water.x + np.log(held["age"])
    assert water.predicted.to_numpy() == pytest.approx(expected)
    assert min(water.in_domain.mean(), ratio.in_domain.mean()) > 0.8


@pytest.mark.parametrize("at", [{"ratio": 0.4}, {"ratio": 0.4, "cement": 450}, {"water": 150}])
def test_held_values_keep_the_ratio(spied, at):
    held = explain.held_values(spied[0], at=at)
    assert {name: held[name] for name in at} == at
    assert held["ratio"] == pytest.approx(held["water"] / held["cement"])


def test_they_share_an_importance_but_not_a_regression(spied, mixes):
    model, _ = spied
    assert Moves.of(model).names == ["cement & water & ratio", "age"]
    assert "ratio in dataset.ignore" in Moves.of(model).notes()[-1]
    assert {"ratio", "cement", "water"} < set(explain.regression(model, mixes)["input"])


def test_a_mixture_that_shares_inputs_with_a_formula(make):
    x = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 80), columns=["a", "b", "c"])
    model = make.formula(x.assign(share=x.a / (x.a + x.b)), lambda f: f[3] + f[2])
    moves, row = Moves.of(model), np.array([[0.2, 0.3, 0.5, 0.4]])
    assert moves.assign(row, {0: 0.6})[0] == pytest.approx([0.6, 0.15, 0.25, 0.8])
    assert moves.assign(row, {2: 0.0})[0] == pytest.approx([0.4, 0.6, 0.0, 0.4])
    assert moves.assign(row, {3: 0.8})[0] == pytest.approx([0.6, 0.15, 0.25, 0.8])
    assert explain.derivatives(model).query("input == 'c'").derivative.values == pytest.approx(1)


def test_a_ratio_reaches_its_ends_when_one_part_alone_cannot(spied, mixes):
    moves, rows = Moves.of(spied[0]), mixes.drop(columns="y").to_numpy()
    for end in moves.limits[:, 0]:
        _, cement, water, _ = moves.assign(rows, {0: end}).T
        assert water / cement == pytest.approx(end)
