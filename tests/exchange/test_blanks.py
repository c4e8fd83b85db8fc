"""Every export fills blanks as `predict` does."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import annlab
from annlab.exchange.distil import printed
from annlab.exchange.excel import excel_bytes
from annlab.exchange.latex import latex_source
from annlab.exchange.matlab import matlab_source
from annlab.exchange.python import python_source

pytestmark = pytest.mark.filterwarnings("ignore:The blanks")


@pytest.fixture(scope="module", params=["repeated mixes", "distinct rows"])
def case(request):
    """A model with every kind of blank, and rows that have them."""
    rng, count = np.random.default_rng(0), 90
    mix = rng.integers(15, size=count) if request.param == "repeated mixes" else np.arange(count)
    x = pd.DataFrame(rng.uniform(1, 5, (count, 5))[mix], columns=["a", "b", "c", "dose", "width"])
    x["a"], x["age"] = np.exp(2 * x["a"]), rng.uniform(1, 9, count)
    x["shape"], x["salt"] = rng.choice(["bar", "rod"], count), rng.choice(["K", "Na"], count)
    y = np.log(x["a"]) + x["b"] * x["c"] + x["dose"] + x["age"] + rng.normal(0, 0.3, count)
    x["width"] = x["width"].where(x["shape"] == "bar")
    for name in ("a", "b", "dose", "salt"):
        x[name] = x[name].mask(rng.random(count) < 0.25)
    empty = {"a": "unknown", "b": "own", "dose": "zero"}
    settings = {"hidden": 3, "members": 1, "max_epochs": 10, "folds": 2, "inputs": "all"}
    model = annlab.Regressor(empty=empty, **settings).fit(x, y, groups="none").model_
    assert bool(len(model.expansion.filling.donors.rows)) == (request.param == "repeated mixes")
    rows = x.iloc[np.argsort(x.isna().sum(axis=1).to_numpy())[[0, 40, 70, -2, -1]]].copy()
    rows.loc[rows.index[-1], ["a", "b", "dose", "width", "salt"]] = np.nan
    return model, rows, model.predict(rows)


def cells(rows):
    return rows.astype(object).where(rows.notna(), None).to_numpy().tolist()


def test_the_calculator_names_the_inputs_that_may_be_empty(case):
    sheet = load_workbook(io.BytesIO(excel_bytes(case[0])), read_only=True)["Calculator"]
    assert "Blanks in inputs a and b are estimated." in str(list(sheet.values))


def test_python(case):
    model, rows, wanted = case
    exec(python_source(model), names := {})
    np.testing.assert_allclose(names["predict"](rows), wanted, rtol=1e-11)
    rows = pd.concat([rows, rows.fillna({"a": 30.0, "b": 2.0})])
    estimated = rows[["a", "b"]].isna().any(axis=1).to_numpy()
    ends = np.where(estimated, np.nan, model.predict_interval(rows))
    with pytest.warns(UserWarning, match="annlab predict gives the interval"):
        np.testing.assert_allclose(names["predict_interval"](rows), ends, rtol=1e-4)
    assert "Blanks in inputs 1 and 2 are estimated." in " ".join(names["__doc__"].split())
    row = rows.to_dict("records")[4]
    assert names["predict"]([row | {"a": "", "salt": None}])[0] == pytest.approx(wanted[-1])
    for change in ({"c": None}, {"a": "abc"}, {"shape": ""}):
        with pytest.raises(ValueError, match="Row 0"):
            names["predict"]([row | change])


def test_onnx(case):
    runtime = pytest.importorskip("onnxruntime")
    from annlab.exchange.onnx import onnx_bytes

    model, rows, wanted = case
    session = runtime.InferenceSession(onnx_bytes(model), providers=["CPUExecutionProvider"])
    columns = {name: column.to_numpy() for name, column in rows.fillna({"salt": ""}).items()}
    np.testing.assert_allclose(session.run(None, columns)[0], wanted, rtol=1e-10)
    assert np.isnan(session.run(None, columns | {"c": np.full(len(rows), np.nan)})[0]).all()


def test_octave(case, program, tmp_path):
    model, rows, wanted = case
    (tmp_path / "fit.m").write_text(matlab_source(model, "fit"), "utf-8")
    (tmp_path / "rows.json").write_text(json.dumps(cells(rows)))
    script = "r = jsondecode(fileread('rows.json')); r = [r{:}]'; r{5, 1} = NaN; "
    script += "[y, low] = fit(r); [~, id] = lastwarn(); assert(strcmp(id, 'annlab:interval')); "
    script += "printf('%.17g ', y); r{1, 3} = []; try, fit(r); catch, printf('0'); end"
    command = [program("octave"), "--norc", "--no-history", "--quiet", "--eval", script]
    found = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    np.testing.assert_allclose(np.array(found, float), [*wanted, 0], rtol=1e-11)


def test_libreoffice(case, calculate):
    model, rows, wanted = case
    _, many = calculate(model, cells(pd.concat([rows, rows.iloc[[0]].assign(c=np.nan)])))
    np.testing.assert_allclose([row[0] for row in many[:5]], wanted, rtol=1e-10)
    assert many[0][1] == pytest.approx(model.predict_interval(rows)[0][0], rel=1e-4)
    assert many[4][1] == "no interval" and many[5][0] == "check the inputs"
    assert [not row[3] for row in many[:5]] == model.predict_table(rows)["in_domain"].tolist()


def test_an_emptied_box_of_the_profiler_is_a_blank(case, show):
    model, rows, _ = case
    start = rows.iloc[0].dropna().to_dict() | {"shape": "bar", "width": 2.0}
    page = show(model, start)
    for name in ("a", "b", "dose"):
        page.locator(f"[type=number][aria-label={name}]").fill("")
        start[name] = np.nan
        found = page.locator("output").evaluate("each => each.dataset.value")
        assert float(found) == pytest.approx(model.predict(start)[0], rel=1e-9)
        warning = page.locator(".profiler-warning").inner_text()
        assert ("Outside" not in warning) == model.predict_table(start)["in_domain"][0]
        assert page.locator(".profiler-interval").inner_text() == "no interval"
    page.locator("[type=number][aria-label=c]").fill("")
    assert page.locator(".profiler-warning").inner_text() == "Type a number for c."


def test_the_printed_network_takes_complete_rows(case):
    model = case[0]
    small, notes = printed(model, None, {})
    complete = model.encoding.decode(model.domain.anchors)
    gap = small.predict(complete) - model.predict(complete)
    assert gap.std() < 0.05 * model.predict(complete).std()
    assert "needs a number for every input" in " ".join(notes)
    assert "blank" not in latex_source(small, []).replace("(blank)", "")
