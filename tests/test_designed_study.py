"""docs/designed_study.md runs as it is printed."""

import re
import shlex
from itertools import product
from pathlib import Path

import docx
import numpy as np
import pandas as pd

from annlab.cli.main import main

PAGE = (Path(__file__).parents[1] / "docs" / "designed_study.md").read_text("utf-8")


def test_from_the_plan_to_the_paper(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"```(\w*)\n(.*?)```", PAGE, re.DOTALL):
        if language:
            exec(code, names)
        else:
            assert main(shlex.split(code)[1:]) == 0, code

    confirmed, removal = pd.read_csv("confirmed.csv"), names["removal"]
    assert len(names["plan"]) == 17 and len(confirmed) == 3

    def desirability(runs):
        cost = 4 * runs["dose_g_l"] + 0.05 * runs["time_min"]
        return np.sqrt(((removal(runs) - 60) / 30).clip(0, 1) * ((15 - cost) / 10).clip(0, 1))

    grid = product(*np.linspace([3, 0.5, 20], [9, 2.5, 100], 41).T)
    grid = pd.DataFrame(grid, columns=["pH", "dose_g_l", "time_min"])
    assert desirability(confirmed).min() > 0.98 * desirability(grid).max()
    # The noise's standard deviation is 1, so an interval should reach about 2 to each side.
    lower, upper = confirmed["removal_pct_lower"], confirmed["removal_pct_upper"]
    assert (upper - lower).between(2.5, 6).all() and confirmed["removal_pct_within"].all()
    assert (confirmed["removal_pct_predicted"] - removal(confirmed)).abs().max() < 1.2

    paper = docx.Document("paper.docx")
    headings = {each.text for each in paper.paragraphs if each.style.name == "Heading 1"}
    assert {"Methods", "Response surface", "Best inputs", "Confirmation"} <= headings
    assert "Missing from this report" not in headings
    assert any("Lack of fit" in [c.text for c in table.columns[0].cells] for table in paper.tables)
    equations = ["".join(each.itertext()) for each in paper.element.xpath("//m:oMath")]
    assert sum(each.startswith("Removal (%)=") for each in equations) == 2
