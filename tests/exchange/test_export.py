import errno
import json
from dataclasses import replace
from pathlib import Path

import pytest
from openpyxl import load_workbook

from annlab.model.file import save_model
from annlab.settings.exchange import SUFFIXES


@pytest.fixture
def run(single, tmp_path):
    save_model(single, tmp_path / "run")
    return "run=run"


@pytest.mark.parametrize("kind", ["python", "matlab", "onnx", "latex", "weights"])
def test_each_format_says_that_the_data_was_simulated(annlab, run, kind):
    if kind == "onnx":
        pytest.importorskip("onnx")
    assert "simulated" in annlab("export", run, f"format={kind}")
    assert b"simulated" in Path(f"run/model{SUFFIXES[kind][0]}").read_bytes()


def test_an_average_is_printed_as_one_network_with_its_cost(annlab, varied, tmp_path):
    save_model(varied, tmp_path / "run")
    scores = '{"headline": "cv", "targets": {"yield (%) {{a}}": {"cv": {"rmse": 0.25}}}}'
    (tmp_path / "run/metrics.json").write_text(scores)
    assert "unseen" not in annlab("export", "run=run", "output=imported.csv", "hidden=1")
    (tmp_path / "run/validation.safetensors").touch()  # only a trained run has one
    printed = annlab("export", "run=run", "output=w.csv", "hidden=1")
    for text in (printed, Path("w.csv").read_text("utf-8")):
        assert text.count("one 13-1-1 network") == 2 and "unseen rows is 0.25" in text


def test_a_file_that_is_there_is_kept(annlab, run):
    annlab("export", run, "output=model.py")
    annlab("export", run, "output=model.py")  # the same again loses nothing
    Path("model.py").write_text("mine")
    assert "overwrite=true" in annlab("export", run, "output=model.py", status=2)
    assert Path("model.py").read_text() == "mine"
    annlab("export", run, "output=model.py", "overwrite=true")
    assert "def predict" in Path("model.py").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "format is needed"),
        (["format=pyton"], "'python'"),
        (["format=python", "output=run/model.safetensors", "overwrite=true"], "model.py"),
        (["format=excel", "hidden=3"], "format=latex"),
        (["format=latex", "hidden=0"], "1 to 100"),
        (["format=matlab", "output=my model.m"], "output=model_my_model.m"),
    ],
)
def test_mistakes_name_their_remedy(annlab, run, arguments, words):
    assert words in annlab("export", run, *arguments, status=2)


def test_weights_without_scaling_export_only_as_weights(annlab, single, tmp_path):
    save_model(replace(single, scaled=False, domain=None), tmp_path / "run")
    assert "scaling" in annlab("export", "run=run", "format=python", status=2)
    annlab("export", "run=run", "output=w.csv")
    assert "cannot predict" in annlab("import", "input=w.csv", "output=again")


def test_the_calculator_shows_the_error_on_unseen_rows(annlab, run, single):
    scores = {"headline": "cv", "targets": {single.targets[0]: {"cv": {"rmse": 0.25}}}}
    Path("run/metrics.json").write_text(json.dumps(scores))
    Path("run/validation.safetensors").touch()
    annlab("export", run, "output=c.xlsx")
    sheet = load_workbook("c.xlsx")["Calculator"]
    assert (sheet["F4"].value, sheet["F5"].value) == ("Test RMSE", 0.25)


@pytest.mark.parametrize("kind", ["excel", "weights"])
def test_a_full_temporary_folder(annlab, run, monkeypatch, kind):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("openpyxl.worksheet._writer.create_temporary_file", full)
    monkeypatch.setattr("xlsxwriter.packager.Packager._create_package", full)
    assert "Free some space" in annlab("export", run, f"format={kind}", "output=a.xlsx", status=2)
