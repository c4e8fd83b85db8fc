"""Simulated factorials and screening designs, in which not every term can be estimated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import circulant


def factorial(names):
    return pd.DataFrame([*product([-1.0, 1.0], repeat=len(names))], columns=list(names))


def response(x):
    return x.eval("50 + 6 * b - 5 * d + 2 * b * d") + np.random.default_rng(1).normal(
        0, 0.2, len(x)
    )


def terms(found):
    return found.anova["term"].tolist()[1:-4]


def plackett_burman():
    rows = circulant([1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1])
    return pd.DataFrame(np.vstack([rows, -np.ones(11)])[:, :7], columns=list("abcdefg"))


def definitive_screening():
    conference = np.ones((6, 6)) - np.eye(6)
    conference[1:, 1:] = circulant([0, 1, -1, -1, 1])
    return pd.DataFrame(np.vstack([conference, -conference, np.zeros(6)]), columns=list("abcdef"))


def test_a_fraction_keeps_one_term_of_each_alias_set(analysed):
    x = factorial("abc").eval("d = a * b * c")
    found = analysed(x, response(x))
    assert found.aliases == {"a * b": ["c * d"], "a * c": ["b * d"], "a * d": ["b * c"]}
    assert found.anova["f"].isna().all() and np.isnan(found.statistics["predicted_r2"])
    assert {*found.effects.query("p < 0.05")["term"]} == {"b", "d", "a * c"}
    assert terms(analysed(x, response(x), alpha=0.05)) == ["b", "d", "b * d"]


def test_a_main_effect_names_the_interactions_that_it_holds(analysed):
    x = factorial("abc").eval("d = a * b").eval("e = a * c")
    assert analysed(x, response(x)).aliases["a"] == ["b * d", "c * e"]


def test_centre_points_test_the_curvature(analysed):
    x = pd.concat([factorial("bcd"), 0 * factorial("bcd")[:4]], ignore_index=True)
    y = response(x) - 3 * x["c"] ** 2
    found = analysed(x, y)
    row = found.anova.set_index("term").loc["curvature"]
    assert row["sum_sq"] == pytest.approx(8 * 4 / 12 * (y[:8].mean() - y[8:].mean()) ** 2)
    assert not found.stationary and not found.omitted
    assert len({term.coefficient for term in found.coded.terms[-3:]}) == 1


def test_an_interaction_that_is_confounded_with_blocks_is_not_fitted(analysed):
    x = pd.concat([factorial("bcd")] * 2, ignore_index=True)
    found = analysed(x.assign(Block=1 + (x["b"] == x["c"])), response(x))
    assert found.aliases == {"blocks": ["b * c"]}


@pytest.mark.parametrize("design", [plackett_burman, definitive_screening])
def test_a_screening_design_gets_main_effects_until_few_factors_are_left(analysed, design):
    x = design()
    found = analysed(x, response(x))
    assert terms(found) == list(x) and "b * d" in found.omitted
    assert terms(analysed(x, response(x), alpha=0.01)) == ["b", "d", "b * d"]
