"""The response surface in a run: as the model, in the folds, in the files and in the report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import annlab
from annlab import Regressor, UserError
from annlab.cli.main import main
from annlab.data.frames import dataset_from_frames
from annlab.explain import response_surface, surface_comparison
from annlab.model.archive import read_archive, write_archive
from annlab.nn.family import Family, Training
from annlab.nn.polynomial import ChosenQuadratic, Quadratic

pytestmark = pytest.mark.filterwarnings("ignore:.*blocks")


def test_removal_is_repeated_in_each_fold(analysed, composite):
    x, y, _ = composite
    y = y + 0.42 * x["a"] * x["c"]  # on the verge of significance
    fitted = Regressor(model="quadratic", reduce=True).fit(x, y.rename("y"))
    found = response_surface(fitted)
    np.testing.assert_allclose(fitted.predict(x), found.residuals["fitted"], atol=1e-5)
    folds = [analysed(x.drop(index=row), y.drop(row), alpha=0.05) for row in x.index]
    expected = [fold.surface.predict(x.to_numpy())[row] for row, fold in enumerate(folds)]
    assert len({tuple(fold.removed) for fold in folds}) > 1
    np.testing.assert_allclose(fitted.run_.predictions["cv"].predicted[:, 0], expected, atol=1e-5)
    assert not response_surface(fitted, reduce=False).removed


def test_blocks_are_effects_and_no_input(composite):
    x, y, blocks = composite
    table = x.assign(Block=blocks, y=y + 10 * (blocks - 2))
    fitted = Regressor(model="quadratic").fit(table.drop(columns="y"), table["y"])
    dataset, found = fitted.run_.dataset, response_surface(fitted)
    assert list(dataset.x) == list(x) and dataset.designed
    assert found.block_effects == pytest.approx({"1": -10, "2": 0, "3": 10}, abs=0.5)
    assert np.abs(fitted.predict(x) - y).max() < 1.5
    assert fitted.metrics_["targets"]["y"]["cv"]["r2"] == pytest.approx(
        found.statistics["predicted_r2"]
    )
    pd.testing.assert_frame_equal(response_surface(fitted.model_, table).anova, found.anova)
    process = Regressor(model="gp", split="none").fit(table.drop(columns="y"), table["y"])
    assert np.abs(process.predict(x) - y).max() < 1.5


@pytest.mark.parametrize(
    ("name", "labels", "setting", "found"),
    [
        ("Blocks", [1, 2, 3], "auto", True),
        ("Block", ["Day 1", "Day 2", "Day 3"], "auto", True),
        ("Batch no.", [1, 2, 3], "auto", True),
        ("Block", [100, 150, 200], "auto", False),
        ("Block", ["hollow", "solid", "split"], "auto", False),
        ("Day", [1, 2, 3], "auto", False),
        ("Day", [1, 2, 3], "day", True),
        ("Block", [1, 2, 3], "none", False),
    ],
)
def test_what_marks_blocks(composite, name, labels, setting, found):
    x, y, blocks = composite
    x = x.assign(**{name: np.array(labels)[blocks - 1]})
    dataset = dataset_from_frames(x, y.to_frame("y"), block=setting)
    assert (dataset.blocks is not None, name in dataset.x) == (found, not found)


def test_the_layers_of_a_reduced_surface_compute_it(composite):
    x, y, _ = composite
    model = Regressor(model="quadratic", reduce=True, split="none").fit(x * 3 + 10, y).model_
    (ensemble,) = model.ensembles
    points = np.random.default_rng(0).normal(size=(5, 3))
    (first, biases, _), (second, constants, _) = ensemble.layers(0)
    expected = ensemble.module(torch.tensor(points))[0]
    np.testing.assert_allclose((points @ first + biases) ** 2 @ second + constants, expected)


def test_a_quadratic_that_was_stored_with_only_its_pairs_opens(tmp_path):
    x = torch.randn(9, 2, dtype=torch.float64, generator=torch.manual_seed(0))
    old, plain = ChosenQuadratic(2, 1), Quadratic(2, 1)
    for each in (old, plain):
        each.prepare(Training(x, x[:, :1], x[:, :1], np.ones(2, bool), None))
    del old.coding, old.mixing
    write_archive(tmp_path / "old", old)
    assert read_archive(tmp_path / "old", Family).basis(x).equal(plain.basis(x))


def test_the_console_the_files_and_the_report(composite, tmp_path, capsys):
    x, y, blocks = composite
    table = x.rename(columns={"a": "<b>a"}).assign(Block=blocks, y=(y + blocks).round(2))
    table.to_csv(tmp_path / "plan.csv", index=False)
    words = [f"dataset.path={tmp_path / 'plan.csv'}", f"hydra.run.dir={tmp_path / 'run'}"]
    words += ["dataset.target=y", "model=quadratic", "explain.methods=pearson"]
    assert main(["train", *words, "explain.formats=png"]) == 0
    found = response_surface(tmp_path / "run")
    assert str(found) in capsys.readouterr().out and "maximum" in str(found)
    anova = pd.read_csv(tmp_path / "run/anova.csv")
    assert list(anova) == ["target", "term", "df", "sum_sq", "mean_sq", "f", "p"]
    pd.testing.assert_frame_equal(anova, found.anova, check_dtype=False)
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert "Lack of fit" in page and "could not be made" not in page and "<b>a" not in page
    drawn = pd.read_csv(tmp_path / "run/figures/surface_and_networks.csv")
    deleted = found.residuals.eval("measured - residual / (1 - leverage)")
    np.testing.assert_allclose(drawn["surface"], deleted, rtol=1e-6)
    assert drawn["networks"].corr(drawn["measured"]) > 0.5
    assert (tmp_path / "run/figures/normal_plot.png").exists()
    loaded = response_surface(annlab.load(tmp_path / "run"))
    assert str(loaded) == str(response_surface(tmp_path / "run"))


def test_the_comparison_uses_the_runs_own_networks(composite):
    x, y, _ = composite
    run = Regressor(model="mlp", members=1, max_epochs=3).fit(x, y.rename("y")).run_
    found = surface_comparison(run)
    assert list(found) == ["target", "row", "measured", "surface", "networks"]
    np.testing.assert_array_equal(found["networks"], run.predictions["cv"].predicted[:, 0])
    assert surface_comparison(replace(run, rivals={})).empty


def test_settings_that_cannot_apply_are_refused(composite):
    x, y, _ = composite
    scattered = x + np.random.default_rng(0).normal(size=x.shape)
    for settings, rows, words in (
        ({"reduce": 5}, x, "p-value"),
        ({"reduce": True}, scattered, "model=quadratic"),
        ({"block": "a"}, scattered, "two rows or more"),
    ):
        with pytest.raises(UserError, match=words):
            Regressor(**settings).fit(rows, y)
