"""Measured targets beside predictions, and whole curves."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from PIL import Image

import annlab
from annlab.explain import curves


@pytest.fixture
def model(cli, lab_table):
    cli("train dataset.path=lab.csv dataset.target=y model=gp report=false hydra.run.dir=run")
    return annlab.load("run")


def test_measurements_get_an_error_and_a_verdict(cli, model):
    Path("new.csv").write_text("a,b,Y\n1.5,1.25,1\n1.5,1.25,9\n1.5,1.25,\n1.5,1.25,lost\n")
    out = cli("predict run=run input=new.csv output=out.csv").out
    table, predicted = pd.read_csv("out.csv"), model.predict({"a": 1.5, "b": 1.25})[0]
    assert table["y_error"][:2].tolist() == pytest.approx([1 - predicted, 9 - predicted])
    assert table["y_within"][:2].tolist() == [True, False]
    assert table.loc[2:, ["y_error", "y_within"]].isna().all(axis=None)
    assert "interval: 1 of 2" in out and "row 5: y is 'lost'" in out and "row 4" not in out
    shown = cli("predict run=run input=new.csv").out
    assert "a = 1.5, b = 1.25" in shown and "y_error" in shown
    assert "y_error" not in model.predict_table({"a": 1.5, "b": 1.25, "y": None})


def test_a_workbook_holds_measurements_as_numbers_and_verdicts_as_truth_values(cli, model):
    Path("new.csv").write_text("a,b,Y\n1.5,1.25,1.0\n1.5,1.25,9.10\n1.5,1.25,\n")
    cli("predict run=run input=new.csv output=out.xlsx")
    columns = {name: cells for name, *cells in zip(*load_workbook("out.xlsx").active.values)}
    assert columns["Y"] == [1, 9.1, None]
    assert columns["y_within"] == [True, False, None]


@pytest.mark.parametrize(("step", "scored"), [(0, False), (0.002, False), (0.2, True)])
def test_only_rows_that_span_the_response_get_an_r2(cli, model, step, scored):
    rows = pd.DataFrame({"a": 1.3 + step * np.arange(3), "b": 1.5})
    rows.assign(y=model.predict(rows) + np.r_[0.04, 0.05, 0.03]).to_csv("new.csv", index=False)
    out = cli("explain run=run input=new.csv explain.methods=permutation").out
    found = json.loads(Path("run/on_new/metrics.json").read_text())["targets"]["y"]["test"]
    assert (found["r2"] is not None) == ("R2" in out) == scored
    assert scored or "3 of 3" in out
    assert "Missing from" not in Path("run/on_new/report.html").read_text("utf-8")


def test_a_curve_needs_no_grid(cli, model):
    cli("predict run=run at.b=[1.2,1.8] along=a span=[1,2] points=5 output=c.csv plot=c.tif")
    table = pd.read_csv("c.csv")
    grid = pd.DataFrame({"a": np.tile(np.linspace(1, 2, 5), 2), "b": np.repeat([1.2, 1.8], 5)})
    assert table["curve"].tolist() == [1] * 5 + [2] * 5
    assert table["y_predicted"].to_numpy() == pytest.approx(model.predict(grid))
    image = Image.open("c.tif")
    assert (image.format, image.mode, image.info["dpi"]) == ("TIFF", "RGB", (600, 600))
    for words, message in [
        ("at.a=1", "along=b"),
        ("along=b", "at.a=VALUE"),
        ("at.a=1 at.b=1 plot=c.png", "along"),
        ("at.a=1 along=b plot=c.jpg", ".tiff"),
        ("at.a=1 along=b span=[2,1]", "span"),
        ("at.a=1 along=b points=99999999", "limit"),
        ("at.a=high along=b", "'high'"),
        ("at.c=1", "at: "),
    ]:
        assert message in cli(f"predict run=run {words}", status=2).err


def test_the_curve_of_a_single_input_needs_no_conditions(cli, lab_table):
    settings = "dataset.target=y dataset.inputs=a model=quadratic report=false hydra.run.dir=run"
    cli(f"train dataset.path=lab.csv {settings}")
    cli("predict run=run along=a points=5 output=c.csv plot=c.png")
    assert pd.read_csv("c.csv")["y_predicted"].count() == 5


def test_tied_inputs_follow_along_a_curve():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.dirichlet([2, 2, 2], 60), columns=["p", "q", "r"])
    x[["water", "cement"]] = rng.uniform([150, 300], [200, 500], (60, 2))
    x["ratio"] = x["water"] / x["cement"]
    y = x["p"] + x["ratio"] + rng.normal(0, 0.1, 60)
    model = annlab.Regressor(model="linear", split="none", inputs="all").fit(x, y).model_
    given = {"p": 0.2, "q": 0.2, "r": 0.6, "water": 170, "cement": 400}
    found = curves(model, given, "water", points=4)
    assert found["ratio"].to_numpy() == pytest.approx(found["water"] / 400)
    found = curves(model, given | {"ratio": 0.425}, "p", points=4)
    assert found["r"].to_numpy() == pytest.approx(0.75 * (1 - found["p"]))
