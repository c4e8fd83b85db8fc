"""Simulated tables whose target was worked out from other columns, or measured."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.data.checks import leaks
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


def readings(rows):
    """Unrounded. The results follow the temperature and the pH."""
    rng = np.random.default_rng(0)
    low, high = [30, 3, 20, 0.5, 20, 40], [70, 9, 200, 5, 30, 60]
    x = pd.DataFrame(
        rng.uniform(low, high, (rows, 6)), columns=["T", "pH", "C0", "m", "tare", "side"]
    )
    share = 1 / (1 + np.exp((50 - x["T"]) / 15 + (6 - x["pH"]) / 3 + rng.normal(0, 0.4, rows)))
    cubes = {f"c{i}": 20 + 30 * share + rng.normal(0, 1.5, rows) for i in range(3)}
    return x.assign(
        V=rng.choice([0.05, 0.1, 0.25], rows),
        Ce=x["C0"] * (1 - share),
        load=(20 + 30 * share) * x["side"] ** 2 / 1000,
        wet=x["tare"] + 3 * x["m"] + 5,
        dry=x["tare"] + (3 * x["m"] + 5) * (1 - share / 2),
        char=10 + 20 * share,
        gas=rng.uniform(10, 40, rows),
        **cubes,
    )


WORKED_OUT = {
    "100 * (C0 - Ce) / C0": ["Ce"],
    "100 * (C0 - Ce) * V / m": ["Ce"],
    "10 * log(C0 / Ce)": ["Ce"],
    "1000 * load / side ** 2": ["load"],
    "1000 / char": ["char"],
    "10 * log10(Ce)": ["Ce"],
    "100 - char - gas": ["char", "gas"],
    "(c0 + c1 + c2) / 3": ["c0", "c1", "c2"],
    "100 * (wet - dry) / (wet - tare)": ["dry"],
}


def table_for(formula, rows):
    x = readings(rows)
    words = formula.replace("(", " ").replace(")", " ").split()
    return x[[name for name in x if name in ("T", "pH", *words)]]


def leak_in(x, y):
    return leaks(x, pd.DataFrame({"y": y}), x[[]])


@pytest.mark.parametrize(("rows", "typed"), [(20, True), (80, False), (5000, True)])
@pytest.mark.parametrize("formula", WORKED_OUT)
def test_the_reading_that_gives_the_target_away_is_named(formula, rows, typed):
    exact = table_for(formula, rows)
    x = exact.round(2)
    names, clause = leak_in(x, (x if typed else exact).eval(formula).round(2))
    assert names == WORKED_OUT[formula]
    assert [name for name in x if repr(name) in clause] == list(x.columns[2:])


@pytest.mark.parametrize("formula", WORKED_OUT)
def test_two_mistyped_cells_hide_nothing(formula):
    x = table_for(formula, 60).round(2)
    y = x.eval(formula).round(2)
    x.iloc[3, -1] *= 10
    y[7] += 9
    assert leak_in(x, y)[0] == WORKED_OUT[formula]


@pytest.mark.parametrize("formula", WORKED_OUT)
def test_the_same_law_with_noise_is_there_to_be_learnt(formula):
    x = table_for(formula, 60).round(2)
    y = x.eval(formula) * np.random.default_rng(1).normal(1, 0.004, 60)
    assert leak_in(x, y.round(2)) is None


def test_among_many_columns():
    idle = pd.DataFrame(np.random.default_rng(1).uniform(1, 9, (60, 500))).add_prefix("band ")
    x = pd.concat([idle, readings(60)[["C0", "Ce"]]], axis=1).round(2)
    assert leak_in(x, x.eval("100 * (C0 - Ce) / C0").round(1))[0] == ["Ce"]
    assert leak_in(x, readings(60)["gas"].round(1)) is None


def test_noise_a_little_beyond_rounding_and_a_setting_that_only_looks_rounded():
    rng = np.random.default_rng(0)
    amount, noise = rng.uniform(1, 30, 80).round(1), rng.normal(size=80)
    x = pd.DataFrame({"signal": amount / 20 + 0.0025 * noise, "T": rng.uniform(18, 25, 80)})
    assert leak_in(x.round(3), amount) is None
    x = pd.DataFrame({"U": amount, "R": rng.choice([10.0, 22, 47], 80)})
    assert leak_in(x, (x["U"] / x["R"] * (1 + 0.01 * noise)).round(4)) is None
    x["R"] = rng.uniform(10, 100, 80).round()
    assert leak_in(x, (x["U"] / x["R"] * (1 + 0.003 * noise)).round(4)) is None


def test_a_calculated_response_to_settings_is_no_leak():
    x = pd.DataFrame(product([2.0, 5, 10, 20], np.arange(20.0)), columns=["rate", "time"])
    assert leak_in(x, x["rate"] * x["time"]) is None


def test_a_trend_within_coarse_rounding_is_no_leak():
    x = readings(80)[["T", "pH"]].round(1)
    assert leak_in(x, (x["T"] / 4).round()) is None


def test_a_line_within_each_experiment_despite_a_mistyped_cell():
    x = pd.DataFrame(product([2.0, 5, 10, 20], np.arange(20.0)), columns=["rate", "time"])
    y = 100 * np.exp(-x["rate"] * x["time"] / 100)
    x["mass"] = (y * np.repeat([0.051, 0.097, 0.073, 0.044], 20)).round(3)
    x.loc[5, "mass"] += 0.3
    names, clause = leak_in(x, y.round(2))
    assert names == ["mass"] and "within each experiment" in clause


def test_a_leak_stops_the_run(tmp_path):
    table = readings(24)[["pH", "c0", "c1", "c2"]].round(1)
    table.eval("y = (c0 + c1 + c2) / 3").round(1).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(UserError, match=r"restate the target 'y'.*dataset.ignore=\[c0,c1,c2\]"):
        load_dataset(DatasetSettings(path=str(tmp_path / "t.csv"), target="y"))


def test_the_other_result_of_a_builtin_is_no_input():
    dataset = load_dataset(DatasetSettings(name="phenol_fenton", target="toc_removal_pct"))
    assert "phenol_removal_pct" not in dataset.x
