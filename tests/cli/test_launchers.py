import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

from annlab.cli.launchers import threads

# A test must not queue jobs on a real cluster that happens to be in reach.
needs_slurm = pytest.mark.skipif(
    not os.environ.get("ANNLAB_TEST_SLURM"), reason="needs the Slurm that .ci/slurm starts"
)
SWEEP = "-m model.hidden=2,[99999,99999],4 split=holdout"


@pytest.mark.parametrize(
    "launcher",
    [
        "joblib",
        "joblib hydra.launcher.n_jobs=2",
        "submitit_local hydra.launcher.timeout_min=9",
        pytest.param("submitit_slurm", marks=needs_slurm),
        pytest.param("slurm_gpu", marks=needs_slurm),
    ],
)
def test_a_launcher_gives_the_serial_leaderboard(cli, quick, launcher):
    cli(f"{quick} {SWEEP} hydra.run.dir=serial")
    words = f"{quick} {SWEEP} hydra/launcher={launcher}".split()
    subprocess.run([sys.executable, "-m", "annlab", *words, "hydra.run.dir=côté (1)"], check=True)
    serial, spread = (pd.read_csv(Path(name, "leaderboard.csv")) for name in ("serial", "côté (1)"))
    assert list(serial["status"]) == ["done", "done", "failed"]
    pd.testing.assert_frame_equal(spread, serial)
    if "slurm" in launcher:
        (script,) = Path("côté (1)").rglob("*_submission.sh")
        assert ("--gres=gpu:1" in script.read_text("utf-8")) == (launcher == "slurm_gpu")


@pytest.mark.parametrize(
    ("asked", "jobs", "share"), [(8, 20, 1), (8, 2, 4), (3, 20, 2), (16, 20, 1)]
)
def test_joblibs_jobs_share_the_cores(monkeypatch, asked, jobs, share):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert threads(OmegaConf.create({"n_jobs": asked}), jobs) == share
