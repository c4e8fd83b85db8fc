import io
import pickle
import shutil
import time

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import annlab
from annlab import design, explain
from annlab.cli.main import main
from annlab.report import progress

QUICK = {"methods": ["pearson"]}


def test_a_saved_model_is_the_same_model(fitted, folder, rows):
    loaded = annlab.load(folder)
    np.testing.assert_array_equal(loaded.predict_interval(rows), fitted.predict_interval(rows))
    assert loaded.summary() == fitted.summary() == repr(fitted.summary())
    assert f"RMSE {fitted.metrics_['targets']['removal']['cv']['rmse']:.2f}" in loaded.summary()
    assert loaded.run_.settings.model.layers == (3,)
    assert pickle.loads(pickle.dumps(fitted)).summary() == fitted.summary()


def test_every_verb_takes_a_saved_folder(fitted, rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted.save("run")
    rows.to_csv("rows.csv", index=False)
    for words in (
        "predict input=rows.csv output=out.csv",
        "explain explain.methods=pearson",
        "optimize maximize=removal candidates=1 report=false",
        "export format=python",
    ):
        assert main([*words.split(), "run=run"]) == 0
    assert fitted.export("model.py").read_bytes() == (tmp_path / "run/model.py").read_bytes()
    np.testing.assert_allclose(pd.read_csv("out.csv")["removal_predicted"], fitted.predict(rows))


def test_saving_loses_nothing(fitted, two, tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    with pytest.raises(annlab.UserError, match=r"already holds data\.csv"):
        fitted.save(tmp_path, overwrite=True)
    run = fitted.save(fitted.save(tmp_path / "run"))  # a cell may be run twice
    earlier = annlab.load(run)
    page = earlier.report(run, **QUICK)
    (run / "figures/regression.png").write_text("edited")
    for attempt in (two.save, two.report):
        with pytest.raises(annlab.UserError, match="Name a new folder"):
            attempt(run)
    unread = annlab.load(run)
    two.save(run, overwrite=True)
    assert annlab.load(run).targets == ("removal", "cost")
    assert not page.exists()
    assert [path.name for path in run.glob("figures/*")] == ["regression.png"]
    assert "without rows" in unread.summary()  # rather than with another model's scores


def test_a_figure_is_the_reports_and_names_its_target(two, tmp_path):
    two.report(tmp_path, methods=["pearson", "profiles"])
    figure = two.plot("residuals", "cost")
    assert isinstance(figure, Figure)
    assert [text.get_text() for text in figure.texts] == ["cost"]
    drawn = np.asarray(figure.canvas.buffer_rgba())[..., :3].astype(int)
    saved = np.asarray(Image.open(tmp_path / "figures/residuals-cost.png").convert("RGB"))
    assert np.abs(drawn - saved).mean() < 0.5
    captions = pd.read_csv(tmp_path / "figures/captions.csv")
    own = captions[captions["figure"].str.endswith("-cost")]
    assert len(own) > 5
    assert own["caption"].str.startswith("cost. ").all()
    assert two.plot("profiles-cost").texts[0].get_text() == "cost"
    assert not two.plot("histograms").texts
    with pytest.raises(annlab.UserError, match="Did you mean 'profiles'"):
        two.plot("profile")
    with pytest.raises(annlab.UserError, match="nothing to draw"):
        two.plot("performance")


def test_a_page_alone_with_an_optimum(two, tmp_path):
    best = design.optimize(two, 1, maximize="removal")
    page = two.report(tmp_path / "study.html", optimum=best, **QUICK)
    assert "Best inputs" in page.read_text("utf-8")
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["study.html"]
    page.write_text("edited")
    with pytest.raises(annlab.UserError, match="overwrite"):
        two.report(page)
    with pytest.raises(annlab.UserError, match=r"study\.docx"):
        two.report(tmp_path / "study.pdf")
    with pytest.raises(annlab.UserError, match="Did you mean 'methods'"):
        two.report(page, method="pad")


def test_a_model_without_its_rows(folder, rows, tmp_path):
    model = annlab.load(shutil.copy(folder / "model.safetensors", tmp_path))
    assert "salt &lt;b&gt;" in model._repr_html_()
    with pytest.raises(annlab.UserError, match="table="):
        model.plot("regression")
    assert "on these rows" in model.summary(rows)
    assert isinstance(model.plot("regression", table=rows), Figure)
    again = annlab.import_model(model.export(tmp_path / "weights.csv"))
    copy = annlab.load(again.save(tmp_path / "imported"))
    np.testing.assert_allclose(copy.predict(rows), model.predict(rows), rtol=1e-6)


@pytest.mark.parametrize("name", explain.__all__)
def test_explanations_take_any_source(name, fitted, folder, rows):
    more = {
        "conditions_of": [{"dose": [1, 2]}],
        "curves": [{"dose": 1, "salt <b>": "NaCl"}, "time"],
        "permutation": [rows],
        "importances": [["pearson"]],
    }
    sources = fitted, annlab.load(folder), folder
    first, *others = (str(getattr(explain, name)(each, *more.get(name, []))) for each in sources)
    assert others == [first, first]


def test_the_display_is_the_summary_once_fitted(fitted):
    assert "Cross-validation" in fitted._repr_mimebundle_()["text/html"]
    assert "<b>," not in fitted._repr_html_()
    assert "Regressor" in annlab.Regressor()._repr_mimebundle_()["text/html"]
    with pytest.raises(annlab.UserError, match="fit first"):
        annlab.Regressor().summary()


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "PATIENCE", 0.01)
    with progress.ProgressBar() as bar:
        bar.progress(0.5)
        for _ in range(200 if terminal else 6):
            time.sleep(0.05 * ("50%" not in stream.getvalue()))
    assert "Training  50%" in stream.getvalue() if terminal else not stream.getvalue()


def test_train_returns_a_sweeps_best(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows.to_csv("rows.csv", index=False)
    data = "dataset.path=rows.csv", "dataset.target=removal", "report=false"
    assert "quadratic" in annlab.train("-m", *data, "model=linear,quadratic").describe()
    assert "linear" in annlab.train(*data, "model=linear").summary()


def test_a_folders_report_keeps_its_optimum(two, tmp_path):
    two.report(two.save(tmp_path), optimum=design.optimize(two, 1, maximize="removal"), **QUICK)
    assert "Best inputs" in two.report(tmp_path, **QUICK).read_text("utf-8")
    with pytest.raises(annlab.UserError, match="add optimum="):
        two.plot("optimum")
