import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from annlab.cli.main import main
from annlab.data.frames import dataset_from_frames
from annlab.model.file import save_model, save_run
from annlab.settings.explain import ExplainSettings
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings
from annlab.validation.train import train_run


def table(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.uniform(1, 2, (40, 3)), columns=["weak", "Dose (mg/L)", "idle"])
    return rows.assign(y=5 * rows["Dose (mg/L)"] + rows["weak"] + random.normal(0, 0.05, 40))


@pytest.fixture(scope="module")
def run():
    settings = Settings(
        model=ModelSettings(hidden=3, members=2),
        optimizer=OptimizerSettings(max_epochs=20),
        explain=ExplainSettings(methods=["garson", "permutation"], at={"weak": 1.1, "idle": 1.2}),
    )
    return train_run(dataset_from_frames(table(0).iloc[:, :3], table(0)[["y"]]), settings)


@pytest.fixture
def reported(monkeypatch):
    """The runs and folders that a report was asked for, without the time to draw them."""
    calls = []
    monkeypatch.setattr("annlab.report.write.write_report", lambda *call: calls.append(call[:2]))
    return calls


def test_only_the_given_settings_change(run, tmp_path, reported, capsys):
    save_run(run, tmp_path)
    assert main(["explain", f"run={tmp_path}", "explain.at.Weak=1.5", "explain.formats=svg"]) == 0
    ((explained, folder),) = reported
    assert folder == tmp_path
    assert explained.settings.explain == ExplainSettings(
        ["garson", "permutation"], {"weak": 1.5, "idle": 1.2}, formats="svg"
    )
    assert "explain.at.Weak=1.5" in explained.command
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["Dose", "weak", "idle"]


def test_new_rows_are_scored_and_reported_beside_the_run(run, tmp_path, capsys):
    save_run(run, tmp_path)
    before, new = (tmp_path / "metrics.json").read_bytes(), table(1)
    new.loc[3, "weak"] = np.nan
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["explain", f"run={tmp_path}", f"input={tmp_path / 'new.csv'}"]) == 0
    assert "Left out row 5: weak is empty" in capsys.readouterr().out
    folder = tmp_path / "on_new"
    scores = json.loads((folder / "metrics.json").read_text())["targets"]["y"]["test"]
    assert scores["rmse"] == pytest.approx(np.sqrt(((run.model.predict(new) - new.y) ** 2).mean()))
    assert set(pd.read_csv(folder / "importance.csv")["method"]) == {"garson", "permutation"}
    assert "could not be made" not in (folder / "report.html").read_text("utf-8")
    assert (tmp_path / "metrics.json").read_bytes() == before


def bare(run, **changes):
    ensembles = [replace(e, draws=None, noise=None) for e in run.model.ensembles]
    return replace(run.model, ensembles=ensembles, domain=None, calibration=None, **changes)


@pytest.mark.parametrize("scaled", [True, False])
def test_an_imported_model_has_garson_and_olden(run, tmp_path, scaled):
    save_model(bare(run, scaled=scaled), tmp_path)
    assert main(["explain", f"run={tmp_path / 'model.safetensors'}"]) == 0
    found = pd.read_csv(tmp_path / "importance.csv")
    assert found["method"].tolist() == ["garson"] * 3 + ["olden"] * 3
    assert found["value"][:3].sum() == pytest.approx(1)


def test_an_imported_model_is_explained_on_rows(run, tmp_path, reported, capsys):
    save_model(bare(run), tmp_path)
    table(1).to_csv(tmp_path / "new.csv", index=False)
    assert main(["explain", f"run={tmp_path}", f"input={tmp_path / 'new.csv'}"]) == 0
    assert reported[0][1] == tmp_path
    assert "shuffled, with 95% intervals:\n  Dose (mg/L)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain.at.dosis=1"], "explain.at"),
        (["explain.methods=lime"], "explain.methods"),
        (["input=x.csv"], "needs the model's inputs and target"),
        (["input=new.csv", "output=."], "would be lost"),
        (["input=other/predictions.csv", "output=other"], "is the input file"),
    ],
)
def test_a_mistake_writes_nothing(run, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    save_run(run, tmp_path)
    table(1).to_csv("new.csv", index=False)
    table(1).drop(columns="y").to_csv("x.csv", index=False)
    before = set(tmp_path.rglob("*"))
    assert main(["explain", "run=.", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before
