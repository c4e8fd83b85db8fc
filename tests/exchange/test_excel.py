import io
import subprocess
from dataclasses import replace

import numpy as np
from openpyxl import load_workbook

from annlab.constraints.domain import Domain
from annlab.constraints.expression import quoted
from annlab.constraints.setting import Declared
from annlab.exchange.excel import excel_bytes


def recalculated(model, cases, soffice, folder):
    """The calculator's rows after LibreOffice has worked out each case."""
    book = load_workbook(io.BytesIO(excel_bytes(model)))
    yellow = [cell for cell in book["Calculator"]["B"] if cell.fill.fgColor.rgb == "00FFF8C5"]
    for number, case in enumerate(cases):
        for cell, value in zip(yellow, case, strict=True):
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else "n"
        book.save(folder / f"{number}.xlsx")
    names = [f"{number}.xlsx" for number in range(len(cases))]
    profile = f"-env:UserInstallation={(folder.parent / 'office').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *names]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    books = (load_workbook(folder / "done" / name, data_only=True) for name in names)
    return [list(book["Calculator"].values) for book in books]


def test_libreoffice_gives_the_predictions(model, rows, program, tmp_path):
    rows = rows.iloc[[4, 6, 8]]
    cases = rows.to_numpy().tolist()
    cases[1][5] = 2  # the label "2", pasted as a number
    sheets = recalculated(model, cases, program("soffice"), tmp_path)
    found = [[row[1] for row in sheet[4:6]] for sheet in sheets]
    np.testing.assert_allclose(found, model.predict(rows), rtol=1e-10, atol=1e-10)
    assert [sheet[4][4] for sheet in sheets[1:]] == [None, "an extrapolation"]
    assert [row[0] for row in sheets[0][8:14]] == model.encoding.names


def test_unusable_inputs_give_no_number_and_a_broken_sum_is_flagged(single, program, tmp_path):
    rest = [0.3, 0.4, 400, 1]
    cases = [[None, *rest, "Co"], ["0,3", *rest, "Co"], [0.3, *rest, "é?"], [0.5, *rest, "Co"]]
    *unusable, broken = recalculated(single, cases, program("soffice"), tmp_path)
    assert [sheet[4][1] for sheet in unusable] == ["check the inputs"] * 3
    assert (broken[4][4], broken[16][4]) == ("an extrapolation", "does not hold")
    assert broken[4][1] >= 0.5


def test_formulas_are_short_and_names_are_text(varied):
    book = load_workbook(io.BytesIO(excel_bytes(varied)))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    assert max(map(len, formulas)) < 400
    assert not {"=1+1", "=2*3"} & set(formulas)
    assert any("simulated" in str(cell.value) for cell in book["Calculator"]["A"])


def test_a_computed_input_is_checked_as_the_domain_checks_it(computed, program, tmp_path):
    cases = [[0.2, 0.3, 0.4, 400, share, "Co"] for share in (40, 40.5, 43, 37)]
    sheets = recalculated(computed, cases, program("soffice"), tmp_path)
    assert [sheet[16][4] for sheet in sheets] == ["ok", "ok", "does not hold", "does not hold"]
    assert computed.predict_table(cases)["in_domain"].tolist() == [True, True, False, False]


def test_declared_constraints_are_checked_as_the_domain_checks_them(single, program, tmp_path):
    a, b, _, heat, *_ = map(quoted, single.encoding.names)
    declared = Declared.of([f"{a} / {b} <= 2", f"sqrt({heat}) >= 19"], single.encoding)
    model = replace(
        single, domain=Domain.of(single.domain.anchors, single.encoding, False, declared)
    )
    cases = [[0.4, b, 0.3, heat, 1, "Co"] for b, heat in ((0.3, 400), (0.1, 400), (0, 350))]
    sheets = recalculated(model, cases, program("soffice"), tmp_path)
    found = [[row[4] == "ok" for row in sheet[16:18]] for sheet in sheets]
    assert found == [[True, True], [False, True], [False, False]]
