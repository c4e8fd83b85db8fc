from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab import Regressor
from annlab.explain.derivatives import pad
from annlab.explain.importance import COLUMNS, importances, ranking
from annlab.explain.intervals import Refits, half_width, row_variance
from annlab.explain.shapley import shapley
from annlab.model.file import save_run
from annlab.model.run import Fold
from annlab.settings.explain import IMPORTANCES, ExplainSettings

IDLE = ["idle", "spare", "colour"]


def known(make, seed, rows=150):
    """a > b > c > d; d acts only through c, and the rest not at all."""
    random = np.random.default_rng(seed + 100)
    x = make.uniform(rows, ["a", "b", "c", "d", "idle", "spare"], seed)
    x["colour"] = random.choice([f"L{level}" for level in range(15)], rows)
    y = 5 * x.a + 2.2 * np.sin(2 * x.b) + 2 * x.c * x.d + 1.2 * x.c + random.normal(0, 0.2, rows)
    return x, {"y": y}


@pytest.mark.parametrize("seed", range(10))
def test_a_known_function_is_ranked_rightly(make, seed):
    found = importances(make.train(*known(make, seed), seed), ["pad", "permutation", "shapley"])
    assert found["method"].nunique() == 3
    for _, rows in found.groupby("method"):
        assert ranking(rows)["input"][:4].tolist() == ["a", "b", "c", "d"]
        rows = rows.set_index("input")
        assert rows.loc[IDLE, "low"].max() <= rows.loc[IDLE, "high"].min()
        assert rows.loc[IDLE, "high"].max() < rows.loc[["a", "b"], "low"].min()


def test_many_levels_give_no_shapley_value_but_real_effects_do(make):
    x, y = known(make, 0)
    x["kind"] = np.resize([f"K{level}" for level in range(11)], len(x))
    effect = np.resize(np.linspace(-2, 2, 11), len(x))
    run = make.train(x, {"y": y["y"] + effect})
    found = importances(run, ["shapley"]).set_index("input")["value"]
    raw = shapley(run.model, x).set_index("input")["value"]
    assert found["colour"] < 0.6 * raw["colour"]
    assert found["kind"] == pytest.approx(abs(effect).mean(), rel=0.2)


def test_the_table_agrees_with_the_plain_functions(fitted):
    found, model, x = importances(fitted), fitted.model, fitted.dataset.x
    assert found.columns.tolist() == COLUMNS
    assert len(found) == 2 * len(IMPORTANCES) * 4
    assert ((found["low"] <= found["value"]) & (found["value"] <= found["high"])).all()
    values = {method: rows["value"].to_numpy() for method, rows in found.groupby("method")}
    assert values["garson"].reshape(2, 4).sum(axis=1) == pytest.approx([1, 1])
    assert values["pad"] == pytest.approx(pad(model, x)["share"].to_numpy())
    assert values["pad_mean"] == pytest.approx(pad(model, x)["mean"].to_numpy())
    plain = shapley(model, x)
    numbers = plain["input"] != "kind"
    expected = plain["value"][numbers].to_numpy()
    assert values["shapley"][numbers] == pytest.approx(expected, rel=0.1, abs=0.02)


def test_a_saved_run_gives_the_same_table(fitted, tmp_path):
    save_run(fitted, tmp_path)
    pd.testing.assert_frame_equal(importances(tmp_path), importances(fitted))


def test_settings_choose_the_methods(fitted):
    def methods(chosen):
        settings = replace(fitted.settings, explain=ExplainSettings(methods=chosen))
        return importances(replace(fitted, settings=settings))["method"].unique().tolist()

    assert methods(["PaD", "garson", "profiles"]) == ["garson", "pad"]
    assert methods("surfaces") == []


@pytest.mark.parametrize("split", ["holdout", "none"])
def test_intervals_without_folds(make, split):
    found = importances(make.train(*known(make, 0, 100), split=split))
    assert ("permutation" in set(found["method"])) == (split == "holdout")
    assert (found["low"] < found["high"]).all()


def test_permutation_uses_unseen_rows(make):
    x = make.uniform(40, "ab")
    run = make.train(x, {"y": x.a + x.b})
    halves = np.split(np.arange(40), 2)
    # Each half's model knows nothing of b there, and leans on it in the other half.
    x.loc[halves[0], "a"] = x.a[halves[0]].abs() + 5
    run = replace(run, dataset=replace(run.dataset, x=x))
    models = [
        make.formula(x, lambda f, side=side: f[0] + 9 * f[1] * ((f[0] > 3) != side))
        for side in (True, False)
    ]
    folds = [Fold(m, np.setdiff1d(range(40), test), test) for m, test in zip(models, halves)]
    found = importances(replace(run, folds=folds), ["permutation"]).set_index("input")["value"]
    assert found["b"] == 0
    assert found["a"] > 1


def test_the_jackknife_of_folds_gives_the_standard_error_of_a_mean():
    means = np.random.default_rng(0).normal(size=5)
    refits = Refits.of(None, [Fold(None, None, None)] * 5)
    variances = refits.variance([np.delete(means, fold).mean() for fold in range(5)])
    assert half_width(variances) == pytest.approx(2.776 * means.std(ddof=1) / np.sqrt(5), rel=1e-3)


def test_rows_of_one_group_count_once():
    values = np.random.default_rng(0).normal(size=12)
    (variance,) = row_variance(np.repeat(values, 50), np.repeat(range(12), 50), lambda mean: mean)
    assert (variance.value, variance.freedom) == pytest.approx((values.var(ddof=1) / 12, 11))


def test_a_designs_intervals_match_the_spread_over_repeats_of_it():
    """A simulated Box-Behnken design, in which the ANOVA leaves no doubt that b comes first."""
    runs = [run for run in product([-1, 0, 1], repeat=3) if run.count(0) == 1] + [(0, 0, 0)] * 5
    x, found = pd.DataFrame(runs, columns=list("abc")), []
    for seed in range(12):
        y = 5 * x.a + 12 * x.b + 7 * x.c - 4 * x.a**2 + np.random.default_rng(seed).normal(0, 1, 17)
        run = Regressor(model="quadratic", inputs="all").fit(x, y.rename("y"))
        found.append(importances(run, ["permutation"]).set_index("input"))
    assert sum(each["low"]["b"] > each["high"][["a", "c"]].max() for each in found) >= 10
    found = pd.concat(found)
    truth = found.groupby("input")["value"].transform("mean")
    assert ((found["low"] < truth) & (truth < found["high"])).mean() > 0.85


@pytest.mark.parametrize(("split", "members"), [("kfold", 2), ("none", 1), ("none", 40)])
def test_intervals_match_the_spread_over_samples(make, split, members):
    found = []
    for seed in range(8):
        x = make.uniform(40, "ab", seed)
        y = 2 * x.a - x.b + np.random.default_rng(seed + 100).normal(0, 0.5, 40)
        run = make.train(x, {"y": y}, seed, split, hidden=2, members=members)
        found.append(importances(run, ["pad_mean"]))
    found = pd.concat(found)
    truth = found.groupby("input")["value"].transform("mean")
    assert ((found["low"] < truth) & (truth < found["high"])).mean() > 0.8
    exact = 2 * 1.96 * 0.5 / np.sqrt(40 / 3)  # of a linear regression
    assert 0.7 * exact < (found["high"] - found["low"]).median() < 2.5 * exact
