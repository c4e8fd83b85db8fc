"""A simulated table as compiled from papers: blanks, names with units, and knowledge together."""

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.cli.main import main
from annlab.data.table import read_table
from annlab.explain.held import held_values
from annlab.fitting.fit import PREPARING
from annlab.report.methods import methods
from annlab.report.progress import ProgressBar
from annlab.settings.errors import UserError

TIME, TARGET = "Time (min)", "Removal (%)"
START = f"`{TARGET}` = 0 where `{TIME}` = 0"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({TIME: rng.uniform(0, 60, 30).round(), "dose": rng.uniform(1, 3, 30)})
    x.loc[:2, TIME] = 0
    y = 100 * (1 - np.exp(-x[TIME] * x.dose / 90)) * rng.normal(1, 0.02, 30)
    return x, y.rename(TARGET)


def fitted(table, **settings):
    settings = {"model": "linear", "split": "none", "inputs": "all"} | settings
    return annlab.Regressor(**settings).fit(*table, groups="none")


@pytest.fixture(scope="module")
def declared(table):
    return fitted(table, increasing={"removal": ["time", "dose"]}, known=START)


def test_the_methods_state_directions_and_known_values(declared, table):
    text = methods(declared.run_)
    assert f"{TARGET} never falls with {TIME} and dose." in text and START in text
    assert "monotone" not in methods(fitted(table).run_)


def test_a_known_value_on_a_bound_is_not_called_clipped(declared):
    rows = declared.predict_table(pd.DataFrame({TIME: [0, -5], "dose": 2}))
    assert rows[f"{TARGET}_predicted"].tolist() == [0, 0]
    assert ["clipped" in note for note in rows["prediction_note"]] == [False, True]


def test_inputs_are_not_held_at_a_known_value(declared, table):
    rows = table[0].assign(**{TIME: table[0][TIME].mask(table[0].index < 18, 0)})
    assert held_values(declared.model_, rows)[TIME] > 0
    assert held_values(declared.model_, rows, {TIME: 0})[TIME] == 0


def test_a_direction_in_a_derived_input_names_the_raw_ones(table):
    with pytest.raises(UserError, match=r"rate is derived.*directions of .*dose"):
        fitted(table, derived={"rate": f"`{TIME}` / dose"}, increasing="rate")


def test_an_imported_network_with_a_derived_input_is_explained(table, tmp_path):
    model = fitted(table, model="mlp", hidden=2, members=1, derived={"ct": f"`{TIME}` * dose"})
    model.export(tmp_path / "w.csv")
    main(["import", f"input={tmp_path / 'w.csv'}", f"output={tmp_path / 'back'}"])
    main(["explain", f"run={tmp_path / 'back'}"])
    found = pd.read_csv(tmp_path / "back/importance.csv").query("method == 'garson'")
    assert set(found["input"]) == {TIME, "dose"} and (found["value"] > 0).all()


def test_a_leak_is_worded_once(table):
    x, y = table
    with pytest.raises(UserError, match="restates") as raised:
        fitted((x.assign(left=100 - y), y), inputs=None)
    assert str(raised.value).count("to within rounding") == 1


def test_progress_is_heard_while_processes_are_tuned(table, monkeypatch):
    heard = []
    monkeypatch.setattr(ProgressBar, "progress", lambda _, done: heard.append(done))
    fitted(table, model="gp", split="kfold", folds=2)
    assert heard[:3] == pytest.approx(np.array([1, 2, 3]) * PREPARING / 3)
    assert max(heard) == pytest.approx(1)


@pytest.mark.parametrize("word", ["n.r.", "NR", "N/R", "Not reported", "not given"])
def test_not_reported_is_a_blank_among_numbers(tmp_path, word):
    (path := tmp_path / "a.csv").write_text(f"ph,rubber\n3.5,NR\n{word},SBR\n7,NR\n8,SBR\n")
    found = read_table(path)
    np.testing.assert_array_equal(found["ph"], [3.5, np.nan, 7, 8])
    assert found["rubber"].tolist() == ["NR", "SBR"] * 2
