from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.constraints.domain import MOST_ANCHORS, Domain
from annlab.data.builtin import BUILTIN
from annlab.data.encoding import Encoding


def domain_of(x):
    x = pd.DataFrame(x).astype(float).add_prefix("x") if isinstance(x, np.ndarray) else x
    encoding = Encoding.of(x)
    domain = Domain.of(encoding.encode(x), encoding)
    assert domain.contains(encoding.encode(x)).all()
    return domain


def inside(domain, *rows):
    return domain.contains(np.array(rows, float)).tolist()


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("rows", [85, 6000])
@pytest.mark.parametrize("inputs", [1, 2, 10])
@pytest.mark.parametrize("law", ["uniform", "normal", "lognormal", "correlated"])
def test_fresh_rows_within_range_are_inside(random, rows, inputs, law):
    x = getattr(random, law.replace("correlated", "normal"))(size=(rows + 1000, inputs))
    if law == "correlated":
        x += 3 * random.normal(size=(len(x), 1))
    domain, fresh = domain_of(x[:rows]), x[rows:]
    fresh = fresh[((fresh >= domain.low) & (fresh <= domain.high)).all(axis=1)]
    assert domain.contains(fresh).mean() > 0.96
    assert len(domain.anchors) <= MOST_ANCHORS


def test_distance_against_every_pair(random):
    x, new = random.random((2, 300, 3)) * [1e-9, 1, 1e9] + [0, 1e4, 0]
    pairs = np.linalg.norm((new[:, None] - x) / np.ptp(x, axis=0), axis=2)
    np.testing.assert_allclose(domain_of(x).distance(new), pairs.min(axis=1), rtol=1e-8)


CUBE = list(product([-1, 1], repeat=3))
DESIGNS = {
    "two levels": list(product([-1, 1], repeat=6)),
    "half fraction": [row for row in product([-1, 1], repeat=5) if np.prod(row) == 1],
    "uneven levels": list(product([1, 2, 50], [0, 5, 10, 120], [3, 7])),
    "central composite": [*CUBE, *(1.68 * np.eye(3)), *(-1.68 * np.eye(3)), (0, 0, 0)],
    "Box-Behnken": [r for r in product([-1, 0, 1], repeat=3) if np.abs(r).sum() in (0, 2)],
    "L9": [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in product(range(3), repeat=2)],
    "heating rates": list(product([1, 2, 5, 10, 20, 100], range(300, 800))),
    "two curves": list(product([5, 20], range(300, 800))),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_points_between_levels_are_inside(random, name):
    design = np.array(DESIGNS[name], float)
    first, second = design[random.integers(len(design), size=(2, 500))]
    assert domain_of(design).contains(first + random.random((500, 1)) * (second - first)).all()


@pytest.mark.parametrize("rows", [40, 3000])
def test_a_hole_between_clusters_is_outside_even_beside_a_setting(random, rows):
    clusters = 0.06 * random.normal(size=(rows, 2)) + np.arange(rows)[:, None] % 2
    assert inside(domain_of(clusters), [0.5, 0.5], [0, 1], [1, 1]) == [False, False, True]
    domain = domain_of(np.c_[clusters, random.choice([5, 20], rows)])
    assert inside(domain, [0.5, 0.5, 5], [1, 1, 12]) == [False, True]


@pytest.mark.parametrize("others", [0, 8])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_empty_corner_of_correlated_inputs_is_outside(random, others, sign):
    pair = (random.random((85, 1)) + 0.05 * random.normal(size=(85, 2))) * [1, 100 * sign]
    domain, rest = domain_of(np.c_[pair, random.random((85, others))]), [0.5] * others
    assert inside(domain, [0.2, 80 * sign, *rest], [0.5, 50 * sign, *rest]) == [False, True]


def test_new_blends_are_inside_if_they_sum_to_one():
    domain = domain_of(BUILTIN["plastic_pyrolysis"].table().iloc[:, 1:-1])
    assert all(inside(domain, [0.5, 0.5, 0, 0, 700], [0.33, 0, 0.33, 0.33, 655]))
    assert not any(
        inside(domain, [0.3, 0.3, 0.3, 0, 700], [1, 0, 0, 0, 700], [0.7, 0.3, 0, 0, 900])
    )


def test_the_mix_of_the_pet_study_is_inside_for_every_shape():
    domain = domain_of(BUILTIN["pet_concrete"].table().iloc[:, :-1])
    mix = [150, 500, 750, 900, 10, 190, 3800, 32, 1.9, 1330]
    assert all(inside(domain, *([*mix, *shape] for shape in np.eye(4))))


def test_a_category_speaks_only_for_its_own_range():
    x = pd.DataFrame({"t": np.linspace(0, 100, 60), "catalyst": np.repeat(["a", "b"], 30)})
    assert inside(domain_of(x), [10, 1, 0], [90, 1, 0]) == [True, False]


def test_rows_that_are_not_numbers_are_outside(random):
    domain = domain_of(random.random((30, 2)))
    rows = np.array([[np.nan, 0.5], [np.inf, 0.5], [1e300, 0.5]])
    assert not domain.contains(rows).any()
    assert np.isnan(domain.distance(rows)[:2]).all()
    assert domain.contains(rows[:0]).shape == (0,)


def test_a_single_point():
    assert inside(domain_of(np.ones((3, 2))), [1, 1], [1, 1.01]) == [True, False]


def test_a_catalyst_measured_at_one_power_is_outside_at_the_others():
    runs = [("a", 25), ("a", 55), ("a", 105), ("b", 105), ("c", 25), ("c", 55)]
    rows = [(power, time, name) for name, power in runs for time in range(0, 210, 30)]
    domain = domain_of(pd.DataFrame(rows, columns=["power", "time", "catalyst"]))
    a, b, c = np.eye(3)
    assert all(inside(domain, [80, 45, *a], [105, 45, *b], [40, 45, *c]))
    assert not any(inside(domain, [80, 45, *b], [25, 45, *b], [80, 45, *c]))


@pytest.mark.parametrize("levels", [3, 15])
@pytest.mark.parametrize("values", [2, 5, 1000])
def test_categories_drawn_by_chance_keep_fresh_rows_inside(random, levels, values):
    x = pd.DataFrame(random.integers(values, size=(1085, 6)).astype(float)).add_prefix("x")
    x["kind"] = [f"k{row % levels}" for row in range(len(x))]
    domain, fresh = domain_of(x[:85]), Encoding.of(x).encode(x[85:])
    fresh = fresh[((fresh >= domain.low) & (fresh <= domain.high)).all(axis=1)]
    assert domain.contains(fresh).mean() > 0.96


def test_the_most_cement_with_the_most_fly_ash_is_outside(random):
    x = BUILTIN["concrete"].table().iloc[:, :-1].astype(float)
    assert inside(domain_of(x), [540, 0, 200, 162, 2.5, 1040, 676, 28]) == [False]
    x = x.sample(frac=1, random_state=0)
    assert domain_of(x[:800]).contains(x[800:].to_numpy()).mean() > 0.96


def test_a_ratio_that_belies_its_two_columns_is_outside(random):
    water, cement, sand = random.uniform([140, 300, 600], [220, 500, 900], (1085, 3)).T
    x = np.c_[water, cement, sand, water / cement]
    domain = domain_of(x[:85])
    rows = [180, 400, 750, 0.45], [180, 400, 750, 0.54]
    assert inside(domain, *rows) == [True, False]
    fresh = x[((x >= domain.low) & (x <= domain.high)).all(axis=1)]
    assert domain.contains(fresh).mean() > 0.96


def test_a_mix_that_overfills_its_cubic_metre_is_outside():
    x = BUILTIN["concrete"].table().iloc[:, :-1].astype(float)
    mixes = [476, 278, 25, 150, 7, 1145, 752, 28], [386, 276, 0, 153, 15, 955, 736, 28]
    assert inside(domain_of(x), *mixes) == [False, True]  # about 1.13 and 1.02 cubic metres


def test_a_volume_of_rubber_without_its_mass_is_outside(reference):
    x = pd.read_csv(reference / "field/concrete_rubber_li.csv").iloc[:, 1:11]
    plain = x.iloc[0].to_numpy()
    assert inside(domain_of(x), plain, plain + 2 * np.eye(10)[8]) == [True, False]


@pytest.mark.parametrize(("rows", "inputs"), [(8, 2), (16, 6), (30, 10), (100, 25)])
def test_unrelated_inputs_have_no_balance(random, rows, inputs):
    assert not any(domain_of(random.random((rows, inputs))).inequalities for _ in range(3))
