"""Hydra's features, as its documentation describes them."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

CALLBACK = """
import os
from hydra.experimental.callback import Callback

def note(*words):
    with open(LOG, "a") as file:
        print(*words, file=file)

class Notes(Callback):
    def on_run_start(self, config, **_): note("run")
    def on_run_end(self, config, **_): note("/run")
    def on_multirun_start(self, config, **_): note("multirun")
    def on_multirun_end(self, config, **_): note("/multirun")
    def on_job_start(self, config, **_):
        note("job", config.seed, os.environ["MINE"], os.path.basename(os.getcwd()))
    def on_job_end(self, config, job_return, **_):
        note("/job", job_return.return_value if job_return.status.name == "COMPLETED" else "failed")
"""


@pytest.fixture
def notes(cli, quick, tmp_path):
    """Runs a command with a callback from the current folder, and returns what that noted."""
    Path("notes.py").write_text(f"LOG = {str(tmp_path / 'log')!r}{CALLBACK}")
    words = "+hydra.callbacks.a._target_=notes.Notes +hydra.job.env_set.MINE=x hydra.job.chdir=true"

    def run(more):
        cli(f"{quick} split=holdout {words} hydra.run.dir=out {more}")
        return Path("log").read_text().splitlines()

    yield run
    sys.modules.pop("notes", None)


def test_a_run_has_callbacks_a_working_folder_and_logs(notes, metrics_in):
    found = notes("hydra.output_subdir=.hydra hydra/job_logging=default")
    error = metrics_in("out")["targets"]["y"]["validation"]["rmse"]
    assert found == ["run", "job 0 x out", f"/job {error}", "/run"]
    assert "split=holdout" in yaml.safe_load(Path("out/.hydra/overrides.yaml").read_text())
    assert Path("out/annlab.log").exists()
    assert "MINE" not in os.environ


def test_a_sweeps_callbacks_hear_of_every_job(notes):
    found = notes("-m model.hidden=[99999,99999],2 seed=${hydra:job.num}")
    assert found[:4] == ["multirun", "job 0 x 0", "/job failed", "job 1 x 1"]
    assert float(found[4].split()[1]) == pytest.approx(pd.read_csv("out/leaderboard.csv").error[0])
    assert found[5:] == ["/multirun"]


def test_keys_are_added_deleted_and_referred_to(planned, monkeypatch):
    monkeypatch.setenv("TABLE", "a b.csv")
    words = ["+width=4", "model.hidden=[${width},${seed}]", "++seed=2", "~dataset.external"]
    names = ["dataset.path=${oc.env:TABLE}", r"dataset.target=\${seed}"]
    (job,) = planned("+experiment=pyrolysis", *words, *names)
    data = job.settings.dataset
    assert (data.name, data.external) == ("plastic_pyrolysis", None)
    assert (job.settings.model.hidden, data.path, data.target) == ([4, 2], "a b.csv", "${seed}")


def test_flags_show_the_config_and_train_nothing(cli):
    assert list(yaml.safe_load(cli("train --cfg hydra").out)) == ["hydra"]
    assert {"hydra", "model"} < set(yaml.safe_load(cli("train --cfg all").out))
    assert "hidden: 3\n" in cli("train seed=3 model.hidden=${seed} -c job -p model --resolve").out
    configs = yaml.safe_load_all(cli("train -m seed=1,2 --cfg job").out)
    assert [config["seed"] for config in configs] == [1, 2]
    assert "model/fitnet" in cli("train experiment=matlab --info defaults").out
    assert "--shell-completion" in cli("train --hydra-help").out
    assert not any(Path().iterdir())


def test_a_primary_config_of_ones_own(planned):
    Path("mine").mkdir()
    text = "defaults: [annlab, _self_, {override optimizer: lm}]\nseed: 7\nhydra: {mode: MULTIRUN}"
    Path("mine/study.yaml").write_text(text)
    jobs = planned("-cd", "mine", "-cn", "study", "dataset.target=a,b")
    found = [(j.settings.seed, j.settings.optimizer.name, j.settings.dataset.target) for j in jobs]
    assert found == [(7, "lm", "a"), (7, "lm", "b")]
    Path("mine/config.yaml").write_text(jobs[0].config)
    assert planned("-cd", "mine", "-cn", "config")[0].settings == jobs[0].settings


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("train model.hid", "model.hidden="),
        ("train model=q", "model=quadratic"),
        ("pre", "predict"),
    ],
)
def test_tab_completion(cli, monkeypatch, line, word):
    assert "-sc query=bash" in cli("train -sc install=bash").out
    monkeypatch.setenv("COMP_LINE", f"annlab {line}")
    assert word in cli("-sc query=bash").out.split()


def test_hydras_basic_sweeper_gives_the_same_leaderboard(cli, quick):
    words = f"{quick} -m model.hidden=2,[99999,99999],4 split=holdout"
    for name in ("grid", "basic"):
        cli(f"{words} hydra/sweeper={name} hydra.run.dir={name}")
    assert Path("grid/leaderboard.csv").read_text() == Path("basic/leaderboard.csv").read_text()


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_optuna_minimises_the_leaderboards_error(cli, quick, launcher):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    words = (
        f"{quick} -m split=holdout model.hidden=2,0 model.effort=interval(0.5,1) "
        f"hydra/sweeper=optuna hydra/launcher={launcher} hydra.sweeper.n_trials=5 "
        "hydra.sweeper.sampler.seed=0 hydra.run.dir=out"
    )
    subprocess.run([sys.executable, "-m", "annlab", *words.split()], check=True)
    board = pd.read_csv("out/leaderboard.csv")
    best = yaml.safe_load(Path("out/optimization_results.yaml").read_text())
    assert (len(board), set(board["status"])) == (5, {"done", "failed"})
    assert best["best_value"] == pytest.approx(board["error"][0])


def test_a_users_class_is_named_again_for_every_verb(cli, lab_table):
    Path("own_net.py").write_text(
        "from torch.nn import Linear, Sequential, Tanh\ndef Net(inputs, outputs, width):\n"
        "    return Sequential(Linear(inputs, width), Tanh(), Linear(width, outputs))"
    )
    own = "model._target_=own_net.Net"
    cli(
        f"train -m dataset.path=lab.csv dataset.target=y model=module {own} +model.width=1,2 "
        "model.members=1 split=holdout report=false hydra.job.chdir=true hydra.run.dir=out"
    )
    for verb in ("predict input=lab.csv", "optimize maximize=y", "explain explain.methods=pad"):
        assert own in cli(f"{verb} run=out/1", status=2).err
        cli(f"{verb} run=out/1 {own}")
    assert own not in cli(f"export run=out/1 format=python {own}", status=2).err
