from itertools import product

import numpy as np
import pandas as pd
import pytest

from annlab import Regressor
from annlab.data.frames import dataset_from_frames
from annlab.data.load import load_dataset
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError


@pytest.fixture
def random():
    return np.random.default_rng(0)


def frame(x):
    return pd.DataFrame(x, dtype=float).add_prefix("x")


def grouping(x, y, groups=None, **columns):
    x = frame(x).assign(**columns)
    return dataset_from_frames(x, pd.DataFrame({"y": y}), groups=groups).grouping


def shared_noise(random, groups):
    return random.normal(size=groups.max() + 1)[groups] + random.normal(0, 0.1, len(groups))


def assert_groups(found, expected):
    np.testing.assert_array_equal(pd.factorize(found.groups)[0], pd.factorize(expected)[0])


def walks(random, rows=300):
    values = random.normal(size=(rows, 4)).cumsum(axis=0)
    return values[:, 1:], values[:, 0]


def test_rows_that_drift_are_scored_in_blocks(random):
    x, y = walks(random)
    found = grouping(x, y)
    assert_groups(found, np.arange(300) // 60)
    assert "dataset.group=none" in found.description
    assert grouping(x, y, "none").groups is None


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", None])
def test_a_date_or_a_counter_orders_shuffled_rows(random, form):
    (x, y), days = walks(random), random.permutation(300)
    dates = pd.date_range("2021-03-01", periods=300)[days]
    clock = {"Date": dates.strftime(form)} if form else {"hours": 8.0 * days}
    assert_groups(grouping(x[days], y[days], **clock), days // 60)


def test_drift_of_the_inputs_or_of_the_target_alone_flatters_no_score(random):
    x, y = walks(random)
    plane = pd.DataFrame(x).rank().sum(axis=1) + random.normal(0, 30, 300)
    assert grouping(x, plane).groups is None
    assert grouping(random.random((300, 3)), y).groups is None


def measured_repeats(random):
    settings = random.permutation(np.arange(75) // 3)
    x = random.random((25, 3))[settings] + random.normal(0, 0.002, (75, 3))
    return x, shared_noise(random, settings), settings


def test_settings_that_differ_by_measuring_error_stay_together(random):
    x, y, settings = measured_repeats(random)
    assert_groups(grouping(x, y), settings)
    assert_groups(grouping(x, y, batch_id=random.integers(0, 8, 75)), settings)


@pytest.mark.parametrize("described_by", [1, 2, 6])
def test_rows_of_one_material_stay_together(random, described_by):
    materials = random.permutation(np.arange(200) // 8)
    x = np.c_[random.random((25, described_by))[materials], random.random((200, 2))]
    assert_groups(grouping(x, shared_noise(random, materials)), materials)


def test_ages_of_one_mix_stay_together(random):
    mixes, ages = np.arange(120) // 3, np.tile([7, 28, 90], 40)
    x = np.c_[random.uniform(100, 400, (40, 4)).round()[mixes], ages]
    y = x[:, 0] / 100 + np.log(ages) + 0.5 * shared_noise(random, mixes)
    assert_groups(grouping(x, y), mixes)


def test_concrete_is_scored_on_new_mixes():
    dataset = load_dataset(DatasetSettings(name="concrete"))
    assert_groups(dataset.grouping, dataset.x.groupby(list(dataset.x)[:7]).ngroup())


def test_the_estimator_scores_noise_as_noise(random):
    x, y, _ = measured_repeats(random)
    scores = Regressor(effort=0.1).fit(x, y).metrics_["targets"]["y"]
    assert scores["cv"]["r2"] < min(0.1, scores["cv_rows"]["r2"])


def grid(*levels):
    return np.array(list(product(*levels)), float)


CUBE, LATTICE = grid(*[[-1, 0, 1]] * 4), grid(*[range(5)] * 4)
INDEPENDENT = {
    "scattered": lambda r: r.random((150, 3)),
    "rounded": lambda r: r.normal(size=(150, 3)).round(1),
    "collinear": lambda r: r.normal(size=(300, 1)) + r.normal(0, 0.03, (300, 5)),
    "with a logarithm": lambda r: np.c_[(a := r.integers(1, 60, 150)), np.log(a), r.random(150)],
    "factorial": lambda r: CUBE,
    "uneven levels": lambda r: grid(*[[1, 2, 50, 100]] * 3),
    "central composite": lambda r: np.r_[grid(*[[-1, 1]] * 4), 2 * np.eye(4), -2 * np.eye(4)],
    "Box-Behnken": lambda r: CUBE[np.isin((CUBE != 0).sum(axis=1), [0, 2])],
    "mixture": lambda r: LATTICE[LATTICE.sum(axis=1) == 4] / 4,
    "set as measured": lambda r: CUBE + r.normal(0, 0.01, CUBE.shape),
}


@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_rows_and_designs_have_no_groups_in_any_order(random, kind):
    x = INDEPENDENT[kind](random)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    y = z[:, 0] ** 2 + z[:, 0] * z[:, -1] + z.sum(axis=1) + random.normal(0, 0.1, len(x))
    for order in np.arange(len(x)), np.argsort(x[:, 0], kind="stable"), np.argsort(y):
        assert grouping(x[order], y[order]).groups is None


@pytest.mark.parametrize("name", ["energy_efficiency", "kin8nm", "power_plant"])
def test_real_independent_tables_have_no_groups(reference, name):
    table = pd.read_csv(reference / f"benchmarks/{name}.csv")
    table = table.drop(columns="cooling_load", errors="ignore")
    for rows in table, table.sample(85, random_state=0), table.sample(300, random_state=0):
        found = dataset_from_frames(rows.iloc[:, :-1], rows.iloc[:, -1:], inputs="all")
        assert found.grouping.groups is None


def test_a_declared_order_makes_contiguous_blocks(random, tmp_path):
    table = frame(random.normal(size=(100, 2))).assign(day=random.permutation(100) ** 2)
    table["y"] = table["x0"] + random.normal(size=100)
    table.to_csv(path := tmp_path / "t.csv", index=False)

    def groups(**settings):
        return load_dataset(DatasetSettings(path=str(path), target="y", **settings)).grouping.groups

    assert groups() is None
    for order, places in (("rows", np.arange(100)), ("day", np.argsort(table["day"]))):
        found = groups(order=order)[places]
        assert (np.diff(found) >= 0).all() and np.bincount(found).tolist() == [20] * 5
    with pytest.raises(UserError, match="Keep one"):
        groups(order="rows", group="none")


def test_the_search_for_drift_can_be_turned_off(random):
    x = frame(random.normal(size=(300, 2)).cumsum(axis=0))
    y = pd.DataFrame({"y": x["x0"] + random.normal(size=300).cumsum()})
    assert "drift" in dataset_from_frames(x, y).grouping.description
    assert dataset_from_frames(x, y, order="none").grouping.groups is None
    assert dataset_from_frames(x, y, order="rows").grouping.description.endswith("of the table.")
