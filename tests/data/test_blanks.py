import numpy as np
import pandas as pd
import pytest

from annlab.data.conform import conform
from annlab.data.donors import Donors
from annlab.data.frames import dataset_from_frames
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


@pytest.fixture
def load(tmp_path):
    def loaded(table, **settings):
        table.to_csv(tmp_path / "table.csv", index=False)
        path = str(tmp_path / "table.csv")
        return load_dataset(DatasetSettings(path=path, target="y", **settings))

    return loaded


def simulated(count=120, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(1, 5, (count, 4)).round(3), columns=list("abcd"))
    return x, x.a * x.b / 2 + np.sin(x.c) + rng.normal(0, 0.4, count), rng.random(count) < 0.2


@pytest.mark.parametrize("meaning", ["unknown", "zero", "own"])
def test_the_target_tells_what_a_blank_means(load, meaning):
    x, y, gaps = simulated()
    y += 1.5 * x.d.mask(gaps & (meaning == "zero"), 0) + 5 * gaps * (meaning == "own")
    data = load(x.assign(d=x.d.mask(gaps), y=y))
    assert data.blanks.meanings["d"].meaning == meaning and len(data.x) == len(x)
    assert data.x.notna().all().all()
    assert data.measured.d.isna().equals(pd.Series(gaps & (meaning != "zero"), name="d"))
    assert load(data.table, empty={"D": "own"}).blanks.meanings["d"].meaning == "own"


def test_a_column_without_effect_is_not_taken_for_zero(load):
    x, y, gaps = simulated()
    assert load(x.assign(d=x.d.mask(gaps), y=y)).blanks.meanings["d"].meaning == "unknown"


def test_a_number_may_not_apply(load):
    x, y, gaps = simulated()
    table = x.assign(d=x.d.mask(gaps), y=y)
    by_level = load(table.assign(shape=np.where(gaps, "round", "square")))
    by_amount = load(table.assign(c=x.c.mask(gaps, 0)))
    assert by_level.blanks.meanings["d"].levels == ("round",)
    assert by_amount.blanks.meanings["d"].cause == "c"
    for data in (by_level, by_amount):
        absent = data.encoding.absent(data.encoding.encode(data.x))
        assert np.array_equal(absent[:, 3], gaps) and absent.sum() == gaps.sum()


def test_estimates_follow_a_line_and_repeated_mixes(load):
    x, y, gaps = simulated(200)
    line = x.assign(d=x.a - 2 * x.b)
    data = load(line.assign(d=line.d.mask(gaps), y=y), empty="unknown")
    np.testing.assert_allclose(data.x.d, line.d, atol=0.3)
    mixes = x.iloc[np.arange(200) // 5].reset_index(drop=True).assign(age=np.tile(range(5), 40))
    blanked = mixes.assign(d=mixes.d.mask(gaps), y=y + mixes.age)
    data = load(blanked, empty="unknown")
    assert (data.x.d - mixes.d).abs().mean() < 0.01
    assert np.array_equal(data.grouping.groups, np.arange(200) // 5)


def test_donors_weigh_as_their_formula_says():
    rng = np.random.default_rng(0)
    z, values = np.where(rng.random((2, 6, 3)) < 0.3, np.nan, rng.normal(size=(2, 6, 3)))
    donors = Donors(np.arange(6), values, *rng.random((3, 3)))
    logs = np.nansum(donors.bonus - donors.precision * (z[:, None] - values) ** 2, axis=2)
    np.testing.assert_allclose(donors.weights(z), np.exp(logs))


def test_rows_that_lack_what_matters_weigh_less(load):
    x, y, gaps = simulated()
    others = np.roll(gaps, 1) & ~gaps
    data = load(x.assign(a=x.a.mask(gaps), d=x.d.mask(others), y=y))
    assert data.weights[gaps].max() < 0.3 and data.weights[~gaps].min() > 0.5


def test_a_leak_with_blanks_stops_the_run(load):
    x, y, gaps = simulated()
    table = x.assign(rest=(100 - x.a - y.round(3)).mask(gaps), d=x.d.mask(gaps[::-1]))
    with pytest.raises(UserError, match=r"'rest'.* restates? the target"):
        load(table.assign(y=y.round(3)))


def test_blanks_do_not_make_a_sorted_table_drift(reference, load):
    table = pd.read_csv(reference / "benchmarks" / "energy_efficiency.csv").iloc[:, :-1]
    x = table.iloc[:, :8].mask(np.random.default_rng(0).random((768, 8)) < 0.2)
    assert load(x.assign(y=table.heating_load), empty="unknown").grouping.groups is None


def test_new_rows_may_lack_only_what_training_lacked(load):
    x, y, gaps = simulated()
    salt = pd.Series(np.resize(["K", "Na"], len(x))).mask(np.roll(gaps, 1))
    data = load(x.assign(d=x.d.mask(gaps), salt=salt, y=y))
    new = pd.DataFrame({"a": [1, 1, 1, None], "b": 1, "c": 1, "d": [None, "n/a", "abc", 1]})
    found, reasons = conform(new.assign(salt=[None, " ", "K", "K"]), data.encoding)
    assert list(reasons) == ["", "", "d is 'abc', not a finite number", "a is empty"]
    assert list(found.salt[:2]) == ["(blank)"] * 2 and np.isnan(found.d[2])


def blocks():
    rng = np.random.default_rng(0)
    sizes = [3, 4, 2, 3, 4, 3]
    table = pd.DataFrame({"fibre": ["PP", "steel", "glass"] * 2, "cement": range(300, 420, 20)})
    table = table.loc[table.index.repeat(sizes)].reset_index(drop=True)
    table["age"] = np.concatenate([[3, 7, 28, 56][:size] for size in sizes])
    return table.assign(y=rng.normal(30, 5, len(table))), table.age == 3


def test_values_at_the_top_of_their_blocks_are_carried_down(load):
    table, tops = blocks()
    written = table.assign(fibre=table.fibre.where(tops), cement=table.cement.where(tops))
    data = load(written)
    assert data.x.equals(load(table).x) and "Carried 'fibre', 'cement' down" in data.notes[0]
    assert conform(written, data.encoding)[0].astype(object).equals(data.x.astype(object))
    assert data.table.fibre.isna().any()


def test_scattered_labels_are_not_carried_down(load):
    x, y, _ = simulated(12)
    fibre = ["PP", None, None, "steel", None, "PP", None, None, None, "glass", None, None]
    assert (load(x.assign(fibre=fibre, y=y)).x.fibre == "(blank)").sum() == 8


def test_failed_and_pending_experiments_are_remembered(load):
    x, y, _ = simulated(30)
    y = y.astype(object)
    y[[3, 4, 5]] = [None, "Failed", "pending"]
    data = load(x.assign(y=y))
    assert data.unmeasured.equals(x.loc[3:5]) and len(data.x) == 27
    framed = dataset_from_frames(x, pd.to_numeric(y, errors="coerce").to_frame("y"))
    assert framed.unmeasured.equals(data.unmeasured)


@pytest.mark.parametrize("empty", ["mean", {"d": "drop"}, {"nope": "zero"}, ["zero"]])
def test_a_mistaken_policy_is_named(load, empty):
    x, y, _ = simulated(30)
    with pytest.raises(UserError, match=r"dataset\.empty"):
        load(x.assign(y=y), empty=empty)
