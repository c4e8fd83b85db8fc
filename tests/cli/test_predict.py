from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import annlab

NEW = "sample,b,a\nfine,1.5,1.5\nblank,,1.5\nfar,1.5,90\n"


@pytest.fixture(autouse=True)
def trained(cli, quick):
    cli(f"{quick} hydra.run.dir=run")
    Path("new.csv").write_text(NEW)


def test_every_row_comes_back_and_doubts_are_printed(cli):
    out = cli("predict run=run input=new.csv output=out.csv").out
    table = pd.read_csv("out.csv")
    assert list(table["sample"]) == ["fine", "blank", "far"]
    assert np.allclose(table["y_predicted"], annlab.load("run").predict(table), equal_nan=True)
    assert list(table["in_domain"]) == [True, False, False]
    assert "No prediction for row 3: b is empty" in out
    assert "not to be trusted: row 4." in out


def test_without_output_the_predictions_are_printed(cli):
    before = set(Path().rglob("*"))
    out = cli("predict run=run input=new.csv").out
    assert f"{annlab.load('run').predict({'a': 1.5, 'b': 1.5})[0]:.6g}" in out
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize("output", ["new.csv", "run/../new.csv", "link.csv", "run/data.csv"])
def test_the_input_and_the_run_are_never_overwritten(cli, output):
    Path("link.csv").hardlink_to("new.csv")
    before = Path(output).read_bytes()
    assert "overwritten" in cli(f"predict run=run input=new.csv output={output}", status=2).err
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run=nowhere input=new.csv", "nowhere"),
        ("run=run input=absent.csv", "absent.csv"),
        ("run=run input=new.csv level=95", "0.95"),
        ("run=run", "input is needed"),
    ],
)
def test_a_mistake_is_named(cli, words, message):
    assert message in cli(f"predict {words}", status=2).err
