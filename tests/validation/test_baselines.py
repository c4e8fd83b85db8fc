import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RidgeCV

from annlab.data.ridge import PENALTIES
from annlab.validation.baselines import baselines

pytestmark = pytest.mark.filterwarnings("error")


def fitted(x, y, rows, weights=None, numeric=None):
    """Predictions for the rows after the first `rows`."""
    numeric = np.ones(x.shape[1], bool) if numeric is None else numeric
    return baselines(x, numeric, y, np.arange(rows), np.arange(rows, len(x)), weights)


def errors(x, y, rows):
    return {name: np.sqrt(np.mean((p - y[rows:]) ** 2)) for name, p in fitted(x, y, rows).items()}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_linear_is_weighted_least_squares_in_any_unit(random):
    x = np.c_[random.normal(size=(80, 3)), np.eye(3)[np.arange(80) % 3], np.ones(80)]
    y, weights = x @ random.normal(size=7) + random.normal(size=80), random.uniform(0.1, 5, 80)
    expected = LinearRegression().fit(x[:60], y[:60], weights[:60]).predict(x[60:])
    found = fitted(x * [1e-9, 1, 1e9, 1, 1, 1, 1], y, 60, weights, np.arange(7) < 3)
    np.testing.assert_allclose(found["linear"], expected, atol=1e-9)
    np.testing.assert_allclose(found["mean"], np.average(y[:60], weights=weights[:60]))


@pytest.mark.parametrize("inputs", [20, 45])
def test_short_tables_get_the_ridge_that_scikit_learn_chooses(random, inputs):
    x = random.normal(size=(50, inputs))
    y = x @ random.normal(size=inputs) + 3 * random.normal(size=50)
    standard = (x - x[:30].mean(axis=0)) / x[:30].std(axis=0)
    expected = RidgeCV(alphas=30 * PENALTIES).fit(standard[:30], y[:30]).predict(standard[30:])
    np.testing.assert_allclose(fitted(x, y, 30)["linear"], expected, atol=1e-6)


def test_rounded_fractions_do_not_blow_up_the_plane(random):
    x = random.dirichlet(np.ones(4), 61).round(4)
    x[-1] = 0.33, 0.33, 0.33, 0
    assert errors(x, 10 * x[:, 0] + 0.5 * random.normal(size=61), 60)["linear"] < 1.5


@pytest.mark.parametrize(("rows", "inputs", "limit"), [(60, 3, 1e-5), (3000, 60, 0.05)])
def test_a_quadratic_is_recovered(random, rows, inputs, limit):
    x = random.normal(size=(rows + 200, inputs))
    found = errors(x, x[:, 0] + x[:, 1] * x[:, 2] - 0.5 * x[:, 0] ** 2, rows)
    assert found["quadratic"] < limit < 1 < found["linear"]


@pytest.mark.parametrize(("rows", "inputs"), [(30, 5), (85, 11), (85, 50), (20, 100)])
def test_the_quadratic_costs_little_where_the_truth_is_a_plane(rows, inputs):
    ratios = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = random.normal(size=(rows + 200, inputs))
        found = errors(x, x[:, :3].sum(axis=1) + random.normal(size=len(x)), rows)
        ratios.append(found["quadratic"] / found["linear"])
    assert np.mean(ratios) < 1.1


def test_the_quadratic_stays_bounded_far_away(random):
    x = np.r_[random.random((40, 2)), [[1e3, 1e3]]]
    assert abs(fitted(x, np.sin(3 * x).sum(axis=1), 40)["quadratic"][0]) < 5


def test_missing_targets_and_zero_weights_teach_nothing(random):
    x, y, weights = random.random((50, 2)), random.random(50), np.ones(50)
    expected = fitted(x[4:], y[4:], 36)
    y[:2], y[2:4], weights[2:4] = np.nan, 1e6, 0
    for name, predicted in fitted(x, y, 40, weights).items():
        np.testing.assert_allclose(predicted, expected[name])


def test_degenerate_tables_give_the_mean(random):
    for x, y, rows, mean in (
        (np.ones((9, 2)), np.arange(9.0), 5, 2),
        (random.random((9, 2)), np.full(9, 7.0), 5, 7),
        (random.random((9, 2)), np.arange(9.0), 1, 0),
    ):
        for predicted in fitted(x, y, rows).values():
            np.testing.assert_allclose(predicted, mean)


def test_categories_alone_give_each_level_its_mean():
    x, y = np.eye(2)[np.arange(22) % 2], np.arange(22.0) % 2
    np.testing.assert_allclose(
        fitted(x, y, 20, numeric=np.zeros(2, bool))["quadratic"], [0, 1], atol=1e-6
    )
