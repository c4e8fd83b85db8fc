import json
import subprocess
import sys

import numpy as np
import pytest

from annlab.exchange.python import python_source

# Any import beyond the standard library and NumPy fails.
ONLY_NUMPY = """
import json, runpy, sys
class Guard:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in {"numpy", *sys.stdlib_module_names}:
            raise ImportError(name)
sys.meta_path.insert(0, Guard())
print(json.dumps(runpy.run_path(sys.argv[1])["predict"](json.load(sys.stdin)).tolist()))
"""


def predictor(model):
    names = {}
    exec(python_source(model), names)
    return names["predict"]


def test_numpy_alone_gives_the_predictions(model, rows, tmp_path):
    (tmp_path / "model.py").write_text(python_source(model), "utf-8")
    command = [sys.executable, "-I", "-W", "error", "-c", ONLY_NUMPY, tmp_path / "model.py"]
    printed = subprocess.check_output(command, input=json.dumps(rows.to_dict("records")).encode())
    np.testing.assert_allclose(json.loads(printed), model.predict(rows), rtol=1e-11, atol=1e-11)


def test_it_takes_frames_codes_and_no_rows(model, rows):
    predict, row = predictor(model), rows.to_dict("records")[6]
    np.testing.assert_allclose(predict(rows), model.predict(rows), rtol=1e-9)
    assert predict([]).shape == (0, 2)
    for code in (2, 2.0, " 2 "):
        assert (predict([row | {rows.columns[5]: code}]) == predict([row])).all()


def test_unusable_inputs_are_refused(model, rows):
    predict, row = predictor(model), rows.to_dict("records")[0]
    for place, value in [(0, None), (0, ""), (3, np.inf), (3, "1,5"), (5, "co"), (5, np.nan)]:
        with pytest.raises(ValueError, match="Row 1"):
            predict([row, row | {rows.columns[place]: value}])
    with pytest.raises(ValueError, match="has no"):
        predict([{}])
