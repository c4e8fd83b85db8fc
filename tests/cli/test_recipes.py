import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.data.builtin import BUILTIN


@pytest.mark.parametrize(
    ("name", "hidden", "subset", "published"),
    [
        ("bodyfat", 10, "validation", "26.6393"),
        ("simplefit", 10, "all", "1.4639e-4"),
        ("simplefit", 20, "all", "2.3654e-6"),
    ],
)
def test_matlabs_published_errors_come_out(
    cli, reference, metrics_in, name, hidden, subset, published
):
    record = json.loads((reference / "matlab" / f"{name}_from_seed.json").read_text())
    pd.DataFrame(record["x"]).add_prefix("x").assign(y=record["t"]).to_csv("d.csv", index=False)
    out = cli(
        f"train experiment=matlab dataset.path=d.csv dataset.target=y model.hidden={hidden} seed=0 "
        "report=false hydra.run.dir=run"
    ).out
    assert metrics_in("run")["targets"]["y"][subset]["mse"] == pytest.approx(float(published), 4e-5)
    assert f"{metrics_in('run')['targets']['y'][subset]['mse']:.6g}" in out
    assert "scales on all rows" in out


def test_a_replay_is_not_clipped_at_zero(cli, quick, lab_table):
    lab_table.assign(y=lab_table["a"] + lab_table["b"] - 1.9).to_csv("lab.csv", index=False)
    cli(f"{quick} experiment=matlab dataset.inputs=[a,b] model.activation=linear hydra.run.dir=run")
    assert annlab.load("run").predict({"a": 0, "b": 0}) == pytest.approx([-1.9], abs=1e-4)


def test_the_pyrolysis_network_reaches_the_studys_r_on_real_curves(cli, reference, metrics_in):
    curves = pd.read_csv(reference / "field" / "tga_pmma_7rates_macfp.csv")
    curves.sample(534, random_state=0).to_csv("tga.csv", index=False)
    cli(
        "train experiment=pyrolysis dataset.path=tga.csv dataset.target=mass_left_pct repeats=5 "
        "dataset.inputs=[heating_rate_k_min,temperature_k] report=false hydra.run.dir=run"
    )
    metrics = metrics_in("run")
    assert not metrics["simulated"]
    assert (
        np.median(metrics["repeats"]["targets"]["mass_left_pct"]["test"]["r"]["values"]) >= 0.9999
    )


@pytest.mark.parametrize(
    ("recipe", "shape", "networks", "rows"),
    [
        ("pyrolysis", "5-15-10-1", 1, {"train": 374, "validation": 80, "test": 80, "external": 34}),
        ("phenol", "5-10-1", 2, {"train": 20, "validation": 5, "test": 5}),
        ("pet_concrete", "14-19-1", 1, {"train": 59, "validation": 13, "test": 13}),
    ],
)
def test_a_recipe_has_its_studys_network_and_split(cli, metrics_in, recipe, shape, networks, rows):
    cli(f"train experiment={recipe} optimizer.max_epochs=2 report=false hydra.run.dir=run")
    metrics = metrics_in("run")
    assert metrics["simulated"]
    assert shape in metrics["model"]["description"]
    assert metrics["model"]["networks"] == len(metrics["targets"]) == networks
    for scores in metrics["targets"].values():
        assert {subset: scores[subset]["n"] for subset in rows} == rows


@pytest.mark.parametrize("recipe", ["pyrolysis", "phenol", "pet_concrete"])
def test_a_recipe_takes_a_file_with_other_columns(cli, quick, metrics_in, recipe):
    cli(f"{quick} experiment={recipe} hydra.run.dir=run")
    assert not metrics_in("run")["simulated"]
    assert set(metrics_in("run")["targets"]["y"]) == {"train", "validation", "test", "all"}


def test_the_concrete_recipe_draws_its_surfaces_for_a_users_rows(cli):
    BUILTIN["pet_concrete"].table().head(70).to_csv("mine.csv", index=False)
    words = "train experiment=pet_concrete dataset.path=mine.csv hydra.run.dir=run"
    assert "imulated" not in cli(words, "explain.methods=[garson,surfaces]").out
    surfaces = [
        path.read_text("utf-8") for path in sorted(Path("run/figures").glob("surface*.csv"))
    ]
    assert len(surfaces) == 4  # each as contours, and in 3-D
    assert "fibre_length_mm / fibre_width_mm" in surfaces[0]
    assert "fibre_modulus_mpa" in surfaces[1]
