from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.io.read import read_rows
from annlab.io.statistics import statistics_rows


@pytest.fixture
def read(tmp_path):
    def read(*parts):
        header = ",".join(parts[0].columns) + "\n"
        body = "".join(part.to_csv(index=False, header=False) for part in parts)
        (tmp_path / "t.csv").write_text(header + body)
        return read_rows(tmp_path / "t.csv")

    return read


def observed(seed=0, count=30):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.choice([7, 28, 90], count), "water": rng.integers(140, 220, count)}
    return pd.DataFrame(columns).assign(y=rng.normal(40, 9, count).round(1))


def designed(centres=0):
    """A central composite design, with its centre points last."""
    points = [*product([-1, 1], repeat=3), *1.682 * np.eye(3), *-1.682 * np.eye(3)]
    coded = np.array(points + [(0, 0, 0)] * centres)
    noise = np.random.default_rng(0).normal(0, 1, len(coded))
    y = 70 + coded @ [8, 5, -3] - 4 * (coded**2).sum(axis=1) + noise
    table = pd.DataFrame(coded * [10, 0.5, 2] + [60, 1.5, 7], columns=["T", "dose", "pH"])
    return table.round(2).assign(y=y.round(1))


@pytest.mark.parametrize("table", [observed(), observed(count=3000), designed(), designed(3)])
@pytest.mark.parametrize("digits", [1, 2, 15])
@pytest.mark.parametrize(
    "names", ["mean", "sum", "std", "mean std", "sum mean", "count min max median mean sem"]
)
def test_closing_statistics_are_no_rows(read, table, names, digits):
    rows = read(table, table.agg(names.split()).round(digits))
    pd.testing.assert_frame_equal(rows.table, table)
    assert str(len(table) + 2) in rows.notes[0] and "summary" in rows.notes[0]


def test_other_forms(read):
    table = observed()
    means = table.agg(["mean"])
    labelled = table.assign(kind=["a", "b"] * 15)
    for parts, expected in (
        ([table, means.round()], table),
        ([means, table], table),
        ([table, means.assign(age=None, water=None)], table),
        ([table, means.assign(water=table["water"].sum())], table),
        ([labelled, means.assign(kind="#DIV/0!")], labelled),
        ([labelled, means.round(2).assign(kind="x̄")], labelled),
    ):
        pd.testing.assert_frame_equal(read(*parts).table, expected)


@pytest.mark.parametrize("centres", [1, 3])
def test_a_centre_point_stays(read, centres):
    table = designed(centres)
    near = table.assign(y=[*table["y"][:-1], round(table["y"][:-1].mean())])
    for kept in (table, near, table[::-1], table.drop(columns="y"), table.assign(y=None)):
        assert len(read(kept).table) == len(table)
    assert len(read(table, table.agg(["mean"])).table) == len(table)


@pytest.mark.parametrize(
    "columns",
    [
        {"t": [0, 5, 10, 15, 30, 60, 120], "T": 25},
        {"t": [10, 20, 30, 60, 120], "hours": [1 / 6, 1 / 3, 0.5, 1, 2]},
        {"a": [1, 2, 3, 4, 10], "b": [10, 20, 30, 40, 100]},
        {"a": [1, 0, 0, 0.5, 0.5, 0, 0.333], "b": [0, 1, 0, 0.5, 0, 0.5, 0.333]},
        {"a": [1.1, 2.7, 3.2, 4.9, 4.9], "b": [0.31, 0.52, 0.58, 0.94, 0.94]},
    ],
)
def test_settings_that_happen_to_add_up_stay(columns):
    assert not statistics_rows(pd.DataFrame(columns)).any()


def test_measurements_stay():
    assert not any(statistics_rows(observed(seed, 5 + seed % 20)).any() for seed in range(300))


def zeros(table, count):
    return pd.DataFrame(0, range(count), table.columns)


@pytest.mark.parametrize("count", [1, 2, 100])
@pytest.mark.parametrize("table", [observed(), designed(3)])
def test_closing_zeros_are_no_rows(read, table, count):
    dragged, means = zeros(table, count), table.agg(["mean"])
    rows = read(table, dragged)
    pd.testing.assert_frame_equal(rows.table, table)
    assert str(len(table) + 2) in rows.notes[0] and "zeros" in rows.notes[0]
    numbered = pd.concat([table, dragged]).assign(Run=range(1, len(table) + count + 1), kind="a")
    for parts in (
        [numbered],
        [table, dragged.mask(dragged == 0).assign(y=0)],
        [table, means, dragged],
        [table, dragged, pd.concat([table, dragged]).agg(["mean"])],
    ):
        assert len(read(*parts).table) == len(table)


def test_real_zeros_stay(read):
    doses = pd.DataFrame({"dose": [0.5, 1, 1.5, 2, 3], "y": [61.2, 74.0, 83.9, 88.1, 90.4]})
    blanks = pd.concat([doses.assign(Sample=list("abcde")), zeros(doses, 3).assign(Sample="Blank")])
    for table in (
        pd.concat([doses, zeros(doses, 1)]),
        blanks,
        designed(3).drop(columns="y").sub([60, 1.5, 7]).round(2),
        designed(3).sub([60, 1.5, 7, 0]).round(2).assign(y=None),
        pd.DataFrame({"catalyst": [*"ababa", "none", "none"], "y": [*doses["y"], 0, 0]}),
    ):
        assert len(read(table).table) == len(table)
    for dragged in (zeros(doses, 4), zeros(doses, 1).assign(y="#DIV/0!")):
        assert len(read(doses, dragged).table) == len(doses)
