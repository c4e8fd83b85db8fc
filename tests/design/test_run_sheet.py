import numpy as np
import pandas as pd
import pytest

from annlab import UserError, read_table
from annlab.cli.main import main
from annlab.data.load import load_dataset
from annlab.design import plan
from annlab.io.write import write_table
from annlab.settings.dataset import DatasetSettings
from annlab.settings.shell import words_of

FACTORS = {"pH": [3, 9], "dose": [0.5, 2.5], "Time (min)": [20, 60]}
GRID = {"pH": [3, 4, 5, 6, 7], "dose": [1, 2, 3, 4, 5], "metal": ["Fe", "Cu", "none"]}


def fill(path, rows=slice(None)):
    """With simulated responses, of which one drifts with the run's number."""
    sheet = read_table(path)
    noise = np.random.default_rng(0).normal(size=(2, len(sheet)))
    removal = 80 - (sheet["pH"] - 6) ** 2 + 4 * sheet["dose"] + noise[0] + sheet["Run"]
    sheet["removal"], sheet["cost"] = removal.round(1)[rows], (sheet["dose"] + noise[1])[rows]
    write_table(sheet, path)
    return sheet


def said(*arguments, **keys):
    return "\n".join(plan(*arguments, **keys).attrs["notes"])


def cube(count):
    return {name: [-1, 1] for name in "abcdefghijk"[:count]}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("rows", [slice(None), slice(2, -3)])
@pytest.mark.parametrize(
    ("factors", "kind"), [(FACTORS, "box_behnken"), (FACTORS, "space_filling"), (GRID, "factorial")]
)
def test_train_takes_only_the_factors_for_inputs(tmp_path, suffix, rows, factors, kind):
    path = tmp_path / f"plan.{suffix}"
    plan(factors, kind=kind, responses=["cost", "removal"], output=path)
    sheet = fill(path, rows)[rows]
    dataset = load_dataset(DatasetSettings(path=str(path), target="removal"))
    assert dataset.x.to_dict("list") == sheet[list(factors)].to_dict("list")
    assert dataset.grouping.groups is None


def test_without_a_target_the_error_proposes_every_response(tmp_path):
    plan(FACTORS, responses=["cost", "removal"], output=(path := tmp_path / "plan.csv"))
    fill(path)
    with pytest.raises(UserError, match=r"dataset.target=\[cost,removal\]"):
        load_dataset(DatasetSettings(path=str(path)))


def test_the_printed_command_trains_and_a_filled_sheet_is_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    design = ["design", *(f"factors.{name}={ends}" for name, ends in FACTORS.items())]
    design += ["responses=[removal,cost]", "output=my plan.xlsx"]
    assert main(design) == 0
    train = words_of(capsys.readouterr().out.splitlines()[-1])[1:]
    filled = fill(tmp_path / "my plan.xlsx")
    assert main([*train, "model=quadratic", "report=false"]) == 0
    assert main(design) == main([*design, "input=my plan.xlsx", "overwrite=true"]) == 2
    assert read_table("my plan.xlsx").equals(filled)


def test_the_order_is_random_and_follows_the_seed():
    first, again, other = (plan(FACTORS, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first["Std order"].equals(other["Std order"])
    ordered = [s.sort_values("Std order")[list(FACTORS)].values for s in (first, other)]
    assert (ordered[0] == ordered[1]).all()
    assert list(first) == ["Run", *FACTORS, "Std order", "response"]


@pytest.mark.parametrize(
    ("factors", "keys", "kind"),
    [
        (cube(2), {}, "central_composite"),
        (cube(3), {"runs": 17}, "box_behnken"),
        (cube(3), {"runs": 20}, "central_composite"),
        (cube(3), {"runs": 12}, "optimal"),
        (cube(5), {"runs": 16}, "factorial"),
        (cube(9), {}, "screening"),
        (cube(2), {"runs": 50}, "space_filling"),
        (cube(2) | {"metal": ["Fe", "Cu"]}, {}, "optimal"),
        (dict.fromkeys("abc", (0, 1)), {"constraints": "a + b + c = 1"}, "mixture"),
    ],
)
def test_auto_says_why_and_stays_in_the_ranges(factors, keys, kind):
    sheet = plan(factors, **keys)
    assert sheet.attrs["notes"][1].startswith(f"Chose kind={kind}, since ")
    assert len(sheet) == keys.get("runs", len(sheet))
    assert sheet[["a", "b"]].abs().max(axis=None) <= 1


def test_it_says_what_can_be_estimated():
    text = said(cube(3), kind="box_behnken")
    assert "the full quadratic: 10" in text and "3 for lack of fit, 2 for pure error" in text
    text = said(cube(4), kind="factorial", runs=11)
    assert "resolution IV" in text and "a * b = c * d" in text and "not in which factor" in text
    assert "correlations up to 0.33" in said(cube(9), runs=12)


def test_the_effect_that_it_promises_to_find_is_found_four_times_in_five():
    sheet = plan(cube(3), kind="factorial", runs=16)
    effect = float(sheet.attrs["notes"][-1].split()[4])
    a, b, c = sheet[list("abc")].to_numpy().T
    x = np.column_stack([a, b, c, a * b, a * c, b * c, a**0])
    y = effect / 2 * a[:, None] + np.random.default_rng(0).normal(size=(16, 5000))
    slopes, squares = np.linalg.lstsq(x, y)[:2]
    assert np.mean(slopes[0] / np.sqrt(squares / 9 / 16) > 2.262) == pytest.approx(0.8, abs=0.04)


def test_added_runs_come_below_the_untouched_rows(tmp_path):
    path = tmp_path / "plan.csv"
    plan(FACTORS, kind="factorial", centre=3, responses=["removal", "cost"], output=path)
    old = fill(path)
    sheet = plan(input=path, runs=4, output=tmp_path / "more.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "more.xlsx")[:11], old, check_dtype=False)
    assert sheet["Run"].tolist() == list(range(1, 16)) and sheet["cost"][11:].isna().all()
    assert "It can estimate the full quadratic: 10 coefficients." in sheet.attrs["notes"]

    star = plan(input=path, kind="central_composite", axial="face", centre=0)[11:]
    assert ((star[list(FACTORS)] != [6, 1.5, 40]).sum(axis=1) == 1).sum() == len(star) == 6


def test_added_runs_fold_over_and_form_a_block():
    old = plan(cube(7), runs=8).assign(Block=1)
    sheet = plan(input=old, kind="screening")
    assert sheet["Block"].tolist() == [1] * 8 + [2] * 8
    assert "None of them biases a main effect" in str(sheet.attrs["notes"])


def test_added_runs_keep_to_a_table_s_own_region():
    factors = dict.fromkeys("abc", (0, 100)) | {"t": [20, 60]}
    old = plan(factors, kind="space_filling", runs=12, constraints="a + b + c = 100")
    assert np.allclose(plan(input=old, runs=3)[list("abc")].sum(axis=1), 100)
    old = plan(cube(2), kind="central_composite")
    assert plan(input=old, runs=3)[13:][["a", "b"]].abs().max(axis=None) == 1


@pytest.mark.parametrize(
    ("factors", "keys", "message"),
    [
        ({}, {}, "No factors"),
        ({"a": 3}, {}, "needs 2 to 50 values"),
        ({"a": [0, np.inf]}, {}, "must be finite"),
        (cube(2), {"kind": "box_benken"}, "Did you mean 'box_behnken'"),
        (cube(2), {"responses": "a"}, "a name of its own"),
        (cube(2), {"constraints": "a + b >= 3"}, "leave no room"),
        (cube(2), {"constraints": "1 <= a + b <= 1"}, "written with ="),
        (cube(2), {"constraints": "a^2 + b^2 = 1"}, "cannot solve"),
        (cube(3), {"runs": 8, "model": "quadratic"}, "needs runs=10 or more"),
        (cube(3), {"runs": 10**9}, "from 1 to 2,000"),
        (dict.fromkeys("ab", (100, 300)), {"kind": "mixture"}, "a \\+ b = TOTAL"),
        ({}, {"input": pd.DataFrame({"a": [1, 2], "y": [3, 5]})}, "were measured"),
    ],
)
def test_mistakes(factors, keys, message):
    with pytest.raises(UserError, match=message):
        plan(factors, **keys)
