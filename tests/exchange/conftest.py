import io
import shutil
import subprocess
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from python_calamine import CalamineWorkbook

from annlab.cli.main import main
from annlab.constraints.domain import Domain
from annlab.constraints.expression import parse, quoted
from annlab.data.encoding import Encoding
from annlab.data.load import load_dataset
from annlab.exchange.excel import excel_bytes
from annlab.exchange.profiler import profiler_html
from annlab.model.ensemble import Ensemble
from annlab.model.expansion import Expansion
from annlab.model.model import Model
from annlab.model.scaling import Scaling
from annlab.nn.architecture import Architecture
from annlab.nn.mlp import MLP
from annlab.settings.activations import ACTIVATIONS
from annlab.settings.training import Settings
from annlab.validation.train import train_run

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FRACTIONS = ["PE %", "</script><!--$x_1", "=1+1"]
TARGETS = ["yield (%) {{a}}", "σ_c & '''co\"\"\"\\"]
LABELS = ["straight", 'a,b "c"', "=2*3", "Co", "CO", "é*", "2", "it's <b>"]


def simulated_inputs(count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.dirichlet([2, 2, 2], count), columns=FRACTIONS).assign(
        **{
            "T (°C)": rng.uniform(300, 500, count),
            'dose "µg" m³ H₂O': rng.lognormal(0, 1.5, count),
            "[fibre] 形": np.resize(LABELS, count),
        }
    )


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A model with the default settings, of a simulated table with two targets."""
    table = simulated_inputs(64, 0)
    first, second, _, heat, dose, fibre = (column for _, column in table.items())
    table[TARGETS[0]] = 100 / (1 + np.exp((400 - heat) / 40 + 2 * first))
    table[TARGETS[1]] = np.exp(2 * second + 0.3 * np.log(dose) + (fibre == "Co"))
    settings = Settings()
    settings.dataset.path = str(tmp_path_factory.mktemp("table") / "table.csv")
    settings.dataset.target = TARGETS
    settings.split.name = "none"
    table.to_csv(settings.dataset.path, index=False)
    return train_run(load_dataset(settings.dataset), settings).model


@pytest.fixture(scope="session")
def varied():
    """Random networks that take every kind of step, with names that no file reader would keep."""
    table = simulated_inputs(64, 0).rename(columns={"T (°C)": "T\n%{\n(°C)"})
    encoding, rng = Encoding.of(table), np.random.default_rng(1)
    features = encoding.encode(table)
    width = features.shape[1]

    def ensemble(hidden, activations, targets, shares, knees):
        shape = Architecture((width, *hidden, len(targets)), activations)
        inputs = Scaling.standard(features, np.eye(width)[4] * max(knees), encoding.numeric)
        outputs = Scaling(np.array(knees), *rng.uniform(0.5, 1.5, (2, len(targets))))
        weights = rng.normal(0, 0.5, (len(shares), shape.size))
        return Ensemble(MLP.of(shape), weights, inputs, outputs, targets, np.array(shares))

    share = 0.5 / len(ACTIVATIONS)
    ensembles = [
        ensemble((3,), (name, "linear"), (0, 1), [share], [0, 0.7]) for name in ACTIVATIONS
    ]
    ensembles.append(ensemble((), ("linear",), (0,), [0.2, 0, 0.3], [0.0]))
    ensembles.append(ensemble((4, 1), ("tanh", "sigmoid", "tanh"), (1,), [0.5], [2.0]))
    free = Model(encoding, tuple(TARGETS), ensembles, np.array([[-np.inf] * 2, [np.inf] * 2]))
    low, high = np.quantile(free.evaluate(features), [0.2, 0.8], axis=0)
    bounds = np.array([low, [high[0], np.inf]])
    return replace(free, bounds=bounds, domain=Domain.of(features, encoding), simulated=True)


@pytest.fixture(scope="session")
def derived(varied):
    """One network of three derived inputs, which use every function and sign."""
    a, b, _, heat, dose, _ = map(quoted, varied.encoding.names)
    texts = {
        '1/T\'s "%s"\n': f"1e3 / ({heat} + 273.15) - -{a}^2^{b} + 1e-5 * (-{dose})^2",
        "r": f"ln({a} / {b}) * log10(1 + abs({dose})) + sqrt({b}) / exp({a}) - tan({a})",
        "s": f"max(sin(r), cos({heat}), 0.2) - min(tanh(r), {a}) + 2 * pi",
    }
    names = [*varied.encoding.names, *texts]
    expansion = Expansion({name: parse(text, names, name) for name, text in texts.items()})
    x = expansion.array(varied.domain.anchors, varied.encoding)
    shape = Architecture((x.shape[1], 4, 2), ("tanh", "linear"))
    weights = np.random.default_rng(2).normal(0, 0.3, (1, shape.size))
    inputs = Scaling.standard(x, np.eye(x.shape[1])[-1], expansion.inputs(varied.encoding).numeric)
    outputs = Scaling(np.zeros(2), np.ones(2), np.ones(2))
    network = Ensemble(MLP.of(shape), weights, inputs, outputs, (0, 1), np.ones(1))
    bounds = np.array([[-9, -np.inf], [np.inf, 9]])
    return replace(varied, ensembles=[network], expansion=expansion, bounds=bounds)


@pytest.fixture(params=["trained", "varied", "derived"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rows(model):
    """New rows, the last of them far outside the training range."""
    table = simulated_inputs(len(LABELS) + 1, 5).set_axis(model.encoding.names, axis=1)
    table.iloc[-1, 3:5] = [-900.0, -40.0]
    return table


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def browser(program):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS.split())


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page):
    def opened(model, start):
        page.set_content(f"<!doctype html><body>{profiler_html(model, start)}")
        return page

    return opened


@pytest.fixture
def calculate(program, tmp_path):
    """The rows of both sheets, after LibreOffice has worked the cases out.

    They are all pasted into the sheet for many, and the last is typed into the calculator.
    """

    def calculated(model, cases):
        book = load_workbook(io.BytesIO(excel_bytes(model)))
        yellow = [cell for cell in book["Calculator"]["B"] if cell.fill.fgColor.rgb == "FFFFF8C5"]
        for cells, case in [*zip(book["Many rows"].iter_rows(5), cases), (yellow, cases[-1])]:
            for cell, value in zip(cells, case):
                cell.value = value
                cell.data_type = "s" if isinstance(value, str) else "n"
        book.save(tmp_path / "typed.xlsx")
        profile = f"-env:UserInstallation={(tmp_path.parent / 'office').as_uri()}"
        command = [program("soffice"), profile, "--headless", "--convert-to", "ods", "typed.xlsx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        done = CalamineWorkbook.from_path(tmp_path / "typed.ods")
        sheets = (done.get_sheet_by_index(place, load_merged_cells=False) for place in (0, 1))
        front, many = (sheet.to_python(False) for sheet in sheets)
        return front, [row[len(yellow) :] for row in many[4 : 5 + len(cases)]]

    with patch("annlab.exchange.excel.ROWS", (20,)):
        yield calculated


@pytest.fixture
def annlab(capsys, monkeypatch, tmp_path):
    """Runs a verb in an empty folder. Returns what it printed, if it exits with `status`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert found == status, printed.err
        return printed.out + printed.err

    return run


@pytest.fixture(scope="session")
def single(varied):
    """One network for each target, the second with two hidden layers and a compressed target."""
    linear, deep = varied.ensembles[-2:]
    ensembles = [
        replace(linear, ensemble_weights=np.array([0.0, 0, 1])),
        replace(deep, ensemble_weights=np.ones(1)),
    ]
    return replace(varied, ensembles=ensembles, bounds=np.array([[0.5, -np.inf], [np.inf, 9]]))


@pytest.fixture(scope="session")
def computed(single):
    """The fifth input is the first one's percentage of the first two."""
    rows = single.domain.anchors.copy()
    rows[:, 2] = rows[::-1, 2]
    rows[:, 4] = (100 * rows[:, 0] / rows[:, :2].sum(axis=1)).round(1)
    return replace(single, domain=Domain.of(rows, single.encoding))
