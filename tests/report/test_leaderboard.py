import json

import numpy as np
import pytest

from annlab.report.leaderboard import Leaderboard, describe_board
from annlab.validation.selection_score import relative_error


def read(tmp_path, *jobs):
    """Each job is its weights, and for each target its RMSE, standard error and deviation."""
    folders = {}
    for number, (weights, targets) in enumerate(jobs):
        folder = tmp_path / str(number)
        folder.mkdir()
        (folder / "validation.safetensors").touch()
        errors = {name: dict(zip(("rmse", "error", "deviation"), v)) for name, v in targets.items()}
        metrics = {
            "standing": {"subset": "cv", "rows": "", "weights": weights, "targets": errors},
            "targets": {name: {} for name in targets},
        } | {"interrupted": False, "simulated": False, "source": "a.csv"}
        (folder / "metrics.json").write_text(json.dumps(metrics))
        folders[folder] = {"key": str(number)}
    return Leaderboard.read(folders, "")


def test_the_smallest_is_within_the_best_ones_standard_error(tmp_path):
    jobs = [(5, 1.3, 9), (20, 1.15, 0), (90, 1.0, 0.2), (20, 1.1, 0), (2, None, None)]
    board = read(tmp_path, *((weights, {"y": (rmse, error, 7)}) for weights, rmse, error in jobs))
    assert (board.best, board.smallest) == (2, 3)
    assert list(board.table.index) == [2, 3, 1, 0, 4]


def test_the_best_may_be_the_smallest_too(tmp_path):
    board = read(tmp_path, (9, {"y": (1.1, 0, 7)}), (5, {"y": (1, 0.2, 7)}), (2, {"y": (2, 0, 7)}))
    assert (board.best, board.smallest) == (1, 1)
    assert board.table["selected"].dropna().to_dict() == {1: "best"}


def test_jobs_without_a_selection_score_are_listed_unranked(tmp_path):
    board = read(tmp_path, (5, {}), (9, {}))
    assert board.best is None and list(board.table["job"]) == ["0", "1"]
    assert "2 jobs cannot be ranked" in describe_board(board)


def test_a_targets_unit_does_not_decide_the_ranking(tmp_path):
    board = read(
        tmp_path,
        (1, {"small": (0.9, 0, 1), "large": (100, 0, 1000)}),
        (1, {"small": (0.1, 0, 1), "large": (200, 0, 1000)}),
    )
    assert list(board.table["error"]) == pytest.approx([0.15, 0.5])


def test_the_standard_error_is_the_spread_over_new_samples_of_groups():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(60), 5)
    samples = (rng.normal(size=(1000, 60))[:, units] + rng.normal(size=(1000, 300)) / 2) ** 2
    errors = np.sqrt(samples.mean(axis=1))
    estimate = np.mean([relative_error(squares, units) for squares in samples])
    assert estimate == pytest.approx(errors.std() / errors.mean(), rel=0.1)
