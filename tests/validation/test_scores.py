import numpy as np
import pytest
from sklearn import metrics

from annlab.validation.scores import SCORES, score

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_against_scikit_learn_in_any_unit(unit):
    random = np.random.default_rng(0)
    measured = random.uniform(1, 9, 50)
    predicted = measured + random.normal(0.3, 1, 50)
    expected = {
        "n": 50,
        "r": np.corrcoef(measured, predicted)[0, 1],
        "r2": metrics.r2_score(measured, predicted),
        "mse": metrics.mean_squared_error(measured, predicted) * unit**2,
        "rmse": metrics.root_mean_squared_error(measured, predicted) * unit,
        "mae": metrics.mean_absolute_error(measured, predicted) * unit,
        "mbe": (predicted.mean() - measured.mean()) * unit,
        "mape": 100 * metrics.mean_absolute_percentage_error(measured, predicted),
    }
    assert score(measured * unit, predicted * unit) == pytest.approx(expected, rel=1e-10, abs=0)


def test_missing_rows_are_skipped_and_zeros_have_no_percentage():
    scores = score(np.array([0, 10, np.nan]), np.array([1, 12, 99]))
    assert (scores["n"], scores["mae"], scores["mape"]) == (2, 1.5, 20)


@pytest.mark.parametrize(
    ("measured", "predicted", "undefined"),
    [
        ([], [], SCORES),
        ([1, 2], [np.nan, 2], SCORES),
        ([1], [2], ("r", "r2")),
        ([0.1, 0.1, 0.1], [1, 2, 3], ("r", "r2")),
        ([1, 2, 3], [0.1, 0.1, 0.1], ("r",)),
        ([0, 0], [1, 2], ("r", "r2", "mape")),
    ],
)
def test_undefined_scores_are_none(measured, predicted, undefined):
    scores = score(np.array(measured), np.array(predicted))
    assert tuple(name for name, value in scores.items() if value is None) == undefined
