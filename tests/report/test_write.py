"""Whole reports, for every protocol and shape of table."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from annlab.data.load import load_dataset
from annlab.explain.new_rows import run_on
from annlab.fitting.fit import Observer
from annlab.io.read import read_rows
from annlab.report import write
from annlab.report.figures import residuals
from annlab.report.learnt import Learnt
from annlab.report.methods import methods
from annlab.report.opening import opening
from annlab.report.subject import Subject
from annlab.report.write import write_report
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings, SplitSettings
from annlab.validation.train import train_run

SCRIPT, COST = "<script>alert(1)</script>", "cost $a$_%"
BRIEF = ExplainSettings(methods=["permutation", "profiles"])


def rows(count=40):
    random = np.random.default_rng(0)
    a, b = random.uniform(1, 5, (2, count))
    y = 10 * np.sin(a) + b + random.normal(0, 0.1, count)
    return pd.DataFrame({"water_kg_m3": a, "b": b, "strength_mpa": y})


def trained(folder, table, data=None, observer=None, **settings):
    table.to_csv(folder / "rows.csv", index=False)
    data = {"path": str(folder / "rows.csv"), "target": table.columns[-1]} | (data or {})
    small = {"model": ModelSettings(hidden=4, members=2), "explain": BRIEF}
    small |= {"optimizer": OptimizerSettings(max_epochs=20)}
    chosen = Settings(DatasetSettings(**data), **small | settings)
    return train_run(load_dataset(chosen.dataset), chosen, observer)


def report(run, folder):
    """The page's text, once it is known that no part failed."""
    write_report(run, folder)
    text = text_of(folder)
    assert "Missing from this report" not in text, text[:2500]
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return text


def text_of(folder):
    page = (folder / "report.html").read_text("utf-8")
    return html.unescape(re.sub(r"(?s)<(script|style)>.*?</\1>|<[^>]*>", " ", page))


def names(folder, suffix):
    return {path.stem for path in (folder / "figures").glob(f"*.{suffix}")} - {"captions"}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("plain"), rows())


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Names that are code in a page or in matplotlib, two targets with gaps, and a category."""
    folder, table = tmp_path_factory.mktemp("awkward"), rows()
    table = table.rename(columns={"water_kg_m3": SCRIPT, "b": COST, "strength_mpa": "../Y"})
    table["kind"] = np.resize(["<img src=x>", "$\\frac$", "_hidden"], len(table))
    table["y?"] = (table[COST] ** 2 + np.sin(table.index) / 20).where(table.index % 5 > 0)
    explain = ExplainSettings(formats=["svg"], surfaces=[SCRIPT, f"{COST}/{SCRIPT}"])
    run = trained(folder, table, {"target": ["../Y", "y?"]}, explain=explain)
    report(replace(run, command=f"annlab train dataset.inputs={SCRIPT}"), folder)
    return folder


def test_a_report_has_every_figure_with_its_numbers(plain, tmp_path):
    run = replace(plain, settings=replace(plain.settings, explain=ExplainSettings()))
    main = write_report(replace(run, findings=["Mind the gap."], command="annlab x"), tmp_path)
    expected = "histograms inputs network regression by_row performance training_state "
    expected += "error_histogram residuals williams importance profiles derivatives surface_1"
    assert names(tmp_path, "png") == names(tmp_path, "csv") == set(expected.split())
    assert Image.open(main["regression"]).info["dpi"][0] == pytest.approx(300, abs=0.1)
    assert Image.open(main["regression"]).convert("RGB").getpixel((0, 0)) == (255, 255, 255)

    drawn = pd.read_csv(tmp_path / "figures/regression.csv").query("subset == 'cv'")
    assert drawn["predicted"].to_numpy() == pytest.approx(run.predictions["cv"].predicted[:, 0])
    assert pd.read_csv(tmp_path / "figures/error_histogram.csv")["cv"].sum() == 40
    assert "garson" in set(pd.read_csv(tmp_path / "importance.csv")["method"])
    text, rmse = text_of(tmp_path), run.metrics["targets"]["strength_mpa"]["cv"]["rmse"]
    assert f"predicts strength with a typical error (RMSE) of {rmse:.3g} MPa" in text
    for words in ("beats a straight line", "relies most on water", "Mind the gap.", "annlab x"):
        assert words in text
    assert "5-fold cross-validation" in text
    assert "imulated" not in text


@pytest.mark.parametrize(
    ("low", "words"), [(-1, "No input stands out"), (0.5, "The model relies most on b, then water")]
)
def test_no_input_is_said_to_matter_unless_an_interval_excludes_zero(plain, low, words):
    found = pd.DataFrame({"input": ["b", "water_kg_m3"], "value": [2, 1], "low": [low, -2]})
    found = found.assign(target="strength_mpa", method="permutation", high=5)
    assert words in opening(Subject(plain, "strength_mpa"), Learnt({"importance": found}))


def test_names_stay_text_in_figures_and_make_safe_files(awkward):
    svg = (awkward / "figures/inputs-y.svg").read_text("utf-8")
    assert f"<!-- {COST} -->" in svg
    assert "Oblique" not in svg  # the font of mathematics
    assert "<script" not in svg
    assert {"regression-y", "regression-y_2"} <= names(awkward, "png") == names(awkward, "svg")
    assert {path.name for path in awkward.iterdir()} == {
        "rows.csv", "figures", "importance.csv", "report.html", ".annlab-checksums"
    }  # fmt: skip


def test_the_page_works_offline_in_a_browser(awkward):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    flags += "--disable-background-networking --disable-component-update"
    address, requests, complaints = (awkward / "report.html").as_uri(), [], []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags.split()).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.goto(address)
        text = page.inner_text("body")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        sliders = page.locator("input[type=range]").count()
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not complaints
    assert all(name in text for name in (SCRIPT, COST, "<img src=x>"))
    assert len(widths) == len(names(awkward, "png"))
    assert min(widths) > 1000
    assert sliders == 2


def test_simulated_curves_are_called_simulated_everywhere(tmp_path):
    data = DatasetSettings(
        name="phenol_fenton", target="toc_removal_pct", ignore="phenol_removal_pct"
    )
    explain = replace(BRIEF, formats="svg")
    settings = Settings(data, ModelSettings(hidden=3, members=1), explain=explain)
    text = report(train_run(load_dataset(data), settings), tmp_path)
    assert "On simulated experiments that it had not seen" in text
    assert "each of the 9 groups" in text
    assert "Measured" not in text
    assert "curves" in names(tmp_path, "png")
    for name in names(tmp_path, "png"):
        assert "Simulated data" in (tmp_path / f"figures/{name}.svg").read_text("utf-8")
        assert set(pd.read_csv(tmp_path / f"figures/{name}.csv")["data_origin"]) == {"simulated"}


def test_matlab_protocol_with_external_rows(tmp_path):
    rows(9).to_csv(tmp_path / "new.csv", index=False)
    model = ModelSettings(hidden=3, scaling="minmax", transform="none")
    run = trained(
        tmp_path,
        rows(),
        {"external": str(tmp_path / "new.csv")},
        model=model,
        optimizer=OptimizerSettings("trainlm"),
        split=SplitSettings("matlab"),
    )
    text = report(run, tmp_path)
    assert "28 training, 6 validation and 6 test rows" in text
    assert "On 9 external rows" in text
    assert "scaled to the range −1 to 1 over all rows" in text
    assert f"weights of epoch {run.metrics['model']['best_epoch']} were kept" in text
    subsets = pd.read_csv(tmp_path / "figures/regression.csv")["subset"].value_counts()
    assert dict(subsets) == {"train": 28, "validation": 6, "test": 6, "external": 9, "all": 40}


def test_one_input_no_hidden_layer_and_no_held_out_rows(tmp_path):
    run = trained(tmp_path, rows().drop(columns="b"), model=ModelSettings(hidden=[], members=1),
                  split=SplitSettings("none"), explain=ExplainSettings())  # fmt: skip
    text = report(run, tmp_path)
    assert "On the 40 rows that it was trained on" in text
    assert "no hidden layer" in text
    assert "not seen" not in text
    assert "prediction intervals" not in text


def test_an_interrupted_run_claims_no_cross_validation(tmp_path):
    observer = Observer()
    observer.interrupt.set()
    text = report(trained(tmp_path, rows(), observer=observer), tmp_path)
    assert "interrupted before its end" in text
    assert "ross-validation" not in text


def test_a_model_from_elsewhere_claims_no_training(plain, tmp_path):
    rows(15).to_csv(tmp_path / "new.csv", index=False)
    model = replace(plain.model, calibration=None, domain=None)
    text = report(run_on(model, read_rows(tmp_path / "new.csv"), Settings()), tmp_path)
    assert "which it may have been trained on" in text
    assert "Levenberg" not in text
    assert "performance" not in names(tmp_path, "png")


def test_a_failure_is_reported_and_a_rewrite_leaves_nothing_stale(
    plain, tmp_path, monkeypatch, caplog
):
    def with_explain(**settings):
        return replace(plain, settings=replace(plain.settings, explain=ExplainSettings(**settings)))

    write_report(with_explain(methods=["profiles"], formats="pdf"), tmp_path)
    assert (tmp_path / "figures/profiles.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "figures/regression-final.png").write_text("a user's own")
    with pytest.raises(UserError, match=r"explain\.at"):
        write_report(with_explain(at={"nothing": 1}), tmp_path)
    assert (tmp_path / "figures/profiles.pdf").exists()

    monkeypatch.setattr(residuals, "leverages", lambda *_: 1 / 0)
    monkeypatch.setattr(write, "MOST_BYTES", 200_000)
    write_report(with_explain(methods=["garson"]), tmp_path)
    assert "The figure williams could not be made (ZeroDivisionError" in text_of(tmp_path)
    assert "williams" in caplog.text
    assert {"residuals", "importance", "regression-final"} <= names(tmp_path, "png")
    assert not {"profiles", "williams"} & (names(tmp_path, "png") | names(tmp_path, "csv"))
    assert not names(tmp_path, "pdf")
    assert 100_000 < (tmp_path / "report.html").stat().st_size < 201_000


def test_the_methods_tell_of_unequal_shares_and_values_left_out(plain):
    text = methods(replace(plain, metrics=plain.metrics | {"outliers": {"strength_mpa": [7, 12]}}))
    assert "left out 2 values of strength as outlying (rows 7 and 12)" in text
    assert "outlying" not in methods(plain)
    one = plain.model.ensembles[0]
    for shares, words in (([0.5, 0.5], "an average of 2"), ([0.8, 0.2], "a weighted average of 2")):
        pair = [
            replace(one, weights=one.weights[:1], ensemble_weights=np.array([s])) for s in shares
        ]
        assert words in methods(replace(plain, model=replace(plain.model, ensembles=pair)))
