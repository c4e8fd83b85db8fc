import json
import shutil
from dataclasses import astuple

import pandas as pd
import pytest

from annlab.app.choices import Choices
from annlab.app.grid import Grid
from annlab.app.preview import Preview
from annlab.app.workspace import Workspace
from annlab.cli.main import main
from annlab.data.likely_targets import likely_targets
from annlab.data.load import load_dataset
from annlab.model.file import load
from annlab.settings.dataset import DatasetSettings


@pytest.fixture
def preview(tmp_path, monkeypatch):
    (tmp_path / "uploads").mkdir()
    monkeypatch.chdir(tmp_path)

    def of(table, *clicks, name="my, table.csv", **given):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "uploads" / name).write_text(text, "utf-8")
        choices = Choices.of([("path", f"uploads/{name}"), *given.items()])
        for click in clicks:
            choices = Preview.of(Workspace(tmp_path), choices).changed(*click)
        return Preview.of(Workspace(tmp_path), choices)

    return of


def roles(found):
    return [column.role for column in found.columns]


def test_the_likely_target(trials):
    y = trials["Removal (%)"]
    assert likely_targets(trials.assign(Predicted=y + 1, Notes="ok", No=range(30))) == [y.name]
    assert likely_targets(trials.assign(Left=["<0.5", *map(str, y[1:])])) == ["Left"]
    sheet = trials.assign(Cost=y / 2, Pending=None)
    sheet.insert(3, "Std order", range(30, 0, -1))
    assert likely_targets(sheet) == [y.name, "Cost"]


def test_a_target_with_a_failed_run_shows_its_range(preview, trials):
    y = trials["Removal (%)"][1:]
    found = preview(trials.assign(**{y.name: ["failed", *y]}), target=y.name)
    assert found.columns[-1].remark == f"{y.min():.4g} to {y.max():.4g}"


def test_each_guess_is_shown(preview, trials):
    found = preview(trials)
    assert found.columns[0] == ("Run", "ignore", "an identifier")
    assert found.columns[3] == ("Removal (%)", "target", "a guess")
    assert found.bounds == ["'Removal (%)' will not be predicted below 0."]


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        ([("pH", "target")], "ignore target inputs inputs"),
        ([("pH", "target"), ("Removal (%)", "target")], "ignore target inputs target"),
        ([("Removal (%)", "ignore")], "ignore inputs target ignore"),
        ([("Removal (%)", "inputs")], "ignore inputs target inputs"),
        ([("Run", "inputs")], "inputs inputs inputs target"),
        ([("Run", "increasing"), ("pH", "ignore")], "increasing ignore inputs target"),
        ([("pH", "ignore"), ("pH", "decreasing")], "ignore decreasing inputs target"),
        ([("Run", "inputs"), ("Run", "decreasing")], "decreasing inputs inputs target"),
        ([("Run", "ignore"), ("Run", "inputs")], "inputs inputs inputs target"),
        ([("Run", "group")], "group inputs inputs target"),
    ],
)
def test_a_click_gives_the_role(preview, trials, clicks, expected):
    found = preview(trials, *clicks)
    assert roles(found) == expected.split()
    used = [c.name for c in found.columns if c.role not in ("ignore", "group", "target")]
    assert sorted(found.dataset.x) == sorted(used)


def test_the_command_trains_on_what_was_shown(preview, trials):
    names = ["it's [a], b", "${oc.env:HOME}", "2024", 'y: "z" = 1']
    clicks = [(names[0], "ignore"), (names[1], "increasing"), (names[2], "decreasing")]
    found = preview(trials.set_axis(names, axis=1), *clicks, model="linear")
    assert main([*found.settled.words(), "report=false", "hydra.run.dir=run"]) == 0
    assert list(pd.read_csv("run/predictions.csv"))[2:5] == names[1:]


@pytest.mark.parametrize("cost", ["Cost", "[a]: it's, b"])
def test_each_target_has_its_own_directions(preview, trials, cost):
    dose, removal = "Dose (g/L)", "Removal (%)"
    table = trials.assign(**{cost: trials["pH"] / trials[dose] + trials["Run"] % 3})
    clicks = [(removal, "target"), (cost, "target"), (dose, "increasing")]
    choices = preview(table, *clicks, model="linear").settled
    choices = choices.with_direction(cost, dose, "decreasing")
    choices = choices.with_direction(cost, "pH", "increasing")
    assert main([*choices.words(), "report=false", "hydra.run.dir=run"]) == 0
    expected = {(removal, dose, 1), (cost, dose, -1), (cost, "pH", 1)}
    assert set(map(astuple, load("run").directions)) == expected
    assert choices.with_role(cost, "ignore").dataset()["increasing"] == {removal: [dose]}
    assert "decreasing" not in choices.with_direction(cost, dose, "").dataset()


def test_a_file_is_read_once_and_shown_as_training_loads_it(preview, trials, tmp_path, monkeypatch):
    first = preview(trials.assign(pH=trials["pH"].mask(trials["Run"] == 3)))
    settings = DatasetSettings(path=first.choices.text("path"), target="pH", ignore="Dose (g/L)")
    fresh, workspace = load_dataset(settings), Workspace(tmp_path)
    monkeypatch.setattr("annlab.data.sources.read_entry", None)
    clicked = Preview.of(workspace, first.choices.having(target=["pH"], ignore=["Dose (g/L)"]))
    assert clicked.dataset.x.equals(fresh.x) and clicked.notes == fresh.notes
    other = Preview.of(workspace, clicked.choices.having(model=["gp"]))
    assert other.dataset is clicked.dataset and other.settled.words()[-1] == "model=gp"
    monkeypatch.undo()
    assert len(preview(trials[:20]).rows.table) == 20


def test_formulas_go_one_a_line():
    choices = Choices.of([("name", "x"), ("derived", "r = a / b\r\n\r\ns=max(a, b)")])
    assert choices.words()[-1] == "dataset.derived={r: a / b, s:max(a, b)}"


def test_a_leak_offers_its_remedy(preview, trials):
    found = preview(trials.assign(**{"Left (%)": 100 - trials["Removal (%)"]}))
    assert found.dataset is None
    ((label, choices),) = found.choices.offers(str(found.error)).items()
    assert (label, choices["ignore"]) == ("Ignore Removal (%)", ["Removal (%)"])


def test_bringing_a_column_back_opens_no_leak(preview, trials):
    removal = trials["Removal (%)"]
    table = trials.assign(Left=100 - removal)
    clicks = [("Left", "ignore"), ("Run", "inputs")]
    found = preview(table, *clicks, target=removal.name)
    assert list(found.dataset.x) == ["Run", "pH", "Dose (g/L)"] and not found.despite_leak
    assert found.settled.dataset() == {
        "target": [removal.name],
        "include": ["Run"],
        "ignore": ["Left"],
    }
    found = preview(table, *clicks, ("Left", "inputs"), target=removal.name)
    assert found.dataset is None and "copy the answer" in str(found.error)


def test_the_answer_to_a_leak_holds_for_those_inputs_and_targets(preview, trials, tmp_path):
    table = trials.assign(Left=100 - trials["Removal (%)"])
    known = Preview.of(Workspace(tmp_path), preview(table).despite_leak)
    inputs = ["pH", "Dose (g/L)", "Removal (%)"]
    assert list(known.dataset.x) == known.choices["inputs"] == inputs
    assert known.changed("pH", "increasing")["inputs"] == inputs
    assert known.changed("pH", "ignore")["inputs"] == inputs[1:]
    for click in [("Run", "inputs"), ("pH", "target")]:
        assert "copy the answer" in str(
            Preview.of(Workspace(tmp_path), known.changed(*click)).error
        )


def test_an_ambiguous_file_gives_its_choices(preview):
    text = "a\tb\n" + "".join(f"{n}\t{n},{n}25\n" for n in range(1, 9))
    error = preview(text).error
    assert (error.key, error.choices) == ("decimal", ["point", "comma"])
    assert preview(text, decimal="comma").rows.table["b"][0] == 1.125


def test_untidy_files(reference, tmp_path):
    shutil.copytree(reference / "lab_files", tmp_path / "uploads")
    for name, expected in json.loads((tmp_path / "uploads/expected.json").read_bytes()).items():
        found = Preview.of(Workspace(tmp_path), Choices.of([("path", f"uploads/{name}")]))
        if "columns" in expected:
            assert [column.name for column in found.columns] == expected["columns"]
        else:
            assert found.error


def test_decimal_points_line_up():
    table = pd.DataFrame({"a": [1.5, 20.25, None], "b": [1 / 3, 0, 2], "c": [True, False, True]})
    rows = [cells for _, cells in Grid.of(table, range(3), ["b"]).rows]
    assert rows == [["1.50", "0.333", "yes"], ["20.25", "0.000", "no"], ["", "2.000", "yes"]]
