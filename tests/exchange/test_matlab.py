import json
import subprocess

import numpy as np
import pytest

from annlab.exchange.matlab import matlab_source
from annlab.settings.errors import UserError

SCRIPT = """
rows = jsondecode(fileread('rows.json'));
rows = [rows{:}]';
printf('%.17g ', my_model(rows)');
rows{7, 6} = 2;
printf('\\n%.17g', my_model(rows(7, :))(1));
printf('\\n%.17g', my_model(cell2mat(rows(7, :)))(1));
for change = {1, []; 1, '3'; 5, NaN; 6, 'co'; 6, ''}'
  wrong = rows;
  wrong{2, change{1}} = change{2};
  try, my_model(wrong); catch problem, printf('\\n%s', problem.message(1:6)); end
end
try, my_model(rows'); catch problem, printf('\\n%s', problem.message(1:6)); end
"""


def test_octave_gives_the_predictions_and_refuses_unusable_inputs(model, rows, program, tmp_path):
    (tmp_path / "my_model.m").write_text(matlab_source(model, "my_model"), "utf-8")
    (tmp_path / "rows.json").write_text(json.dumps(rows.to_numpy().tolist()))
    command = [program("octave"), "--norc", "--no-history", "--quiet", "--eval", SCRIPT]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    found, wanted = np.array(lines[0].split(), float).reshape(-1, 2), model.predict(rows)
    np.testing.assert_allclose(found, wanted, rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(np.array(lines[1:3], float), wanted[6, 0], rtol=1e-11)
    assert lines[3:] == ["Row 2:"] * 5 + ["Give a"]


@pytest.mark.parametrize("name", ["my-model", "2nd", "modèle", "a" * 64, "end", "tanh", "zeros"])
def test_a_name_that_matlab_cannot_call_is_refused_with_one_that_it_can(varied, name):
    with pytest.raises(UserError, match="could not call") as error:
        matlab_source(varied, name)
    better = str(error.value).partition("output=")[2].removesuffix(".m.")
    assert matlab_source(varied, better).startswith(f"function [total, low, high] = {better}(")
