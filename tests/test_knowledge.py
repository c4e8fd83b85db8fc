"""`dataset.increasing`, `.decreasing` and `.known`, on simulated tables."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize

import annlab
from annlab.fitting.monotone import _shortest
from annlab.model.file import save_model
from annlab.nn.architecture import Architecture
from annlab.optim.hinges import Falls, HingeProblem
from annlab.settings.errors import UserError

START = "c = c0 where t = 0"


def decay(count=50, noise=1.5, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform([0, 10, 20], [90, 30, 60], (count, 3)), columns=["t", "c0", "T"])
    return x, (x.c0 * np.exp(-x.t * x["T"] / 600) + rng.normal(0, noise, count)).rename("c")


def fitted(x, y, **settings):
    return annlab.Regressor(**{"split": "none", "inputs": "all"} | settings).fit(
        x, y, groups="none"
    )


def rise(model, x, y, name, target=0):
    """The most that the prediction rises along random lines, over the target's range."""
    starts = np.random.default_rng(5).uniform(x.min(), x.max(), (300, x.shape[1]))
    grid = pd.DataFrame(starts.repeat(80, axis=0), columns=x.columns)
    grid[name] = np.tile(np.linspace(x[name].min(), x[name].max(), 80), 300)
    lines = model.predict(grid).reshape(300, 80, -1)[..., target]
    return (lines - np.minimum.accumulate(lines, axis=1)).max() / np.ptp(y)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "gp"},
        {"model": "quadratic"},
        {"model": "mlp", "known": START},
        {"hidden": 8, "members": 1, "optimizer": "trainlm", "split": "matlab", "bounds": "none"},
        {"model": "gp", "derived": {"dose": "t * T"}},
    ],
    ids=str,
)
def test_the_prediction_never_turns_back(settings):
    x, y = decay()
    model = fitted(x, y, decreasing=["t", "T"], **settings)
    free = fitted(x, y, **settings)
    assert max(rise(free, x, y, name) for name in "tT") > 2e-3
    assert max(rise(model, x, y, name) for name in "tT") < 1e-3
    new, truth = decay(500, 0, 1)
    assert np.std(model.predict(new) - truth) < 1.5 * np.std(free.predict(new) - truth)


def test_a_line_with_the_wrong_slope_becomes_level():
    x, y = decay()
    model = fitted(x, y, model="linear", increasing="t")
    ends = model.predict(pd.DataFrame({"t": [0, 90], "c0": 20, "T": 40}))
    assert 0 <= ends[1] - ends[0] < 0.01 * np.ptp(y)


@pytest.mark.parametrize("shared", [False, True])
def test_each_target_has_its_own_directions(shared):
    x, y = decay()
    both = pd.DataFrame({"c": y, "made": x.c0 - y})
    model = fitted(x, both, hidden=4, shared=shared, decreasing={"c": "t"}, known=[START])
    assert rise(model, x, y, "t") < 1e-3
    assert rise(model, x, y, "t", target=1) > 0.3
    assert model.predict(pd.DataFrame({"t": [0], "c0": 17, "T": 30}))[0, 0] == 17


def test_known_values_hold_in_the_stored_model_and_close_the_interval(tmp_path):
    x, y = decay()
    model = fitted(x, y, model="gp", split="auto", known=[START, "c = -1 where t = 200"])
    save_model(model.model_, tmp_path)
    rows = pd.DataFrame({"t": [0, 200, 30], "c0": 23.5, "T": 31})
    lower, upper = annlab.load(tmp_path).predict_interval(rows)
    assert [*lower[:2], *upper[:2]] == pytest.approx([23.5, -1, 23.5, -1], abs=1e-9)
    assert upper[2] - lower[2] > 4


def test_knowledge_holds_for_rows_with_blanks():
    x, y = decay(80)
    x.loc[::5, "T"] = np.nan
    model = fitted(x, y, model="gp", known=START, decreasing="t")
    curve = model.predict(pd.DataFrame({"t": np.linspace(0, x.t.max()), "c0": 20, "T": np.nan}))
    assert curve[0] == 20 and np.diff(curve).max() < 1e-3 * np.ptp(y)


def test_each_stage_is_the_score_of_a_run_with_those_declarations():
    (x, y), declared = decay(), {}
    stages = {"derived": {"derived": {"k": "exp(-t / 15)"}}, "known": {"known": START}}
    scores = {}
    for stage, more in ({"nothing": {}} | stages | {"directions": {"decreasing": "t"}}).items():
        declared |= more
        model = fitted(x, y, model="quadratic", split="auto", **declared)
        scores[stage] = model.metrics_["targets"]["c"]["cv"]["rmse"]
    found = {stage: each["rmse"] for stage, each in model.metrics_["declared"]["c"].items()}
    assert found == pytest.approx(scores)
    assert any(f"{scores['nothing']:.3g} with nothing declared" in f for f in model.run_.findings)
    assert "denials" not in model.metrics_


def test_rows_that_deny_a_known_value_are_named():
    x, y = decay(noise=0.2)
    x.loc[:5, "t"], y[:6] = 0, x.c0[:6] + np.array([0.1, -0.1, 6, 0, 0.2, -7])
    with pytest.warns(UserWarning, match="contradict 'c = c0 where t = 0'.* rows 3, 6"):
        fitted(x, y, model="gp", known=START)


def test_the_direction_that_rows_deny_is_named():
    with pytest.warns(UserWarning, match="contradict that c rises with t beyond"):
        fitted(*decay(noise=0.2), model="gp", increasing=["t", "c0"])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"increasing": "time"}, "Unknown numeric input in dataset.increasing 'time'"),
        ({"increasing": {"y": "t"}}, "Unknown target in dataset.increasing"),
        ({"increasing": "t", "decreasing": ["t"]}, "in both"),
        ({"known": "c = 1"}, "does not say where"),
        ({"known": "c = co where t = 0"}, "Unknown name 'co'. Choose from: t, c0, T"),
        ({"known": "c = 1 / t where t = 0"}, "no finite value"),
        ({"known": [START, "c = 1 where t = 0"]}, "Keep one"),
        ({"increasing": "t", "model": torch.nn.Linear}, "cannot be kept monotone"),
    ],
)
def test_a_mistake_is_named(settings, words):
    with pytest.raises(UserError, match=words):
        fitted(*decay(), **settings)


def test_the_hinges_jacobian_is_that_of_finite_differences():
    torch.manual_seed(0)
    shape = Architecture((3, 4, 2), ("tanh", "linear"))
    sizes = (1, 2, 9, 3), (1, 2, 9, 2), (1, 9, 2), (1, shape.size), (1, shape.size)
    *falls, weights, step = (torch.randn(size, dtype=torch.float64) for size in sizes)
    problem = HingeProblem(shape, Falls(*falls))
    residuals, jacobian = problem.evaluate(weights)
    slopes = (problem.residuals(weights + 1e-7 * step) - residuals) / 1e-7
    assert 0 < residuals.count_nonzero() < residuals.numel()
    assert jacobian().times(step).numpy() == pytest.approx(slopes.numpy(), abs=1e-4)


def test_the_shortest_change_is_that_of_a_general_solver():
    rng = np.random.default_rng(0)
    rates, wanted = rng.normal(size=(8, 12)), rng.normal(size=8)
    limit = {"type": "ineq", "fun": lambda u: rates @ u - wanted}
    slow = minimize(lambda u: u @ u, np.zeros(12), constraints=limit, tol=1e-12).x
    assert _shortest(torch.tensor(rates), torch.tensor(wanted))[0].numpy() == pytest.approx(
        slow, abs=1e-5
    )


def test_a_value_that_is_known_in_every_row_is_refused():
    x, y = decay()
    with pytest.raises(UserError, match="every row"):
        fitted(x.assign(t=0.0), y, known=START)
