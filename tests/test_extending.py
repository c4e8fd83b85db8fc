"""The code in docs/extending.md runs as it is printed."""

import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.cli.main import main
from annlab.settings import choices

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
FILES = dict(re.findall(r"```python\n# (\S+)\.py\n(.*?)```", PAGE, re.DOTALL))
LINES = re.findall(r'\| `([A-Z]+)` \| `"(\w+)": "(.*?)",` \|', PAGE)


@pytest.fixture(autouse=True)
def extended(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert len(LINES) == 3
    for table, name, path in LINES:
        module = ModuleType(path.partition(":")[0])
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(FILES[module.__name__.replace(".", "/")], vars(module))
        monkeypatch.setitem(getattr(choices, table), name, path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (80, 2)), columns=["a", "b"])
    table.assign(y=table.a.abs() + 0.2 * table.b + rng.normal(0, 0.03, 80)).to_csv(
        "t.csv", index=False
    )


def train(words):
    assert main(f"train dataset.path=t.csv dataset.target=y hydra.run.dir=run {words}".split()) == 0
    return annlab.load("run")


def test_a_family_and_an_importance():
    model = train("model=hinges explain.methods=swing")
    rows = [{"a": -0.8, "b": 0}, {"a": 0.5, "b": 1}]
    assert model.predict(rows) == pytest.approx([0.8, 0.7], abs=0.1)
    found = pd.read_csv("run/importance.csv").set_index("input")
    assert set(found.method) == {"swing"} and found.low["a"] > found.high["b"] > 0
    assert "Swing: the mean change" in Path("run/report.html").read_text("utf-8")
    assert main(["export", "run=run", "output=hinged.py"]) == 0
    exec(Path("hinged.py").read_text("utf-8"), exported := {})
    np.testing.assert_allclose(exported["predict"](rows), model.predict(rows))


def test_an_optimizer():
    model = train(
        "optimizer=momentum optimizer.learning_rate=0.05 optimizer.max_fail=99 report=false"
    )
    assert model.predict({"a": -0.7, "b": 0}) == pytest.approx(0.7, abs=0.1)


def test_a_users_module(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("gated.py").write_text(FILES["gated"])
    for command in re.findall(r"^annlab (.*gated.*)", PAGE, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    assert "could not be made" not in Path("outputs/gated/report.html").read_text("utf-8")
    assert (
        annlab.load("outputs/gated", "gated.Gated").ensembles[0].family.inner.gate.out_features == 3
    )
    del sys.modules["gated"]
    assert main(["predict", "run=outputs/gated", "input=outputs/gated/data.csv"]) == 2
    assert "model._target_=gated.Gated" in capsys.readouterr().err and "gated" not in sys.modules
