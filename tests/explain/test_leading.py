"""Of very many inputs, the leading ones are explained as they would be among all."""

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab import explain
from annlab.report.failures import Failures
from annlab.report.learnt import Learnt

ACTIVE = ["x3", "x60", "x109"]


@pytest.fixture(scope="module")
def fitted():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 110))).add_prefix("x")
    y = x[ACTIVE].sum(axis=1) + np.random.default_rng(1).normal(0, 0.3, 200)
    return annlab.Regressor(model="linear").fit(x, y), x


def test_the_report_keeps_the_inputs_that_act_and_says_so(fitted):
    learnt = Learnt.of(fitted[0].run_, failures := Failures())
    assert not failures
    assert "Of the 110 inputs, only the 50" in learnt.left_out
    found = learnt.tables["importance"].groupby("method")
    assert found.size()[["pad", "shapley"]].tolist() == [110, 50]
    assert set(found.get_group("shapley").nlargest(3, "value")["input"]) == set(ACTIVE)
    assert learnt.tables["profiles"]["input"].nunique() == 50


@pytest.mark.parametrize("inputs", [ACTIVE, [f"x{i}" for i in range(30)]])
def test_the_others_do_not_leak_into_shapley_values(fitted, inputs):
    model, x = fitted[0], fitted[1][:8]
    every, few = explain.shapley_values(model, x), explain.shapley_values(model, x, inputs=inputs)
    assert few["value"].to_numpy() == pytest.approx(
        every["value"][every["input"].isin(inputs)].to_numpy()
    )
