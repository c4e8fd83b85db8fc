"""Every family gets all that a network gets, and the optimizer changes only the weights."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

import annlab
from annlab import explain
from annlab.cli.main import main
from annlab.design import optimize, suggest
from annlab.exchange.steps import steps_of
from annlab.model.file import load_run, save_run
from annlab.report.write import write_report


class Product(torch.nn.Module):
    """It has a buffer and a frozen parameter, which must be stored too."""

    def __init__(self, inputs, outputs, width=3):
        super().__init__()
        self.left, self.right = torch.nn.Linear(inputs, width), torch.nn.Linear(inputs, width)
        self.out = torch.nn.Linear(width, outputs)
        self.register_buffer("shift", torch.randn(inputs))
        self.gain = torch.nn.Parameter(torch.tensor(1.5), requires_grad=False)

    def forward(self, x):
        return self.gain * self.out(self.left(x + self.shift) * self.right(x))


def law(x):
    return 50 - 2 * (x.a - 3) ** 2 - (x.b - 1) ** 2 + x.a * x.b / 2 + 4 * (x.salt == "KCl")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"a": rng.uniform(0, 5, 60), "b": rng.uniform(-2, 4, 60)})
    x["salt"] = rng.choice(["KCl", "NaCl"], 60)
    return x.assign(y=law(x) + rng.normal(0, 0.3, 60))


def fitted(table, **settings):
    return annlab.Regressor(**settings).fit(table.drop(columns="y"), table.y)


@pytest.fixture(scope="module", params=["linear", "quadratic", "gp", Product])
def run(request, table):
    return fitted(table, model=request.param).run_


@pytest.mark.parametrize(
    ("name", "formula"),
    [("linear", "a + b + salt"), ("quadratic", "a * b + I(a**2) + I(b**2) + salt")],
)
def test_polynomials_are_ordinary_least_squares(table, name, formula):
    rows = pd.concat([table, table[:9].assign(y=table.y[:9] + 1)], ignore_index=True)
    rows.loc[3, "y"] *= 10
    new = table.assign(a=table.a + 1)
    with pytest.warns(UserWarning, match="Kept as measured"):
        found = fitted(rows, model=name, optimizer="adam", bounds="none").model_
    expected = smf.ols(f"y ~ {formula}", rows).fit().predict(new)
    np.testing.assert_allclose(found.predict_table(new).y_predicted, expected, rtol=1e-6)


def test_the_gaussian_process_agrees_with_scikit_learn(table):
    ensemble = fitted(table, model="gp", transforms="none").model_.ensembles[0]
    family, sizes = ensemble.family, ensemble.family.sizes
    features = torch.tensor(pd.get_dummies(table.drop(columns="y")).to_numpy(float))
    x, y = (
        ensemble.inputs.apply(features),
        ensemble.outputs.apply(torch.tensor(table[["y"]].values)),
    )
    new = 1.5 * x[:20]
    # scikit-learn's kernels see all columns, so each is made blind to the other's.
    terms = [family._terms(sizes, rows, family.trend.basis(rows)) for rows in (x, new)]
    wide, wider = torch.cat([1e-9 * x, terms[0]], 1), torch.cat([1e-9 * new, terms[1]], 1)
    lengths, blind = 1e-9 * (sizes.lengths + family.gaps).numpy(), [1e9] * terms[0].shape[1]
    kernel = DotProduct(1.0) + sizes.smooth.item() ** 2 * Matern([*lengths, *blind], nu=2.5)
    kernel += sizes.fine.item() ** 2 * Matern([*lengths * sizes.across.item(), *blind], nu=2.5)
    peer = GaussianProcessRegressor(kernel, alpha=sizes.noise.item() ** 2, optimizer=None)
    mean, deviation = peer.fit(wide, y).predict(wider, return_std=True)
    draws = torch.tensor(ensemble.draws, dtype=torch.float64)
    values, changes = ensemble.module.linearised(ensemble.module.weights, draws, new)
    np.testing.assert_allclose(values.flatten(), mean, atol=2e-3)
    np.testing.assert_allclose(changes.square().mean(1).sqrt().flatten(), deviation, rtol=0.35)


def test_intervals_derivatives_and_recipes(run, table):
    model, curved = run.model, run.settings.model.name != "linear"
    new = table.assign(a=table.a[::-1].values)
    truth = law(new) + np.random.default_rng(1).normal(0, 0.3, 60)
    lower, upper = model.predict_interval(new)
    assert ((lower < truth) & (truth < upper)).mean() > 0.85
    assert (run.metrics["targets"]["y"]["cv"]["rmse"] < 0.5) == curved
    slopes = explain.derivatives(model, table).query("input == 'a'").derivative
    ahead, behind = (model.predict(table.assign(a=table.a + step)) for step in (1e-3, -1e-3))
    np.testing.assert_allclose(slopes, (ahead - behind) / 2e-3, atol=1e-3)
    best = optimize(model, 1, maximize="y")
    assert law(best)[0] > 55.5 or not curved  # the peak is 56.1
    assert len(suggest(model, 3, maximize="y")) == 3


def test_it_is_stored_and_reported(run, table, tmp_path):
    save_run(run, tmp_path)
    again = load_run(tmp_path, Product)
    pd.testing.assert_frame_equal(again.model.predict_table(table), run.model.predict_table(table))
    write_report(again, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "could not be made" not in page and "so they do not apply to" in page
    methods = set(pd.read_csv(tmp_path / "importance.csv").method)
    assert methods == {"pearson", "pad", "pad_mean", "permutation", "shapley"}
    with pytest.raises(annlab.UserError, match="network's weights"):
        explain.garson(run.model)


def test_exports_agree(run, table, tmp_path):
    if run.settings.model.name == "module":
        with pytest.raises(annlab.UserError, match="no formula"):
            steps_of(run.model)
        return
    import onnxruntime

    save_run(run, tmp_path)
    for name in ("m.py", "m.onnx", "m.xlsx", "m.m", "m.tex", "m.csv"):
        assert main(["export", f"run={tmp_path}", f"output={tmp_path / name}"]) == 0
    expected, x = run.model.predict(table), table.drop(columns="y")
    exec((tmp_path / "m.py").read_text("utf-8"), exported := {})
    np.testing.assert_allclose(exported["predict"](x), expected, rtol=1e-6)
    ends = run.model.predict_interval(table)
    np.testing.assert_allclose(exported["predict_interval"](x), ends, rtol=1e-5)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(None, {name: column.to_numpy() for name, column in x.items()})
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert main(["import", f"input={tmp_path / 'm.csv'}", f"output={tmp_path / 'back'}"]) == 0
    np.testing.assert_allclose(annlab.load(tmp_path / "back").predict(x), expected, atol=0.5)


@pytest.mark.parametrize("model", ["quadratic", "gp", Product])
def test_targets_with_gaps_share_one_model(table, model):
    y = pd.DataFrame(
        {"y": table.y, "z": (table.a * table.b + table.y / 9).where(table.index % 5 > 0)}
    )
    found = annlab.Regressor(model=model, shared=True, members=1, inputs="all", folds=3)
    found.fit(table.drop(columns="y"), y)
    assert min(scores["train"]["r2"] for scores in found.metrics_["targets"].values()) > 0.99


@pytest.mark.parametrize("optimizer", ["lm", "trainlm", "gauss_newton", "scg", "adam"])
def test_any_optimizer_trains_a_module(table, optimizer):
    found = fitted(table, model=Product, optimizer=optimizer, max_fail=50, members=2, split="none")
    assert found.metrics_["targets"]["y"]["train"]["r2"] > 0.9


def test_the_optimizer_changes_only_the_weights(table, monkeypatch):
    from annlab.fitting.batches import Batch

    train, plans = Batch.train, {}

    def watched(batch, settings, *others):
        entry = (batch.candidate.family, batch.candidate.hidden, batch.candidate.warp)
        plans.setdefault(settings.optimizer.name, []).extend([entry] * len(batch.members))
        train(batch, settings, *others)

    monkeypatch.setattr(Batch, "train", watched)
    for optimizer in ("bayes", "lm", "adam"):
        fitted(table, optimizer=optimizer, split="none", max_epochs=5)
    assert sorted(plans["bayes"]) == sorted(plans["lm"]) == sorted(plans["adam"])
    assert len(plans["lm"]) > 20


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": "gp", "hidden": 3}, "model.hidden is for model=mlp"),
        ({"model": "module"}, "model._target_"),
        ({"model": "quadratik"}, "Did you mean 'quadratic'"),
        ({"model": "linear", "options": {"width": 2}}, "width"),
        ({"model": Product, "options": {"wdth": 2}}, "wdth"),
        ({"model": torch.nn.Linear}, r"Class\(inputs=, outputs="),
    ],
)
def test_mistakes_are_named(table, settings, words):
    with pytest.raises(annlab.UserError, match=words):
        fitted(table, **settings)
