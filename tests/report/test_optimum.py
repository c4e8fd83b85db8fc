"""The answer of `optimize` in a run's report."""

import shutil

import numpy as np
import pandas as pd
import pytest

from annlab import Regressor
from annlab.cli import explain, optimize
from annlab.design.cuts import Cuts
from annlab.model.file import save_run

NAME = "<b>purity</b>"
ASKED = ["maximize=gain", f"at_least.{NAME}=0.5", "candidates=1"]


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("optimum") / "run", np.random.default_rng(0)
    x = pd.DataFrame(rng.random((40, 2)), columns=["a", "b"])
    y = pd.DataFrame({"gain": x.a - (x.b - 0.5) ** 2, NAME: 1 - x.a}) + rng.normal(0, 0.01, (40, 2))
    save_run(Regressor(model="quadratic", inputs="all").fit(x, y).run_, folder)
    explain.main([f"run={folder}", "explain.methods=pearson"])
    return folder


@pytest.fixture
def run(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "run")


def test_it_joins_the_report_as_explain_would_draw_it(run):
    optimize.main([f"run={run}", "minimize=gain", "candidates=1"])
    optimize.main([f"run={run}", f"maximize=[gain,{NAME}]", "pareto=6"])
    optimize.main([f"run={run}", *ASKED])
    joined = [(run / name).read_bytes() for name in ("report.html", "figures/captions.csv")]
    page = joined[0].decode()
    assert NAME not in page and "minimize=gain" not in page and str(run.parent) not in page
    assert [page.count(f'id="{name}"') for name in ("optimum", "region", "front")] == [1, 1, 1]
    region = pd.read_csv(run / "figures/region.csv")
    assert (region["meets_limits"] == (region[NAME] >= 0.5)).all()
    assert 0 < region["interval_meets_limits"].sum() < region["meets_limits"].sum()
    explain.main([f"run={run}", "explain.methods=pearson"])
    assert [(run / name).read_bytes() for name in ("report.html", "figures/captions.csv")] == joined


def test_a_cut_that_is_empty_is_not_drawn(run, monkeypatch):
    cut = Cuts._cut

    def emptied(self, names):
        found = cut(self, names)
        for values in found.values.values():
            values[:] = np.nan
        return found

    monkeypatch.setattr(Cuts, "_cut", emptied)
    optimize.main([f"run={run}", *ASKED])
    page = (run / "report.html").read_text("utf-8")
    assert "Best inputs" in page and 'id="optimum"' not in page and "Missing from" not in page


def test_an_edited_page_or_figure_is_kept(run, capsys):
    (run / "report.html").write_text("mine")
    optimize.main([f"run={run}", *ASKED, "fix.b=0.5", "overwrite=true"])
    assert "left as it is" in capsys.readouterr().out
    (run / "figures/optimum.png").write_text("mine")
    optimize.main([f"run={run}", "maximize=gain", "candidates=1"])
    said = capsys.readouterr()
    assert "gain_predicted" in said.out and "overwrite=true" in said.err
    assert {(run / name).read_text() for name in ("report.html", "figures/optimum.png")} == {"mine"}


def test_a_figure_of_an_earlier_answer_goes_and_a_damaged_record_is_named(run, capsys):
    optimize.main([f"run={run}", *ASKED, "report=false"])
    assert not (run / "optimum.json").exists()
    optimize.main([f"run={run}", *ASKED])
    optimize.main([f"run={run}", "maximize=gain", "fix.a=0.5", "fix.b=0.5"])
    assert not [*run.glob("figures/region.*"), *run.glob("figures/optimum.*")]
    (run / "optimum.json").write_text("[")
    optimize.main([f"run={run}", *ASKED])
    assert "If it is damaged, delete it" in capsys.readouterr().err
