"""`dataset.derived` and `dataset.constraints`, on simulated tables."""

import shlex

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab import explain
from annlab.constraints.domain import Domain
from annlab.constraints.moves import Moves
from annlab.constraints.setting import Declared, argument_of, in_brief
from annlab.data.encoding import Encoding
from annlab.design import optimize, suggest
from annlab.model.file import save_model
from annlab.model.migrations import stored_constraints
from annlab.report.methods import methods
from annlab.settings.errors import UserError
from annlab.settings.values import read_value


def fitted(x, y, **settings):
    return annlab.Regressor(model="linear", split="none", inputs="all", **settings).fit(x, y)


def domain_of(x, setting):
    encoding = Encoding.of(x)
    return Domain.of(encoding.encode(x), encoding, False, Declared.of(setting, encoding))


@pytest.fixture(scope="module")
def x():
    values = np.random.default_rng(0).uniform(10, 70, (150, 3)).round(1)
    return pd.DataFrame(values, columns=["a", "b", "c (g)"])


@pytest.fixture(scope="module")
def ratio(x):
    return fitted(x, 5 * x.a / x.b + x["c (g)"], derived={"r": "a / b"})


def test_a_derived_input_is_part_of_the_stored_model(ratio, tmp_path):
    save_model(ratio.model_, tmp_path)
    found = annlab.load(tmp_path).predict({"a": 30, "b": 20, "c (g)": 11})
    assert found == pytest.approx([18.5])
    assert "r = a / b" in methods(ratio.run_)


def test_explanations_follow_the_chain_rule(ratio, x):
    slopes = explain.derivatives(ratio.model_, x).groupby("input")["derivative"]
    assert set(slopes.groups) == set(x)
    assert slopes.get_group("b").to_numpy() == pytest.approx(-5 * x.a / x.b**2, abs=1e-6)


def test_an_undefined_formula_is_named_with_its_row(ratio, x):
    rows = x[:2].assign(b=[20, 0])
    notes = ratio.model_.predict_table(rows)["prediction_note"].tolist()
    assert notes == ["", f"r = a / b is undefined where a is {x.a[1]:g}, b is 0"]
    with pytest.warns(UserWarning, match="1 of 2 rows have no prediction: r = a / b"):
        assert np.isnan(ratio.predict(rows)).tolist() == [False, True]
    with pytest.raises(UserError, match=r"in row 3, r = a / b is undefined .* in row 7 too"):
        fitted(x.assign(b=x.b.mask(x.index.isin([2, 6]), 0)), x.a, derived={"r": "a / b"})


def test_nothing_strays_to_where_a_formula_is_undefined(x):
    x = x[x.a > x.b + 1]
    y = np.log(x.a - x.b) + x.b / 50
    model = fitted(x, y, derived={"gap": "a - b", "drive": "ln(gap)"}).model_
    assert model.domain.setting[0].startswith("a - b >= 1.")
    assert explain.shapley(model, x).notna().all(axis=None)
    best = optimize(model, 1, minimize="y")
    assert 1 <= (best.a - best.b)[0] < 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"derived": "a / b"}, "Give each formula a name"),
        ({"derived": {"b": "2 * a"}}, "a column has that name"),
        ({"derived": {"r": "a / y"}}, "dataset.derived.r: .*a, b"),
        ({"derived": {"r": "2"}}, "names no input"),
        ({"derived": {"r": "a * kind"}}, "kind is a category"),
        ({"constraints": ["a + b"]}, "Expected =, <= or >="),
        ({"constraints": ["none", "a <= b"]}, "none among other"),
        ({"constraints": {"a": 1}}, "Give auto, none or a list"),
        ({"constraints": ["a + b <= 1"]}, "nothing near the rows obeys a . b <= 1"),
    ],
)
def test_mistakes_are_explained(x, settings, words):
    with pytest.raises(UserError, match=words):
        fitted(x.assign(kind=["p", "q"] * 75), x.a, **settings)


@pytest.mark.parametrize("search", [optimize, suggest])
@pytest.mark.parametrize("extrapolate", [False, True])
@pytest.mark.parametrize("text", ["a + b", "sqrt(a^2 + b^2) * 1.4"])
def test_recipes_reach_a_declared_limit_and_never_pass_it(x, search, text, extrapolate):
    noise = np.random.default_rng(1).normal(0, 1, len(x))
    value = x.eval(text.replace("^", "**"))
    with pytest.warns(UserWarning, match=f"does not hold in rows {(value > 100).argmax() + 1}"):
        model = fitted(x, x.a + x.b + noise, constraints=[f"{text} <= 100"]).model_
    inside = model.predict_table(x)["in_domain"]
    assert inside[value <= 100].all() and not inside[value > 100.2].any()
    found = search(model, 2, maximize="y", extrapolate=extrapolate).eval(text.replace("^", "**"))
    assert 99 < found.max() <= 100.000001


@pytest.mark.parametrize("text", ["a + 2 * b = 120", "a * b = 40 * `c (g)`"])
def test_an_equality_that_rows_obey_only_roughly_is_kept_exactly(x, text):
    noise = np.random.default_rng(1).normal(1, 0.05, len(x))
    made = {"a": 120 - 2 * x.b} if "120" in text else {"c (g)": x.a * x.b / 40}
    x = x.assign(**{name: (values * noise).round(1) for name, values in made.items()})
    with pytest.warns(UserWarning, match="does not hold"):
        model = fitted(x, x.b + x["c (g)"], constraints=text).model_
    moves, (equality,) = Moves.of(model), model.domain.constraints
    held = model.encoding.encode(pd.DataFrame([explain.held_values(model)]))
    assert equality.holds(held).all()
    moved = moves.assign(held.repeat(2, axis=0), {1: np.array([30, 50])})
    assert equality.misfit(moved) == pytest.approx(equality.misfit(held)[0], abs=1e-6)
    best = optimize(model, 1, maximize="y")[list(x)].to_numpy()
    assert abs(equality.misfit(best)[0]) < 0.01 * np.abs(equality.slopes(best)).sum()


def test_profiles_and_swaps_keep_to_an_inequality(x):
    x = x[x.a + x.b <= 90]
    model = fitted(x, x.a + x.b, constraints=["a + b <= 90"]).model_
    held, along = explain.held_values(model), explain.profiles(model).query("input == 'a'")
    assert along.in_domain.any() and not along.in_domain[along.x + held["b"] > 90].any()
    assert explain.held_values(model, at={"a": 69})["b"] == pytest.approx(21)
    rows = x.to_numpy()
    mixed = Moves.of(model).mix(rows, rows[::-1], np.array([True, False, False]))
    assert (mixed[:, 0] == rows[::-1, 0]).all() and (mixed[:, 2] == rows[:, 2]).all()
    assert mixed[:, 1] == pytest.approx(np.minimum(rows[:, 1], 90 - mixed[:, 0]))


@pytest.fixture(scope="module")
def mixes():
    """A sum, a ratio with one typing error, a near total, and a fibre with its length."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.dirichlet([4, 4, 4], 90).round(3), columns=["p", "q, r", "it's"])
    x["cement"], x["water"], x["sand"] = rng.uniform([250, 150, 600], [450, 210, 850], (90, 3)).T
    x = x.round({"cement": 0, "water": 0, "sand": 0})
    x["stone"] = (1800 - x.sand + rng.normal(0, 8, 90)).round()
    x["w/c"] = (x.water / x.cement).round(2).mask(x.index == 4, 1.5)
    fibres = rng.uniform([5, 10], [40, 50], (90, 2)).T * (rng.random(90) < 0.7)
    return x.assign(fibre=fibres[0], length=fibres[1])


def test_what_was_found_can_be_pasted(mixes):
    found = domain_of(mixes, "auto")
    assert found.setting[:2] == ["p + `q, r` + `it's` = 1", "usually `w/c` = water / cement"]
    assert len(found.setting) == 5 and found.contains(mixes.to_numpy()).all()
    (argument,) = shlex.split(argument_of(found.setting))
    pasted = domain_of(mixes, read_value(argument.partition("=")[2]))
    assert repr(pasted) == repr(found)


def test_a_list_replaces_what_is_found_unless_it_has_auto(mixes):
    assert domain_of(mixes, "none").setting == []
    assert domain_of(mixes, ["fibre <= 30"]).setting == ["fibre <= 30"]
    own = ["water / cement = `w/c`", "1 - p = `q, r` + `it's`", "auto"]
    both = domain_of(mixes, own)
    assert len(both.equalities) == 2 and len(both.setting) == 5
    assert np.flatnonzero(~both.contains(mixes.to_numpy())).tolist() == [4]


def test_an_earlier_formats_equalities_become_constraints(mixes):
    rows, eye = mixes.to_numpy(), np.eye(len(mixes.columns))
    arrays = {"rows": rows, "sum": eye[:3].sum(0), "sums": eye[:, [4, 3]], "powers": np.r_[1, -1]}
    ratio = {"sums": "sums", "powers": "powers", "base": 0, "factor": 1.0, "typical": 0.5}
    ratio |= {"subject": 7, "limits": [-0.02, 0.02]}
    domain = {"anchors": "rows", "formulas": [ratio, ratio | {"subject": 8}]}
    domain["relations"] = [{"coefficients": "sum", "constant": 1.0, "tolerance": 0.011}]
    encoding = {"inputs": [{"name": name, "levels": []} for name in mixes]}
    total, formula = stored_constraints({"encoding": encoding, "domain": domain}, arrays)
    assert total.total == 1 and str(formula) == "`w/c` = water / cement"
    assert np.flatnonzero(~formula.holds(rows)).tolist() == [4]


def test_a_sentence_only_counts_constraints_that_are_too_long_to_read():
    long = " + ".join(["0.123 * input"] * 14) + " <= 1"
    assert in_brief(["a <= b", "c = 1"]) == "a <= b; c = 1"
    assert in_brief([long, "a <= b", long]) == "a <= b; and 2 more constraints"
    assert in_brief([long]) == "1 long constraint"
