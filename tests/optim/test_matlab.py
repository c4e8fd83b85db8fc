"""Against numbers that MATLAB wrote."""

import json

import numpy as np
import pytest
import torch

import annlab
from annlab.fitting.choose import optimizer_of
from annlab.model.scaling import Scaling
from annlab.nn.architecture import Architecture
from annlab.nn.initial import nguyen_widrow
from annlab.optim.optimizers import Start
from annlab.optim.problem import network_problem
from annlab.optim.training import Stop, Stopping, mean_squared_error, train
from annlab.settings.training import OptimizerSettings, Settings


def case(reference, name):
    return json.loads((reference / "matlab" / f"{name}.json").read_text())


def stream(skipped):
    uniform = np.random.RandomState(5489).random_sample
    uniform(skipped)
    return uniform


def flat(layers):
    return np.concatenate([np.append(np.transpose(a["W"]), a["b"]) for a in layers])


def replay(run, optimizer, skipped):
    """A 10-unit fitnet that starts some way into the stream."""
    x, y = np.array(run["x"]), np.array(run["t"])[:, None]
    shape, uniform = Architecture((x.shape[1], 10, 1), ("tanh", "linear")), stream(skipped)
    start = nguyen_widrow(shape, uniform, np.tile((-1.0, 1.0), (x.shape[1], 1)))
    held = int(0.15 * len(x) + 0.5)
    parts = np.split(np.argsort(uniform(len(x))), [-2 * held, -held])
    subsets = dict(zip(("train", "validation", "test"), parts), all=np.arange(len(x)))
    if optimizer == "trainbr":
        subsets["train"] = np.append(subsets["train"], subsets.pop("validation"))
    inputs, outputs = (Scaling.onto(v, np.zeros(v.shape[1]), -1, 1) for v in (x, y))
    x, y = inputs.apply(torch.tensor(x))[None], outputs.apply(torch.tensor(y))[None]
    units = torch.full_like(y, outputs.scale[0])
    problems = {
        k: network_problem(shape, x[:, r], y[:, r], units[:, r]) for k, r in subsets.items()
    }
    settings, record = OptimizerSettings(optimizer), {}
    first = Start(problems.pop("train"), torch.tensor(start)[None], shape)
    method = optimizer_of(Settings(optimizer=settings)).method(first)
    stopping = Stopping(min_gradient=1e-7)
    outcome = train(method, stopping, problems, lambda _, s: record.setdefault(s["epoch"][0], s))
    return start, outcome, record, mean_squared_error(problems["all"], outcome.weights)[0]


def test_the_chemical_run_epoch_by_epoch(reference):
    run = case(reference, "chemical_run")
    start, outcome, record, _ = replay(run, "trainlm", run["stream_offset_init"])
    np.testing.assert_allclose(start, flat(run["initial_layers"]), rtol=1e-13, atol=1e-15)
    names = {"train": "perf", "validation": "vperf", "test": "tperf", "damping": "mu"}
    for ours, theirs in (names | {"gradient": "gradient", "fails": "val_fail"}).items():
        found = [epoch[ours][0] for epoch in record.values()]
        np.testing.assert_allclose(found, run["record"][theirs], rtol=1e-7)
    assert (outcome.epochs[0], outcome.best_epochs[0]) == (21, 15)
    assert outcome.stops == [Stop.VALIDATION]
    np.testing.assert_allclose(outcome.weights[0], flat(run["final_layers"]), atol=1e-7)


def test_initial_weights_of_two_hidden_layers(reference):
    run = case(reference, "initnw_two_layers")
    shape = Architecture((2, 3, 5, 1), ("sigmoid", "tanh", "linear"))
    found = nguyen_widrow(shape, stream(run["stream_offset_init"]), np.array(run["input_range"]))
    np.testing.assert_allclose(found, flat(run["initial_layers"]), rtol=1e-13, atol=1e-14)


def test_trainbr_on_simplefit(reference):
    *_, error = replay(case(reference, "simplefit_from_seed"), "trainbr", 115)
    assert error == pytest.approx(3.3416e-10, rel=0.01)


@pytest.mark.parametrize(
    ("name", "units", "subset", "published", "epochs"),
    [
        ("bodyfat", 10, "validation", 26.6393, (15, 9)),
        ("simplefit", 10, "all", 1.4639e-4, (19, 13)),
        ("simplefit", 20, "all", 2.3654e-6, (657, 651)),
    ],
)
def test_whole_runs_from_their_seed(reference, name, units, subset, published, epochs):
    run = case(reference, f"{name}_from_seed")
    settings = {"optimizer": "trainlm", "split": "matlab", "scaling": "minmax"}
    model = annlab.Regressor(hidden=units, transforms="none", bounds="none", **settings)
    metrics = model.fit(run["x"], run["t"]).metrics_
    assert metrics["targets"]["y"][subset]["mse"] == pytest.approx(published, rel=4e-5)
    assert (metrics["model"]["epochs"], metrics["model"]["best_epoch"]) == epochs
