import re

import numpy as np
import pandas as pd
import pytest

from annlab.explain.correlation import band, pearson
from annlab.explain.linear import regression
from annlab.settings.errors import UserError


def bare(make, x):
    return make.network(x, [np.ones((len(pd.get_dummies(x).columns), 1))])


@pytest.fixture
def table(make):
    random = np.random.default_rng(0)
    table = make.uniform(60, "ab").assign(kind=random.choice(list("pqrs"), 60))
    return table.assign(y=table.a + 0.4 * (table.kind == "q") + random.normal(0, 0.5, 60))


def test_regression_matches_statsmodels(make, table):
    ols = pytest.importorskip("statsmodels.formula.api").ols
    groups = np.arange(60) // 4
    found = regression(bare(make, table.drop(columns="y")), table, groups).set_index("input")
    fit = ols("y ~ a + b + kind", table).fit()
    ours, theirs = found.loc[["(intercept)", "a", "b"]], ["Intercept", "a", "b"]
    assert ours["coefficient"].tolist() == pytest.approx(fit.params[theirs].tolist())
    assert ours["standard_error"].tolist() == pytest.approx(fit.bse[theirs].tolist())
    assert ours["p"].tolist() == pytest.approx(fit.pvalues[theirs].tolist(), rel=1e-6, abs=0)
    without = ols("y ~ a + b", table).fit()
    assert found.loc["kind", ["f", "p", "df"]].tolist() == pytest.approx(
        fit.compare_f_test(without)
    )
    robust = fit.model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    assert ours["p_grouped"].tolist() == pytest.approx(robust.pvalues[theirs].tolist())


def test_longley_has_nists_certified_values(make, reference):
    text = (reference / "nist" / "Longley_linear.dat").read_text()
    certified = np.array(re.findall(r"^\s*B\d\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    table = pd.DataFrame(np.loadtxt(text.strip().splitlines()[-16:]), columns=list("yabcdef"))
    found = regression(bare(make, table.drop(columns="y")), table)
    assert found[["coefficient", "standard_error"]].to_numpy() == pytest.approx(
        certified, rel=1e-10
    )


def test_fractions_and_tied_inputs_have_one_test_each(make, blends):
    ols = pytest.importorskip("statsmodels.formula.api").ols
    table = blends.assign(
        y=blends.pp + 0.2 * blends.iron + np.random.default_rng(0).normal(size=40)
    )
    found = regression(bare(make, blends), table).set_index("input")
    assert found.index.tolist() == ["(intercept)", "pp & ps & pe", "iron & acid", "heat"]
    fit, without = (ols(f"y ~ iron + heat{more}", table).fit() for more in (" + pp + ps", ""))
    assert found.loc["pp & ps & pe", "p"] == pytest.approx(fit.compare_f_test(without)[1])
    assert found.loc["iron & acid", "p"] == pytest.approx(fit.pvalues["iron"])


def test_what_too_few_rows_cannot_determine_is_nan(make):
    table = make.uniform(4, "abcdey")
    assert regression(bare(make, table.drop(columns="y")), table)["p"].isna().all()


def test_pearson_against_numpy_and_adjusted_r2(make, table):
    ols = pytest.importorskip("statsmodels.formula.api").ols
    table.loc[:4, "y"] = np.nan
    found = pearson(bare(make, table.drop(columns="y")), table)
    expected = [table.a.corr(table.y), table.b.corr(table.y)]
    expected.append(np.sqrt(max(ols("y ~ kind", table).fit().rsquared_adj, 0)))
    assert found["r"].tolist() == pytest.approx(expected)
    assert ((found["low"] <= found["r"]) & (found["r"] < found["high"])).all()


def test_repeating_each_row_does_not_narrow_a_grouped_interval(make, table):
    model, repeated = bare(make, table.drop(columns="y")), pd.concat([table] * 5)
    once, grouped = pearson(model, table), pearson(model, repeated, repeated.index)
    assert grouped["low"][:2].tolist() == pytest.approx(once["low"][:2].tolist())


def test_bands():
    names = [band(r) for r in (0.204, -0.21, 0.35, 0.36, 0.67, -0.732, 0.9, 0.91, np.nan)]
    expected = "negligible,weak,weak,moderate,moderate,strong,strong,very strong,"
    assert names == expected.split(",")


def test_a_table_without_the_target_is_named(make, table):
    x = table.drop(columns="y")
    with pytest.raises(UserError, match="measured target"):
        pearson(bare(make, x), x)
