"""The page as its readers meet it: e-mailed alone, on a phone, and on paper."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from annlab import design
from annlab.api.trained import TrainedModel
from annlab.data.load import load_dataset
from annlab.report.console import describe_run
from annlab.report.learnt import Learnt
from annlab.report.opening import opening
from annlab.report.subject import Subject
from annlab.report.tables import Table
from annlab.report.templates import template
from annlab.report.write import Section
from annlab.settings.dataset import DatasetSettings
from annlab.settings.training import ModelSettings, Settings
from annlab.validation.train import train_run

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
TOC = "toc_removal_pct"


@pytest.fixture(scope="module")
def run():
    data = DatasetSettings(name="phenol_fenton", target=TOC)
    return train_run(load_dataset(data), Settings(data, ModelSettings("quadratic")))


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    model = TrainedModel.of(run.model, run_=run)
    return model.report(
        tmp_path_factory.mktemp("alone") / "report.html",
        optimum=design.optimize(model, 2, maximize=TOC),
        methods=["pearson", "regression", "surfaces"],
        surfaces=[["phenol_mg_l", "time_min"], ["h2o2_mg_l", "time_min"]],
    )


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS.split())
        yield browser.new_page(viewport={"width": 390, "height": 800})


def printed(page, path):
    """The text of each A4 sheet."""
    program = shutil.which("pdftotext") or pytest.skip("pdftotext is not installed")
    page.pdf(path=path, format="A4")
    text = subprocess.check_output([program, "-layout", path, "-"], encoding="utf-8")
    return [" ".join(sheet.split()) for sheet in text.split("\f")]


def test_no_link_needs_the_folder(page, report):
    page.goto(report.as_uri())
    links = page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    assert all(link.startswith("data:") or page.locator(link).count() for link in links)
    with page.expect_download() as numbers:
        page.locator("#regression").get_by_text("CSV").click()
    assert "predicted" in pd.read_csv(numbers.value.path())
    with page.expect_download() as picture:
        page.locator("#optimum").get_by_text("PNG").click()
    assert picture.value.path().read_bytes().startswith(b"\x89PNG")


def test_on_a_phone_figures_are_readable_and_tables_whole(page, report):
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scales = page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
    assert min(scales) * 300 / 72 * 7 > 10  # pixels, of type that has 7 points at 300 dpi
    cut = page.eval_on_selector_all(
        ".scroll :is(td, th)",
        """all => all.filter(cell => cell.scrollWidth > cell.clientWidth + 1
            || cell.getBoundingClientRect().right > 390).map(cell => cell.textContent)""",
    )
    assert cut == []
    scores = page.locator(".marked").first.locator("td")
    assert len({cell.bounding_box()["y"] for cell in scores.all()}) == 1


def test_print_loses_no_column_and_keeps_captions_with_tables(page, tmp_path):
    tables = [
        Table(
            ["Input", *(f"Heading{c}" for c in range(4 + 3 * t))],
            [
                [f"row{r}", *(f"{t}{c:02}.{r:02}5" for c in range(4 + 3 * t))]
                for r in range(7 * t + 5)
            ],
            f"Caption{t}. " + "More words. " * 30,
        )
        for t in range(6)
    ]
    page.set_content(template("page.html").render(sections=[Section("Tables", {"": tables})]))
    sheets = printed(page, tmp_path / "page.pdf")
    everything = set(" ".join(sheets).split())
    for number, table in enumerate(tables):
        assert {cell for row in table.rows for cell in row} <= everything
        (sheet,) = (sheet for sheet in sheets if f"Caption{number}." in sheet)
        assert table.rows[0][1] in sheet


def test_the_printed_report_has_every_cell(page, report, tmp_path):
    page.goto(report.as_uri())
    words = " ".join(page.locator(".scroll td").all_text_contents()).split()
    assert set(words) <= set(" ".join(printed(page, tmp_path / "report.pdf")).split())


def test_columns_have_even_decimals(page, report):
    page.goto(report.as_uri())
    for table in page.locator("table:has(caption)").all():
        rows = [row.locator("td").all_text_contents() for row in table.locator("tbody tr").all()]
        if "Candidate" not in table.text_content():  # there a row is a quantity
            for column in zip(*rows):
                numbers = [cell for cell in column if re.fullmatch(r"−?[\d.]+", cell)]
                assert len({len(cell.partition(".")[2]) for cell in numbers}) <= 1, column


def test_a_surface_names_the_inputs_that_move_with_it(report):
    tied, free = re.findall(r"The prediction over .*", report.read_text("utf-8"))
    assert "Ferrous sulphate (mg/L) and Goethite (g/L) must move with the axes" in tied
    assert "must move" not in free


def with_scores(run, **scores):
    own = run.metrics["targets"][TOC]
    return replace(run, metrics=run.metrics | {"targets": {TOC: own | {"cv": own["cv"] | scores}}})


def test_the_console_prints_the_digits_that_the_rows_bear(run):
    run = with_scores(run, rmse=np.pi, r2=0.88903, mse=27993.4)
    assert "RMSE 3.14, R2 0.889 on" in describe_run(run)
    assert " 28000 " in describe_run(run)
    assert "RMSE 3.142, R2 0.8890 on" in describe_run(replace(run, split="matlab"))


def test_a_negative_r2_beats_nothing(run):
    words = opening(Subject(with_scores(run, rmse=0.1, r2=-0.2), TOC), Learnt())
    assert "no better than the mean" in words
    assert "beats" not in words
