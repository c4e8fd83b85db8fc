import numpy as np
import pandas as pd
import pytest

from annlab.constraints.linear import find_linear
from annlab.data.builtin import BUILTIN
from annlab.data.encoding import Encoding


def equalities_of(x):
    x = pd.DataFrame(x).add_prefix("x") if isinstance(x, np.ndarray) else x
    encoding = Encoding.of(x)
    features = encoding.encode(x)
    found = find_linear(features, encoding)
    assert all(equality.holds(features).all() for equality in found)
    return found


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("total", "decimals"), [(1, 2), (1, 3), (1, 17), (100, 0), (100, 1)])
@pytest.mark.parametrize(("parts", "others"), [(2, 3), (4, 3), (8, 3), (3, 60)])
def test_fractions(random, total, decimals, parts, others):
    fractions = (total * random.dirichlet(np.ones(parts), 40)).round(decimals)
    (found,) = equalities_of(np.hstack([fractions, random.random((40, others))]))
    assert found.total == total
    assert found.coefficients.tolist() == [1] * parts + [0] * others
    assert 0.01 <= found.limits[1] / total <= 0.05


def test_two_compositions_are_kept_apart_and_a_trace_is_counted(random):
    oxides = (100 * random.dirichlet([30, 20, 10, 0.3], 60)).round(2)
    found = equalities_of(np.hstack([random.dirichlet(np.ones(3), 60).round(3), oxides]))
    assert list(map(str, found)) == [
        "x0 + x1 + x2 = 1",
        "x3 + x4 + x5 + x6 = 100",
    ]


def test_blends_as_printed():
    (found,) = equalities_of(BUILTIN["plastic_blends"].table().iloc[:, 1:-1])
    assert (found.total, len(found.inputs)) == (1, 4)


def test_proportional_doses_at_three_levels():
    found = equalities_of(BUILTIN["phenol_fenton"].table().iloc[:, 1:-2])
    assert list(map(str, found)) == [
        "ferrous_sulphate_mg_l = 0.22 * phenol_mg_l",
        "goethite_g_l = 0.02 * phenol_mg_l",
    ]


def test_tiny_doses_printed_to_three_digits(random):
    doses = 10 ** random.uniform(-12, -9, (30, 1)) * [1, 0.2237]
    (found,) = equalities_of(np.vectorize(lambda dose: float(f"{dose:.3g}"))(doses))
    assert found.coefficients == pytest.approx([-0.2237, 1], rel=0.005)


def test_copies_and_conversions_beside_a_category_and_a_constant(random):
    celsius, mass = random.uniform(10, 90, (2, 30)).round(1)
    x = pd.DataFrame({"gas": list("abc") * 10, "c": celsius, "m": mass, "fixed": 2.0})
    found = equalities_of(x.assign(k=celsius + 273.15, copy=mass))
    assert list(map(str, found)) == [
        "k = c + 273.15",
        "copy = m",
    ]
    assert found[0].coefficients == pytest.approx([0, 0, 0, -1, 0, 0, 1, 0])


def test_the_surface_of_a_building(reference):
    (found,) = equalities_of(
        pd.read_csv(reference / "benchmarks/energy_efficiency.csv").iloc[:, :8]
    )
    assert found.inputs == ("surface_area_m2", "wall_area_m2", "roof_area_m2")


def compiled(random):
    """One study ties its water to its binder. Five others give a mix each, with their own ash."""
    rows = random.uniform(10, 90, (25, 8)).round(2)
    rows[5:, 2:], rows[5:, 1] = rows[5, 2:], rows[5:, 0] / 2
    return rows


def test_a_rule_survives_an_additive_that_was_tried_once(random):
    x = pd.DataFrame({"a": random.uniform(1, 9, 30).round(2), "once": [2.5] + [0.0] * 29})
    (found,) = equalities_of(x.assign(cost=3 * x["a"] + 7 * x["once"]))
    assert str(found) == "cost = 3 * a + 7 * once"


UNRELATED = {
    "compiled": compiled,
    "correlated": lambda r: (r.normal(size=(85, 1)) + 0.02 * r.normal(size=(85, 4))).round(3),
    "wide": lambda r: r.normal(size=(12, 30)).round(1),
    "square": lambda r: r.normal(size=(20, 20)),
    "few levels": lambda r: r.integers(0, 3, (8, 10)).astype(float),
    "rare additives": lambda r: (r.random((60, 30)) < 0.04) * r.uniform(1, 9, (60, 30)).round(1),
    "four curves": lambda r: np.c_[np.repeat(r.random((4, 6)).round(3), 30, 0), np.arange(120)],
    "two rows": lambda r: r.random((2, 3)),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_no_false_equalities(kind):
    for seed in range(8):
        assert equalities_of(UNRELATED[kind](np.random.default_rng(seed))) == []


def test_round_settings_are_not_taken_for_rounded_ones():
    inlet = np.resize(np.arange(100.0, 1000, 100), 45)
    (found,) = equalities_of(pd.DataFrame({"inlet": inlet, "wall": inlet + 20}))
    assert str(found) == "wall = inlet + 20"
