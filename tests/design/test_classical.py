"""Classical designs match their definitions."""

from itertools import combinations, product

import numpy as np
import pytest

from annlab import UserError
from annlab.design import plan


def coded(count, **keys):
    names = [f"x{place}" for place in range(count)]
    return plan({name: [40, 60] for name in names}, **keys)[names].to_numpy() / 10 - 5


def runs_of(points):
    return sorted(map(tuple, np.round(points, 3) + 0.0))


def test_a_full_factorial_has_every_combination_once():
    factors = {"t": [0.1, 0.7], "age": [7, 28, 90], "metal": ["Fe", "Cu"]}
    sheet = plan(factors, kind="factorial")
    assert sorted(map(tuple, sheet[list(factors)].values)) == sorted(product(*factors.values()))
    assert runs_of(coded(2, kind="factorial", runs=11, centre=3)) == runs_of(
        [*product((-1, 1), repeat=2)] * 2 + [(0, 0)] * 3
    )


@pytest.mark.parametrize(("factors", "runs"), [(4, 8), (6, 8), (5, 16), (7, 16), (9, 16), (7, 32)])
def test_no_fraction_has_less_aberration(factors, runs):
    def words(x):
        sets = [combinations(range(factors), length) for length in range(1, 6)]
        return [sum(abs(x[:, list(s)].prod(axis=1).sum()) == runs for s in each) for each in sets]

    basic = np.array(list(product((-1, 1), repeat=runs.bit_length() - 1)))
    count = basic.shape[1]
    products = [np.prod(s, axis=0) for n in range(2, count + 1) for s in combinations(basic.T, n)]
    rivals = (np.column_stack([basic, *more]) for more in combinations(products, factors - count))
    assert words(coded(factors, kind="factorial", runs=runs).round()) == min(map(words, rivals))


@pytest.mark.parametrize(("factors", "runs"), [(11, 12), (8, 12), (7, 8), (19, 20), (23, None)])
def test_plackett_burman_is_balanced_and_orthogonal(factors, runs):
    x = np.column_stack([np.ones(runs or 24), coded(factors, kind="screening", runs=runs)])
    assert np.allclose(x.T @ x, len(x) * np.eye(factors + 1))


@pytest.mark.parametrize("factors", [4, 6, 7, 8, 10, 12])
def test_definitive_screening_keeps_main_effects_clear(factors):
    x = coded(factors, kind="screening")
    assert len(x) == 2 * max(factors + factors % 2, 6) + 1
    assert np.allclose(x.T @ x, (len(x) - 3) * np.eye(factors))
    assert np.allclose(np.einsum("ri,rj,rk->ijk", x, x, x), 0)


@pytest.mark.parametrize(("factors", "runs"), [(2, 13), (3, 20), (4, 30), (5, 32), (6, 50)])
@pytest.mark.parametrize("axial", [None, "inscribed"])
def test_a_central_composite_is_rotatable(factors, runs, axial):
    x = coded(factors, kind="central_composite", axial=axial)
    assert len(x) == runs
    fourth = (x**2).T @ x**2
    assert np.allclose(fourth / fourth[0, 1], 1 + 2 * np.eye(factors), rtol=3e-3)
    assert (abs(x).max() > 1.4) == (axial is None)


def test_axial_runs_go_to_the_faces_on_request_or_before_a_dose_is_negative():
    corners, star = product((-1, 1), repeat=3), [*np.eye(3), *-np.eye(3)]
    x = coded(3, kind="central_composite", axial="face", centre=2)
    assert runs_of(x) == runs_of([*corners, *star, *np.zeros((2, 3))])
    sheet = plan({"dose": [0.1, 2.5], "pH": [5, 7]}, kind="central_composite")
    assert sorted(set(sheet["dose"])) == [0.1, 1.3, 2.5]


@pytest.mark.parametrize("factors", [3, 4, 5])
def test_box_behnken_has_the_middle_of_every_edge(factors):
    edges = [run for run in product((-1, 0, 1), repeat=factors) if np.count_nonzero(run) == 2]
    x = coded(factors, kind="box_behnken", centre=3)
    assert runs_of(x) == runs_of([*edges, *np.zeros((3, factors))])


def test_categories_repeat_a_surface_design_and_levels_replace_its_coded_ones():
    factors = {"a": [0, 2], "metal": ["Fe", "Cu"], "b": [0, 2], "age": [7, 28, 90]}
    sheet = plan(factors, kind="box_behnken")
    iron, copper = (sheet.loc[sheet["metal"] == m, ["a", "b", "age"]] for m in ("Fe", "Cu"))
    assert runs_of(iron.values) == runs_of(copper.values)
    assert len(iron) == 14 and set(iron["age"]) == {7, 28, 90}


def test_mixtures_are_lattices_and_centroids_of_pseudo_components():
    def shares(**keys):
        sheet = plan({"a": [10, 80], "b": [20, 90], "c": [0, 70]}, kind="mixture", **keys)
        x = sheet[["a", "b", "c"]].to_numpy()
        assert np.allclose(x.sum(axis=1), 100, rtol=0, atol=1e-9)
        return runs_of((x - [10, 20, 0]) / 70)

    def lattice(degree):
        return [np.divide(p, degree) for p in product(range(4), repeat=3) if sum(p) == degree]

    middle = np.full((1, 3), 1 / 3)
    assert shares(runs=6) == runs_of(lattice(2))
    assert shares(runs=7) == runs_of([*lattice(2), *middle])
    assert shares(runs=10) == runs_of(lattice(3))
    assert shares(centre=1) == runs_of([*lattice(2), *middle, *(np.eye(3) + middle) / 2])


def test_a_latin_hypercube_has_one_run_in_each_slice():
    x = coded(4, kind="space_filling", runs=23)
    assert (np.arange(23) == np.sort((x + 1) * 23 // 2, axis=0).T).all()


def test_a_design_that_cannot_be_had_is_refused():
    with pytest.raises(UserError, match="has 24 runs"):
        coded(4, kind="box_behnken", runs=20)
    with pytest.raises(UserError, match="break the constraint x0 \\+ x1 <= 110"):
        coded(3, kind="factorial", constraints="x0 + x1 <= 110")
