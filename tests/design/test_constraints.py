"""Recipes from simulated tables whose inputs are constrained."""

import numpy as np
import pandas as pd
import pytest

from annlab.design import optimize, suggest
from annlab.settings.errors import UserError

DENSITIES = pd.Series({"cement": 3150, "slag": 2900, "water": 1000, "sand": 2650, "stone": 2700})


@pytest.fixture(scope="module")
def concrete(fit):
    """The masses fill a cubic metre to within about 2%, but more of any solid seems stronger."""
    rng = np.random.default_rng(0)
    masses = rng.uniform([250, 0, 150, 600], [450, 150, 210, 850], (150, 4))
    x = pd.DataFrame(masses, columns=DENSITIES.index[:4])
    x["stone"] = 2700 * (rng.normal(1, 0.008, 150) - (x / DENSITIES).sum(axis=1))
    x = x.round().assign(wb=x.eval("water / (cement + slag)").round(2))
    y = x.eval("(cement + slag + sand + stone) / 20 - 30 * wb") + rng.normal(0, 0.5, 150)
    return fit(x, {"y": y})


@pytest.mark.parametrize("search", [optimize, suggest])
@pytest.mark.parametrize("fix", [{}, {"wb": 0.45}, {"wb": 0.45, "water": 180}])
def test_recipes_keep_their_ratio_and_volume(concrete, search, fix):
    found = search(concrete, 3, maximize="y", fix=fix)
    assert len(found) == 3 and (found[list(fix)] == pd.Series(fix)).all(axis=None)
    np.testing.assert_allclose(found["wb"], found.eval("water / (cement + slag)"), atol=1e-4)
    np.testing.assert_allclose(found[DENSITIES.index] @ (1 / DENSITIES), 1, atol=0.025)
    assert found.attrs["notes"][0] == "Kept: wb = water / (cement + slag)."


def test_extrapolating_frees_the_volume_but_not_the_ratio(concrete):
    found = optimize(concrete, 1, maximize="y", extrapolate=True)
    assert (found[DENSITIES.index] @ (1 / DENSITIES))[0] > 1.1 and not found["in_domain"][0]
    np.testing.assert_allclose(found["wb"], found.eval("water / (cement + slag)"), atol=1e-4)


def test_a_row_as_it_was_typed_is_accepted_and_a_wrong_ratio_is_named(concrete):
    row = concrete.encoding.decode(concrete.domain.anchors).iloc[0].to_dict()
    assert optimize(concrete, maximize="y", fix=row)["in_domain"].tolist() == [True]
    row["wb"] = 0.9 * row["wb"]
    assert not concrete.predict_table(row)["in_domain"][0]
    with pytest.raises(UserError, match=r"wb = water / \(cement \+ slag\), which fix\."):
        optimize(concrete, maximize="y", fix=row)


def test_a_product_of_levels(fit):
    rng = np.random.default_rng(0)
    power, time = rng.choice([20.0, 50, 80], 90), rng.choice([5.0, 10, 30, 60], 90)
    x = pd.DataFrame({"power": power, "time": time, "energy": power * time})
    found = optimize(fit(x, {"y": power - time + rng.normal(0, 1, 90)}), 3, maximize="y")
    np.testing.assert_allclose(found["energy"], found["power"] * found["time"], rtol=1e-3)
    assert found[["power", "time"]].iloc[0].tolist() == [80, 5]


@pytest.mark.parametrize("search", [optimize, suggest])
def test_a_material_brings_its_density_and_no_fibre_has_no_length(fit, search):
    rng = np.random.default_rng(0)
    densities = pd.Series({"basalt": 2.9, "granite": 2.65, "pumice": 0.8})
    fibre, length = rng.uniform([5, 10], [40, 50], (120, 2)).T * (rng.random(120) < 0.8)
    x = pd.DataFrame({"rock": rng.choice(densities.index, 120), "fibre": fibre, "length": length})
    x["density"] = x["rock"].map(densities)
    y = length - 3 * fibre - 10 * x["density"] + rng.normal(0, 1, 120)
    found = search(fit(x, {"y": y}), 4, maximize="y")
    assert found["density"].tolist() == found["rock"].map(densities).tolist()
    assert (found["length"] <= 10 * found["fibre"] + 0.01).all()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_was_found_blocks_what_was_measured(fit, seed):
    """One row breaks the ratio, and another the balance of sand and stone."""
    rng = np.random.default_rng(seed)
    masses = rng.uniform([250, 150, 600], [450, 210, 850], (80, 3))
    x = pd.DataFrame(masses, columns=["cement", "water", "sand"]).round()
    x["stone"] = (1800 - x["sand"] + rng.normal(0, 8, 80)).round()
    x["wc"] = x.eval("water / cement").round(2)
    x.loc[0, "wc"], x.loc[1, ["sand", "stone"]] = 1.5, (860, 1010)
    model = fit(x, {"y": x["cement"] / 10 + rng.normal(0, 1, 80)}, split="kfold")
    assert [text.split()[0] for text in model.domain.setting] == ["usually"] * 2
    assert model.predict_table(x)["in_domain"].all()
    for place, names in [(0, ["wc"]), (0, x.columns), (1, ["sand"]), (1, x.columns[1:])]:
        fix = x.loc[place, names]
        found = optimize(model, 1, maximize="y", fix=fix.to_dict())
        assert found["in_domain"][0] and found.loc[0, names].tolist() == fix.tolist()
