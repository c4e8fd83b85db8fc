"""Extreme values, on simulated tables: what is set aside, what is kept, and who is told."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab import Regressor
from annlab.data.wild_inputs import wild_values
from annlab.design import optimize, suggest
from annlab.exchange.source import about
from annlab.explain import profiles, surfaces

CORNER = {"heat": 90, "feed": 3, "stir": 3}


def fitted(x, y, **settings):
    return Regressor(effort=0.3, folds=3, **settings).fit(x, pd.Series(y, name="y"))


def reactor(*corner):
    """A grid, run once for each of the values that are measured in its last corner."""
    grid = list(product([30, 50, 70, 90], [0.5, 2, 3], [0.5, 2, 3]))
    x = pd.DataFrame(grid * len(corner), columns=list(CORNER), dtype=float)
    y = 2 + x.heat / 50 + 0.3 * x.feed + 0.1 * x.stir
    y += np.random.default_rng(0).normal(0, 0.05, len(x))
    y[len(grid) - 1 :: len(grid)] = corner
    return x, y


@pytest.fixture(scope="module")
def lone():
    return fitted(*reactor(60))


def test_an_unconfirmed_value_is_set_aside_and_predictions_near_it_say_so(lone):
    assert lone.metrics_["outliers"] == {"y": [36]}
    rows = [CORNER | {"heat": heat} for heat in (70, 75, 90, 95)]
    table = lone.model_.predict_table(rows)
    np.testing.assert_allclose(table.y_predicted, [4.6, 4.7, 5, 5.1], atol=0.15)
    assert table.y_upper[0] < 5
    assert table.y_upper[1:].tolist() == [60] * 3
    assert ["row 36" in note for note in table.prediction_note] == [False, True, True, True]
    with pytest.warns(UserWarning, match="3 of 4 rows .* row 36, whose y of 60"):
        lone.predict(pd.DataFrame(rows))


def test_no_other_training_row_is_near_it(lone):
    x, _ = reactor(60)
    assert "prediction_note" not in lone.model_.predict_table(x[:-1])


def test_a_cautious_limit_keeps_away_from_it(lone):
    asked = {"maximize": "heat", "at_most": {"y": 8}, "fix": {"feed": 3, "stir": 3}}
    for table in (
        optimize(lone.model_, continuous="all", **asked),
        suggest(lone.model_, 2, **asked),
    ):
        assert 69 < table.heat.max() <= 70
        assert "keep away from training row 36" in " ".join(table.attrs["notes"])
    bold = optimize(lone.model_, cautious=False, **asked)
    assert (bold.heat[0], bold.y_upper[0]) == (90, 60)
    assert "lie near training row 36" in " ".join(bold.attrs["notes"])
    forced = optimize(lone.model_, minimize="y", at_most={"y": 8}, fix=CORNER)
    assert (forced.y_upper[0], forced.limits_met[0]) == (60, "by the prediction only")


def test_optimize_names_a_row_that_would_have_won(lone):
    def named(**asked):
        return any("Better than" in n for n in optimize(lone.model_, **asked).attrs["notes"])

    assert named(maximize="y")
    assert not named(minimize="y")
    assert not named(maximize="y", fix={"feed": 2})


def test_profiles_surfaces_and_exports_name_it(lone):
    along = profiles(lone.model_, at=CORNER).query("input == 'heat'")
    over = surfaces(lone.model_, pairs=["heat", "feed"], at=CORNER)
    assert (along.prediction_note.str.contains("row 36") == (along.x > 70)).all()
    assert ((along.upper == 60) == (along.x > 70)).all()
    assert (over.prediction_note.str.contains("row 36") == (over.x > 70) & (over.y > 2)).all()
    assert "row 36, whose value of 60" in about(lone.model_)[-1]


@pytest.mark.parametrize(("corner", "outliers"), [((58, 61), "auto"), ((60,), "keep")])
def test_a_replicated_or_kept_extreme_is_fitted(corner, outliers):
    x, y = reactor(*corner)
    found = fitted(x, y, outliers=outliers)
    assert not found.metrics_["outliers"]
    assert found.predict(x)[35] == pytest.approx(60, rel=0.1)
    assert np.abs(found.predict(x) - y)[y < 10].mean() < 0.5


def test_a_replicate_that_disagrees_confirms_nothing():
    assert fitted(*reactor(50, 5), split="none").metrics_["outliers"] == {"y": [36]}


@pytest.mark.parametrize("odd_one", [["a", "b"] * 20 + ["c"], [0.0] * 40 + [2.5]])
def test_a_value_that_nothing_could_contradict_is_fitted(odd_one):
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"additive": odd_one, "heat": rng.uniform(0, 1, 41)})
    y = 1 + x.heat + rng.normal(0, 0.03, 41)
    y[40] = 25
    found = fitted(x, y, split="none")
    assert (found.metrics_["outliers"], found.metrics_["extremes"]) == ({}, {"y": [41]})
    assert found.predict(x)[40] == pytest.approx(25, rel=0.05)


def test_a_peak_that_its_neighbours_confirm_is_kept_and_reached():
    x = pd.DataFrame({"speed": np.linspace(0.2, 1.8, 81)})
    y = 1 / np.hypot(1 - x.speed**2, 0.006 * x.speed)
    found = fitted(x, y)
    assert not found.metrics_["outliers"]
    top = found.model_.predict_table(x)[39:42]
    assert (top.y_upper >= y[39:42]).all()
    assert top.y_predicted[40] == pytest.approx(y[40], rel=0.1)


def test_a_wild_input_is_named_with_its_row_column_and_value():
    x, y = reactor(5)
    x.loc[6, "heat"] = 3000
    assert "heat may be mistyped: row 7 has 3000" in fitted(x, y, split="none").run_.findings[-1]


@pytest.mark.parametrize(
    ("column", "wild"),
    [
        ([*np.linspace(4, 9, 60), 72, 810], [72, 810]),
        ([*np.linspace(300, 340, 20), 3.2], [3.2]),
        ([*np.linspace(300, 340, 20), 0], []),
        ([*np.linspace(1, 2, 200), 50, 50], []),
        ([0] * 20 + [1, 1, 5], []),
        (10.0 ** np.arange(-5, 6), []),
        (np.random.default_rng(0).lognormal(0, 3, 50), []),
    ],
)
def test_slips_are_wild_but_controls_settings_and_long_tails_are_not(column, wild):
    column = np.array(column, float)
    assert column[wild_values(column)].tolist() == wild


def test_a_clipped_prediction_says_so_and_a_percent_sign_clips_nothing():
    x = pd.DataFrame({"a": np.linspace(0, 1, 30)})
    y = pd.Series(10 + 88 * x.a + np.random.default_rng(0).normal(0, 0.3, 30), name="Strain (%)")
    model = Regressor(effort=0.3, split="none").fit(x, y).model_
    table = model.predict_table({"a": [1.15, -0.3]})
    np.testing.assert_allclose(table["Strain (%)_predicted"], [111, 0], atol=2)
    assert table.prediction_note[0] == ""
    assert table.prediction_note[1].startswith("Strain (%) was clipped to 0;")
