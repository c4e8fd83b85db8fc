from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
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


TYPED = [
    ["code", "lot", "a", "b", "remark"],
    ["007", "12345678901234567890", "1.50", "1", "NA"],
    ["1.10", "12345678901234567891", "2.50", "2", " ok "],
    ["1.1", "1E5", "lost", "spilt", "OK"],
    ["Mean", "-5%", "2.00", "1.5", "ok"],
    ["0", "0", "0", "0", ""],
]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_every_cell_comes_back_as_typed(cli, suffix):
    Path("typed.csv").write_text("".join(",".join(row) + "\n" for row in TYPED))
    cli(f"predict run=run input=typed.csv output=out.{suffix}")
    read = {"csv": pd.read_csv, "xlsx": pd.read_excel}.get(suffix)
    table = (
        read(f"out.{suffix}", dtype=object, keep_default_na=False)
        if read
        else pd.read_parquet("out.parquet")
    )
    assert [list(table)[:5], *table.iloc[:, :5].fillna("").values.tolist()] == TYPED
    assert [bool(value) for value in table["y_predicted"].fillna("")][:4] == [
        True,
        True,
        False,
        True,
    ]


def test_a_workbooks_cells_keep_their_types(cli):
    rows = [["id", "cast", "cured", "share", "a", "b"]]
    rows += [
        [f"00{n}", datetime(2024, 3, n), timedelta(hours=13 * n), n / 80, n, 1.5] for n in (1, 2)
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["D2"].number_format = book.active["D3"].number_format = "0.00%"
    book.save("new.xlsx")
    cli("predict run=run input=new.xlsx output=out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [list(row[:6]) for row in sheet.values] == rows and sheet["D2"].number_format == "0.00%"
    cli("predict run=run input=new.xlsx output=out.csv")
    assert "\n002,2024-03-02,26:00:00,2.5%,2,1.5," in Path("out.csv").read_text()


def test_earlier_predictions_keep_their_cells(cli):
    Path("old.csv").write_text("a,b,y_predicted\n1,2,99\n2,1,98\n")
    cli("predict run=run input=old.csv output=out.csv")
    table = pd.read_csv("out.csv")
    assert table["y_predicted (earlier)"].tolist() == [99, 98] and table["y_predicted"].max() < 90
