from types import SimpleNamespace

import pandas as pd
import pytest

from annlab.validation.findings import RIVALS, findings_of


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
def test_simpler_fits_against_networks_with_an_error_of_one(rivals, r2, expected, monkeypatch):
    monkeypatch.setattr("annlab.validation.findings.odd_cells", lambda run: [])
    metrics = {
        "headline": "cv",
        "interrupted": False,
        "outliers": {},
        "extremes": {},
        "targets": {"y": {"cv": {"rmse": 1, "r2": r2}}},
        "baselines": {"y": {name: {"rmse": rmse} for name, rmse in zip(RIVALS, rivals)}},
    }
    dataset = SimpleNamespace(simulated=False, x=pd.DataFrame())
    run = SimpleNamespace(metrics=metrics, dataset=dataset, headline="cv", split="kfold")
    for words, finding in zip(expected, findings_of(run), strict=True):
        assert words in finding
