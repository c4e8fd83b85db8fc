import numpy as np
import pytest

from annlab.design import plan
from annlab.design.planning.criterion import Criterion
from annlab.design.planning.factors import read_factors
from annlab.design.planning.region import Region
from annlab.design.planning.terms import Terms
from benchmarks.plans import proven, quadratic, searched

CASES = {(case.factors, case.runs): case for case in proven()}


@pytest.mark.parametrize("size", [(11, 12), (9, 10), (12, 13), (5, 16), (4, 10), (2, 6)])
def test_it_reaches_proven_optima(size):
    assert 0.99 <= CASES[size].efficiency() <= 1 + 1e-9


@pytest.mark.parametrize("size", [(2, 7), (3, 10)])
def test_it_matches_a_continuous_search(size):
    assert searched(*size, starts=30).efficiency() >= 0.99


@pytest.mark.parametrize("letter", "DI")
def test_the_gain_of_an_exchange_equals_that_computed_afresh(letter):
    terms = Terms(Region(read_factors({"a": [0, 1], "b": [3, 9], "c": list("xyz")})), "quadratic")
    criterion = Criterion(terms, letter, terms(terms.region.cloud[:3]))
    rows, new = np.split(criterion.rows(terms.region.cloud[3:30]), [20])
    power = rows.shape[1] if letter == "D" else 1
    afresh = [[criterion.worth(np.vstack([np.delete(rows, i, 0), n])) for n in new] for i in (0, 1)]
    expected = np.expm1(power * (np.array(afresh) - criterion.worth(rows)))
    assert np.allclose(criterion.gains(rows, rows[:2], new), expected)


def test_each_criterion_wins_by_its_own_measure():
    grid = quadratic(np.stack(np.meshgrid(*[np.linspace(-1, 1, 41)] * 2), -1).reshape(-1, 2))
    found = {}
    for letter in "DI":
        sheet = plan({"a": [-1, 1], "b": [-1, 1]}, kind="optimal", runs=12, criterion=letter)
        x = quadratic(sheet[["a", "b"]].to_numpy())
        found[letter] = np.linalg.det(x.T @ x), np.trace(np.linalg.solve(x.T @ x, grid.T @ grid))
    assert found["D"][0] > 1.2 * found["I"][0]
    assert found["I"][1] < 0.9 * found["D"][1]


@pytest.mark.parametrize("kind", ["optimal", "space_filling"])
def test_every_run_obeys_the_constraints(kind):
    factors = {"a": [40, 60], "b": [10, 50], "c (%)": [3, 30], "age": [7, 28, 90], "m": ["x", "y"]}
    limits = ["a + b + `c (%)` = 100", "1 <= a / b <= 2.5", "a * age <= 4500"]
    sheet = plan(factors, kind=kind, runs=24, constraints=limits)
    a, b, c, age, m = (sheet[name] for name in factors)
    assert np.allclose(a + b + c, 100, rtol=0, atol=1e-9)
    assert a.between(40, 60).all() and b.between(10, 50).all() and c.between(3, 30).all()
    assert (a / b).between(1, 2.5).all() and (a * age <= 4500).all()
    assert set(age) == {7, 28, 90} and set(m) == {"x", "y"}
    assert "It can estimate a quadratic surface: 14 coefficients." in sheet.attrs["notes"]


def test_a_thin_region_is_found_and_filled_evenly():
    factors = read_factors({name: [0, 1] for name in "abcdefghij"})
    cloud = Region(factors, " + ".join("abcdefghij") + " = 1").cloud  # 1 in 362,880 of the box
    assert np.allclose(cloud.mean(axis=0), 0.1, atol=0.01)
    assert np.allclose(cloud.var(axis=0), 9 / 1100, rtol=0.25)  # Dirichlet's


def test_settings_are_fine_enough_for_a_thin_region():
    sheet = plan(dict.fromkeys("ab", (0, 100)), constraints="99.5 <= a + b <= 100.5", runs=8)
    assert "It can estimate the full quadratic: 6 coefficients." in sheet.attrs["notes"]
