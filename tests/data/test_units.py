"""A unit in cells is part of the model. Another one is converted, or refused by name."""

import subprocess
from datetime import timedelta
from shutil import which

import numpy as np
import openpyxl
import pandas as pd
import pytest

import annlab
from annlab.data.conform import conform
from annlab.data.encoding import Encoding, Input
from annlab.data.load import load_dataset
from annlab.io.read import read_rows
from annlab.io.units import FRACTIONS
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


def workbook(path, values, number_format, name="x"):
    book = openpyxl.Workbook()
    book.active.append([name, "b", "c"])
    for number, value in enumerate(values):
        book.active.append([value, number + 0.5, 7 * number % 5])
        book.active.cell(number + 2, 1).number_format = number_format
    book.save(path)
    return path


def text_file(path, cells, name="x"):
    lines = [f"{cell},{n}.5,{7 * n % 5}\n" for n, cell in enumerate(cells)]
    path.write_text(f"{name},b,c\n" + "".join(lines), "utf-8")
    return path


@pytest.mark.parametrize(
    ("wanted", "name", "cells", "expected"),
    [
        (Input("x", unit="days"), "x", ["4 weeks", "8 weeks"], [28, 56]),
        (Input("x", unit="days"), "x", ["1 week", "36 h", "3 d", "5"], [7, 1.5, 3, 5]),
        (Input("x", unit="days"), "x (h)", ["12", "48"], [0.5, 2]),
        (Input("x (min)", unit=""), "x", ["2 h", "3 h"], [120, 180]),
        (Input("x", unit="min"), "x", ["10:30:00", "11:00:00"], [630, 660]),
        (Input("x_mpa", unit=""), "x", ["2 MPa", "3 MPa"], [2, 3]),
        (Input("x", unit="mg/L"), "x", ["2 mg/l", "3 mg/l"], [2, 3]),
        (Input("x", unit=FRACTIONS), "x", ["1.5%", "2%"], [0.015, 0.02]),
        (Input("x (wt%)", unit=""), "x", ["1.5%", "2%"], [1.5, 2]),
        (Input("x", unit=""), "x (g)", ["2", "3"], [2, 3]),
        (Input("x"), "x", ["2 g", "3 g"], [2, 3]),
        (Input("x", unit="days"), "x", ["2 months", "3 months"], "months"),
        (Input("x", unit="mM"), "x", ["2 mm", "3 mm"], "mm"),
        (Input("x", unit="°C"), "x", ["300 K", "310 K"], "in K"),
        (Input("x", unit="kg"), "x (lb)", ["2", "3"], "in lb"),
        (Input("x", unit=""), "x", ["2 weeks", "3 weeks"], "no unit in training"),
        (Input("x", ("7", "28"), "days"), "x", ["7 weeks", "28 weeks"], "weeks"),
    ],
)
def test_new_rows(tmp_path, wanted, name, cells, expected):
    table = annlab.read_table(text_file(tmp_path / "t.csv", cells, name))
    for each in (table, pd.DataFrame({name: cells})):
        x, reasons = conform(each, Encoding((wanted,)))
        if isinstance(expected, str):
            assert x.isna().all(axis=None) and all(expected in reason for reason in reasons)
        else:
            assert x.iloc[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbooks_percentages(tmp_path, suffix):
    path = workbook(tmp_path / "t.xlsx", [0.015, 0.015, 0.02], "0.0%")
    if suffix != "xlsx":
        if not which("soffice"):
            pytest.skip("needs LibreOffice")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, path.name]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    table = annlab.read_table(path.with_suffix(f".{suffix}"))
    assert (table.x.tolist(), table.attrs["units"]) == ([0.015, 0.015, 0.02], {"x": FRACTIONS})
    x, _ = conform(table, Encoding((Input("x", unit="%"),)))
    assert x.x.tolist() == pytest.approx([1.5, 1.5, 2])


def test_a_sign_that_is_only_shown_is_no_percentage(tmp_path):
    assert not read_rows(workbook(tmp_path / "t.xlsx", [1.5, 2], '0.0"%"')).units


def test_a_plain_number_among_a_workbooks_percentages_is_refused(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", [0.01, 0.02] * 4 + [3], "0%"))
    book.active["A10"].number_format = "General"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UserError, match="row 10, column 'x'"):
        load_dataset(DatasetSettings(path=str(tmp_path / "t.xlsx"), target="c"))


@pytest.mark.parametrize(("name", "size", "unit"), [("x", 1, "h"), ("x (min)", 60, "min")])
def test_durations_are_numbers(tmp_path, name, size, unit):
    hours = [1.5, 2, 12.25, 26.5]
    stored = workbook(tmp_path / "t.xlsx", [timedelta(hours=h) for h in hours], "[h]:mm", name)
    saved = text_file(tmp_path / "t.csv", ["1:30:00", "2:00:00", "12:15:00", "26:30:00"], name)
    for rows in map(read_rows, (stored, saved)):
        assert (rows.table[name].tolist(), rows.units) == ([size * h for h in hours], {name: unit})


@pytest.mark.parametrize("cells", [["1:10", "1:20", "1:50"], ["09:00:00", "10:05:00", "14:00:30"]])
def test_ratios_and_times_of_day_are_no_durations(tmp_path, cells):
    assert annlab.read_table(text_file(tmp_path / "t.csv", cells)).x.tolist() == cells


def test_a_formula_without_a_result_is_named(tmp_path):
    with pytest.raises(UserError, match="row 3, column 'x': the formula has no stored result"):
        annlab.read_table(workbook(tmp_path / "t.xlsx", [1, "=A2*2", 3], "General"))


def test_further_files(tmp_path):
    def file(unit):
        return str(text_file(tmp_path / f"{unit}.csv", [f"{n} {unit}" for n in range(1, 7)]))

    settings = {"target": "c", "inputs": "x"}
    data = load_dataset(DatasetSettings(files=[file("min"), file("h")], **settings))
    assert (data.x.x.tolist()[5:8], data.units) == ([6, 60, 120], {"x": "min"})
    data = load_dataset(DatasetSettings(path=file("min"), external=file("h"), **settings))
    assert data.external.x.x.tolist()[:2] == [60, 120]
    for more in (
        {"files": [file("min"), file("kg")]},
        {"path": file("min"), "external": file("kg")},
    ):
        with pytest.raises(UserError, match="in kg"):
            load_dataset(DatasetSettings(**more, **settings))
    with pytest.raises(UserError, match="no unit"):
        load_dataset(DatasetSettings(files=[file("min"), file("")], **settings))


def test_the_estimator_keeps_the_unit(tmp_path):
    days = np.arange(1, 31)
    table = annlab.read_table(text_file(tmp_path / "t.csv", [f"{day} days" for day in days]))
    y = np.log(days) + np.random.default_rng(0).normal(0, 0.05, 30)
    model = annlab.Regressor(hidden=2, members=1, split="none").fit(table[["x"]], y)
    weeks = annlab.read_table(text_file(tmp_path / "w.csv", ["2 weeks", "4 weeks"]))
    assert model.predict(weeks[["x"]]) == pytest.approx(np.log([14, 28]), abs=0.1)
