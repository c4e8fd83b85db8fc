import numpy as np
import pandas as pd
import pytest

from annlab.data.builtin import BUILTIN, pet_concrete
from annlab.data.splits import kfold
from annlab.io.identifiers import is_identifier
from annlab.validation.baselines import baselines
from annlab.validation.scores import score

SHAPES = {
    "concrete": (1030, 9),
    "plastic_blends": (34, 7),
    "pet_concrete": (85, 12),
    "plastic_pyrolysis": (534, 7),
    "phenol_fenton": (30, 8),
}


@pytest.mark.parametrize("name", BUILTIN)
def test_each_table_is_what_it_declares(name):
    builtin = BUILTIN[name]
    table = builtin.table()
    assert table.shape == SHAPES[name]
    assert table.notna().all().all()
    assert table.columns.str.fullmatch("[a-z0-9_]+").all()
    assert list(table)[-len(builtin.targets) :] == builtin.targets
    assert [c for c in table if is_identifier(table[c])] == [builtin.group] * bool(builtin.group)
    assert builtin.credit.startswith("Simulated" if builtin.simulated else "Measured")


@pytest.mark.parametrize(
    ("name", "total"),
    [("pet_concrete", 4440.1), ("plastic_pyrolysis", 40675.14), ("phenol_fenton", 617.4)],
)
def test_simulations_are_the_same_everywhere(name, total):
    assert BUILTIN[name].table().iloc[:, -1].sum() == pytest.approx(total, abs=1e-6)


def test_concrete_matches_an_independent_copy(reference):
    other = pd.read_csv(reference / "benchmarks/concrete_strength_yeh.csv").drop(columns="mix_id")
    pd.testing.assert_frame_equal(BUILTIN["concrete"].table(), other, check_dtype=False)


def test_pet_concrete_spans_the_study_and_can_be_learnt():
    table = BUILTIN["pet_concrete"].table()
    for name, (low, high, mean, _) in pet_concrete.INPUTS.items():
        assert (table[name].min(), table[name].max()) == (low, high)
        assert table[name].mean() == pytest.approx(mean, rel=0.03)
    y = table.pop("compressive_strength_mpa").to_numpy()
    assert (y.min(), y.max(), table.fibre_shape.nunique()) == (20.9, 84.7, 4)

    features = pd.get_dummies(table).to_numpy(float)
    folds, predicted = kfold(np.arange(85), 5, 0), np.empty(85)
    for fold in range(5):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        predicted[test] = baselines(features, np.arange(14) < 10, y, train, test)["quadratic"]
    assert score(y, predicted)["r2"] > 0.7


def test_pyrolysis_curves_fall_and_the_new_points_lie_on_them():
    builtin = BUILTIN["plastic_pyrolysis"]
    table, new = builtin.table(), builtin.external()
    counts = [29, 32, 30, 33, 33, 33, 31, 33, 33, 32, 32, 32, 32, 33, 32, 29, 25]
    assert table.groupby("blend_id").size().tolist() == counts
    assert new.groupby("blend_id").size().tolist() == [2] * 17
    for blend, curve in table.groupby("blend_id"):
        weight, points = curve.weight_left_pct.to_numpy(), new[new.blend_id == blend]
        assert weight[0] > 99 and weight[-1] < 1 and np.diff(weight).max() < 0.5
        between = np.interp(points.temperature_k, curve.temperature_k, weight)
        np.testing.assert_allclose(points.weight_left_pct, between, atol=3)


def test_phenol_goes_before_its_carbon():
    table = BUILTIN["phenol_fenton"].table()
    assert sorted(set(table.h2o2_mg_l)) == [360, 480, 600, 800, 840, 1000, 1120, 1400]
    assert (table.phenol_removal_pct > table.toc_removal_pct).all()
    assert (table.groupby("run_id").toc_removal_pct.diff().dropna() > 0).all()
