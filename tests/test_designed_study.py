"""docs/designed_study.md runs as it is printed."""

import re
import shlex
from pathlib import Path

import docx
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

    confirmed = pd.read_csv("confirmed.csv")
    assert len(names["plan"]) == 17 and confirmed["pH"].between(5.5, 7.5).all()
    assert (confirmed["removal_pct_error"].abs() < 4).all() and confirmed[
        "removal_pct_within"
    ].any()
    paper = docx.Document("paper.docx")
    headings = {each.text for each in paper.paragraphs if each.style.name == "Heading 1"}
    assert {"Methods", "Response surface", "Best inputs", "Confirmation"} <= headings
    assert "Missing from this report" not in headings
    assert any("Lack of fit" in [c.text for c in table.columns[0].cells] for table in paper.tables)
    equations = ["".join(each.itertext()) for each in paper.element.xpath("//m:oMath")]
    assert sum(each.startswith("Removal (%)=") for each in equations) == 2
