"""The analysis, against statsmodels and a published example."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from annlab.constraints.expression import parse

FULL = "y ~ (a + b + c)**2 + I(a**2) + I(b**2) + I(c**2)"
REAL = {"a": (350, 25), "b": (0.02, 0.005), "c": (7, 2)}
BLENDS = [[6, 0, 0], [0, 6, 0], [0, 0, 6], [3, 3, 0], [3, 0, 3], [0, 3, 3], [2, 2, 2], [4, 1, 1]]
BLENDS = np.array([*BLENDS, [1, 4, 1], [1, 1, 4], *BLENDS[:3]]) / 6


def real(x):
    return x.assign(**{name: centre + step * x[name] for name, (centre, step) in REAL.items()})


def evaluated(equation, table):
    """As it is printed."""
    formula = parse(str(equation).partition(" = ")[2], list(table), "equation")
    return np.asarray(formula.value({name: column.to_numpy() for name, column in table.items()}))


def renamed(term):
    term = term.replace(":", " * ").replace("I(", "").replace(" ** 2)", "^2")
    return {"C(Block, Sum)": "blocks", "Residual": "residual"}.get(term, term)


@pytest.mark.parametrize(("blocked", "weighted"), [(False, False), (True, False), (False, True)])
def test_the_anova_is_that_of_statsmodels(analysed, composite, blocked, weighted):
    x, y, blocks = composite
    table = x.assign(y=y + 3 * blocks * blocked, Block=blocks if blocked else 1)
    table = table.drop(index=[2, 9])  # so that no two terms are orthogonal
    weights = np.linspace(1, 3, len(table)) if weighted else np.ones(len(table))
    inputs = real(table[["a", "b", "c", *["Block"] * blocked]])
    found = analysed(inputs, table["y"].to_numpy(), weights=weights)
    theirs = smf.wls(FULL + " + C(Block, Sum)" * blocked, table, weights=weights).fit()
    expected = anova_lm(theirs, typ=3).drop("Intercept").rename(renamed)
    ours = found.anova.set_index("term")
    assert len(ours) == len(expected) + 4
    np.testing.assert_allclose(
        ours.loc[expected.index, ["sum_sq", "df", "f", "p"]], expected, rtol=1e-7
    )
    model = ours.loc["model", ["sum_sq", "df", "f", "p"]].tolist()
    assert model == pytest.approx([theirs.ess, theirs.df_model, theirs.fvalue, theirs.f_pvalue])

    setting = table.groupby(["a", "b", "c", "Block"]).ngroup()
    means = smf.wls("y ~ C(setting)", table.assign(setting=setting), weights=weights).fit()
    f, p, df = means.compare_f_test(theirs)
    assert ours.loc["lack of fit", ["f", "p", "df"]].tolist() == pytest.approx([f, p, df])
    assert ours.loc["pure error", "sum_sq"] == pytest.approx(means.ssr)
    assert ours.loc["total", "sum_sq"] == pytest.approx(theirs.centered_tss)
    assert found.statistics["adjusted_r2"] == pytest.approx(theirs.rsquared_adj)
    errors = [term.standard_error for term in found.coded.terms]
    assert errors == pytest.approx(theirs.bse.filter(regex="^(?!C)").tolist())


def test_the_statistics_and_both_equations(analysed, composite):
    x, y, _ = composite
    found, theirs = analysed(real(x), y), smf.ols(FULL, x.assign(y=y)).fit()
    influence, statistics = theirs.get_influence(), found.statistics
    assert statistics["predicted_r2"] == pytest.approx(
        1 - influence.ess_press / theirs.centered_tss
    )
    spread = np.sqrt(np.mean(theirs.get_prediction().var_pred_mean))
    assert statistics["adequate_precision"] == pytest.approx(np.ptp(theirs.fittedvalues) / spread)
    np.testing.assert_allclose(found.residuals["studentised"], influence.resid_studentized_internal)
    assert [term.coefficient for term in found.coded.terms] == pytest.approx([*theirs.params])
    coded = x.rename(columns=str.upper)
    np.testing.assert_allclose(evaluated(found.coded, coded), theirs.fittedvalues, atol=0.05)
    np.testing.assert_allclose(evaluated(found.real, real(x)), theirs.fittedvalues, atol=0.01)


def test_the_published_yield(analysed, reference):
    table = pd.read_csv(reference / "designs/yield_ccd.csv")
    found = analysed(table.iloc[:, 1:3], table["Yield (%)"])
    coefficients = [term.coefficient for term in found.coded.terms]
    assert coefficients == pytest.approx([79.94, 0.995, 0.515, 0.25, -1.376, -1.001], abs=6e-4)
    assert found.statistics["r2"] == pytest.approx(0.983, abs=5e-4)
    assert found.statistics["predicted_r2"] == pytest.approx(0.918, abs=5e-4)
    (peak,) = found.stationary
    assert peak.nature == "maximum" and peak.inside
    assert [peak.value, *peak.at.values()] == pytest.approx([80.2, 86.95, 176.5], abs=0.05)


@pytest.mark.parametrize(
    ("formula", "nature", "inside"),
    [
        ("(a - 0.5)**2 + (b + a)**2 + c**2", "minimum", True),
        ("(a - 0.5)**2 - (b + 0.5)**2 + c**2", "saddle point", True),
        ("-(a - 1.5)**2 - (b + 1.5)**2 - c**2", "maximum", False),  # in each range, but a corner
    ],
)
def test_the_nature_of_the_stationary_point(analysed, composite, formula, nature, inside):
    x = composite[0]
    (point,) = analysed(real(x), 5 + x.eval(formula), inputs="all").stationary
    assert (point.nature, point.inside, point.value) == (nature, inside, pytest.approx(5))
    a = 0.5 if inside else 1.5
    assert point.at == pytest.approx({"a": 350 + 25 * a, "b": 0.02 - 0.005 * a, "c": 7})


def test_a_ridge_has_no_point(analysed, composite):
    x = composite[0]
    found = analysed(x, x.eval("c - (a - b)**2 - c**2"), inputs="all")
    assert [point.nature for point in found.stationary] == ["ridge"] and "ridge" in str(found)


def test_a_category_moves_the_peak(analysed, composite):
    x = pd.concat([composite[0].assign(metal=name) for name in ("Pd", "Pt")], ignore_index=True)
    y = -((x["a"] - 0.5 * (x["metal"] == "Pt")) ** 2) - x["b"] ** 2 - x["c"] ** 2
    points = analysed(x, y, inputs="all").stationary
    assert {p.at["metal"]: round(p.at["a"], 9) for p in points} == {"Pd": 0, "Pt": 0.5}


def test_removal_keeps_the_hierarchy(analysed, composite):
    x, y, _ = composite
    found = analysed(real(x), y, alpha=0.01)
    tests = found.anova.set_index("term")["p"]
    assert {*found.removed} == {"a * c", "b * c"} and tests["b"] > 0.01
    theirs = smf.ols(f"{FULL} - a:c - b:c", x.assign(y=y)).fit()
    np.testing.assert_allclose(evaluated(found.real, real(x)), theirs.fittedvalues, atol=0.01)


@pytest.mark.parametrize(("low", "span"), [(0, 1), (10, 70)])
def test_a_mixture_gets_scheffes_model(analysed, low, span):
    x = pd.DataFrame(BLENDS, columns=list("abc"))
    y = x.eval("10 * a + 12 * b + 9 * c + 20 * (a * b + b * c + a * c)")
    y += np.random.default_rng(0).normal(0, 0.3, len(x))
    typed = (low + span * x).round(3)  # thirds then miss their total
    found, theirs = analysed(typed, y), smf.ols("y ~ (a + b + c)**2 - 1", x.assign(y=y)).fit()
    assert [term.written() for term in found.coded.terms] == [
        *("A", "B", "C", "A * B", "A * C", "B * C")
    ]
    assert [t.coefficient for t in found.coded.terms] == pytest.approx([*theirs.params], rel=2e-3)
    np.testing.assert_allclose(
        evaluated(found.real, low + span * x), theirs.fittedvalues, atol=0.01
    )
    assert found.statistics["r2"] == pytest.approx(1 - theirs.ssr / theirs.centered_tss, abs=1e-3)
    linear = found.anova.set_index("term").loc["linear mixture"]
    assert [linear["df"], linear["f"]] == pytest.approx(
        [2, theirs.f_test("a = b, b = c").fvalue], rel=0.01
    )
    (peak,) = found.stationary
    blends = pd.DataFrame(np.random.default_rng(0).dirichlet([3] * 3, 3000), columns=list("abc"))
    assert peak.value == pytest.approx(theirs.predict(blends).max(), abs=0.02)
    assert sum(peak.at.values()) == pytest.approx(3 * low + span)
