import io
from dataclasses import replace

import numpy as np
import pytest
from openpyxl import load_workbook

from annlab.constraints.domain import Domain
from annlab.constraints.expression import quoted
from annlab.constraints.setting import Declared
from annlab.exchange.excel import excel_bytes


def test_libreoffice_gives_the_predictions_and_the_domain(model, rows, calculate):
    cases = rows.to_numpy().tolist()
    cases[6][5] = 2  # the label "2", pasted as a number
    front, (*many, unused) = calculate(model, cases)
    wanted, step = model.predict_table(rows), len(unused) // 2
    found = [row[:-1:step] for row in many]
    np.testing.assert_allclose(found, model.predict(rows), rtol=1e-10, atol=1e-10)
    assert [row[-1] != "an extrapolation" for row in many] == wanted["in_domain"].tolist()
    assert [row[1] for row in front[4:6]] == found[-1] and front[4][4] == "an extrapolation"
    assert [row[0] for row in front[8:14]] == model.encoding.names
    assert not any(unused)


def test_unusable_inputs_give_no_number_and_a_broken_sum_is_flagged(single, calculate):
    rest = [0.3, 0.4, 400, 1]
    cases = [[None, *rest, "Co"], ["0,3", *rest, "Co"], [0.3, *rest, "é?"], [0.5, *rest, "Co"]]
    front, many = calculate(single, cases)
    assert [row[0] for row in many[:3]] == ["check the inputs"] * 3
    assert (front[4][4], front[16][4]) == ("an extrapolation", "does not hold")
    assert front[4][1] >= 0.5


def test_formulas_are_short_and_names_are_text(varied, monkeypatch):
    monkeypatch.setattr("annlab.exchange.excel.ROWS", (2,))
    book = load_workbook(io.BytesIO(excel_bytes(varied, {}, ["=A1"])))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    formulas = [getattr(cell.value, "text", cell.value) for cell in cells if cell.data_type == "f"]
    assert max(map(len, formulas)) < 2000
    assert not {"=1+1", "=2*3", "=A1"} & set(formulas)
    assert any("simulated" in str(cell.value) for cell in book["Calculator"]["A"])


def test_a_computed_input_is_checked_as_the_domain_checks_it(computed, calculate):
    cases = [[0.2, 0.3, 0.4, 400, share, "Co"] for share in (40, 40.5, 43, 37)]
    front, many = calculate(computed, cases)
    assert [row[-1] for row in many[:4]] == ["", "", "an extrapolation", "an extrapolation"]
    assert front[16][4] == "does not hold"
    assert computed.predict_table(cases)["in_domain"].tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("b", "heat", "wanted"), [(0.1, 400, [False, True]), (0, 350, [False] * 2)]
)
def test_declared_constraints_are_checked(single, calculate, b, heat, wanted):
    first, second, _, fourth, *_ = map(quoted, single.encoding.names)
    texts = [f"usually {first} <= 0.1", f"{first} / {second} <= 2", f"sqrt({fourth}) >= 19"]
    declared = Declared.of(texts, single.encoding)  # the first refuses no row, so is not listed
    domain = Domain.of(single.domain.anchors, single.encoding, False, declared)
    front, _ = calculate(replace(single, domain=domain), [[0.4, b, 0.3, heat, 1, "Co"]])
    assert [row[4] == "ok" for row in front[16:18]] == wanted
