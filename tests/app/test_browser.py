"""The app as a user meets it, in Chromium. The tests share one run, which the app trains."""

import runpy
import shutil
from contextlib import contextmanager

import docx
import pandas as pd
import pytest

import annlab
from annlab.cli.main import main
from annlab.settings.shell import words_of

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PATIENCE = 120_000  # ms


@pytest.fixture(scope="module")
def tab():
    """Opens a tab, which may raise no error and request nothing but the app's own addresses."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())

        @contextmanager
        def opened(app, path=""):
            page, faults, asked = browser.new_page(), [], []
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
            page.on("request", lambda request: asked.append(request.url))
            page.goto(app.address + path)
            yield page
            page.close()
            assert not faults
            assert all(url.startswith((app.address, "data:", "blob:")) for url in asked)

        yield opened


@pytest.fixture
def page(tab, app):
    with tab(app) as opened:
        yield opened


@pytest.fixture(scope="module")
def workbook(trials, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "Essais (été).xlsx"
    trials.to_excel(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(tab, app, workbook):
    """From a workbook to the report. Returns the run's folder."""
    with tab(app) as page:
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Choose a file").click()
        chooser.value.set_files(workbook)
        press(page, "Train")
        page.frame_locator("iframe").locator("#summary").wait_for()
        page.go_back()
        expect(page.locator("h1")).to_have_text(workbook.name)
    (model,) = app.folder.glob("outputs/*/model.safetensors")
    return model.parent


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, app, run, name):
    page.goto(f"{app.address}run/{name}?run=outputs/{run.name}")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    file = started.value
    return file.path().rename(file.path().with_name(file.suggested_filename))


def command(page):
    return page.locator(".command code")


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_shown_command_makes_the_same_run(page, app, run, trials, monkeypatch, tmp_path):
    visit(page, app, run, "report")
    monkeypatch.chdir(app.folder)
    words = words_of(command(page).inner_text())
    assert main([*words[1:], "report=false", f"hydra.run.dir={tmp_path}"]) == 0
    again = annlab.load(tmp_path).predict(trials)
    assert again == pytest.approx(annlab.load(run).predict(trials), abs=0.05)


def test_back_undoes_a_role(page, workbook):
    page.set_input_files("[type=file]", workbook)
    role = page.get_by_label("Role of Dose (g/L)")
    role.select_option(label="Increasing")
    expect(command(page)).to_contain_text("dataset.increasing=Dose (g/L)")
    assert fits_a_phone(page)
    page.go_back()
    expect(command(page)).not_to_contain_text("increasing")
    expect(role).to_have_value("inputs:Dose (g/L)")


def test_a_direction_for_one_of_two_targets(page, workbook):
    page.set_input_files("[type=file]", workbook)
    for name in ("pH", "Removal (%)"):
        with page.expect_navigation():
            page.get_by_label(f"Role of {name}").select_option(label="Target")
    page.get_by_text("Directions, target by target").click()
    direction = page.get_by_label("Removal (%) with Dose (g/L)")
    direction.select_option(label="Only rises")
    expect(command(page)).to_contain_text("dataset.increasing={Removal (%): Dose (g/L)}")
    expect(direction).to_have_value("increasing:Dose (g/L)")
    assert fits_a_phone(page)


def test_a_workbook_asks_which_sheet_and_its_text_stays_text(page, trials, tmp_path):
    markup = "<img src=x class=injected>"
    with pd.ExcelWriter(path := tmp_path / "a&b 'c' #1.xlsx") as book:
        trials.to_excel(book, sheet_name="first", index=False)
        marked = trials.rename(columns={"pH": markup}).assign(Notes=markup)
        marked.to_excel(book, sheet_name="<i>2, b", index=False)
    page.set_input_files("[type=file]", path)
    press(page, "<i>2, b")
    expect(page.locator("h1")).to_have_text(path.name)
    expect(page.locator("td").last).to_have_text(markup)
    page.get_by_label(f"Role of {markup}").select_option(label="Ignore")
    expect(command(page)).to_contain_text(markup)
    assert page.locator(".injected, i").count() == 0


def test_a_dropped_file_past_the_limit(page):
    page.evaluate("""() => {
        document.querySelector(".drop").dataset.limit = 3;
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["a,b\\n1,2"], "<b>big.csv"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("<b>big.csv has")


def test_try_the_model(page, app, run):
    visit(page, app, run, "try")
    frame = page.frame_locator("iframe")
    before = frame.locator("output").first.inner_text()
    frame.locator("[type=range]").first.press("Home")
    expect(frame.locator("output").first).not_to_have_text(before)
    expect(frame.locator("#summary")).to_be_hidden()


def test_predict_a_file(page, app, run, workbook, trials):
    visit(page, app, run, "predict")
    page.set_input_files("[type=file]", workbook)
    press(page, "Predict 30 rows")
    predicted = pd.read_excel(download(page), engine="calamine")["Removal (%)_predicted"].to_numpy()
    assert predicted == pytest.approx(annlab.load(run).predict(trials).ravel())
    assert fits_a_phone(page)
    expect(page.locator("td.check").first).to_have_text("yes")
    press(page, "Word report, with these as confirmation runs")
    page.get_by_role("heading", name="Your file is ready").wait_for()
    tables = docx.Document(download(page)).tables
    assert [len(each.rows) for each in tables if each.rows[0].cells[-1].text == "Within"] == [31]


def test_optimize_and_back(page, app, run):
    visit(page, app, run, "optimize")
    page.get_by_label("Dose (g/L): goal").select_option(label="Hold at")
    press(page, "Find the best inputs")
    expect(page.get_by_role("alert")).to_contain_text("Give the value")
    page.get_by_label("Dose (g/L): value").fill("1.5")
    press(page, "Find the best inputs")
    best = pd.read_excel(download(page), engine="calamine").iloc[0]
    assert (best["pH"], best["Dose (g/L)"]) == (pytest.approx(6, abs=0.3), 1.5)
    page.go_back()
    expect(page.get_by_label("Dose (g/L): value")).to_have_value("1.5")
    expect(page.get_by_label("Dose (g/L): value")).to_be_enabled()


def test_two_goals_take_their_desirabilities(page, app, run):
    visit(page, app, run, "optimize")
    expect(page.get_by_label("Removal (%): desirability from")).to_be_hidden()
    page.get_by_label("Dose (g/L): goal").select_option(label="Minimize")
    page.get_by_label("Dose (g/L): desirability from").fill("1")
    press(page, "Find the best inputs")
    expect(page.get_by_role("alert")).to_contain_text("Give both ends")
    page.get_by_label("Dose (g/L): desirability to").fill("1.2")
    assert fits_a_phone(page)
    press(page, "Find the best inputs")
    best = pd.read_excel(download(page), engine="calamine").iloc[0]
    assert best["Dose (g/L)"] == pytest.approx(1, abs=0.01)
    expect(page.locator(".notes")).to_contain_text("desire.Dose (g/L)=[1.2,1]")


def test_download_an_export(page, app, run):
    visit(page, app, run, "export")
    page.get_by_text("Python function").click()
    assert "predict" in runpy.run_path(str(download(page)))


def test_plan_a_design(page):
    page.get_by_role("link", name="Plan", exact=True).click()
    typed = {"Factor 1": "pH", "Low 1": "3", "High 1": "9"}
    for label, text in (typed | {"Factor 2": "Passes", "Or its levels 2": "1, 2"}).items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("What you will measure").fill("Removal (%), Cost")
    press(page, "Make the run sheet")
    sheet = pd.read_excel(download(page), engine="calamine")
    assert list(sheet)[-2:] == ["Removal (%)", "Cost"] and set(sheet["Passes"]) == {1, 2}


def test_every_page_fits_a_phone(page, app, run):
    tabs = ("report", "try", "predict", "optimize", "suggest", "export")
    for path in ("", "runs", "design", "lost", *(f"run/{t}?run=outputs/{run.name}" for t in tabs)):
        page.goto(app.address + path)
        assert fits_a_phone(page), path


def test_after_a_restart_runs_are_there_and_a_training_goes_on(tab, start_app, run, tmp_path):
    for name in "ab":
        shutil.copytree(run, tmp_path / "outputs" / name)
    with start_app(tmp_path) as first, tab(first, "table?name=concrete") as page:
        press(page, "Train")
        page.wait_for_url("**/job/1")
    with start_app(tmp_path) as second, tab(second) as page:
        page.get_by_text("1 running").click()
        page.locator("#line", has_text="%").wait_for()
        press(page, "Cancel")
        page.get_by_role("heading", name="Cancelled").wait_for()
        page.get_by_role("link", name="Runs").click()
        for name in "ab":
            page.get_by_label(f"Compare outputs/{name}").check()
        press(page, "Compare ticked runs")
        expect(page.locator(".versus img")).to_have_count(2)
        assert fits_a_phone(page)
    assert sorted(path.name for path in (tmp_path / "outputs").iterdir()) == ["a", "app", "b"]
