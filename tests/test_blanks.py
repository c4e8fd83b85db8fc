"""A model of rows with blanks: its predictions, intervals, domain, recipes and file."""

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.design import optimize, suggest
from annlab.explain import held_values, importances, pad, pearson, regression, shapley_values
from annlab.model.file import load_run, save_run

pytestmark = pytest.mark.filterwarnings("ignore:The blanks", "ignore:Left out")


def simulated(count, seed):
    """Three parts of a whole, a time that matters much, an idle number, and a bar's width."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.dirichlet([3, 3, 3], count), columns=["a", "b", "c"])
    x["time"], x["idle"] = rng.choice([1.0, 2, 4, 6], count), rng.uniform(10, 11, count)
    x["shape"] = rng.choice(["bar", "rod"], count)
    x["width"] = np.where(x["shape"] == "bar", rng.uniform(1, 3, count), np.nan)
    y = 5 * x.a - 3 * x.b + x.time + x.width.fillna(4) + rng.normal(0, 0.2, count)
    gapped = ["a", "b", "time", "idle"]
    x[gapped] = x[gapped].mask(rng.random((count, 4)) < 0.2)
    return x, y.rename("y")


@pytest.fixture(scope="module")
def fitted():
    return annlab.Regressor(model="linear").fit(*simulated(300, 0))


def test_intervals_are_true_of_each_kind_of_row(fitted):
    x, y = simulated(3000, 1)
    lower, upper = fitted.predict_interval(x)
    timed, within = x.time.notna(), (lower <= y) & (y <= upper)
    for rows in (timed, ~timed, timed & x.idle.isna(), x.a.isna() & x.b.isna()):
        assert within[rows].mean() > 0.9
    assert 0.92 < within.mean() < 0.98
    widths = upper - lower
    assert widths[~timed].mean() > 4 * widths[timed].mean()
    assert widths[timed & x.idle.isna()].mean() < 1.2 * widths[timed].mean()


def test_a_blank_that_training_lacked_has_no_prediction(fitted):
    x = simulated(3, 1)[0].astype(object)
    x.loc[0, "c"], x.loc[1, "time"] = None, "soon"
    table = fitted.model_.predict_table(x)
    assert table.y_predicted.isna().tolist() == [True, True, False]
    assert table.prediction_note[0] == "c is empty" and not table.in_domain[:2].any()


def test_the_domain_is_that_of_the_measured_cells(fitted):
    model, (x, _) = fitted.model_, simulated(300, 0)
    assert [set(each.inputs) for each in model.domain.equalities] == [{"a", "b", "c"}]
    assert set(model.domain.anchors[:, 3]) == {1, 2, 4, 6}
    assert model.predict_table(x).in_domain.mean() > 0.98
    assert not model.predict_table(x.assign(a=0.7, b=np.nan, c=0.6)).in_domain.any()


def test_a_number_that_does_not_apply_is_outside_the_domain(fitted):
    rods = simulated(300, 0)[0].query("shape == 'rod'")
    assert not fitted.model_.predict_table(rods.assign(width=2.5)).in_domain.any()


def test_matlabs_protocol_counts_the_marks():
    x, y = simulated(40, 0)
    settings = {"hidden": 2, "members": 1, "optimizer": "trainlm", "max_epochs": 3}
    model = annlab.Regressor(split="matlab", empty="own", **settings).fit(x, y)
    assert np.isfinite(model.predict(x)).all()


def test_a_fold_is_not_filled_from_the_rows_that_score_it():
    x, y = simulated(30, 0)
    x, y = pd.concat([x.fillna(0.3)] * 4, ignore_index=True), np.tile(y, 4)
    x = x.assign(age=np.repeat([1, 2, 3, 4], 30), idle=x.idle.mask(x.index % 7 == 0))
    for fold in annlab.Regressor(model="linear").fit(x, y + x.age).run_.folds:
        donors = fold.model.expansion.filling.donors.rows
        assert len(donors) and not np.isin(donors, fold.test).any()


def test_explanations_allow_for_blanks(fitted):
    model, (x, y) = fitted.model_, simulated(60, 1)
    slopes = pad(model, x).set_index("input")["mean"]
    assert slopes["time"] == pytest.approx(1, abs=0.05)
    sums = shapley_values(model, x).groupby("row")["value"].sum()
    np.testing.assert_allclose(sums, model.predict(x) - model.predict(x).mean(), atol=1e-3)
    r = pearson(model, x.assign(y=y)).set_index("input")["r"]
    assert r["time"] == pytest.approx(x.time.corr(y))
    assert pd.Series(held_values(model, x)).notna().all()


def test_a_runs_own_rows_are_explained_as_in_its_report():
    x, y = (pd.concat([part] * 2, ignore_index=True) for part in simulated(60, 0))
    y += np.random.default_rng(1).normal(0, 0.2, len(y))  # each row has a replicate
    run = annlab.Regressor(model="linear").fit(x, y, groups="none")
    found = pearson(run).set_index("input")
    assert found["r"]["time"] == pytest.approx(x.time.corr(y))
    reported = importances(run, ["pearson"])
    np.testing.assert_allclose(found[["r", "low", "high"]], reported[["value", "low", "high"]])
    pd.testing.assert_frame_equal(regression(run), regression(run, x.assign(y=y)))


def test_recipes_are_complete_but_for_what_does_not_apply(fitted):
    for table in (optimize(fitted, maximize="y"), suggest(fitted, 4)):
        assert table[["a", "b", "c", "time", "idle"]].notna().all().all()
        assert table.width.isna().equals(table["shape"] == "rod")
        assert table.time.isin([1, 2, 4, 6]).all()
        np.testing.assert_allclose(table.a + table.b + table.c, 1, atol=1e-6)


def test_a_run_opens_as_it_was_saved(fitted, tmp_path):
    save_run(fitted.run_, tmp_path)
    run, (x, _) = load_run(tmp_path), simulated(20, 1)
    assert run.model.predict_table(x).equals(fitted.model_.predict_table(x))
    assert run.dataset.measured.isna().equals(simulated(300, 0)[0].isna())


@pytest.mark.parametrize("goal", [{"maximize": "y"}, {}, {"minimize": "p", "at_least": {"y": 5}}])
def test_failed_and_pending_experiments_are_not_suggested_again(goal):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(0, 4, (25, 2)), columns=["p", "q"])
    y = pd.Series(x.p + x.q + rng.normal(0, 0.2, 25), name="y")
    first = suggest(annlab.Regressor(model="linear").fit(x, y), 2, **goal)[["p", "q"]]
    x, y = pd.concat([x, first], ignore_index=True), y.reindex(range(25 + len(first)))
    second = suggest(annlab.Regressor(model="linear").fit(x, y), 2, **goal)[["p", "q"]]
    assert np.abs(first.to_numpy()[:, None] - second.to_numpy()).max(axis=2).min() > 0.3
