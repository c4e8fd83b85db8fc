"""The Word file, read back."""

import re
import zipfile

import docx
import numpy as np
import pandas as pd
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import annlab
from annlab.report.document import Document
from annlab.report.omml import office_math, text
from annlab.report.tables import Table
from annlab.report.word import write_word

NAME = "a <b> & \\frac{c}\x0b"


def linear(latex):
    """Office Math as text, with each of its objects as `name[...]`."""

    def of(node):
        tag = node.tag.partition("}")[2]
        inner = node.text if tag == "t" else "".join(map(of, node)) * (not tag.endswith("Pr"))
        return inner if tag in ("t", "r", "e", "oMath") or tag.endswith("Pr") else f"{tag}[{inner}]"

    return of(parse_xml(f"<m:oMath {nsdecls('m', 'w')}>{office_math(latex)}</m:oMath>"))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"b^{(1)}_j - 2.5", "sSubSup[bsub[j]sup[d[1]]]−2.5"),
        (r"y &= \sum_{i=1}^{14} w x_i", "y=nary[sub[i=1]sup[14]wsSub[xsub[i]]]"),
        (r"(a + (b))^{2} \cdot \sqrt{c}", "sSup[d[a+d[b]]sup[2]]⋅rad[deg[]c]"),
        (r"\log_{10}\left(\left|x\right|\right)", "sSub[logsub[10]]d[d[x]]"),
        (text("} <&> \\sum_{ (") + "^2", "sSup[} <&> \\sum_{ (sup[2]]"),
    ],
)
def test_latex_becomes_office_math(latex, expected):
    assert linear(latex) == expected


def test_a_wide_table_goes_on_below():
    document, head = Document("t"), [f"column{k}" for k in range(20)]
    document.table(Table(head, [head], "Wide."))
    rows = [[cell.text for cell in table.rows[1].cells] for table in document.file.tables]
    assert len(rows) > 1 and {row[0] for row in rows} == {"column0"}
    assert [cell for row in rows for cell in row[1:]] == head[1:]


def test_the_printed_numbers_give_the_networks_predictions(tmp_path):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(1, 2, (30, 2)), columns=[NAME, "b"])
    y = np.sin(3 * x[NAME]) - x["b"] + rng.normal(0, 0.05, 30)
    fitted = annlab.Regressor(hidden=3, members=1, transforms="none", split="none", bounds="none")
    run, path = fitted.fit(x, y).run_, tmp_path / "paper.docx"
    run.settings.explain.methods = "profiles"
    assert write_word(run, path, confirmation=x.assign(y=y)[:3]) == []

    file = docx.Document(path)
    *_, confirmed, scaling, first, second = (
        np.array([[c.text.replace("−", "-") for c in row.cells] for row in table.rows])
        for table in file.tables
    )
    offset, unit = (scaling[1:, [*scaling[0]].index(n)].astype(float) for n in ("offset", "unit"))
    first, second = first[1:, 1:].astype(float), second[1:, 1:].astype(float)
    hidden = np.tanh((x.to_numpy() - offset[:2]) / unit[:2] @ first[:-1] + first[-1])
    by_hand = (hidden @ second[:-1] + second[-1])[:, 0] * unit[2] + offset[2]
    assert by_hand == pytest.approx(fitted.predict(x), abs=2e-3)
    assert confirmed[1:, -2].astype(float) == pytest.approx((y - by_hand)[:3], abs=2e-3)
    assert len({len(cell.partition(".")[2]) for cell in confirmed[1:, [-5, -4, -2]].flat}) == 1
    assert "a <b> & \\frac{c}" in scaling[1, 0]
    xml = zipfile.ZipFile(path).read("word/document.xml").decode()
    assert len(re.findall("SEQ Figure", xml)) == len(file.inline_shapes) > 5
    assert xml.count("<m:nary>") == 2

    file.add_paragraph("My discussion.")
    file.save(path)
    with pytest.raises(annlab.UserError, match="overwrite=true"):
        write_word(run, path)
