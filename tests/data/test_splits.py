from collections import Counter

import numpy as np
import pytest

from annlab.data.splits import holdout, kfold
from annlab.settings.errors import UserError
from annlab.settings.training import SplitSettings


def uneven_units(seed):
    random = np.random.default_rng(seed)
    return random.permutation(np.repeat(3 * np.arange(40), random.integers(1, 20, 40)))


@pytest.mark.parametrize("seed", range(10))
def test_units_stay_whole_and_parts_are_balanced(seed):
    units = uneven_units(seed)
    folds, subsets = kfold(units, 5, seed), holdout(units, 0.15, 0.25, seed)
    assert len(set(zip(units, folds))) == len(set(zip(units, subsets))) == 40
    assert np.ptp(np.bincount(folds)) <= 0.1 * len(units) / 5
    half_a_unit = np.bincount(units).max() / 2
    for name, share in ("validation", 0.15), ("test", 0.25):
        assert np.sum(subsets == name) == pytest.approx(share * len(units), abs=half_a_unit)


def test_the_seed_decides():
    units = uneven_units(0)
    for split in (
        (lambda seed: kfold(units, 5, seed)),
        (lambda seed: holdout(units, 0.2, 0.2, seed)),
    ):
        together = [split(seed)[:, None] == split(seed) for seed in (0, 0, 1)]
        assert (together[0] == together[1]).all()
        assert (together[0] != together[2]).mean() > 0.1


def test_single_rows_fill_folds_evenly():
    assert sorted(np.bincount(kfold(np.arange(83), 5, 0))) == [16, 16, 17, 17, 17]


def test_fewer_units_give_fewer_folds():
    assert set(kfold(np.array([7, 7, 2, 9]), 10, 0)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("rows", "validation", "test", "expected"),
    [
        (85, 0.15, 0.15, [59, 13, 13]),
        (30, 0.15, 0.15, [20, 5, 5]),
        (534, 0.15, 0.15, [374, 80, 80]),
        (50, 0.29, 0, [35, 15, 0]),  # 0.29 * 50 is 14.499999999999998 in floating point
        (3, 0.01, 0.01, [1, 1, 1]),
        (4, 0.45, 0.5, [1, 1, 2]),
        (1, 0, 0, [1, 0, 0]),
    ],
)
def test_holdout_counts(rows, validation, test, expected):
    counts = Counter(holdout(np.arange(rows), validation, test, 0))
    assert [counts[name] for name in ("train", "validation", "test")] == expected


def test_a_dominant_group_stays_in_training():
    units = np.repeat([0, 1, 2], [90, 5, 5])
    assert all(holdout(units, 0.15, 0.15, seed)[0] == "train" for seed in range(10))


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda: kfold(np.zeros(9, int), 5, 0), "at least 2"),
        (lambda: holdout(np.arange(2), 0.15, 0.15, 0), "at least 3"),
    ],
)
def test_impossible_splits_are_refused(split, message):
    with pytest.raises(UserError, match=message):
        split()


@pytest.mark.parametrize(
    "keys", [{"folds": 1}, {"validation": 0.5, "test": 0.5}, {"validation": -0.1}]
)
def test_impossible_settings_are_refused_before_any_split(keys):
    with pytest.raises(UserError, match=f"split.{next(iter(keys))}"):
        SplitSettings(**keys).check()
