"""The figures that are drawn on request, and the network for print."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import annlab
from annlab.exchange.distil import printed, unseen_errors
from annlab.report.write import write_report
from annlab.settings.explain import ExplainSettings


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("paper")
    x = pd.DataFrame(rng.uniform(1, 2, (30, 2)), columns=["a", "b"])
    y = pd.DataFrame({"u": 3 * x["a"], "v": x["b"] ** 2}) + rng.normal(0, 0.1, (30, 2))
    run = annlab.Regressor(hidden=3, members=2, max_epochs=15, split="holdout").fit(x, y).run_
    explain = ExplainSettings(methods="surfaces", extras="all")
    write_report(replace(run, settings=replace(run.settings, explain=explain)), folder)
    assert "Missing from" not in (folder / "report.html").read_text("utf-8")
    return run, lambda name: pd.read_csv(folder / f"figures/{name}.csv")


def test_each_target_has_the_diagram_of_its_exported_network(written):
    run, numbers = written
    small, _ = printed(run.model, None, unseen_errors(run.metrics))
    for target, ensemble in zip("uv", small.ensembles, strict=True):
        drawn = numbers(f"network-{target}")
        weights, biases, _ = ensemble.layers(0)[-1]
        into = drawn[drawn["to"] == target]["weight"]
        assert into.to_numpy() == pytest.approx(np.append(weights, biases))


def test_the_swarm_adds_up_to_each_prediction(written):
    run, numbers = written
    predicted, swarm = run.model.predict(run.dataset.x)[:, 1], numbers("shapley_swarm-v")
    sums = swarm.groupby("row")["value"].sum().to_numpy()
    assert sums == pytest.approx(predicted - predicted.mean())
    own = numbers("shapley_dependence-v").query("input == 'b'")
    assert own["x"].to_numpy() == pytest.approx(run.dataset.x["b"])
    assert numbers("surface_3d_1-v").equals(numbers("surface_1-v"))
