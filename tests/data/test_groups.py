from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab.data.groups import find_groups


def grouped(x, named=None, search=True, **identifiers):
    found = find_groups(x, pd.DataFrame(identifiers, index=x.index), named, search)
    expected = x.groupby(list(x), sort=False).ngroup()
    np.testing.assert_array_equal(found.replicates, expected)
    if found.groups is not None:
        assert (pd.Series(found.groups).groupby(found.replicates).nunique() == 1).all()
        assert set(found.groups) == set(range(len(found.labels)))
    return found


def scattered(rows):
    return pd.DataFrame(np.random.default_rng(0).random((rows, 3)), columns=list("abc"))


def grid(**levels):
    return pd.DataFrame(product(*levels.values()), columns=list(levels))


TIMES = [0.0, 5, 10, 20, 40, 60]


@pytest.mark.parametrize(
    ("file", "dropped", "along", "count"),
    [
        ("field/tga_pmma_7rates_macfp", "time_s mass_mg mass_left_pct", "temperature_k", 7),
        ("field/tga_pmma_7rates_macfp", "mass_mg mass_left_pct", "time_s", 7),
        ("field/photo_fenton_h2o2", "h2o2_mg_l", "time_min", 12),
        ("field/photocatalysis_malachite_green", "dye_final_mg_l removal_pct", "time_min", 39),
        ("benchmarks/yacht", "residuary_resistance", "froude_number", 22),
        ("benchmarks/energy_efficiency", "heating_load cooling_load", None, 0),
        ("benchmarks/power_plant", "net_power_mw", None, 0),
    ],
)
def test_real_curves_with_and_without_identifiers(reference, file, dropped, along, count):
    table = pd.read_csv(reference / f"{file}.csv").drop(columns=dropped.split())
    identifiers = table.filter(regex="_id$")
    x = table.drop(columns=list(identifiers))
    for found in grouped(x), grouped(x, **identifiers):
        assert (found.along, len(found.labels)) == (along, count)


def test_shuffled_curves_are_found_and_the_longest_series_wins():
    x = grid(dose=[0.5, 1, 2, 4, 8], time=TIMES, gas=["air", "N2"]).sample(frac=1, random_state=0)
    found = grouped(x)
    assert (found.along, len(found.labels)) == ("time", 10)
    assert "dose=0.5, gas=air" in found.labels
    assert grouped(x, search=False).groups is None


def test_numbered_options_are_no_curve_but_days_are():
    assert grouped(grid(a=[0.1, 0.2, 0.4], layout=range(1, 6))).groups is None
    assert grouped(grid(a=[0.1, 0.2, 0.4], day=range(1, 6))).along == "day"


def test_curves_must_be_long_and_cover_most_rows():
    assert grouped(grid(a=[0.1, 0.2, 0.4], time=TIMES[:4])).groups is None
    curves = grid(a=[0.1, 0.2, 0.4], b=[1.0], c=TIMES)
    assert grouped(pd.concat([curves, scattered(18)], ignore_index=True)).groups is None
    assert grouped(pd.concat([curves, scattered(17)], ignore_index=True)).along == "c"


def test_a_category_among_scattered_inputs_is_no_curve():
    assert grouped(scattered(90).assign(c=list("xyz") * 30)).groups is None


def test_a_control_mix_in_every_study_does_not_join_the_studies():
    x = scattered(30)
    x.iloc[::5] = 0.0
    found = grouped(x, study=np.arange(30) // 5)
    assert np.bincount(found.groups).tolist() == [10, 4, 4, 4, 4, 4]
    assert "5 rows moved" in found.description


def test_repeated_experiments_are_joined():
    x = scattered(20)
    found = grouped(pd.concat([x, x[:4]], ignore_index=True), run=np.arange(24) // 5)
    assert found.labels == ["0 + 4", "1", "2", "3"]
    assert "joined" in found.description


def test_runs_of_one_recipe_are_joined_though_sampled_at_other_moments():
    x = grid(rate=[5.0, 5, 10, 20], time=TIMES)
    x["time"] += np.linspace(0, 0.1, len(x))
    assert grouped(x, run=np.arange(24) // 6).labels == ["0 + 1", "2", "3"]


def test_the_widest_of_nested_identifiers_wins():
    rows = np.arange(48)
    assert grouped(scattered(48), row=rows, mix=rows // 2, study=rows // 8).column == "study"


def test_of_crossed_identifiers_the_one_that_fixes_inputs_wins():
    x, rows = scattered(40), np.arange(40)
    x[["a", "b"]] = x[["a", "b"]].to_numpy()[rows // 4]
    assert grouped(x, sample=rows % 4, run=rows // 4).column == "run"


def test_a_replicate_number_gives_way_to_curves():
    x = grid(copy=[1, 2, 3], dose=[0.5, 1, 2, 4], time=TIMES)
    found = grouped(x.drop(columns="copy"), replicate=x["copy"])
    assert (found.column, len(found.labels)) == (None, 4)


def test_a_label_typed_twice_makes_no_groups():
    assert grouped(scattered(30), sample=[0, *range(29)]).groups is None


def test_labels_in_merged_cells_cover_their_block():
    labels = ["A", None, None, "B", None, None, "C", None, None]
    assert grouped(scattered(9), study=labels).groups.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_named_column_comes_first():
    named = pd.Series(np.arange(30) // 3, name="day")
    assert grouped(scattered(30), named, study=np.arange(30) // 10).column == "day"


def test_too_few_groups_are_reported():
    for found in (
        grouped(grid(rate=[5.0, 10], time=TIMES)),
        grouped(grid(time=TIMES)),
        grouped(scattered(20), run=np.arange(20) // 10),
        grouped(scattered(20), pd.Series(["one"] * 20, name="lab")),
    ):
        assert found.groups is None
        assert "too few groups" in found.description


@pytest.mark.parametrize("x", [scattered(1), grid(a=list("xy"), b=list("pq")), grid(a=[0.0, -0.0])])
def test_tiny_tables_have_no_groups(x):
    assert grouped(x).groups is None


def test_replicates_share_a_group_in_any_table():
    for seed in range(40):
        random = np.random.default_rng(seed)
        x = pd.DataFrame(random.integers(0, 2 + seed % 6, (40, 2)) / 2, columns=["a", "b"])
        found = grouped(x, run=random.integers(0, 12, 40), lab=random.integers(0, 4, 40))
        assert found.description


def test_a_logged_signal_beside_the_clock_leaves_them_curves():
    temperature, rate = np.tile(np.linspace(30, 600, 40), 4), np.repeat([2.0, 5, 10, 20], 40)
    x = pd.DataFrame({"flow": np.sin(temperature / 30), "T": temperature, "rate": rate})
    assert find_groups(x, x[[]], pd.Series(rate, name="file")).along == "T"
