"""Simulated studies as laboratories leave them: weighed amounts, blanks, failed and added runs."""

import numpy as np
import pandas as pd
import pytest

from annlab import Regressor
from annlab.cli.main import main
from annlab.design import plan
from annlab.explain import response_surface


@pytest.fixture
def trained(tmp_path, monkeypatch):
    def run(sheet, *settings, target="y"):
        monkeypatch.chdir(tmp_path)
        sheet.to_csv("sheet.csv", index=False)
        fixed = "dataset.path=sheet.csv model=quadratic report=false hydra.run.dir=run"
        assert main(["train", f"dataset.target={target}", *fixed.split(), *settings]) == 0
        return response_surface("run", target="y")

    return run


def terms(found):
    return found.anova["term"].tolist()[1:-4]


def test_a_declared_mixture_as_weighed_gets_scheffes_model(trained, capsys):
    rng, parts = np.random.default_rng(0), list("ABC")
    factors = {part: [0, 30] for part in parts} | {"T": [400, 500]}
    sheet = plan(factors, constraints="A + B + C = 30", runs=14, responses=["y"])
    sheet["y"] = sheet.eval("A + 2 * B + 0.05 * A * C + 0.05 * T") + rng.normal(0, 0.5, 14)
    sheet[parts] = (sheet[parts] * rng.normal(1, 0.004, (14, 3))).round(2)
    found = trained(sheet, "dataset.constraints=[A + B + C = 30]")
    assert "linear mixture" in terms(found) and found.statistics["predicted_r2"] > 0.98
    assert "each run left out in turn" in capsys.readouterr().out
    assert found.coding["symbol"].tolist() == ["X1", "X2", "X3", "X4"]


def test_an_added_block_is_an_effect_however_many_levels_the_sheet_has(trained):
    rng, first = np.random.default_rng(0), plan({"a": [0, 9], "b": [0, 9]}, responses=["y"])
    sheet = plan(input=first.assign(y=1.0, Block=1), runs=8, kind="space_filling")
    sheet["y"] = sheet.eval("20 + a - (b - 4)**2 / 3 + 6 * Block") + rng.normal(0, 0.1, len(sheet))
    assert sheet["a"].nunique() > 7
    assert [*trained(sheet).block_effects.values()] == pytest.approx([-3, 3], abs=0.2)


def test_a_derived_input_leaves_the_design_its_terms_and_coding(composite):
    x, y, _ = composite
    model = Regressor(model="quadratic", derived={"ratio": "c / a"}).fit(x + 3, y)
    found = response_surface(model)
    assert {"a * b", "a * c", "b * c", "a^2", "ratio"} <= {*terms(found)}
    assert found.coding["step"][:3].tolist() == [1, 1, 1]


def test_a_run_with_a_blank_factor_is_left_out(composite, analysed):
    x, y, _ = composite
    blank = x.mask((x.index == 2)[:, None] & (x.columns == "b"))
    with pytest.warns(UserWarning, match="blanks of 'b'"):
        model = Regressor(model="quadratic").fit(blank, y.rename("y"))
    found, expected = response_surface(model), analysed(x.drop(2), y.drop(2))
    pd.testing.assert_frame_equal(found.anova, expected.anova)
    assert model.predict(x) == pytest.approx(expected.surface.predict(x.to_numpy()))
    assert "leaves out row 3" in str(found) and not found.omitted
    assert found.stationary[0].value == pytest.approx(expected.stationary[0].value)


def test_a_run_that_failed_for_one_response_is_named(trained, composite, capsys):
    x, y, _ = composite
    trained(x.assign(y=y.astype(object).mask(y.index == 3, "failed"), z=y**2), target="[y,z]")
    assert "'y' has no value in row 5" in capsys.readouterr().out


def test_the_run_behind_a_low_predicted_r2_is_named(analysed):
    x = pd.DataFrame({"a": [0, 0, 1, 1, 2, 2, 3, 3, 0, 1, 2, 9], "b": [0, 1] * 6})
    y = x["a"].clip(upper=3) ** 2 + x["b"] + np.random.default_rng(0).normal(0, 0.1, 12)
    assert "mostly because of row 12" in str(analysed(x, y))


def test_collinear_terms_are_named(analysed, composite):
    x, y, _ = composite
    assert analysed(x[:8], y[:8]).surface.fit.inflation == pytest.approx(1)
    rng = np.random.default_rng(0)
    a = rng.random(60)
    x = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.01, 60)})
    assert "nearly collinear" in str(analysed(x, rng.normal(size=60), groups="none"))


def test_a_name_that_starts_with_an_equals_sign(capsys):
    assert main(["design", "factors.=pH=[3,5]", "factors.b=[1,2]"]) == 0
    assert capsys.readouterr().out.split()[:3] == ["Run", "=pH", "b"]
    assert main(["design", "factors={'L/D=2': [1,2], b: [3,4]}"]) == 0
