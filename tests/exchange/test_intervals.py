"""Every export gives the intervals of `predict`, and passes through known values."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from openpyxl import load_workbook

from annlab import Regressor, load
from annlab.exchange.distil import printed
from annlab.exchange.interval import has_interval, interval_steps
from annlab.exchange.latex import latex_source
from annlab.exchange.matlab import matlab_source
from annlab.exchange.profiler import profiler_html, with_presets
from annlab.exchange.python import python_source
from annlab.model.outlier import Outlier
from annlab.nn.gaussian_process import GaussianProcess

pytestmark = pytest.mark.filterwarnings("ignore:.*rows to predict are near")


@pytest.fixture(scope="module")
def fitted():
    """Networks and Gaussian processes, for simulated curves of two targets with a known start."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"c0": rng.uniform(5, 50, 12), "pH": rng.uniform(3, 9, 12)}).round(1)
    x = x.merge(pd.DataFrame({"time": [0.0, 2, 5, 10, 20, 30, 45]}), how="cross")
    left = np.exp(-x.time * x.pH / 100 * (1 + rng.normal(0, 0.03, len(x))))
    y = pd.DataFrame({"c": x.c0 * left, "acid": x.pH * (1 - left) + rng.normal(0, 0.1, len(x))})
    settings = {"known": ["c = c0 where time = 0"], "inputs": "all", "max_epochs": 8, "folds": 2}
    batch = pd.Series(np.repeat(list("abcdefghijkl"), 7), name="batch")
    return Regressor(**settings).fit(x, y, groups=batch)


@pytest.fixture(scope="module")
def case(fitted):
    """With new experiments, known ones, a known value and an outlier."""
    model, rng = fitted.model_, np.random.default_rng(1)
    new = rng.uniform(model.domain.low, model.domain.high, (5, 3))
    x = np.vstack([new, model.domain.anchors[[9, 30]] + [0, 0, 0.5], [20, 5, 0]])
    outlier = Outlier("acid", 3, 40.0, True, new[0], np.array([[1, np.inf, 1]] * 2))
    model = replace(model, outliers=(outlier,))
    assert model.weight_of(GaussianProcess).all() and len(model.families) > 2
    assert model.calibration.experiments.known(x).tolist() == [False] * 5 + [True, True, False]
    wanted = np.stack(model.interval(x), 2)  # (rows, targets, 3)
    assert wanted[0, 1, 2] == 40 and (wanted[-1, 0] == 20).all()
    return model, x, wanted


def agree(found, wanted):
    gaps = np.abs(np.reshape(found, wanted.shape).astype(float) - wanted)
    assert gaps[..., 0].max() < 1e-9
    assert (gaps <= 1e-3 * np.ptp(wanted, axis=2, keepdims=True) + 1e-9).all()


def test_python(case):
    model, x, wanted = case
    exec(python_source(model), names := {})
    rows = model.encoding.decode(x)
    agree(np.stack([names["predict"](rows), *names["predict_interval"](rows)], 2), wanted)
    rows[model.calibration.experiments.column] = list("axaxaxax")
    labelled = np.stack([model.predict(rows), *model.predict_interval(rows)], 2)
    agree(np.stack([names["predict"](rows), *names["predict_interval"](rows)], 2), labelled)
    assert not np.allclose(labelled, wanted)


def test_octave(case, program, tmp_path):
    model, x, wanted = case
    (tmp_path / "fit.m").write_text(matlab_source(model, "fit"), "utf-8")
    script = f"[y, low, high] = fit(jsondecode('{json.dumps(x.tolist())}')); "
    script += "printf('%.17g ', permute(cat(3, y, low, high), [3, 2, 1]))"
    command = [program("octave"), "--norc", "--no-history", "--quiet", "--eval", script]
    agree(subprocess.check_output(command, cwd=tmp_path, text=True).split(), wanted)


def test_libreoffice(case, calculate):
    model, x, wanted = case
    front, many = calculate(model, x.tolist())
    agree([row[:6] for row in many[:-1]], wanted)
    agree([row[1:4] for row in front[4:6]], wanted[-1:])
    assert many[0][6] in ("near an outlier", "an extrapolation")


def test_onnx_gives_the_predictions(case):
    runtime = pytest.importorskip("onnxruntime")
    from annlab.exchange.onnx import onnx_bytes

    model, x, wanted = case
    session = runtime.InferenceSession(onnx_bytes(model), providers=["CPUExecutionProvider"])
    found = session.run(None, dict(zip(model.encoding.names, x.T.copy())))
    np.testing.assert_allclose(np.transpose(found), wanted[..., 0], atol=1e-8)


def test_chromium(case, page):
    model, x, wanted = case
    page.set_content(with_presets(profiler_html(model, {}), dict(zip("abcdefgh", x))))
    found, read = [], "all => all.map(({ dataset: d }) => [d.value, d.low, d.high])"
    for place in range(len(x)):
        page.get_by_label("Set to").select_option(str(place))
        found.append(page.locator("output").evaluate_all(read))
    agree(found, wanted)
    page.wait_for_selector("[aria-busy=false]")
    bands = page.locator("polygon.band").evaluate_all("all => all.map(b => b.points.length)")
    assert bands == [66] * 6


def test_the_report_can_be_set_to_an_optimum_that_joins_it(annlab, page, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 9, (20, 2)), columns=["time_min", "dose_g_l"])
    table["y"] = rng.normal(0, 1, 20) - ((table - [3, 6]) ** 2).sum(axis=1)
    table.to_csv("t.csv", index=False)
    quick = "model=quadratic", "explain.methods=pearson", "hydra.run.dir=run"
    annlab("train", "dataset.path=t.csv", "dataset.target=y", *quick)
    annlab("optimize", "run=run", "maximize=y")
    page.goto((tmp_path / "run/report.html").as_uri())
    page.get_by_text("Set to the optimum").click()
    boxes = (page.locator(f"[type=number][aria-label='{n}']") for n in ("Time (min)", "Dose (g/L)"))
    np.testing.assert_allclose([float(box.input_value()) for box in boxes], [3, 6], atol=0.3)


def test_the_workbook_stores_its_results_and_the_cautions(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr("annlab.exchange.excel.ROWS", (2,))
    fitted.export(tmp_path / "model.xlsx")
    front = list(load_workbook(tmp_path / "model.xlsx", data_only=True)["Calculator"].values)
    row = np.array([[cells[1] for cells in front[8:11]]])
    agree([cells[1:4] for cells in front[4:6]], np.stack(fitted.model_.interval(row), 2))
    assert any(str(cells[0]).startswith("The score rests on only 12 groups") for cells in front)
    # LibreOffice renews a stored result only if its formula names the cell that was edited.
    cells = [cell for row in load_workbook(tmp_path / "model.xlsx")["Calculator"] for cell in row]
    assert all("B9:B11" in cell.value for cell in cells if cell.data_type == "f")


def test_the_printed_network_keeps_the_known_value(case, annlab, fitted):
    model, x, wanted = case
    small, _ = printed(model, 4, {})
    assert small.evaluate(x)[-1, 0] == 20
    assert np.abs(small.evaluate(x) - wanted[..., 0])[5:, 0].max() < 0.05 * np.ptp(wanted[:, 0])
    assert latex_source(small, []).count("known values") == 1
    ends = (small.known[0], replace(small.known[0], at=45.0))
    assert r"k + g_{1} \cdot g_{2} \cdot" in latex_source(replace(small, known=ends), [])
    replace(fitted.model_, ensembles=small.ensembles, calibration=None).export("w.csv")
    annlab("import", "input=w.csv", "output=back")
    np.testing.assert_allclose(load("back").evaluate(x), small.evaluate(x), atol=1e-9)


def test_intervals_are_left_out_if_they_are_unknown_or_too_large(case, varied):
    assert has_interval(interval_steps(case[0])) and not has_interval(interval_steps(case[0], 9))
    exec(python_source(varied), names := {})
    assert np.isnan(names["predict_interval"](varied.encoding.decode(varied.domain.anchors))).all()


def test_the_committee_is_near_the_variance_given_all_centres(case):
    model, x, _ = case
    ensemble = next(e for e in model.ensembles if type(e.family) is GaussianProcess)
    process, scaled = ensemble.module, ensemble.inputs.apply(torch.tensor(x))
    whole = ensemble.family.holding(process.weights)
    whole.pivots = torch.zeros(0)
    vars(whole).pop("conditioning", None)
    assert len(process.pivots) < len(process.centres) == len(whole.conditioning[0])
    found, exact = ((each.unspanned(scaled) + each.penalty).sqrt() for each in (process, whole))
    np.testing.assert_allclose(found, exact, rtol=0.25)
