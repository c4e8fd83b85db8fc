from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.constraints.formula_search import find_formulas
from annlab.constraints.linear import find_linear
from annlab.data.encoding import Encoding


def simulated_mixes(count, seed=0):
    """Rounded as a laboratory would; slag, ash and plasticiser are often left out."""
    rng = np.random.default_rng(seed)
    masses = rng.uniform([250, 30, 20, 150, 650, 900], [500, 180, 120, 210, 900, 1150], (count, 6))
    masses *= rng.random((count, 6)) < [1, 0.6, 0.6, 1, 1, 1]
    x = pd.DataFrame(masses.round(), columns=["cement", "slag", "ash", "water", "sand", "stone"])
    return x.assign(
        sp=(rng.uniform(1, 8, count) * (rng.random(count) < 0.8)).round(1),
        age=rng.choice([3.0, 7, 28, 90], count),
        dose=(10 ** rng.uniform(-1, 2, count)).round(2),
    )


def formulas_of(x):
    x = pd.DataFrame(x).add_prefix("x") if isinstance(x, np.ndarray) else x
    encoding = Encoding.of(x)
    rows = encoding.encode(x.drop_duplicates())
    found = find_formulas(rows, encoding, find_linear(rows, encoding))
    assert all(formula.holds(rows).all() for formula in found)
    return found


@pytest.mark.parametrize("rows", [50, 500])
@pytest.mark.parametrize(
    ("text", "decimals"),
    [
        ("water / cement", 2),
        ("water / (cement + slag + ash)", 2),
        ("100 * ash / (cement + slag + ash)", 0),
        ("100 * sand / (sand + stone)", 1),
        ("(sand + stone) / (cement + slag + ash)", 2),
        ("100 * sp / cement", 2),
        ("sp * dose", 1),
        ("log10(dose)", 2),
        ("ln(age)", 2),
        ("age^0.5", 2),
    ],
)
def test_a_computed_column(text, decimals, rows):
    x = simulated_mixes(rows + 300)
    typed = text.replace("^", "**").replace("ln", "log")
    x.insert(2, "z", x.eval(typed).round(decimals))
    (found,) = formulas_of(x[:rows])
    assert str(found) == f"z = {text}"
    fresh = x[rows:].to_numpy()
    assert found.holds(fresh).mean() > 0.99
    wrong = x.assign(z=x["z"] + 0.7 * x["z"].std()).to_numpy()
    assert not found.holds(wrong).any()

    points = fresh[(fresh > 0).all(axis=1)][:5]
    steps = 1e-6 * np.eye(points.shape[1])
    slopes = [(found.misfit(points + h) - found.misfit(points - h)) / 2e-6 for h in steps]
    np.testing.assert_allclose(found.slopes(points), np.transpose(slopes), rtol=1e-4, atol=1e-7)


def test_several_ratios_beside_a_total_and_a_typing_error():
    x = simulated_mixes(80).eval("binder = cement + slag + ash")
    x = x.assign(wc=x.eval("water / cement").round(2), wb=x.eval("water / binder").round(2))
    x.loc[7, "wc"] *= 10
    found = {str(formula) for formula in formulas_of(x)}
    assert found == {"wc = water / cement", "wb = water / binder"}


@pytest.mark.parametrize("seed", range(4))
def test_one_wild_value_hides_no_plain_ratio(seed):
    x = simulated_mixes(60, seed).eval("wc = water / cement").round(2)
    x.loc[0, "wc"] *= 1000
    assert [str(formula) for formula in formulas_of(x)] == ["wc = water / cement"]


def test_a_ratio_that_some_sources_count_otherwise_is_no_formula():
    x = simulated_mixes(100).eval("wb = water / cement")
    x.loc[80:, "wb"] *= np.linspace(0.6, 0.9, 20)
    assert formulas_of(x.round(2)) == []


@pytest.mark.parametrize("others", [1, 3, 60])
def test_an_input_that_mostly_has_one_value_is_no_formula(others):
    x = simulated_mixes(200).assign(dye=10.0)
    x.loc[: others - 1, "dye"] = 40.0
    assert formulas_of(x) == []


def test_a_proportion_that_some_rows_leave_on_purpose_is_no_formula():
    x = simulated_mixes(100)
    x.loc[20:, "water"] = (0.45 * x["cement"]).round()
    assert formulas_of(x) == []


UNRELATED = {
    "mixes": lambda r: simulated_mixes(30, r),
    "correlated": lambda r: (5 + r.normal(size=(85, 1)) + 0.1 * r.normal(size=(85, 4))).round(3),
    "fractions": lambda r: (100 * r.dirichlet([9] * 4, 60)).round(1),
    "wide": lambda r: r.uniform(1, 3, (12, 20)).round(1),
    "skewed": lambda r: r.lognormal(0, 3, (60, 6)),
    "few levels": lambda r: 2.0 ** r.integers(0, 3, (12, 8)),
    "factorial": lambda r: np.array(list(product([1.0, 2, 4], repeat=4))),
    "rare additives": lambda r: (r.random((60, 12)) < 0.06) * r.uniform(1, 9, (60, 12)).round(1),
    "four curves": lambda r: np.c_[np.repeat(r.random((4, 6)).round(3), 30, 0), np.arange(120)],
    "two rows": lambda r: r.random((2, 3)),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_no_false_formulas(kind):
    for seed in range(8):
        assert formulas_of(UNRELATED[kind](np.random.default_rng(seed))) == []


def test_a_ratio_that_extends_another_among_many_correlated_inputs(reference):
    x = pd.read_csv(reference / "authors/geopolymer_concrete.csv").iloc[:, 2:-2].dropna()
    found = {each.left.name: str(each.right) for each in formulas_of(x.astype(float))}
    liquid = "(`Na2SiO3 (kg/m3)` + `NaOH (kg/m3)` + `Extra Water (kg/m3)`) / `Fly Ash (kg/m3)`"
    assert found["Liquid:Binder"] == liquid
