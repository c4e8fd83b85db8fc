import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
WAITING = """
import os, sys
from annlab.cli.main import main
from annlab.report.live import LiveObserver

def wait(observer, target, record):
    if {when}:
        print("training", flush=True)
        observer.interrupt.wait(60)

LiveObserver.epoch = wait
sys.exit(main())
"""


@pytest.fixture
def start(cli):
    """Starts a command, and returns its process once that is training and `after` exists."""
    started = []

    def run(words, after="."):
        code = WAITING.format(when=f"os.path.exists({after!r})")
        command = [sys.executable, "-c", code, *words.split()]
        started.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        assert any("training" in line for line in process.stdout)
        return process

    yield run
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.mark.parametrize(("more", "job"), [("", "."), ("-m seed=1,2", "0")])
def test_a_live_run_holds_its_folder_and_a_killed_one_does_not(cli, quick, start, more, job):
    words = f"{quick} {more} hydra.run.dir=run"
    process = start(words)
    assert "in use" in cli(words, status=2).err
    cli(f"{quick} hydra.run.dir=run/{job}", status=2)
    process.kill()
    process.wait()
    cli(words, "model.hidden=2")
    assert "hidden: 2" in Path("run", job, "config.yaml").read_text()
    assert len(list(Path("run", job, "tensorboard").iterdir())) == 1


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_a_killed_sweep_frees_its_folder_and_loses_no_saved_job(cli, quick, start):
    words = f"{quick} -m seed=1,2 hydra.run.dir=run"
    process = start(words, after="run/0/validation.safetensors")
    process.kill()
    process.wait()
    saved = files_in("run/0")
    for twin, mark in (("cluster", ".submitit"), ("ranked", "leaderboard.csv")):
        Path(shutil.copytree("run", twin), mark).touch()
        cli(f"{quick} -m seed=1,2 hydra.run.dir={twin}", status=2)
        assert files_in(f"{twin}/0") == saved

    Path("run/earlier_jobs").write_text("mine")
    assert "earlier_jobs_2" in cli(words, "model.hidden=2").out
    assert files_in("run/earlier_jobs_2/0") == saved
    assert Path("run/earlier_jobs").read_text() == "mine"
    assert all("hidden: 2" in Path("run", job, "config.yaml").read_text() for job in "01")
    assert Path("run/leaderboard.csv").read_text().count("done") == 2


def test_sigterm_ends_a_sweep_as_ctrl_c_does(quick, start, metrics_in):
    process = start(f"{quick} -m seed=1,2 optimizer=adam hydra.run.dir=run")
    process.send_signal(signal.SIGTERM)
    process.communicate()
    assert process.returncode == 130
    assert metrics_in("run/0")["interrupted"]
    assert "the sweep was interrupted" in Path("run/leaderboard.csv").read_text()
