import numpy as np
import pandas as pd
import pytest

from annlab.constraints.moves import Moves
from annlab.explain.derivatives import derivatives
from annlab.explain.held import held_values
from annlab.explain.interactions import interactions
from annlab.explain.permutation import permutation
from annlab.explain.profiles import profiles
from annlab.explain.shapley import shapley_values
from annlab.explain.surfaces import surfaces


def names(make, x):
    return Moves.of(make.formula(x, lambda f: f[0])).names


@pytest.mark.parametrize("method", [permutation, shapley_values, profiles, interactions])
def test_no_method_leaves_the_possible_rows(watched, blends, method):
    model, seen = watched
    method(model, blends.assign(y=0.0))
    asked = np.vstack(seen)
    assert len(asked) > len(blends)
    assert asked[:, :3].sum(axis=1) == pytest.approx(1)
    assert asked[:, :3].min() > -1e-12
    assert asked[:, 4] == pytest.approx(20 * asked[:, 3])


def test_a_surface_of_two_fractions_is_outside_where_they_exceed_the_total(watched):
    found = surfaces(watched[0], pairs=["pp", "ps"])
    assert not found["in_domain"][found["x"] + found["y"] > 1.02].any()
    assert found["in_domain"][found["x"] + found["y"] < 1].mean() > 0.9


def test_ties_are_named(watched):
    moves = Moves.of(watched[0])
    assert moves.names == ["pp", "ps", "pe", "iron & acid", "heat"]
    tied, fractions = moves.notes()
    assert "iron and acid" in tied
    assert "pp, ps and pe" in fractions


def test_two_fractions_are_one_factor(make):
    x = make.uniform(30, "ab").abs()
    assert names(make, x.assign(rest=1 - x.a)) == ["a & rest", "b"]


def test_a_total_follows_its_parts(make):
    x = make.uniform(30, "abc").assign(total=lambda x: x.a + x.b)
    model = make.formula(x, lambda f: f[0] + 10 * f[3])
    assert Moves.of(model).names == ["a & b & total", "c"]
    means = derivatives(model).groupby("input")["derivative"].mean()
    assert means.to_dict() == pytest.approx({"a": 11, "b": 10, "c": 0})
    for at in ({"total": 0.5}, {"total": 0.5, "a": 0.4}):
        held = held_values(model, at=at)
        assert (held["a"] + held["b"], held["total"]) == pytest.approx((0.5, 0.5))


def test_inputs_in_step_move_along_their_curve(make):
    x = make.uniform(200, "b").assign(dose=np.geomspace(1, 100, 200))
    x["inverse"] = 1 / x.dose
    model = make.formula(x, lambda f: f[1] * f[2])  # always 1 on the curve
    assert Moves.of(model).names == ["b", "dose & inverse"]
    assert profiles(model)["predicted"].to_numpy() == pytest.approx(1, abs=1e-3)
    assert derivatives(model)["derivative"].abs().max() < 0.03
    assert held_values(model, at={"inverse": 0.5})["dose"] == pytest.approx(2, abs=1e-3)


def test_two_thermometers_are_tied_but_correlated_inputs_are_not(make):
    x = make.uniform(50, "abc")
    assert names(make, x.assign(b=x.a + 0.02 * x.b)) == ["a & b", "c"]
    assert names(make, x.assign(b=x.a + 0.3 * x.b)) == ["a", "b", "c"]


def test_one_far_row_or_shared_zeros_make_no_tie(make):
    x = make.uniform(300, "ab").abs()
    far, zeros = x.copy(), x.copy()
    far.iloc[0], zeros.iloc[15:] = 1000, 0
    assert names(make, far) == names(make, zeros) == ["a", "b"]


def test_a_category_takes_along_what_it_decides(make):
    x = make.uniform(30, "a").assign(metal=np.resize(["Al", "Cu", "Fe"], 30))
    x.insert(0, "density", x["metal"].map({"Al": 2.7, "Cu": 9.0, "Fe": 7.9}))
    model = make.formula(x, lambda f: f[0])
    found = profiles(model).query("input == 'metal & density'")
    assert pd.Series(found["predicted"].to_numpy(), found["level"]).to_dict() == pytest.approx(
        {"Al": 2.7, "Cu": 9.0, "Fe": 7.9}
    )
    assert held_values(model, at={"metal": "Fe"})["density"] == 7.9
    assert held_values(model, at={"density": 9})["metal"] == "Cu"
