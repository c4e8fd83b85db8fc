"""Simulated tables on which a candidate would mislead."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch

from annlab import Regressor, explain, read_table
from annlab.data import builtin
from annlab.data.builtin import BUILTIN
from annlab.fitting.population import Population
from annlab.fitting.screening import screened
from annlab.nn.gaussian_process import _Matern
from annlab.nn.mlp import MLP
from annlab.nn.polynomial import Quadratic


def subjects(rng, count):
    """Each has its own level, which its recorded traits do not tell."""
    traits = pd.DataFrame(rng.uniform(1, 2, (count, 3)), columns=["age", "height", "mass"])
    x = traits.loc[traits.index.repeat(10)].assign(time=np.tile(np.arange(10.0), count))
    curve = 80 * np.exp(-x["time"].to_numpy() / 4)
    y = curve * rng.lognormal(0, 0.25, count)[x.index] + rng.normal(0, 0.3, len(x))
    return x.reset_index(drop=True), y, x.index.to_numpy(), curve


def test_new_subjects_are_predicted_near_the_usual_curve():
    """Networks that are weighed by their errors on single rows reach 1.6 here."""
    ratios = []
    for rng in map(np.random.default_rng, range(5)):
        (x, y, groups, _), (new, measured, _, usual) = subjects(rng, 14), subjects(rng, 100)
        predicted = Regressor(split="none").fit(x, y, groups=groups).predict(new)
        ratios.append(np.linalg.norm(predicted - measured) / np.linalg.norm(usual - measured))
    assert np.mean(ratios) < 1.5


def test_a_quadratic_that_explodes_between_the_rows_gets_no_weight():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 1)) + rng.normal(0, 1e-3, (60, 2))
    y = x[:, 0] ** 2 + rng.normal(0, 0.2, 60)
    model = Regressor(split="none", inputs="all").fit(x, y).model_
    assert not model.weight_of(Quadratic).any()


def test_the_kernel_has_the_gradient_of_its_values():
    a, b = torch.tensor(np.random.default_rng(0).normal(size=(2, 5, 3)), requires_grad=True)
    assert torch.autograd.gradcheck(_Matern.apply, (a, b))


def test_a_gaussian_process_does_not_wiggle_between_the_ages_that_were_tested():
    table = BUILTIN["concrete"].table()
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = Regressor(model="gp", split="none").fit(x, y)
    ages = np.arange(7.0, 91)
    curves = model.predict(x.loc[x.index[::50].repeat(84)].assign(age_d=np.tile(ages, 21)))
    curves = curves.reshape(21, 84)
    assert np.median((np.maximum.accumulate(curves, axis=1) - curves).max(axis=1)) < 0.3


def test_the_bounded_process_levels_off_where_the_other_goes_on():
    x = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (60, 2)), columns=["a", "b"])
    y, far = 3 * x.a + np.sin(3 * x.b), pd.DataFrame({"a": [0.5, 10, 20], "b": 0})
    settings = {"split": "none", "inputs": "all"}
    bounded, usual = (
        Regressor(model=m, **settings).fit(x, y).predict(far) for m in ("bounded_gp", "gp")
    )
    np.testing.assert_allclose([bounded[0], usual[0]], 1.5, atol=0.02)
    assert abs(bounded[2] - bounded[1]) < 0.01 and bounded[2] < 6 and usual[2] > 30


def test_a_designs_plane_is_not_bent_by_its_noise():
    grid = np.stack(np.meshgrid(*[[-1.0, 0, 1]] * 3), -1).reshape(-1, 3)
    x = pd.DataFrame(np.vstack([grid[np.abs(grid).sum(1) == 2], np.zeros((5, 3))]) * 10 + 50)
    x, errors = x.add_prefix("x"), {"auto": [], "quadratic": []}
    new = pd.DataFrame(np.random.default_rng(9).uniform(40, 60, (200, 3)), columns=x.columns)
    for seed in range(6):
        y = x @ [1.5, 1, 0.5] + np.random.default_rng(seed).normal(size=len(x))
        for name, found in errors.items():
            model = Regressor(model=name, split="none", inputs="all").fit(x, y)
            found.append(np.mean((model.predict(new) - new @ [1.5, 1, 0.5]) ** 2))
    assert np.mean(errors["auto"]) < 0.9 * np.mean(errors["quadratic"])


def test_concrete_is_explained_at_a_usual_mix_and_its_binders_add_strength():
    table = read_table(Path(builtin.__file__).with_name("concrete.csv"))[::3]
    x, y = table.iloc[:, :8], table["compressive_strength_mpa"]
    model = Regressor(model="gp", folds=2).fit(x, y).model_
    held = explain.held_values(model, x)
    assert held["age_d"] == 28 and 25 < model.predict(held)[0] < 45
    slopes = explain.derivatives(model, x).query("input == 'slag_kg_m3' and x == 0").derivative
    assert (slopes > 0).mean() > 0.9


def test_a_wild_draw_is_shrunk_and_a_tame_one_is_not():
    x, y = (torch.linspace(-1, 1, 50, dtype=torch.float64)[:, None] for _ in range(2))
    draws = np.array([[0, 40], [0, 0.05]], np.float32)  # of the constant alone
    member = SimpleNamespace(subsets={"train": (x, y, None)}, weights=np.ones(2), draws=draws)
    found = Population(None, MLP(1, 1, [], ["linear"]), None, None, [member])._draws()
    np.testing.assert_allclose(found[0, :, 1], [0.3 * y.std(), 0.05], rtol=1e-5)


def test_three_inputs_are_found_among_three_hundred():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (400, 300))
    y = 2 * x[:, 7] + 2 * x[:, 40] ** 2 + np.sin(2 * x[:, 99]) + rng.normal(0, 0.05, 400)
    assert np.flatnonzero(screened(x[:100], y[:100])).tolist() == [7, 40, 99]
    assert not screened(x, rng.normal(size=400)).any()
    model = Regressor(split="none", inputs="all").fit(x[:100], y[:100], groups="none")
    assert model.score(x[100:], y[100:]) > 0.95


def test_a_family_with_only_a_trace_of_weight_is_saved_as_one_member():
    levels = np.array([(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1)] + [(0, 0)] * 4, float)
    x, noise = pd.DataFrame(levels, columns=["a", "b"]), np.random.default_rng(0).normal(size=13)
    model = Regressor(split="none").fit(x, 80 - 9 * x.a**2 - 6 * x.b**2 + x.a + 0.1 * noise).model_
    networks = np.concatenate([e.ensemble_weights for e in model.ensembles if e.is_network])
    assert len(networks) == 1 and 0 < networks[0] < 0.002
    assert np.isclose(sum(e.ensemble_weights.sum() for e in model.ensembles), 1)
