"""A step that computes a column of the total, from the features and the total."""

from dataclasses import replace

import numpy as np
import pytest

from annlab.constraints.expression import parse
from annlab.exchange import latex, operations, python, steps


def test_a_column_of_the_total_is_replaced(derived, monkeypatch):
    formula = parse("a + tanh(abs(a)) * y", ["a", "y"], "")
    reads = {"a": ("features", 1), "y": ("total", 0)}
    last = operations.Column("Gate it", "total", "total", 0, "y", formula, reads)
    for module in (python, latex):
        monkeypatch.setattr(module, "steps_of", lambda model: [*steps.steps_of(model), last])
    names, x = {}, derived.domain.anchors
    exec(python.python_source(derived), names)
    wanted = derived.evaluate(x)
    wanted[:, 0] = x[:, 1] + np.tanh(x[:, 1]) * wanted[:, 0]
    np.testing.assert_allclose(names["predict"](derived.encoding.decode(x)), wanted, rtol=1e-11)
    assert r"y_j &= x_{2} + \tanh\left(\left|x_{2}\right|\right)" in latex.latex_source(derived, [])


def test_an_undefined_derived_input_is_refused(derived):
    names, rows = {}, derived.encoding.decode(derived.domain.anchors[:3])
    exec(python.python_source(replace(derived, domain=None)), names)
    rows.iloc[1, 0] = 0.0
    with pytest.raises(ValueError, match="Row 1: 'r' is undefined"):
        names["predict"](rows)
    assert np.isnan(derived.predict(rows)).all(axis=1).tolist() == [False, True, False]
