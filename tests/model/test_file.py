import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

import annlab
from annlab.data.frames import dataset_from_frames
from annlab.model.file import load_run, save_model, save_run
from annlab.model.keys import KEYS
from annlab.settings.training import ModelSettings, Settings
from annlab.validation.train import train_run

HERE = Path(__file__).parent  # format_N holds a run of simulated rows, as that format wrote it
STORED = HERE / "format_1"


@pytest.mark.parametrize(("folder", "targets"), [("format_1", 2), ("format_2", 1)])
def test_a_stored_run_opens_whole(folder, targets):
    run, expected = load_run(HERE / folder), pd.read_csv(HERE / folder / "expected.csv")
    found = annlab.load(HERE / folder).predict_table(run.dataset.x)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-9)
    written = (HERE / folder / "metrics.json").read_text(encoding="utf-8")
    assert run.metrics == json.loads(written.replace('"typos"', '"outliers"'))
    for fold in run.folds:
        predicted = fold.model.predict(run.dataset.x.iloc[fold.test])
        np.testing.assert_allclose(predicted.flat, run.predictions["cv"].predicted[fold.test].flat)
    assert (len(run.folds), run.settings.model.hidden, len(run.history)) == (2, 2, targets)


def test_format_2_holds_units_and_outliers():
    model = annlab.load(HERE / "format_2")
    assert [column.unit for column in model.encoding.inputs] == ["", "min"]
    assert [(each.row, each.set_aside) for each in model.outliers] == [(14, True)]


def test_format_3_holds_blanks_and_declarations():
    run, expected = load_run(HERE / "format_3"), pd.read_csv(HERE / "format_3/expected.csv")
    found = annlab.load(HERE / "format_3").predict_table(run.dataset.measured)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-7)
    declared = [*run.model.known, *run.model.directions, *run.model.expansion.derived.values()]
    assert list(map(str, declared)) == ["c = c0 where t = 0", "c falls with t", "t * T"]
    assert run.dataset.measured["T"].isna().sum() == 3
    assert list(map(str, run.model.domain.firm)) == ["c0 + T <= 90"]


def known(model, labels):
    features = np.zeros((len(labels), len(model.encoding.numeric)))
    return model.calibration.experiments.known(features, np.array(labels, object)).tolist()


def test_format_1_still_knows_its_experiments_once_saved_again(tmp_path):
    save_run(load_run(STORED), tmp_path)
    assert known(annlab.load(tmp_path), ["1", "2", "99"]) == [True, True, False]
    assert b'"format\\": 3' in (tmp_path / "model.safetensors").read_bytes()


@pytest.mark.parametrize("column", ["patient_id", "groups"])
def test_experiments_are_recognised_but_not_named_in_the_model(tmp_path, column):
    names = [f"Person-{letter}" for letter in "ABCDEFGHIJKL"]
    doses = [1, 1, 1, *range(2, 11)]  # the first three are one experiment
    x = pd.DataFrame({"dose": np.repeat(doses, 5), "time": np.tile(np.arange(5.0), 12)})
    y = pd.DataFrame({"y": x.dose * np.sqrt(x.time) + np.random.default_rng(0).normal(size=60)})
    labels = np.repeat(names, 5)
    if column == "groups":
        dataset = dataset_from_frames(x, y, groups=labels)
    else:
        dataset = dataset_from_frames(x.assign(patient_id=labels), y)
    assert dataset.grouping.labels[0] == "Person-A + Person-B + Person-C"

    def saved(seed):
        settings = Settings(model=ModelSettings(hidden=1, members=1), seed=seed)
        save_model(train_run(dataset, settings).model, tmp_path)
        return (tmp_path / "model.safetensors").read_bytes(), annlab.load(tmp_path)

    (first, model), (again, _), (_, other) = saved(0), saved(0), saved(1)
    assert b"Person" not in first
    assert first == again
    assert not {*model.calibration.experiments.hashes} & {*other.calibration.experiments.hashes}
    assert known(model, [*names, "Person-Z"]) == [True] * 12 + [False]


def test_a_run_survives_saving_and_opening(tmp_path):
    run = load_run(STORED)
    save_run(run, tmp_path)
    again = load_run(tmp_path)
    pd.testing.assert_frame_equal(again.dataset.table, run.dataset.table)
    pd.testing.assert_frame_equal(*(r.model.predict_table(r.dataset.x) for r in (run, again)))
    assert again.settings == run.settings


def test_a_damaged_model_is_refused_or_unharmed(tmp_path):
    whole, rng = (STORED / "model.safetensors").read_bytes(), np.random.default_rng(0)
    rows, refused = load_run(STORED).dataset.x, 0
    for place in rng.integers(len(whole), size=150):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            (tmp_path / "model.safetensors").write_bytes(damaged)
            try:
                found = annlab.load(tmp_path).predict(rows)
            except annlab.UserError:
                refused += 1
            else:
                np.testing.assert_array_equal(found, annlab.load(STORED).predict(rows))
    assert refused > 290


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"annlab": '{"format": 4}'}, "newer annlab"),
        (None, "not annlab's"),
        ({"annlab": "[" * 99999}, "damaged"),
    ],
)
def test_a_newer_or_foreign_file_is_named_so(tmp_path, metadata, words):
    save_file(load_file(STORED / "model.safetensors"), tmp_path / "model.safetensors", metadata)
    with pytest.raises(annlab.UserError, match=words):
        annlab.load(tmp_path)


def test_every_stored_field_has_a_key():
    for kind, keys in KEYS.items():
        assert sorted(keys.values()) == sorted(field.name for field in fields(kind)), kind
