import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

import annlab
from annlab.model.file import load_run, save_run

STORED = Path(__file__).parent / "format_1"  # a run of simulated rows, as format 1 wrote it


def test_a_stored_run_of_format_1_opens_whole():
    run, expected = load_run(STORED), pd.read_csv(STORED / "expected.csv")
    found = annlab.load(STORED).predict_table(run.dataset.x)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-9)
    assert run.metrics == json.loads((STORED / "metrics.json").read_text(encoding="utf-8"))
    for fold in run.folds:
        predicted = fold.model.predict(run.dataset.x.iloc[fold.test])
        np.testing.assert_allclose(predicted, run.predictions["cv"].predicted[fold.test])
    assert (len(run.folds), run.settings.model.hidden, len(run.history)) == (2, 2, 2)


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
        ({"annlab": '{"format": 2}'}, "newer annlab"),
        (None, "not annlab's"),
        ({"annlab": "[" * 99999}, "damaged"),
    ],
)
def test_a_newer_or_foreign_file_is_named_so(tmp_path, metadata, words):
    save_file(load_file(STORED / "model.safetensors"), tmp_path / "model.safetensors", metadata)
    with pytest.raises(annlab.UserError, match=words):
        annlab.load(tmp_path)
