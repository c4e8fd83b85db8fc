import json

import pandas as pd
import pytest

from annlab.cli import optimize, predict
from annlab.data.table import read_table
from annlab.model.file import save_model
from annlab.settings.errors import UserError


@pytest.mark.parametrize("more", [["candidates=3"], ["suggest=3", "extrapolate=false"]])
def test_predict_agrees_with_the_file(mixes, tmp_path, capsys, more):
    save_model(mixes, tmp_path)
    run, best, again = f"run={tmp_path}", tmp_path / "best.csv", tmp_path / "again.csv"
    asked = ["minimize=cost", "at_least.Strength (MPa)=35", "fix.shape=None", "fix.age=[7,90]"]
    optimize.main([run, *asked, *more, f"output={best}"])
    assert "Strength (MPa)_lower" in capsys.readouterr().out
    predict.main([run, f"input={best}", f"output={again}"])
    found = read_table(again)
    pd.testing.assert_frame_equal(found, read_table(best), check_like=True)
    assert len(found) == 3 and (found["Strength (MPa)_lower"] >= 35).all()
    assert set(found["shape"]) == {"None"} and set(found["age"]) <= {7, 90}


def test_will_not_write_over_the_data(tmp_path):
    with pytest.raises(UserError, match="would be lost"):
        optimize.main([f"run={tmp_path}", "maximize=y", f"output={tmp_path / 'data.csv'}"])


@pytest.mark.parametrize("more", ["candidates=1", "suggest=1"])
@pytest.mark.parametrize(("rmse", "warned"), [(1.0, True), (0.2, False)])
def test_a_model_that_is_no_better_than_the_mean(corner, tmp_path, capsys, more, rmse, warned):
    save_model(corner, tmp_path)
    metrics = {
        "headline": "cv",
        "typos": {},
        "targets": {"y": {"cv": {"rmse": rmse, "r2": 1 - rmse**2}}},
        "baselines": {"y": {rival: {"rmse": 1.0} for rival in ("mean", "linear", "quadratic")}},
    }
    (tmp_path / "metrics.json").write_text(json.dumps(metrics))
    optimize.main([f"run={tmp_path}", "maximize=y", more])
    assert ("Warning: The mean alone predicts y" in capsys.readouterr().out) == warned
