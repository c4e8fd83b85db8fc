from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from annlab.design import optimize
from annlab.settings.errors import UserError

FIBRE, STRENGTH = "Fibre (kg)", "Strength (MPa)"


@pytest.fixture(scope="module")
def grid(mixes):
    """Every allowed mix on a fine grid: the slow and obvious search."""
    fibre, cement = np.linspace(mixes.domain.low[:2], mixes.domain.high[:2], 60).T
    rows = product(fibre, cement, [7, 28, 90], ["flat", "hooked", "None"])
    return mixes.predict_table(pd.DataFrame(rows, columns=mixes.encoding.names)).query("in_domain")


@pytest.mark.parametrize(("key", "sign"), [("maximize", 1), ("minimize", -1)])
def test_beats_a_grid(mixes, grid, key, sign):
    found = sign * optimize(mixes, **{key: "strength"})[f"{STRENGTH}_predicted"]
    assert found[0] >= (sign * grid[f"{STRENGTH}_predicted"]).max() - 1e-2
    assert found.is_monotonic_decreasing


def test_limits_hold_at_the_cautious_end_and_no_more(mixes, grid):
    found = optimize(mixes, maximize="fibre", at_least={"strength": 40}, at_most={"cost": 101})
    allowed = grid[(grid[f"{STRENGTH}_lower"] >= 40) & (grid["cost_upper"] <= 101)]
    assert allowed[FIBRE].max() <= found[FIBRE][0] < grid[FIBRE].max()
    again = mixes.predict_table(found[mixes.encoding.names])
    pd.testing.assert_frame_equal(found.drop(columns="chance"), again)
    assert (again[f"{STRENGTH}_lower"] >= 40).all() and (again["cost_upper"] <= 101).all()
    assert again["in_domain"].all() and set(again["age"]) <= {7, 28, 90}


def test_less_caution_buys_more(mixes):
    asked = {"maximize": "fibre", "at_least": {"strength": 45}}
    careful, bolder, bold = (
        optimize(mixes, 1, **asked, **more) for more in ({}, {"level": 0.5}, {"cautious": False})
    )
    assert careful[FIBRE][0] < bolder[FIBRE][0] < bold[FIBRE][0]
    assert 45 <= bold[f"{STRENGTH}_predicted"][0] < 45.05


def test_candidates_are_distinct_and_repeatable(mixes):
    found = optimize(mixes, 8, maximize="strength")
    features = mixes.encoding.encode(found) / (mixes.domain.high - mixes.domain.low)
    assert len(found) == 8
    assert min(np.abs(a - b).max() for a, b in combinations(features, 2)) >= 0.1
    pd.testing.assert_frame_equal(found, optimize(mixes, 8, maximize="strength"))


def test_hits_several_values(mixes):
    found = optimize(mixes, hit={"strength": 33, "cost": 90})
    assert len(found) > 1
    np.testing.assert_allclose(found[f"{STRENGTH}_predicted"], 33, atol=0.02)
    np.testing.assert_allclose(found["cost_predicted"], 90, atol=0.03)


def test_fixed_and_bounded_inputs(mixes):
    fix = {"AGE": 30, "shape": ["Flat", "None"]}
    found = optimize(mixes, maximize="strength", fix=fix, at_most={"cement": 412.3456})
    assert set(found["age"]) == {30} and set(found["shape"]) <= {"flat", "None"}
    assert found["cement"].max() == 412.3456


def test_levels_can_be_freed(mixes):
    asked = {"maximize": "age", "at_most": {"age": 60}}
    assert optimize(mixes, 1, **asked)["age"][0] == 28
    assert optimize(mixes, 1, **asked, continuous="age")["age"][0] == 60


def test_everything_fixed_is_one_prediction(mixes):
    fix = {FIBRE: 5.0, "cement": 400.0, "age": 28.0, "shape": "flat"}
    pd.testing.assert_frame_equal(
        optimize(mixes, maximize="strength", fix=fix), mixes.predict_table(fix)
    )


def test_stays_out_of_an_empty_corner_unless_told(corner):
    inside = optimize(corner, maximize="y")
    assert inside["in_domain"].all() and 1.35 < inside["y_predicted"][0] < 1.6
    beyond = optimize(corner, 1, maximize="y", extrapolate=True, at_most={"a": 1.2})
    assert beyond["a"][0] == 1.2 and not beyond["in_domain"][0]
    assert "outside the model's domain" in beyond.attrs["notes"][-1]


@pytest.mark.parametrize("whole", [False, True])
def test_fractions_keep_their_sum(fit, whole):
    rng = np.random.default_rng(0)
    x = 10.0 * rng.multinomial(10, [0.25] * 4, 150) if whole else 100 * rng.dirichlet([1] * 4, 150)
    model = fit(pd.DataFrame(x, columns=list("abcd")), {"y": -((x - [42, 28, 21, 9]) ** 2).sum(1)})
    found = optimize(model, maximize="y", continuous="none")[list("abcd")]
    np.testing.assert_allclose(found.sum(axis=1), 100, atol=1e-7)
    others = 10.0 * rng.multinomial(10, [0.25] * 4, 5000)
    others = others if whole else 100 * rng.dirichlet([1] * 4, 5000)
    others = others[model.domain.contains(others)]
    assert model.predict(found)[0] >= model.predict(others).max() - 1e-9
    assert (found % 10 == 0).all(axis=None) == whole
    with pytest.raises(UserError, match=r"d = 100, which at_least\.a=60 at_least\.b=50"):
        optimize(model, maximize="y", at_least={"a": 60, "b": 50})


def test_more_combinations_than_could_be_listed(fit):
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(4, size=(400, 10)), rng.permuted([[0, 1, 2, 4]] * 10, axis=1)
    x = pd.DataFrame(np.array(list("pqrs"))[codes]).add_prefix("c")
    y = effects[np.arange(10), codes].sum(axis=1) + rng.normal(0, 0.1, 400)
    best = optimize(fit(x, {"y": y}, hidden=2), 1, maximize="y", extrapolate=True)
    assert best[x.columns].iloc[0].tolist() == ["pqrs"[i] for i in effects.argmax(axis=1)]


def test_an_input_that_spans_decades_and_a_long_list_of_categories(fit):
    rng = np.random.default_rng(0)
    power, codes = rng.uniform(-6, 2, 1200), rng.integers(60, size=1200)
    x = pd.DataFrame({"rate": 10**power, "resin": [f"r{code}" for code in codes]})
    model = fit(x, {"y": (codes == 41) - (power + 3.5) ** 2 / 4}, hidden=3)
    grid = pd.DataFrame(product(np.logspace(-6, 1, 200), set(x["resin"])), columns=x.columns)
    found = optimize(model, maximize="y")
    assert found["y_predicted"][0] >= model.predict(grid).max() - 1e-3
    assert found["rate"].max() < 0.1


def test_limits_hold_where_an_input_names_the_experiment(fit):
    rng = np.random.default_rng(0)
    rate, time = pd.Series(np.repeat(np.arange(5, 45, 5), 15), name="rate"), rng.random(120)
    y = time + np.repeat(rng.normal(0, 0.1, 8), 15) + rng.normal(0, 0.01, 120)
    model = fit({"rate": rate, "time": time}, {"y": y}, "kfold", groups=rate)
    named = replace(model.calibration.experiments, column="rate", hashes=[])  # so all are new
    model = replace(model, calibration=replace(model.calibration, experiments=named))
    found = optimize(model, minimize="time", at_least={"y": 0.3})
    assert 0.3 <= found["y_lower"].min() < 0.301


def test_a_model_without_its_data_needs_bounds(corner):
    ensembles = [replace(ensemble, draws=None, noise=None) for ensemble in corner.ensembles]
    bare = replace(corner, ensembles=ensembles, domain=None, calibration=None)
    with pytest.raises(UserError, match=r"at_least\.b=LOW"):
        optimize(bare, maximize="y", fix={"a": 0.2})
    found = optimize(
        bare, minimize="b", fix={"a": 0.2}, at_least={"b": 0, "y": 0.7}, at_most={"b": 1}
    )
    assert found["b"][0] == pytest.approx(0.5, abs=0.02) and found["y_lower"].isna().all()
    assert "no margin" in found.attrs["notes"][0]
    with pytest.raises(UserError, match="without their scaling"):
        optimize(replace(bare, scaled=False), maximize="y")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"at_least": {"strength": 70}}, r"\(MPa\)=70 is out of reach\. The best prediction is 5"),
        (
            {"at_least": {"strength": 45}, "at_most": {"cost": 75}},
            r"at_most\.cost=75 is out of reach with at_least\.Strength \(MPa\)=45",
        ),
        ({"maximize": None, "hit": {"strength": 70}}, r"nearest .* hit\.Strength \(MPa\)=5\d"),
        ({"fix": {"cement": 900}}, r"fix\.cement=900 is outside the data.*extrapolate=true"),
        ({"at_least": {"age": 30}, "at_most": {"age": 60}}, "7, 28, 90.*continuous=age"),
        ({"at_least": {"cement": 450}, "at_most": {"cement": 350}}, "is above"),
        ({"fix": {"shape": "round"}}, "one of: None, flat, hooked"),
        ({"fix": {"cement": "much"}}, "Give a number"),
        ({"at_least": {"cement": [1, 2]}}, "Give one number"),
        ({"at_most": {"shape": 2}}, "is a category"),
        ({"fix": {"strength": 40}}, r"Use hit\."),
        ({"maximize": None, "hit": {"cement": 400}}, r"Use fix\.cement=400"),
        ({"maximize": "strenght"}, "Did you mean"),
        ({"maximize": "shape"}, "is a category"),
        ({"minimize": "strength"}, "a goal twice"),
        ({"maximize": None}, "Give a goal"),
        ({"candidates": 0}, "between 1 and"),
    ],
)
def test_says_what_is_in_the_way(mixes, asked, message):
    with pytest.raises(UserError, match=message):
        optimize(mixes, **{"maximize": "strength"} | asked)


def test_names_the_limit_that_leaves_the_domain(corner):
    with pytest.raises(UserError, match=r"close to the model's rows\. Without fix\.a=0\.9"):
        optimize(corner, maximize="y", fix={"a": 0.9}, at_least={"b": 0.9})


def test_keeps_to_where_the_model_is_sure_unless_that_leaves_nothing(corner):
    class Unsure(type(corner)):
        def moments(self, features):
            predicted, doubt, noise = super().moments(features)
            return predicted, doubt + (features[:, :1] - 0.7).relu() ** 2, noise

    rows = corner.domain.anchors
    domain = replace(corner.domain, anchors=rows[rows[:, 0] < 0.7], radius=1.0)
    model, asked = Unsure(**vars(replace(corner, domain=domain))), {"at_most": {"b": 0.3}}
    found = optimize(model, 1, maximize="y", **asked)
    assert 0.7 < found["a"][0] < 0.85 and "cautious=false" in found.attrs["notes"][-1]
    assert optimize(model, 1, maximize="y", cautious=False, **asked)["a"][0] > 0.95
    forced = optimize(model, 1, maximize="y", fix={"a": 0.95}, **asked)
    assert "far wider" in forced.attrs["notes"][-1]


def test_the_same_recipe_with_a_worse_goal_is_no_alternative(mixes):
    asked = {"minimize": "cement", "at_least": {"strength": 30}}
    assert len(optimize(mixes, **asked, fix={"fibre": 5, "age": 28, "shape": "flat"})) == 1
    found = optimize(mixes, **asked, fix={"fibre": 5, "age": 28})
    assert sorted(found["shape"]) == ["None", "flat", "hooked"]
