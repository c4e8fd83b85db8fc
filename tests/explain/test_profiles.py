from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from annlab.explain.held import held_values
from annlab.explain.profiles import profiles
from annlab.explain.surfaces import check_settings, surfaces
from annlab.model.calibration import Errors, Experiments
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings


@pytest.fixture
def fibres(make):
    x = make.uniform(80, ["length (mm)", "width (mm)", "content (kg/m3)"]) + 2
    x["shape"] = np.resize(["flat", "round", "round"], 80)
    return make.formula(x, lambda f: f[0] / f[1] + 10 * f[2] + 100 * f[4])


def test_profiles_are_predictions_at_the_held_values(fitted):
    model, x, at = fitted.model, fitted.dataset.x, {"B": 0.25, "kind": "q"}
    held = held_values(model, x, at)
    assert (held["b"], held["kind"]) == (0.25, "q")
    for name, found in profiles(model, x, at).query("target == 'z'").groupby("input"):
        values = found["level" if name == "kind" else "x"]
        expected = model.predict_table(pd.DataFrame(held | {name: values}))
        assert found[["predicted", "lower", "upper"]].to_numpy() == pytest.approx(
            expected[["z_predicted", "z_lower", "z_upper"]].to_numpy()
        )
        assert found["in_domain"].tolist() == expected["in_domain"].tolist()
        assert (values.min(), values.max()) == (x[name].min(), x[name].max())


def test_leks_quantiles(make):
    x = make.uniform(41, "ab")
    found = profiles(make.formula(x, lambda f: f[1]), quantiles=(0, 0.5, 1)).query("input == 'a'")
    levels = found.groupby("quantile")["predicted"].mean()
    assert levels.tolist() == pytest.approx([x.b.min(), x.b.median(), x.b.max()])


def test_a_median_in_a_hole_gives_way_to_a_row(make):
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    model = make.formula(pd.DataFrame({"a": np.cos(angles), "b": np.sin(angles)}), lambda f: f[0])
    assert np.hypot(*held_values(model).values()) == pytest.approx(1)
    assert not profiles(model, at={"a": 0, "b": 0})["in_domain"].iloc[20]


def test_a_median_that_the_model_doubts_gives_way_to_a_row(fitted, monkeypatch):
    model, x = fitted.model, fitted.dataset.x
    rows = model.encoding.encode(x)

    def measured():
        held = model.encoding.encode(pd.DataFrame([held_values(model, x)]))
        return np.isclose(rows, held).all(axis=1).any()

    def deviations(_, features):
        return None, np.where(np.isclose(features[:, None], rows).all(2).any(1), 1, 2)[:, None]

    assert not measured()
    monkeypatch.setattr(type(model), "deviations", deviations)
    assert measured()


def test_held_fractions_keep_their_total(watched):
    held = held_values(watched[0], at={"pp": 0.8, "acid": 40})
    assert (held["pp"], held["ps"] + held["pe"], held["iron"]) == pytest.approx((0.8, 0.2, 2))
    for at in ({"pp": 80}, {"pp": 0.2, "ps": 0.2, "pe": 0.2}, {"pp": -1}):
        with pytest.raises(UserError, match="total of 1"):
            held_values(watched[0], at=at)


@pytest.mark.parametrize("ratio", ["length/width", "length (mm) / width (mm)"])
def test_a_ratio_axis_and_a_panel_for_each_level(fibres, ratio):
    found = surfaces(fibres, pairs=["content (kg/m3)", ratio], points=5)
    assert found["level"].value_counts().to_dict() == {"flat": 25, "round": 25}
    assert set(found["y_name"]) == {"length (mm) / width (mm)"}
    expected = found["y"] + 10 * found["x"] + 100 * (found["level"] == "round")
    assert found["predicted"].to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("other", ["length", "width", "content/width", "width/content"])
def test_a_ratio_holds_when_the_other_axis_shares_an_input(make, fibres, other):
    model = make.formula(fibres.encoding.decode(fibres.domain.anchors), lambda f: f[0] / f[1])
    for pair, axis in ((["length/width", other], "x"), ([other, "length/width"], "y")):
        found = surfaces(model, pairs=pair, points=4)
        assert found["predicted"].to_numpy() == pytest.approx(found[axis].to_numpy())


def test_a_held_category_makes_one_panel(fibres):
    found = surfaces(fibres, at={"shape": "flat"})
    assert set(found["level"]) == {""}
    assert found["predicted"].max() < 100


def test_auto_takes_the_leading_pair_and_the_interacting_one(make):
    x = make.uniform(100, "abcde").assign(switch=np.resize([0.0, 1], 100))
    model = make.formula(x, lambda f: 9 * f[4] + 5 * f[1] + 2 * f[0] * f[2] + 50 * f[5])
    first, second = surfaces(model).groupby("surface")[["x_name", "y_name"]].first().to_numpy()
    assert (list(first), set(second)) == (["e", "b"], {"a", "c"})
    assert surfaces(model, pairs="none").empty
    assert surfaces(make.formula(x[["a"]], lambda f: f[0])).empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"at": {"lenght": 2}}, "explain.at.*'lenght'"),
        ({"at": {"length": "long"}}, "not a finite number"),
        ({"at": {"length": [1, 2]}}, "one number"),
        ({"at": {"shape": "square"}}, "flat, round"),
        ({"surfaces": ["length", "shape"]}, "is a category"),
        ({"surfaces": ["length", "length"]}, "cannot vary apart"),
        ({"surfaces": ["content", "length/length"]}, "cannot vary apart"),
        ({"surfaces": ["content", "length/widht"]}, "'widht'"),
        ({"surfaces": ["length"]}, "pairs of axes"),
        ({"methods": ["shap"]}, "Did you mean 'shapley'"),
        ({"formats": "jpg"}, "png, tiff, svg, pdf"),
    ],
)
def test_mistakes_are_named(fibres, settings, message):
    with pytest.raises(UserError, match=message):
        check_settings(ExplainSettings(**settings), fibres.encoding)


def test_axes_that_are_tied_are_refused(watched):
    with pytest.raises(UserError, match="cannot vary apart"):
        surfaces(watched[0], pairs=["iron", "acid"])


def test_the_band_does_not_narrow_at_a_known_experiment(fitted):
    model, x = fitted.model, fitted.dataset.x
    calibration = replace(
        model.calibration,
        known=[Errors(errors.ratios / 10, errors.clusters) for errors in model.calibration.new],
        experiments=Experiments(np.array([0]), model.domain.low[None, :1], None, "", []),
    )
    found = profiles(replace(model, calibration=calibration), x)
    pd.testing.assert_frame_equal(found, profiles(model, x))
