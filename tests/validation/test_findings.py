from types import SimpleNamespace

import pandas as pd
import pytest

from annlab.validation.findings import RIVALS, findings_of


@pytest.fixture
def findings(monkeypatch):
    monkeypatch.setattr("annlab.validation.findings.odd_cells", lambda run: [])

    def of(rivals, r2, family="mlp", error=1):
        metrics = {
            "headline": "cv",
            "interrupted": False,
            "outliers": {},
            "extremes": {},
            "model": {"family": family},
            "targets": {"y": {"cv": {"rmse": error, "r2": r2}}},
            "baselines": {"y": {name: {"rmse": rmse} for name, rmse in zip(RIVALS, rivals)}},
        }
        dataset = SimpleNamespace(simulated=False, x=pd.DataFrame())
        run = SimpleNamespace(metrics=metrics, dataset=dataset, headline="cv", split="kfold")
        return findings_of(run)

    return of


@pytest.mark.parametrize(
    ("rivals", "r2", "expected"),
    [
        ((3, 2, 1.5), 0.9, []),
        ((3, 1.02, 1), 0.9, ["A linear fit predicts y about as well as"]),
        ((3, 0.8, 0.79), 0.9, ["A linear fit predicts y better than"]),
        ((3, 1, 0.5), 0.9, ["A quadratic fit predicts y better than"]),
        ((1, 1, 1), -0.01, ["The mean alone predicts y about as well as"]),
        ((0.8, 0.9, 1), -0.6, ["The mean alone predicts y better than"]),
        ((1, 0.5, 0.5), 0, ["A linear fit predicts y better than", "The mean alone"]),
        ((1.04, 1.1, 1.2), -0.05, ["no better than the mean alone (R2 -0.05)"]),
        ((1.04, 1.1, 1.2), 0.06, ["hardly better than the mean alone (R2 0.06)"]),
    ],
)
def test_simpler_fits_against_networks_with_an_error_of_one(rivals, r2, expected, findings):
    for words, finding in zip(expected, findings(rivals, r2), strict=True):
        assert words in finding


def test_least_squares_gone_wild_says_why_and_what_to_type(findings):
    rivals = (1884, 653, 491)
    assert findings(rivals, 0.9, "quadratic", 500) == []
    mean, advice = findings(rivals, -5310, "quadratic", 136_200)
    assert "RMSE 1880 against 136000" in mean
    assert "has 491. Train again without model=quadratic" in advice
    assert not any("least squares" in each for each in findings(rivals, -5310, "mlp", 136_200))
