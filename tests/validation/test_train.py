"""The promises of the default protocol, on simulated tables."""

import numpy as np
import pandas as pd
import pytest
import torch

from annlab.data.frames import dataset_from_frames
from annlab.fitting.fit import Observer
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings, OptimizerSettings, Settings, SplitSettings
from annlab.validation import protocol
from annlab.validation.train import train_run


def law(x):
    return 10 + 3 * np.sin(2 * x["a"]) + x["b"] ** 2


def table(rows=60, noise=0.2, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(0, 2, (rows, 3)), columns=list("abc"))
    return x, law(x) + rng.normal(0, noise, rows)


def run(x, y, split="auto", model=None, observer=None, data=None, **settings):
    y = y if isinstance(y, pd.DataFrame) else pd.DataFrame({"y": y})
    model = ModelSettings(**({"effort": 0.2} | (model or {})))
    split = SplitSettings(split) if isinstance(split, str) else split
    dataset = dataset_from_frames(x, y, **(data or {}))
    return train_run(dataset, Settings(model=model, split=split, **settings), observer)


def true_error(found, scale=1.0, place=0):
    x, y = table(500, 0, seed=99)
    predicted = found.model.predict(x).reshape(500, -1)[:, place]
    return np.sqrt(np.mean((predicted / scale - y) ** 2))


@pytest.fixture(scope="module")
def plain():
    return run(*table())


def test_the_score_and_the_intervals_are_true_of_new_rows(plain):
    x, y = table(2000, seed=1)
    lower, upper = plain.model.predict_interval(x)
    error = np.sqrt(np.mean((plain.model.predict(x) - y) ** 2))
    assert error < 0.27
    assert plain.metrics["targets"]["y"]["cv"]["rmse"] == pytest.approx(error, rel=0.3)
    assert 0.88 < np.mean((lower < y) & (y < upper)) < 0.995
    assert plain.metrics["baselines"]["y"]["linear"]["rmse"] > 3 * error
    assert not plain.findings


def test_intervals_widen_away_from_the_data(plain):
    found = plain.model.predict_table([{"a": a, "b": 1, "c": 1} for a in (1, 2.5, 4)])
    widths = (found.y_upper - found.y_lower).to_numpy()
    assert widths[2] > widths[1] > 1.5 * widths[0]
    assert found.in_domain.tolist() == [True, False, False]


def test_a_fold_is_predicted_without_its_own_targets(plain):
    x, y = table()
    held = plain.subsets == "fold 2"
    changed = run(x, y + held * np.linspace(0, 3, 60)).predictions["cv"].predicted
    before = plain.predictions["cv"].predicted
    np.testing.assert_allclose(changed[held], before[held], atol=1e-6)
    assert np.abs(changed - before)[~held].max() > 0.1


def test_one_seed_gives_one_model_whatever_the_cores_or_the_order_of_rows(plain):
    x, y = table()
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if threads > 1 else 2)
    try:
        again = run(x[::-1], y[::-1], "none")
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_array_equal(again.model.predict(x), plain.model.predict(x))
    assert (run(x, y, "none", seed=1).model.predict(x) != plain.model.predict(x)).any()


def test_pure_noise_scores_no_better_than_the_mean():
    runs = [run(table(seed=s)[0], np.random.default_rng([s, 1]).normal(size=60)) for s in range(4)]
    scores = [found.metrics["targets"]["y"]["cv"]["r2"] for found in runs]
    assert -0.25 < np.mean(scores) < 0.01
    assert "The mean alone" in runs[int(np.argmin(scores))].findings[0]


def test_shuffled_targets_fail():
    metrics = run(*table(), SplitSettings(scramble=True, folds=3)).metrics
    assert metrics["scrambled"]["y"]["r2"] < 0.1 < 0.9 < metrics["targets"]["y"]["cv"]["r2"]


def test_a_plane_is_fitted_as_well_as_by_linear_regression():
    ratios = []
    for seed in range(6):
        x, new = table(seed=seed)[0], table(500, seed=99)[0]
        y = x @ [1, -2, 3] + np.random.default_rng([seed, 1]).normal(size=60)
        plane = new.assign(one=1) @ np.linalg.lstsq(x.assign(one=1), y)[0]
        ours = run(x, y, "none").model.predict(new)
        errors = [np.sqrt(1 + np.mean((p - new @ [1, -2, 3]) ** 2)) for p in (ours, plane)]
        ratios.append(errors[0] / errors[1])
    assert np.mean(ratios) < 1.02


def test_new_experiments_get_their_own_score_and_wider_intervals():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(np.repeat(rng.uniform(0, 1, (12, 4)), 8, axis=0), columns=list("abcd"))
    x["time"], offsets = np.tile(np.arange(8.0), 12), np.repeat(rng.normal(0, 1, 12), 8)
    found = run(x, 20 + np.sqrt(x.time) + offsets + rng.normal(0, 0.05, 96))
    scores = found.metrics["targets"]["y"]
    assert scores["cv"]["rmse"] > 5 * scores["cv_rows"]["rmse"]
    assert (pd.Series(found.subsets).groupby(x.a).nunique() == 1).all()
    lower, upper = found.model.predict_interval(
        x[:2].assign(time=2.5, a=x.a[:2] + np.array([0, 1e-4]))
    )
    assert (upper - lower)[1] > 1.2 * (upper - lower)[0]


def test_replicates_stay_in_one_fold():
    x, y = table(20)
    found = run(pd.concat([x] * 3, ignore_index=True), np.tile(y, 3))
    assert (found.subsets.reshape(3, 20) == found.subsets[:20]).all()


def test_a_category_seen_in_one_fold_only_is_averaged_over_the_others():
    x, y = table()
    x["salt"] = ["rare"] + ["A", "B"] * 29 + ["A"]
    found = run(x, y + (x.salt == "B"))
    fold = next(fold for fold in found.folds if 0 in fold.test)
    expected = fold.model.predict(x.loc[[0, 0]].assign(salt=["A", "B"])).mean()
    assert found.predictions["cv"].predicted[0, 0] == pytest.approx(expected)
    row = found.model.predict_table(x[:1].assign(salt="new")).iloc[0]
    assert np.isnan(row.y_predicted)
    assert "new" in row.prediction_note


@pytest.mark.parametrize("shared", [False, True])
def test_targets_far_apart_in_scale_with_missing_values(shared):
    x, y = table(80)
    both = pd.DataFrame({"tiny": 1e-12 * y.mask(x.index < 15), "huge": 1e12 * y.mask(x.index > 64)})
    found = run(x, both, "none", {"shared": shared})
    assert true_error(found, 1e-12, 0) < 0.2
    assert true_error(found, 1e12, 1) < 0.2


def test_inputs_near_the_ends_of_the_number_range(plain):
    x, y = table()
    units = [1e-12, 1e12, 1]
    found = run(x * units, y, "none").model.predict(x * units)
    np.testing.assert_allclose(found, plain.model.predict(x), atol=0.05)


def test_weights_say_which_rows_to_believe():
    x, y = table(80)
    wrong = x.index % 4 == 0
    assert true_error(run(x, y + 3 * wrong, "none")) > 0.5
    assert true_error(run(x, y + 3 * wrong, "none", data={"weights": 1 - 0.9999 * wrong})) < 0.2


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_slipped_decimal_point_is_set_aside_and_does_not_wreck_the_fit(plain, factor):
    x, y = table()
    y[17] *= factor
    found = run(x, y)
    assert true_error(found) < 1.3 * true_error(plain)
    assert found.metrics["outliers"] == {"y": [found.dataset.row_numbers[17]]}
    assert f"row {found.dataset.row_numbers[17]} " in found.findings[0]


def test_what_was_never_negative_is_not_predicted_so():
    x, _ = table()
    far = {"a": -50, "b": 1, "c": 1}
    assert run(x, x.a).model.predict_table(far)[["y_predicted", "y_lower"]].min(axis=None) == 0
    assert run(x, x.a, "none", data={"bounds": "none"}).model.predict(far) < 0


@pytest.mark.parametrize("hidden", [1, [], [4, 3]])
def test_an_explicit_shape_and_count_are_obeyed(hidden):
    model = run(*table(), "none", {"hidden": hidden, "members": 3}).model
    assert {e.family.architecture.sizes for e in model.ensembles} == {
        (3, *np.atleast_1d(hidden), 1)
    }
    assert sum(len(e.weights) for e in model.ensembles) == 3
    assert sum(e.ensemble_weights.sum() for e in model.ensembles) == pytest.approx(1)


@pytest.mark.parametrize("activation", ["tansig", "logsig", "satlin", "poslin"])
def test_a_bounded_output_scales_the_target_into_its_range(activation):
    assert true_error(run(*table(), "none", {"output_activation": activation})) < 0.4


@pytest.mark.parametrize(("rows", "inputs"), [(2, 1), (3, 2), (5, 1), (8, 30)])
def test_tiny_and_wide_tables_give_finite_answers(rows, inputs):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, inputs))).add_prefix("x")
    found = run(x, x.x0).model.predict_table(x + 0.1)
    assert np.isfinite(found[["y_predicted", "y_lower", "y_upper"]]).all(axis=None)


def test_a_large_table_is_held_out_and_the_saved_model_uses_every_row(monkeypatch):
    monkeypatch.setattr(protocol, "MOST_FOLDED_ROWS", 50)
    x, y = table(100)
    found = run(x, y)
    counts = {subset: s["n"] for subset, s in found.metrics["targets"]["y"].items()}
    assert (found.headline, counts) == (
        "test",
        {"train": 70, "validation": 15, "test": 15, "all": 100},
    )
    np.testing.assert_array_equal(found.model.predict(x), run(x, y, "none").model.predict(x))


def test_scaling_comes_from_the_training_rows_alone():
    x, y = table()
    found = run(x, y, "holdout", {"transform": "none"}, optimizer=OptimizerSettings("lm"))
    expected = x[found.subsets == "train"].mean()
    np.testing.assert_allclose(found.model.ensembles[0].inputs.offset, expected)


def test_repeats_are_the_runs_of_consecutive_seeds():
    options = {"split": "holdout", "optimizer": OptimizerSettings("lm", max_epochs=8)}
    spread = run(*table(), repeats=3, **options).metrics["repeats"]["targets"]["y"]["test"]["rmse"]
    alone = [
        run(*table(), seed=s, **options).metrics["targets"]["y"]["test"]["rmse"] for s in range(3)
    ]
    np.testing.assert_allclose(spread["values"], alone, rtol=1e-6)
    assert spread["mean"] == pytest.approx(np.mean(alone))


def test_an_interruption_keeps_a_model_and_claims_no_cross_validation():
    class Impatient(Observer):
        def epoch(self, target, record):
            if record["epoch"] == 10:
                self.interrupt.set()

    found = run(*table(), observer=Impatient())
    assert found.headline == "train"
    assert found.metrics["interrupted"]
    assert np.isfinite(true_error(found))


def test_a_huge_network_is_refused_before_it_takes_memory():
    with pytest.raises(UserError, match="limit"):
        run(*table(), model={"hidden": [100_000, 100_000]})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_model_from_the_gpu_is_as_good_and_predicts_on_the_cpu(plain):
    found = run(*table(), device="cuda")
    assert true_error(found) == pytest.approx(true_error(plain), rel=0.2)
